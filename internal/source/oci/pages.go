package oci

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// alignNextLink gives the link to a listing's next page the scheme that the library expects.
//
// The library guesses a registry's scheme from its address, plain HTTP for a private one, and refuses a link with
// another. It then sends each request with the scheme that the registry really speaks, whatever the link says.
// A link to another host is left for it to refuse.
func alignNextLink(page *url.URL, header http.Header, registry name.Registry) {
	target, parameters, ok := strings.Cut(header.Get("Link"), ">")
	if target = strings.TrimPrefix(target, "<"); !ok || target == "" {
		return
	}
	next, err := page.Parse(target)
	if err != nil || next.Host != registry.RegistryStr() {
		return
	}
	next.Scheme = registry.Scheme()
	header.Set("Link", "<"+next.String()+">"+parameters)
}
