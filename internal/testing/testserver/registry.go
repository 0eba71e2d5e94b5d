package testserver

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// ChartMediaType is that of the layer in which Helm stores a chart.
const ChartMediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// Registry is an OCI registry. With a password, it hands out bearer tokens for it, as most registries do.
type Registry struct {
	*Server

	t     testing.TB
	store http.Handler
}

// Layer is one layer of an artifact.
type Layer struct {
	MediaType string
	Data      []byte
}

// NewRegistry serves until the test ends.
func NewRegistry(t testing.TB, opts Options) *Registry {
	t.Helper()
	r := &Registry{
		t:     t,
		store: registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(true)),
	}
	token := rand.Text()
	r.Server = Serve(t, opts, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.URL.Path == "/token":
			if opts.admits(w, req) {
				fmt.Fprintf(w, `{"token": %q}`, token)
			}
		case opts.Username != "" && req.Header.Get("Authorization") != "Bearer "+token:
			scheme := "http"
			if req.TLS != nil {
				scheme = "https"
			}
			w.Header().
				Set("WWW-Authenticate",
					fmt.Sprintf(`Bearer realm="%s://%s/token",service="registry"`, scheme, req.Host))
			w.WriteHeader(http.StatusUnauthorized)
		default:
			r.store.ServeHTTP(w, req)
		}
	}))
	return r
}

// Push stores a chart as helm push does, at FOLDER/NAME and its version. It returns the manifest's digest.
func (r *Registry) Push(folder string, chart Chart) string {
	r.t.Helper()
	return r.PushAs(folder+"/"+chart.Name, strings.ReplaceAll(chart.Version, "+", "_"), chart)
}

// PushAs stores a chart under any repository and tag.
func (r *Registry) PushAs(repository, tag string, chart Chart) string {
	r.t.Helper()
	config := fmt.Appendf(nil, `{"apiVersion":"v2","name":%q,"version":%q}`, chart.Name, chart.Version)
	return r.push(
		repository,
		tag,
		Layer{"application/vnd.cncf.helm.config.v1+json", config},
		Layer{ChartMediaType, chart.Archive(r.t)},
	)
}

// PushLayers stores any artifact.
func (r *Registry) PushLayers(repository, tag string, layers ...Layer) string {
	r.t.Helper()
	return r.push(repository, tag, Layer{string(types.OCIEmptyJSON), []byte("{}")}, layers...)
}

func (r *Registry) push(repository, tag string, config Layer, layers ...Layer) string {
	r.t.Helper()
	manifest := v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: r.upload(repository, config)}
	for _, layer := range layers {
		manifest.Layers = append(manifest.Layers, r.upload(repository, layer))
	}
	encoded, err := json.Marshal(manifest)
	failOnError(r.t, err)
	return r.write(http.MethodPut, "/v2/"+repository+"/manifests/"+tag, Layer{string(manifest.MediaType), encoded})
}

func (r *Registry) upload(repository string, layer Layer) v1.Descriptor {
	r.t.Helper()
	digest, size, err := v1.SHA256(bytes.NewReader(layer.Data))
	failOnError(r.t, err)
	r.write(http.MethodPost, "/v2/"+repository+"/blobs/uploads/?digest="+digest.String(), layer)
	return v1.Descriptor{MediaType: types.MediaType(layer.MediaType), Digest: digest, Size: size}
}

// write goes straight to the store, so that it needs no password and counts as no request.
func (r *Registry) write(method, path string, content Layer) (digest string) {
	r.t.Helper()
	req, answer := httptest.NewRequest(method, path, bytes.NewReader(content.Data)), httptest.NewRecorder()
	req.Header.Set("Content-Type", content.MediaType)
	if r.store.ServeHTTP(answer, req); answer.Code != http.StatusCreated {
		r.t.Fatalf("%s %s: %d %s", method, path, answer.Code, answer.Body)
	}
	return answer.Header().Get("Docker-Content-Digest")
}

// DockerConfig returns the data of a Secret of the type kubernetes.io/dockerconfigjson.
func DockerConfig(host, username, password string) map[string][]byte {
	return map[string][]byte{
		".dockerconfigjson": fmt.Appendf(nil, `{"auths":{%q:{"username":%q,"password":%q}}}`, host, username, password),
	}
}
