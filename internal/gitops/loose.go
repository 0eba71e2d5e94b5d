package gitops

import (
	"iter"
	"path"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/kustomize"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// loose is what lies under the path as it is written. The walk starts from it, and keeps only what no Kustomization
// applies.
type loose struct {
	pieces []kustomize.Piece
	found  []*looseObject
	// byID lacks releases: most are applied by a Kustomization, so they are checked only once they turn out not to be.
	byID           map[ID]*object
	kustomizations []*looseObject
}

type looseObject struct {
	// piece is the File of the piece that holds it, and file its own.
	piece, file string
	get         func() *object
}

func (w *walk) readLoose(pieces []kustomize.Piece) *loose {
	included := map[string]bool{}
	for _, piece := range pieces {
		for _, file := range piece.Used {
			// Of folders that include one another, none is dropped, so that the circle is reported.
			included[file] = included[file] ||
				file != piece.File && (len(piece.Problems) == 0 || !includes(pieces, file, piece.File))
		}
	}
	l := &loose{
		byID:   map[ID]*object{},
		pieces: slices.DeleteFunc(pieces, func(piece kustomize.Piece) bool { return included[piece.File] }),
	}
	var needed []*looseObject
	for _, piece := range l.pieces {
		a := &applier{walk: w, dialect: decode.Kubectl}
		if piece.Kustomized {
			a.dialect = decode.Kustomize
		}
		for _, built := range piece.Objects {
			found := &looseObject{
				piece.File,
				built.Places[0].File,
				sync.OnceValue(func() *object { return a.apply(built) }),
			}
			if l.found = append(l.found, found); decode.Text(built.Node, "kind") != helmv2.HelmReleaseKind {
				needed = append(needed, found)
			}
		}
	}
	for i, o := range parallel.Map(needed, func(found *looseObject) *object { return found.get() }) {
		if o.id.Kind == kustomizev1.KustomizationKind {
			l.kustomizations = append(l.kustomizations, needed[i])
		} else if l.byID[o.id] == nil {
			l.byID[o.id] = o
		}
	}
	return l
}

// likelyRoot returns the innermost folder, from start up, in which a Kustomization's path or a chart's exists.
// It is "." if the tree's own root has one of them.
func likelyRoot(t *repofs.Tree, start string, pieces []kustomize.Piece) string {
	root := "."
	for _, piece := range pieces {
		for _, built := range piece.Objects {
			named := decode.Text(built.Node, "spec", "path")
			if decode.Text(built.Node, "spec", "chart", "spec", "sourceRef", "kind") == sourcev1.GitRepositoryKind {
				named = decode.Text(built.Node, "spec", "chart", "spec", "chart")
			}
			if named = kustomize.Folder(named); named == "." {
				continue
			}
			if _, _, err := t.Resolve(named); err == nil {
				return "."
			}
			for dir := range ancestors(start + "/file") {
				if _, _, err := t.Resolve(path.Join(dir, named)); err == nil && root == "." {
					root = dir
				}
			}
		}
	}
	return root
}

func includes(pieces []kustomize.Piece, outer, inner string) bool {
	return slices.ContainsFunc(pieces, func(piece kustomize.Piece) bool {
		return piece.File == outer && slices.Contains(piece.Used, inner)
	})
}

// claims are the files that Kustomizations have taken, each with the first that did.
type claims struct {
	files map[string]*placed
	// folders are those of Kustomizations that failed before it was known which of their files they take.
	folders map[string]*placed
}

// owner returns the Kustomization that has taken a file, or nil.
func (c claims) owner(file string) *placed {
	if owner := c.files[file]; owner != nil || len(c.folders) == 0 {
		return owner
	}
	for dir := range ancestors(file) {
		if owner := c.folders[dir]; owner != nil {
			return owner
		}
	}
	return nil
}

func (c claims) taken(found *looseObject) bool {
	return c.owner(found.file) != nil || c.owner(found.piece) != nil
}

// ancestors yields the folders that hold a file, up to ".".
func ancestors(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(file); yield(dir) && dir != "." && dir != "/"; {
			dir = path.Dir(dir)
		}
	}
}

// outermost returns those of some Kustomizations that lie in the folder of none of the others, or else the first.
func outermost(waiting []*looseObject) []*looseObject {
	folders := map[string]int{}
	for _, found := range waiting {
		// Other than a bootstrap's, a path of "." is nearly always in another source.
		if o := found.get(); o.path != "." || o.id.Name == fluxSystem.Name {
			folders[o.path]++
		}
	}
	outer := slices.DeleteFunc(slices.Clone(waiting), func(found *looseObject) bool {
		for dir := range ancestors(found.file) {
			if count := folders[dir]; count > 1 || count == 1 && dir != found.get().path {
				return true
			}
		}
		return false
	})
	if len(outer) > 0 {
		return outer
	}
	return waiting[:1]
}
