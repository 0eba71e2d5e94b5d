package oci

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry"
	oras "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/helmrun/helmrun/internal/source/limit"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// maxReferrerPages ends a listing whose pages are empty.
const maxReferrerPages = 100

// ErrNoAttachment says that a manifest is not one layer of the size that was asked for.
var ErrNoAttachment = errors.New("it is not a single small layer")

var errEnough = errors.New("no more referrers are wanted")

// Descriptor describes the manifest with the given digest, which is checked.
func (r *Repository) Descriptor(ctx context.Context, manifest string) (ocispec.Descriptor, error) {
	got, err := remote.Get(r.Name.Digest(manifest), r.Options(ctx)...)
	if err != nil {
		return ocispec.Descriptor{}, r.explain("@"+manifest, err)
	}
	return ocispec.Descriptor{MediaType: string(got.MediaType), Digest: digest.Digest(manifest), Size: got.Size}, nil
}

// Referrers returns the digests of the first artifacts of a type that refer to subject. It asks the referrers API, or
// where there is none, the tag that stands in for it.
func (r *Repository) Referrers(
	ctx context.Context,
	subject ocispec.Descriptor,
	artifactType string,
	most int,
) (digests []string, err error) {
	// go-containerregistry would read only the first page. The transport logs in, and chooses the scheme.
	lister := &oras.Repository{
		Client:               &http.Client{Transport: r.transport},
		Reference:            registry.Reference{Registry: r.Name.RegistryStr(), Repository: r.Name.RepositoryStr()},
		ReferrerListMaxPages: maxReferrerPages,
	}
	err = lister.Referrers(ctx, subject, artifactType, func(page []ocispec.Descriptor) error {
		for _, referrer := range page {
			if len(digests) == most {
				return errEnough
			}
			// It becomes part of a URL.
			if referrer.Digest.Validate() == nil {
				digests = append(digests, referrer.Digest.String())
			}
		}
		return nil
	})
	if err == nil || errors.Is(err, errEnough) {
		return digests, nil
	}
	if refusal, refused := errors.AsType[*errcode.ErrorResponse](err); refused {
		err = transport.Refusal(refusal.StatusCode)
	}
	return digests, r.explain("", err)
}

// Attachment returns the one layer of the manifest with the given digest, or ErrNoAttachment.
func (r *Repository) Attachment(
	ctx context.Context,
	manifest string,
	maxSize int64,
) (mediaType string, data []byte, err error) {
	got, err := remote.Get(r.Name.Digest(manifest), r.Options(ctx)...)
	if err != nil {
		return "", nil, r.explain("@"+manifest, err)
	}
	parsed, err := v1.ParseManifest(bytes.NewReader(got.Manifest))
	if err != nil || len(parsed.Layers) != 1 {
		return "", nil, ErrNoAttachment
	}
	layer := parsed.Layers[0]
	data, err = r.Download(ctx, layer, limit.Limit{Bytes: maxSize})
	if _, tooLarge := errors.AsType[*limit.Error](err); tooLarge {
		return "", nil, ErrNoAttachment
	}
	return string(layer.MediaType), data, err
}
