package dist

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// ErrNotPublished is in the error for a registry that answers, but lacks the release.
var ErrNotPublished = errors.New("it is not there")

// Images holds the references of helmrun's images, each as REPOSITORY:TAG@DIGEST.
type Images struct{ Controller, Steps string }

// Repository returns the repository at path under registry, a HOST[:PORT][/PREFIX].
func Repository(registry, path string) (name.Repository, error) {
	repo, err := name.NewRepository(strings.TrimSuffix(registry, "/")+"/"+path, name.WithDefaultRegistry(""))
	if err != nil || repo.RegistryStr() == "" || strings.Contains(registry, "//") {
		if strings.Contains(registry, "@") {
			return repo, errors.New(
				"the registry has an @, but must be HOST[:PORT][/PREFIX]: give credentials with docker login",
			)
		}
		return repo, fmt.Errorf(
			"the registry %q is not HOST[:PORT][/PREFIX], such as registry.example.com/team",
			registry,
		)
	}
	return repo, nil
}

// Options are those of every request to a registry. Credentials come from Docker's configuration file, and loopback
// and private addresses may speak plain HTTP.
func Options(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
}

// DigestTag is a tag that never moves. It keeps a running image from a registry's clean-up of untagged ones.
func DigestTag(digest v1.Hash) string { return fmt.Sprintf("%.12s", digest.Hex) }

// Images returns the references that the folder's images have once they are pushed under registry.
func (f *Folder) Images(registry string) (Images, error) {
	return references(registry, f.Version, func(image string, _ name.Tag) (v1.Hash, error) {
		return f.indexes[image].Digest()
	})
}

// PushImages uploads what registry lacks of the folder's images, and tags them with the version.
func (f *Folder) PushImages(ctx context.Context, registry string) (Images, error) {
	return references(registry, f.Version, func(image string, tag name.Tag) (v1.Hash, error) {
		index := f.indexes[image]
		digest, err := index.Digest()
		if err == nil {
			err = remote.WriteIndex(tag.Context().Tag(DigestTag(digest)), index, Options(ctx)...)
		}
		if err == nil {
			err = remote.Tag(tag, index, Options(ctx)...)
		}
		if err != nil {
			return digest, fmt.Errorf("pushing %s: %w", tag, withLoginHint(err, tag))
		}
		return digest, nil
	})
}

// Resolve asks registry for the images of a version, as `make publish` or PushImages left them.
func Resolve(ctx context.Context, registry, version string) (Images, error) {
	return references(registry, version, func(_ string, tag name.Tag) (v1.Hash, error) {
		found, err := remote.Get(tag, Options(ctx)...)
		if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
			err = ErrNotPublished
		}
		if err != nil {
			return v1.Hash{}, fmt.Errorf("looking up %s: %w", tag, withLoginHint(err, tag))
		}
		return found.Digest, nil
	})
}

func withLoginHint(err error, tag name.Tag) error {
	refusal, ok := errors.AsType[*transport.Error](err)
	if ok && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden) {
		// The answer is left out, as some registries quote the password in it.
		return fmt.Errorf(
			"the registry refused (HTTP %d): give an account that may, with docker login %s",
			refusal.StatusCode, tag.RegistryStr(),
		)
	}
	return err
}

func references(registry, version string, digestOf func(image string, tag name.Tag) (v1.Hash, error)) (Images, error) {
	reference := func(image string) (string, error) {
		repo, err := Repository(registry, image)
		if err != nil {
			return "", err
		}
		tag := repo.Tag(version)
		digest, err := digestOf(image, tag)
		return tag.Name() + "@" + digest.String(), err
	}
	steps, err := reference(StepsName)
	if err != nil {
		return Images{}, err
	}
	controller, err := reference(ControllerName)
	if err != nil {
		return Images{}, err
	}
	return Images{Controller: controller, Steps: steps}, nil
}
