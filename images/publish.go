package images

import (
	"context"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/helmrun/helmrun/internal/install/dist"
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

func publish(
	ctx context.Context,
	root, registry, repository string,
	build func(context.Context, string) (v1.Image, error),
) (string, error) {
	repo, err := dist.Repository(registry, repository)
	if err != nil {
		return "", err
	}
	image, err := build(ctx, root)
	if err != nil {
		return "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	return Push(ctx, image, repo.Tag(dist.DigestTag(digest)).Name())
}
