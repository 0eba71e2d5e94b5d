package source

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/helmrun/helmrun/internal/source/transport"
)

const ociScheme = "oci://"

// mirroredRequest lets a registry mirror an index. In a registry the chart's name is part of the URL, so that may
// change too.
func (j *job) mirroredRequest(request ChartRequest) ChartRequest {
	repository := &request.Repository
	original := repository.URL
	if repository.OCI {
		original = strings.TrimRight(original, "/") + "/" + request.Chart
	}
	address, moved := j.Origin.Mirrors.Rewrite(original)
	if address == original {
		return request
	}
	repository.URL, repository.moved, repository.Insecure = address, moved, repository.Insecure && !moved
	if repository.OCI {
		address, repository.Insecure = asRegistry(address, true, repository.Insecure)
		repository.URL, request.Chart = path.Split(address)
	} else {
		repository.OCI = strings.HasPrefix(address, ociScheme)
	}
	return request
}

// certificateHome returns the address that is shown a source's client certificate, which a mirror's never is.
func certificateHome(host string, moved bool) *url.URL {
	if moved {
		return nil
	}
	return &url.URL{Scheme: "https", Host: host}
}

// asRegistry reads a mirror's http:// as a registry that speaks plain HTTP, and its https:// as any other.
func asRegistry(address string, mirrored, insecure bool) (string, bool) {
	scheme, rest, _ := strings.Cut(address, "://")
	if !mirrored || scheme != "http" && scheme != "https" {
		return address, insecure
	}
	return ociScheme + rest, scheme == "http"
}

// mirroredChart rewrites the URL that an index gives, which is often on another host.
func (j *job) mirroredChart(chart *url.URL, client *transport.Client) (*url.URL, error) {
	address, moved := j.Origin.Mirrors.Rewrite(chart.String())
	if address == chart.String() || j.Origin.Mirrors.Serves(chart.String()) {
		return chart, nil
	}
	if moved {
		keepCredentialsHome(client)
	}
	mirrored, err := transport.Parse(address, "https", "http")
	if err != nil {
		return nil, fmt.Errorf("the mirror of %s %w", transport.Redact(chart), err)
	}
	return mirrored, nil
}

// keepCredentialsHome undoes passCredentials, which is for the hosts that an index names and not for their mirrors.
func keepCredentialsHome(client *transport.Client) {
	client.PassCredentials = false
	if transport, ok := client.Transport.(*transport.Transport); ok {
		client.Transport = transport.HomeOnly()
	}
}
