package gitops

import (
	"cmp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// needs is all that a release rests on: what it reads and waits for, and the Kustomizations that apply any of that.
type needs struct {
	objects map[ID]bool
	// pieces are those that hold the objects which no Kustomization applies.
	pieces map[string]bool
	// missing means that one of the objects was not found, so that it may be in anything that could not be read.
	missing bool
}

func (p *pass) needsOf(release client.ObjectKey) needs {
	n := needs{objects: map[ID]bool{}, pieces: map[string]bool{}}
	var add func(id ID)
	add = func(id ID) {
		if n.objects[id] {
			return
		}
		n.objects[id] = true
		found := p.find(id)
		if found == nil || p.objects[found.id] == nil {
			n.missing = n.missing || !p.needsNoDefinition(id)
			return
		}
		add(found.id)
		if o := p.objects[found.id]; o.parent != nil {
			add(o.parent.id)
		} else {
			n.pieces[o.piece] = true
		}
		for _, other := range slices.Concat(p.dependsOn(found), found.reads()) {
			add(other)
		}
	}
	add(ID{helmv2.HelmReleaseKind, release.Namespace, release.Name})
	return n
}

// needsNoDefinition says whether an object is a source that the checkout stands for.
func (p *pass) needsNoDefinition(id ID) bool {
	if !slices.Contains(treeKinds, id.Kind) {
		return false
	}
	_, isLocal := p.local(id)
	return isLocal
}

// reads returns the sources, values and variables that an object is made with.
func (o *object) reads() []ID {
	var ids []ID
	add := func(kind, namespace, name string) {
		ids = append(ids, ID{kind, cmp.Or(namespace, o.id.Namespace), name})
	}
	switch value := o.value.(type) {
	case *helmv2.HelmRelease:
		if ref, ok := releaseref.SourceOf(value); ok {
			add(ref.Kind, ref.Namespace, ref.Name)
		}
		for _, ref := range valuesfile.ValidRefs(value) {
			add(ref.Source.Kind, ref.Source.Namespace, ref.Source.Name)
		}
		for _, ref := range value.Spec.ValuesFrom {
			add(ref.Kind, "", ref.Name)
		}
	case *sourcev1.HelmChart:
		add(value.Spec.SourceRef.Kind, "", value.Spec.SourceRef.Name)
	}
	if k := o.kustomization(); k != nil {
		ids = append(ids, sourceOf(k))
		if k.Spec.PostBuild != nil {
			for _, ref := range k.Spec.PostBuild.SubstituteFrom {
				add(ref.Kind, "", ref.Name)
			}
		}
	}
	return ids
}

func (n needs) touchedBy(p Problem) bool {
	return n.objects[p.Object] || p.piece != "" && n.pieces[p.piece] || p.Hides && n.missing
}

// Bearing returns the diagnostics of the problems that could matter to a release: those in anything
// that it rests on or,
// if the release was not found, those that may hide it.
func (r *Repository) Bearing(release client.ObjectKey) map[decode.Diagnostic]bool {
	bearing := map[decode.Diagnostic]bool{}
	if len(r.Problems) == 0 {
		return bearing
	}
	id := ID{helmv2.HelmReleaseKind, release.Namespace, release.Name}
	matters := func(p Problem) bool { return p.Hides || p.Object == id }
	switch {
	case r.has(id):
		matters = r.pass.needsOf(release).touchedBy
	case r.other.has(id):
		// What fails unchanged where the release is found, and does not touch it there, is not what hides it.
		there := r.other.pass.needsOf(release)
		matters = func(p Problem) bool {
			return p.Object == id || p.Hides && (there.touchedBy(p) || !r.failsUnchanged(p))
		}
	}
	// Problems has only one of those that several Kustomizations have in common.
	for _, problem := range r.pass.problems {
		if matters(problem) {
			bearing[problem.Diagnostic] = true
		}
	}
	return bearing
}

func (r *Repository) has(id ID) bool {
	return r != nil && r.pass != nil && r.pass.objects[id] != nil && !r.pass.objects[id].failed()
}

// MayHide reports whether a release that is not among Releases may be missing through a failure, rather than gone.
func (r *Repository) MayHide(release client.ObjectKey) bool { return len(r.Bearing(release)) > 0 }
