package gitops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/kustomize"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// maxPasses is far above what a repository that settles needs, which is one or two.
const maxPasses = 16

type digest = [sha256.Size]byte

// Cache keeps work that depends only on its input's content, in memory. Its zero value is ready.
type Cache struct {
	builds   kustomize.Cache
	admitted parallel.Memo[digest, decode.Admission]
}

// walk holds what every pass shares.
type walk struct {
	Options
	tree  *repofs.Tree
	loose *loose
	// folders are the trees of Options.Sources, and bootstrap the sources by which the repository applies itself.
	folders   map[string]located
	bootstrap map[ID]bool
	// branches are those that the checkout stands for.
	branches       []string
	hasFluxDefault func() bool
	// remotes is nil if nothing is downloaded.
	remotes *kustomize.Remotes
	// labels names the trees of other sources.
	labels sync.Map
	// passed is what Options.Store remembers.
	passed map[digest]bool

	builders  parallel.Memo[builderKey, *kustomize.Builder]
	built     parallel.Memo[buildKey, kustomize.Result]
	applied   parallel.Memo[applyKey, *output]
	fetched   parallel.Memo[digest, located]
	artifacts parallel.Memo[artifactKey, located]
	recipes   parallel.Memo[artifactKey, recipes]
	inCluster parallel.Memo[ID, clusterAnswer]
}

// Walk follows Flux's Kustomizations from a path of the tree, until nothing new appears.
// What is wrong with the repository is among the result's problems. The error is for ctx, or a path that can't be read.
func Walk(ctx context.Context, t *repofs.Tree, path string, opts Options) (*Repository, error) {
	opts.Namespace = cmp.Or(opts.Namespace, "default")
	if opts.Cache == nil {
		opts.Cache = &Cache{}
	}
	w := &walk{Options: opts, tree: t}
	if opts.FetchRemote != nil {
		w.remotes = &kustomize.Remotes{Fetch: func(from kustomize.Remote) (map[string][]byte, error) {
			return opts.FetchRemote(ctx, from)
		}}
	}
	if w.recall(path); len(w.passed) == 0 {
		go decode.Prepare(helmv2.HelmReleaseKind)
	}
	pieces, err := w.builder(t, "").Pieces(path)
	if err != nil {
		return nil, fmt.Errorf("reading the repository at %s: %w", t.Root(), err)
	}
	if root := likelyRoot(t, path, pieces); root != "." {
		if inner, ok := t.Narrow(root); ok {
			return Walk(ctx, inner, kustomize.Folder(strings.TrimPrefix(path, root)), opts)
		}
	}
	w.openFolders()
	w.loose = w.readLoose(pieces)
	w.recogniseCheckout()

	// A Kustomization may need an object that only a later one makes, or be changed by one that is found later.
	// So the repository is gone through again, with what the last pass found, until that changes nothing.
	p := w.firstPass()
	for count := 1; ; count++ {
		p.run(ctx)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next, unsettled := p.next()
		if unsettled == nil {
			p.remember(path)
			return p.repository(ctx), nil
		}
		if count == maxPasses {
			p.fail(problemAt(unsettled.places[0].Position(), unsettled.id,
				"%s never settles: it changes a Kustomization that changes it. "+
					"Define it outside what that Kustomization applies",
				unsettled.id))
			return p.repository(ctx), nil
		}
		p = next
	}
}

type builderKey struct {
	tree   *repofs.Tree
	ignore string
}

func (w *walk) builder(t *repofs.Tree, ignore string) *kustomize.Builder {
	return w.builders.Get(builderKey{t, ignore}, func() *kustomize.Builder {
		return &kustomize.Builder{
			Tree: t, Ignore: ignore, Cache: &w.Cache.builds, Remotes: w.remotes, Wanted: wanted,
			Name: func(path string) string { return w.name(t, path) },
		}
	})
}

// name returns what a file is called in positions.
func (w *walk) name(t *repofs.Tree, path string) string {
	home, path := t.Home(path)
	if label, foreign := w.labels.Load(home); foreign {
		return fmt.Sprintf("%s:%s", label, path)
	}
	return path
}

func wanted(apiVersion, kind string) bool {
	return decode.Concerns(apiVersion, kind) || produces(apiVersion, kind)
}
