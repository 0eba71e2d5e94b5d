package action

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// method is how an action writes objects.
type method struct {
	serverSide bool
	// replace is the spec's force.
	replace bool
	// unvalidated is the spec's disableOpenAPIValidation.
	unvalidated bool
}

func (r Release) installMethod() method {
	spec := r.Object.GetInstall()
	return method{serverSide: ptr.Deref(spec.ServerSideApply, true), unvalidated: spec.DisableOpenAPIValidation}
}

func (r Release) upgradeMethod(ctx context.Context, history decide.History) (method, error) {
	spec := r.Object.GetUpgrade()
	m, err := r.methodAfter(ctx, history.Last(), spec.ServerSideApply, spec.Force)
	m.unvalidated = spec.DisableOpenAPIValidation
	return m, err
}

// methodAfter resolves the spec for an action that follows or restores a revision.
func (r Release) methodAfter(
	ctx context.Context, revision decide.Revision, mode helmv2.ServerSideApplyMode, force bool,
) (m method, err error) {
	m.serverSide = mode == helmv2.ServerSideApplyEnabled
	if mode != helmv2.ServerSideApplyEnabled && mode != helmv2.ServerSideApplyDisabled {
		m.serverSide, err = r.wasAppliedServerSide(ctx, revision)
	}
	// As in Flux, force gives way to server-side apply, but not where that is only the default.
	asked := mode == helmv2.ServerSideApplyEnabled || ptr.Deref(r.Object.GetInstall().ServerSideApply, false)
	m.replace = force && (!m.serverSide || !asked)
	return m, err
}

// toApply pairs each of a manifest's objects with its earlier forms, and says how it is to be written.
func (r Release) toApply(
	ctx context.Context, objects []*unstructured.Unstructured, from footprint, m method,
) []apply.Object {
	objects = withoutRepeats(objects)
	previous := byID(slices.Concat(from.objects, from.earlier, from.hooks))
	deployed := byID(from.tolerated)
	var protected map[kube.ID]bool
	if m.replace {
		protected = r.protectedAmong(ctx, objects)
	}
	all := make([]apply.Object, len(objects))
	for i, object := range objects {
		id := kube.IDOf(object)
		all[i] = apply.Object{
			Want:      ownership.Owned(object, r.Target.Key()),
			Previous:  previous[id],
			Tolerated: deployed[id],
		}
		switch {
		// A replacement would wipe what the cluster has written into a protected object, such as its volume.
		case m.replace && !protected[id]:
			all[i].Method = apply.Replace
		case m.serverSide:
			all[i].Method = apply.ServerSide
		}
	}
	return all
}

// hookToApply is toApply for an object of a hook. Helm creates those client-side, and puts no marks on them.
func (r Release) hookToApply(hook *unstructured.Unstructured, from footprint) apply.Object {
	o := apply.Object{Want: hook}
	for _, earlier := range slices.Concat(from.objects, from.earlier, from.hooks) {
		if kube.IDOf(earlier) == kube.IDOf(hook) {
			o.Previous = append(o.Previous, ownership.Owned(earlier, r.Target.Key()))
		}
	}
	// A hook's name often changes with each revision.
	o.Tolerated = slices.DeleteFunc(slices.Clone(from.tolerated), func(deployed *unstructured.Unstructured) bool {
		return deployed.GetKind() != hook.GetKind() ||
			!ownership.IsHook(deployed) && deployed.GetName() != hook.GetName()
	})
	return o
}

func (r Release) protectedAmong(ctx context.Context, objects []*unstructured.Unstructured) map[kube.ID]bool {
	// What can't be read can't be replaced either, and that error comes later.
	candidates, _ := r.candidates(ctx, objects, func(_, _ *unstructured.Unstructured) string { return "" })
	protected := map[kube.ID]bool{}
	for _, d := range r.guard().Judge(ctx, protect.Removal{Candidates: candidates}).Decisions {
		protected[d.ID()] = d.Outcome == protect.Keep
	}
	return protected
}

func byID(objects []*unstructured.Unstructured) map[kube.ID][]*unstructured.Unstructured {
	grouped := map[kube.ID][]*unstructured.Unstructured{}
	for _, object := range objects {
		grouped[kube.IDOf(object)] = append(grouped[kube.IDOf(object)], object)
	}
	return grouped
}
