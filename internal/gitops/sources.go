package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/gitops/kustomize"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// treeKinds are the sources that hold files.
var treeKinds = []string{
	sourcev1.GitRepositoryKind, sourcev1.OCIRepositoryKind, sourcev1.BucketKind, sourcev1.ExternalArtifactKind,
}

var errNotFetched = errors.New("it is not this repository, and nothing is downloaded")

// located is a source's files.
type located struct {
	tree *repofs.Tree
	// ignore is the spec.ignore that is yet to be applied to them.
	ignore string
	err    error
}

func (w *walk) openFolders() {
	w.folders = map[string]located{}
	for name, folder := range w.Sources {
		inner, err := w.tree.Sub(kustomize.Folder(folder))
		if err != nil {
			err = fmt.Errorf("--source %s=%s must name a folder, from the repository's root: %w", name, folder, err)
		}
		w.folders[name] = located{tree: inner, err: err}
	}
}

func (w *walk) folderOf(source ID) (located, bool) {
	folder, given := w.folders[source.Key().String()]
	if !given {
		folder, given = w.folders[source.Name]
	}
	return folder, given
}

// local returns the files of a source that is the checkout or a folder of it.
func (p *pass) local(source ID) (located, bool) {
	if folder, given := p.folderOf(source); given {
		return folder, true
	}
	defined := p.ask(source)
	if defined == nil {
		return located{tree: p.tree}, source.Kind == sourcev1.GitRepositoryKind || p.bootstrap[source]
	}
	git := defined.gitRepository()
	if git == nil {
		return located{tree: p.tree}, p.bootstrap[source]
	}
	files := located{tree: p.tree}
	if git.Ignore != nil {
		files.ignore = *git.Ignore
	}
	return files, p.isCheckout(source, git)
}

// locate returns a source's files. within are the artifacts that are being made of it.
func (p *pass) locate(ctx context.Context, source ID, within []ID) located {
	if files, ok := p.local(source); ok {
		return files
	}
	fail := func(format string, args ...any) located { return located{err: fmt.Errorf(format, args...)} }
	hint := fmt.Sprintf("If it is a folder of this repository, pass --source %s=FOLDER", source.Name)
	switch defined := p.ask(source); {
	case !slices.Contains(treeKinds, source.Kind):
		return fail("its source can't be a %s. Use a GitRepository, OCIRepository, Bucket or ExternalArtifact",
			source.Kind)
	case defined == nil && source.Kind == sourcev1.ExternalArtifactKind:
		return fail("no ArtifactGenerator in the repository makes %s. %s", source, hint)
	case defined == nil:
		return fail("its source %s is not in the repository. %s", source, hint)
	case defined.failed():
		return fail("its source %s has a problem at %s", source, defined.position())
	case source.Kind == sourcev1.ExternalArtifactKind:
		return p.generate(ctx, defined, source, within)
	case p.Fetch == nil:
		return fail("%s: %w. %s", source, errNotFetched, hint)
	default:
		return p.fetched.Get(defined.digest, func() located {
			files, err := p.Fetch(ctx, p.snapshot(), defined.value)
			if err != nil {
				return fail("its source can't be fetched: %w. %s", err, hint)
			}
			fetched := repofs.FromFS(files)
			p.labels.Store(fetched, source)
			return located{tree: fetched}
		})
	}
}

// Local returns the files of a source that needs no download by the caller: the checkout, a folder of Options.Sources,
// or an ExternalArtifact, which only an ArtifactGenerator can give. It returns nil for any other source.
func (r *Repository) Local(ctx context.Context, source ID) (*repofs.Tree, error) {
	if files, ok := r.pass.local(source); ok {
		return files.tree, files.err
	}
	if source.Kind != sourcev1.ExternalArtifactKind {
		return nil, nil
	}
	made := r.pass.locate(ctx, source, nil)
	return made.tree, made.err
}
