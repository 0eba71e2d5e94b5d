package testcloud

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// BlobHost is where a Registry sends the downloads of blobs.
const BlobHost = "blobs.test"

const acrScope = "https://containerregistry.azure.net/.default"

// Registry is ECR, Artifact Registry or ACR.
type Registry struct {
	*testserver.Registry
	// Host is the name under which it answers. Realm is where it sends a client for a token, and may be changed
	// before a request.
	Host, Realm string
}

// Registry serves a provider's registry, which only one principal may read.
func (c *Cloud) Registry(provider, reader string) *Registry {
	c.t.Helper()
	r := &Registry{}
	r.Host = map[string]string{
		"aws":   awsAccount + ".dkr.ecr." + Region + ".amazonaws.com",
		"gcp":   "europe-docker.pkg.dev",
		"azure": "shop.azurecr.io",
	}[provider]
	r.Realm = "https://" + r.Host + "/token"
	r.Registry = testserver.NewRegistry(c.t, testserver.Options{Wrap: func(store http.Handler) http.Handler {
		store = c.withBlobsElsewhere(store)
		guarded := c.tokenRegistry(r, reader, store)
		if provider == "aws" {
			guarded = c.ecr(r.Host, reader, store)
		}
		c.Handle(r.Host, guarded)
		return guarded
	}})
	return r
}

// withBlobsElsewhere redirects the download of a blob to another host, which takes no second credential.
func (c *Cloud) withBlobsElsewhere(store http.Handler) http.Handler {
	c.Handle(BlobHost, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		store.ServeHTTP(w, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/blobs/") {
			http.Redirect(w, r, "https://"+BlobHost+r.URL.Path, http.StatusTemporaryRedirect)
			return
		}
		store.ServeHTTP(w, r)
	})
}

// ecr takes a password from its API with each request.
func (c *Cloud) ecr(host, reader string, store http.Handler) http.Handler {
	c.Handle("api.ecr."+Region+".amazonaws.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		principal := c.AWSPrincipal(r, "ecr")
		if principal == "" || !strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".GetAuthorizationToken") {
			reply(w, http.StatusBadRequest, object{"__type": "UnrecognizedClientException"})
			return
		}
		password, expires := c.issue("", principal, host)
		reply(w, http.StatusOK, object{"authorizationData": []object{{
			"authorizationToken": base64.StdEncoding.EncodeToString([]byte("AWS:" + password)),
			"expiresAt":          expires.Unix(),
			"proxyEndpoint":      "https://" + host,
		}}})
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "AWS" || c.principal(password, host) != reader {
			w.Header().Set("WWW-Authenticate", `Basic realm="https://`+host+`/",service="ecr.amazonaws.com"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	})
}

// tokenRegistry trades Google's access token, or ACR's refresh token, for a bearer token of its own.
func (c *Cloud) tokenRegistry(registry *Registry, reader string, store http.Handler) http.Handler {
	host := registry.Host
	user, loginScope := "oauth2accesstoken", googleScope
	if strings.HasSuffix(host, ".azurecr.io") {
		user, loginScope = "00000000-0000-0000-0000-000000000000", "refresh "+host
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /oauth2/exchange", func(w http.ResponseWriter, r *http.Request) {
		principal := c.principal(r.FormValue("access_token"), acrScope)
		if principal == "" || r.FormValue("grant_type") != "access_token" || r.FormValue("service") != host {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		token, _ := c.issue("", principal, "refresh "+host)
		reply(w, http.StatusOK, object{"refresh_token": token})
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		if name, password, _ := r.BasicAuth(); name != user || c.principal(password, loginScope) != reader {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		token, _ := c.issue("", reader, host)
		reply(w, http.StatusOK, object{"token": token})
	})
	mux.HandleFunc("/v2/", func(w http.ResponseWriter, r *http.Request) {
		if c.principal(bearer(r), host) != reader {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer realm=%q,service=%q", registry.Realm, host))
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	})
	return mux
}
