package protect

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
)

// Forecast is what manifests alone can tell of a change.
type Forecast struct {
	// Decisions are for the dropped objects that stay, or that may hold data.
	Decisions []*Decision
	// AtRisk are the claims that stall the change as DataAtRisk, if they are bound.
	AtRisk []kube.Ref
}

// Forecast judges an upgrade from before to after with no cluster. With reinstall, all of before is uninstalled first.
func (r Rules) Forecast(before, after []*unstructured.Unstructured, reinstall bool) Forecast {
	used, willUse := usageOf(before), usageOf(after)
	left := used.droppedBy(willUse)
	makesEmpty := slices.ContainsFunc(after, func(object *unstructured.Unstructured) bool {
		isNew := func(claim kube.Ref) bool { return !used.makes(claim) }
		return !comesFilled(object) && slices.ContainsFunc(userOf(object).made(), isNew)
	})
	if reinstall {
		after = nil
		left = slices.DeleteFunc(used.droppedBy(nil), func(claim kube.Ref) bool {
			return !used.makes(claim) && willUse.uses(claim)
		})
	}
	left = slices.DeleteFunc(left, r.AllowDelete.Has)

	var forecast Forecast
	remaining := kube.IDsOf(after)
	for _, object := range before {
		if d := r.forecastFor(object, used, left); d != nil && !remaining[d.ID()] {
			forecast.Decisions = append(forecast.Decisions, d)
		}
	}
	had := kube.IDsOf(before)
	for _, claim := range left {
		if used.makes(claim) && !had[claim.ID()] {
			// It stands for all the claims of a StatefulSet's template.
			d := &Decision{Candidate: Candidate{Ref: claim}, Outcome: KeepIfData, Reason: "it is bound to a volume"}
			forecast.Decisions = append(forecast.Decisions, d)
		}
	}
	if reinstall || makesEmpty {
		forecast.AtRisk = slices.DeleteFunc(left, r.StartEmpty.Has)
	}
	return forecast
}

// forecastFor returns nil for an object that would simply be deleted.
func (r Rules) forecastFor(object *unstructured.Unstructured, used usage, left []kube.Ref) *Decision {
	d := &Decision{Candidate: Candidate{Ref: kube.RefOf(object)}, Outcome: KeepIfData}
	unlocks := func(claim kube.Ref) bool {
		return claim.Namespace == d.Namespace && slices.Contains(used.secretsFor(claim), d.Name)
	}
	switch kind := d.ID().GroupKind; {
	case ownership.Kept(object):
		d.Outcome, d.Reason = Leave, ownership.KeptReason
		return d
	case kind == claimKind:
		d.Reason = "it is bound to a volume"
	case kind == volumeKind:
		d.Outcome, d.Reason = Keep, "it is a volume"
	case kind == crdKind:
		d.Reason = "it has objects"
	case kind == namespaceKind:
		d.Reason = "it has claims or workloads"
	case kind == secretKind && slices.ContainsFunc(left, unlocks):
		d.Reason = "the claim of its pods is bound"
	case deletesClaims(object) && slices.ContainsFunc(userOf(object).made(), r.AllowDelete.Has):
		d.Outcome = DeleteWithData
		return d
	default:
		return nil
	}
	if r.AllowDelete.Has(d.Ref) {
		d.Outcome = DeleteWithData
	}
	return d
}
