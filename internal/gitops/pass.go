package gitops

import (
	"context"
	"maps"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	generatorv1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
)

const (
	// maxDepth and maxKustomizations stop Kustomizations that make new ones for ever.
	maxDepth          = 50
	maxKustomizations = 20_000
	// atOnce is the most Kustomizations that are worked on together. Some wait for a download.
	atOnce = 8
)

// placed is an object with the Kustomization that applies it.
type placed struct {
	*object
	parent *placed
	// seed is set for a Kustomization that the pass started from.
	seed *looseObject
	// piece is the File of the loose piece that holds an object with no parent.
	piece string
}

func (p *placed) parents() []ID {
	var ids []ID
	for above := p.parent; above != nil; above = above.parent {
		ids = append(ids, above.id)
	}
	slices.Reverse(ids)
	return ids
}

func (p *placed) root() *placed {
	for p.parent != nil {
		p = p.parent
	}
	return p
}

// pass goes through the repository once, a generation of Kustomizations at a time.
// Within a generation, nothing of it changes but asked.
type pass struct {
	*walk
	// former is what the last pass found.
	former map[ID]*placed
	// barred are loose Kustomizations that proved to be another's children, and revised those that proved to change
	// themselves.
	barred  map[*looseObject]bool
	revised map[*looseObject]*object

	objects            map[ID]*placed
	generators         []ID
	claims             claims
	seeds, pending     []*placed
	applyCount         int
	problems, warnings []Problem
	secrets            map[string]bool
	// snapshot is for Options.Fetch.
	snapshot func() *Objects
	// asked has the answer that was given for each object that a Kustomization needed.
	asked sync.Map
	// revision is a seed that came back changed.
	revision *object
}

func (w *walk) firstPass() *pass {
	p := &pass{walk: w, barred: map[*looseObject]bool{}, revised: map[*looseObject]*object{}}
	for _, id := range slices.SortedFunc(maps.Keys(w.loose.byID), compareIDs) {
		if id.Kind == generatorv1.ArtifactGeneratorKind {
			p.generators = append(p.generators, id)
		}
	}
	return p
}

// find returns the best that is known of an object so far, or nil. For an ExternalArtifact, that is its generator.
func (p *pass) find(id ID) *object {
	if id.Kind == sourcev1.ExternalArtifactKind {
		return p.generatorOf(id)
	}
	for _, objects := range []map[ID]*placed{p.objects, p.former} {
		if found := objects[id]; found != nil {
			return found.object
		}
	}
	if found := p.loose.byID[id]; found != nil || id.Kind != secretKind || id.Namespace == anyNamespace {
		return found
	}
	return p.find(ID{secretKind, anyNamespace, id.Name})
}

type answer struct {
	id     ID
	object *object
}

// ask is find for an answer that is acted on.
func (p *pass) ask(id ID) *object {
	found := p.find(id)
	p.asked.Store(answer{id, found}, true)
	return found
}

func (p *pass) fail(problem Problem) {
	problem.Hides = true
	p.problems = append(p.problems, problem)
}

func (p *pass) run(ctx context.Context) {
	p.objects, p.secrets = map[ID]*placed{}, map[string]bool{}
	p.claims = claims{map[string]*placed{}, map[string]*placed{}}
	waiting := slices.DeleteFunc(slices.Clone(p.loose.kustomizations), func(found *looseObject) bool {
		return p.barred[found]
	})
	for len(waiting) > 0 && ctx.Err() == nil {
		started := map[*looseObject]bool{}
		for _, found := range outermost(waiting) {
			seed := &placed{object: found.get(), seed: found, piece: found.piece}
			if revised := p.revised[found]; revised != nil {
				seed.object = revised
			}
			p.seeds, started[found] = append(p.seeds, seed), true
			p.place(seed)
		}
		for len(p.pending) > 0 && ctx.Err() == nil {
			p.applyGeneration(ctx)
		}
		waiting = slices.DeleteFunc(waiting, func(found *looseObject) bool {
			return started[found] || p.claims.taken(found)
		})
	}
	p.addLeftOver()
}

// applyGeneration applies the Kustomizations whose inputs are known. If there are none, it gives up waiting.
func (p *pass) applyGeneration(ctx context.Context) {
	var ready, later []*placed
	for _, k := range p.pending {
		if p.isReady(k.object) {
			ready = append(ready, k)
		} else {
			later = append(later, k)
		}
	}
	if p.pending = later; len(ready) == 0 {
		ready, p.pending = later, nil
	}
	p.snapshot = sync.OnceValue(p.knownObjects)
	for i, out := range parallel.MapAtOnce(atOnce, ready, func(k *placed) *outcome { return p.apply(ctx, k.object) }) {
		k := ready[i]
		p.problems, p.warnings = append(p.problems, out.problems...), append(p.warnings, out.warnings...)
		if out.unread != "" {
			p.claims.folders[out.unread] = k
		}
		for _, file := range out.used {
			if p.claims.files[file] == nil {
				p.claims.files[file] = k
			}
		}
		for _, o := range out.objects {
			p.place(&placed{object: o, parent: k})
		}
	}
}

// place adds an object. Of two with one name, the first stays.
func (p *pass) place(o *placed) {
	if o.id == (ID{}) {
		return
	}
	for _, secret := range o.secrets {
		p.secrets[secret] = true
	}
	p.problems, p.warnings = append(p.problems, o.problems...), append(p.warnings, o.warnings...)
	if first := p.objects[o.id]; first != nil && (first.hiding != Produced || o.hiding == Produced) {
		p.compare(first, o)
		return
	}
	p.objects[o.id] = o
	switch {
	case o.id.Kind == generatorv1.ArtifactGeneratorKind && !slices.Contains(p.generators, o.id):
		p.generators = append(p.generators, o.id)
	case o.id.Kind != kustomizev1.KustomizationKind:
	case o.failed():
		p.claimUnread(o)
	case len(o.parents()) > maxDepth || p.applyCount > maxKustomizations:
		p.fail(problemAt(o.position(), o.id, "Kustomizations go on making new ones, up to %s. "+
			"Look for one that applies its own file under a new name",
			o.id))
	default:
		p.pending, p.applyCount = append(p.pending, o), p.applyCount+1
	}
}

// claimUnread keeps the files of a Kustomization that can't be applied from being rendered as they are written.
func (p *pass) claimUnread(k *placed) {
	if k.path != "." {
		p.claims.folders[k.path] = k
	}
}

func (p *pass) compare(first, again *placed) {
	own := again.parent != nil && first == again.root()
	switch {
	case first.digest == again.digest, again.hiding == Produced, again.failed(), first.failed():
	case own && first.position() == again.position():
		// The cluster's Kustomization is the one that it applies itself, not the one that it was started with.
		p.revised[first.seed], p.revision = again.object, again.object
	case first.position() == again.position() && slices.Contains(again.parents(), first.id):
	case again.parent == nil && first.parent != nil:
		p.warnings = append(p.warnings, problemAt(again.position(), again.id,
			"skipped %s, which no Kustomization applies. %s applies the one at %s",
			again.id, first.parent.id, first.position()))
	default:
		twice := problemAt(again.position(), again.id, "%s%s differs from the one at %s%s, which is used. "+
			"Remove or rename one of the two or, if they are for different clusters, "+
			"name one cluster's folder", again.id, through(again), first.position(), through(first))
		if twice.Hides = again.id.Kind == kustomizev1.KustomizationKind; twice.Hides ||
			again.id.Kind == helmv2.HelmReleaseKind ||
			again.id.Kind == v1alpha1.HelmReleaseSetKind {
			p.problems = append(p.problems, twice)
		} else {
			p.warnings = append(p.warnings, twice)
		}
		if twice.Hides && again.parent == nil && again.path != first.path {
			p.claimUnread(again)
		}
	}
}

func through(o *placed) string {
	if o.parent == nil {
		return ""
	}
	return " (from " + o.parent.id.String() + ")"
}

// addLeftOver adds what lies under the path and no Kustomization has taken.
func (p *pass) addLeftOver() {
	for _, piece := range p.loose.pieces {
		if p.claims.owner(piece.File) != nil && piece.File != "" {
			continue
		}
		for _, diagnostic := range piece.Problems {
			if p.claims.files[diagnostic.File] == nil {
				p.fail(Problem{Diagnostic: diagnostic, piece: piece.File})
			}
		}
		for _, diagnostic := range piece.Warnings {
			p.warnings = append(p.warnings, Problem{Diagnostic: diagnostic})
		}
	}
	left := slices.DeleteFunc(slices.Clone(p.loose.found), p.claims.taken)
	for i, o := range parallel.Map(left, func(found *looseObject) *object { return found.get() }) {
		if o.id.Kind != kustomizev1.KustomizationKind {
			p.place(&placed{object: o, piece: left[i].piece})
		}
	}
}

// next returns the pass that must follow and an object that calls for it, or two nils.
func (p *pass) next() (next *pass, unsettled *object) {
	unsettled = p.revision
	for _, seed := range p.seeds {
		if owner := p.claims.files[seed.seed.file]; owner != nil && owner.root() != seed &&
			!p.barred[owner.root().seed] {
			p.barred[seed.seed], unsettled = true, seed.object
		}
	}
	p.former = nil
	p.asked.Range(func(key, _ any) bool {
		given := key.(answer)
		now := p.find(given.id)
		switch {
		case now == nil && given.object != nil:
			unsettled = given.object
		case now != nil && (given.object == nil || now.digest != given.object.digest):
			unsettled = now
		}
		return true
	})
	if unsettled == nil {
		return nil, nil
	}
	return &pass{
		walk:       p.walk,
		former:     p.objects,
		barred:     p.barred,
		revised:    p.revised,
		generators: p.generators,
	}, unsettled
}
