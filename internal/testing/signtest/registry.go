package signtest

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const bundleMediaType = "application/vnd.dev.sigstore.bundle.v0.3+json"

// CopySignatures attaches one chart's signatures to another, as anyone who may push to the registry could.
func CopySignatures(t testing.TB, format Format, from, to name.Digest) {
	t.Helper()
	if format == Cosign2 {
		check(t, remote.Write(SignatureTag(to), must[v1.Image](t)(remote.Image(SignatureTag(from)))))
		return
	}
	referrers := must[*v1.IndexManifest](t)(must[v1.ImageIndex](t)(remote.Referrers(from)).IndexManifest())
	if len(referrers.Manifests) == 0 {
		t.Fatalf("%s has no bundle to copy", from)
	}
	for _, referrer := range referrers.Manifests {
		image := must[v1.Image](t)(remote.Image(from.Context().Digest(referrer.Digest.String())))
		blob := must[io.ReadCloser](t)(must[[]v1.Layer](t)(image.Layers())[0].Compressed())
		AttachBundle(t, to, must[[]byte](t)(io.ReadAll(blob)))
		check(t, blob.Close())
	}
}

// SignatureTag is where cosign 2 keeps a chart's signatures.
func SignatureTag(chart name.Digest) name.Tag {
	return chart.Context().Tag(strings.Replace(chart.DigestStr(), ":", "-", 1) + ".sig")
}

// AttachBundle pushes a Sigstore bundle that refers to a chart, as cosign 3 does.
func AttachBundle(t testing.TB, chart name.Digest, bundle []byte) {
	t.Helper()
	upload := func(content []byte, mediaType types.MediaType) v1.Descriptor {
		layer := static.NewLayer(content, mediaType)
		check(t, remote.WriteLayer(chart.Context(), layer))
		return *must[*v1.Descriptor](t)(partial.Descriptor(layer))
	}
	manifest := rawManifest(must[[]byte](t)(json.Marshal(map[string]any{
		"schemaVersion": 2,
		"mediaType":     types.OCIManifestSchema1,
		"artifactType":  bundleMediaType,
		"config":        upload([]byte("{}"), "application/vnd.oci.empty.v1+json"),
		"layers":        []v1.Descriptor{upload(bundle, bundleMediaType)},
		"subject":       must[*v1.Descriptor](t)(remote.Head(chart)),
	})))
	digest, _, err := v1.SHA256(strings.NewReader(string(manifest)))
	check(t, err)
	check(t, remote.Put(chart.Context().Digest(digest.String()), manifest))
}

type rawManifest []byte

func (m rawManifest) RawManifest() ([]byte, error)      { return m, nil }
func (rawManifest) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }
