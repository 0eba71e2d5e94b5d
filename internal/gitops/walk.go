package gitops

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/files"
	"github.com/helmrun/helmrun/internal/gitops/tree"
)

// Cache keeps work that depends only on files' content, in memory. Its zero value is ready.
type Cache struct{}

// Hiding says why the values of a Secret or ConfigMap are not known.
type Hiding int

const (
	// NotHidden objects are as they were written, or are nowhere.
	NotHidden Hiding = iota
	// Encrypted objects can be read, with a placeholder for each value that SOPS encrypted.
	Encrypted
	// Produced Secrets are not found, but an ExternalSecret, a SealedSecret or the like would make them.
	Produced
)

// Objects is a client.Reader of a repository's objects.
type Objects struct{ client.Reader }

// Hidden says whether the values of a Secret or ConfigMap are known.
func (o *Objects) Hidden(ID) Hiding { return NotHidden }

type walk struct{ tree *tree.Tree }

// Walk reads the objects under a path of the work tree.
func Walk(_ context.Context, t *tree.Tree, path string, opts Options) (*Repository, error) {
	set, err := files.Read([]string{filepath.Join(t.Root(), path)}, files.Options{Namespace: cmp.Or(opts.Namespace, "default")})
	if err != nil || t.Commit() != "" {
		return nil, cmp.Or(err, errors.New("revisions can't be walked yet"))
	}
	repo := &Repository{Objects: &Objects{set.Reader(nil)}, walk: &walk{t}}
	for _, hr := range set.Releases {
		repo.Releases = append(repo.Releases, &Release{hr, Origin{Position: set.Position(hr)}})
	}
	return repo, nil
}

// Local returns the files of a source that needs no download by the caller: the checkout, a folder of Options.Sources,
// or what an ArtifactGenerator makes. It returns nil for any other source.
func (r *Repository) Local(ctx context.Context, source ID) (*tree.Tree, error) {
	var git sourcev1.GitRepository
	if source.Kind == sourcev1.GitRepositoryKind && (r.Get(ctx, source.Key(), &git) != nil || r.walk.tree.IsRemote(git.Spec.URL)) {
		return r.walk.tree, nil
	}
	return nil, nil
}
