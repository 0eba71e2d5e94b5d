package images

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Published holds the references of helmrun's images, pinned by digest.
type Published struct{ Steps, Controller string }

// Publish builds helmrun's images from the checkout at root, and pushes them under registry, a HOST[:PORT][/PREFIX].
func (b Builder) Publish(ctx context.Context, root, registry string) (refs Published, err error) {
	if refs.Steps, err = b.PublishSteps(ctx, root, registry); err != nil {
		return refs, err
	}
	refs.Controller, err = publish(ctx, root, registry, ControllerName, b.Controller)
	return refs, err
}

// PublishSteps is Publish for the steps' image alone.
func (b Builder) PublishSteps(ctx context.Context, root, registry string) (string, error) {
	return publish(ctx, root, registry, StepsName, b.Steps)
}

func publish(ctx context.Context, root, registry, repository string, build func(context.Context, string) (v1.Image, error)) (string, error) {
	registry = strings.TrimSuffix(registry, "/")
	repo, err := name.NewRepository(registry+"/"+repository, name.WithDefaultRegistry(""))
	if err != nil || repo.RegistryStr() == "" || strings.Contains(registry, "//") {
		return "", fmt.Errorf("the registry %q is not HOST[:PORT][/PREFIX], such as registry.example.com/team", registry)
	}
	image, err := build(ctx, root)
	if err != nil {
		return "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	// A tag that never moves keeps a running image from a registry's clean-up of untagged ones.
	return Push(ctx, image, fmt.Sprintf("%s/%s:%.12s", registry, repository, digest.Hex))
}
