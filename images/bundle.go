package images

import (
	"bytes"
	"io"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Bundle returns the Tekton bundle of one resource. Its digest depends on the arguments alone.
func Bundle(apiVersion, kind, name string, manifest []byte) (v1.Image, error) {
	var archive bytes.Buffer
	if err := writeTar(&archive, []File{Data("/"+name, manifest)}); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	return mutate.Append(base, mutate.Addendum{Layer: layer, Annotations: map[string]string{
		"dev.tekton.image.apiVersion": path.Base(apiVersion),
		"dev.tekton.image.kind":       strings.ToLower(kind),
		"dev.tekton.image.name":       name,
	}})
}
