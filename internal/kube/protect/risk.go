package protect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// DataAtRisk is the reason of a release whose next change would have it start without its data.
const DataAtRisk failure.Reason = "DataAtRisk"

// CheckUpgrade stalls an upgrade that would leave a claim with data behind, and make an empty one,
// or that would have Kubernetes delete one.
func (j *Judgement) CheckUpgrade(ctx context.Context) error {
	if doomed := j.scaledAway(ctx); len(doomed) > 0 {
		return j.atRisk(
			"Release %s was not changed: the upgrade would scale down a StatefulSet that has "+
				"whenScaled: Delete, and so delete %s. Undo the change or, to go on, set %s to %s",
			j.guard.Owner.Release.Name, doomed[0], j.guard.setting(names.AllowDeleteAnnotation), entries(doomed...))
	}
	left := j.unconfirmed(func(leftClaim) bool { return true })
	empty := j.emptyStorage(ctx, j.after, left)
	if empty == nil {
		return nil
	}
	return j.stall(left, fmt.Sprintf("the upgrade would leave %s behind, and start on an empty %s", list(left), empty))
}

// CheckReinstall stalls the uninstall of a release that has claims with data, if that only makes way for next.
// why completes "as", and says what has changed.
func (j *Judgement) CheckReinstall(next []*unstructured.Unstructured, why string) error {
	willUse := usageOf(next)
	left := j.unconfirmed(func(claim leftClaim) bool {
		// A claim that the release only mounts is not at risk if its successor mounts it too.
		return claim.owner != nil || j.used.makes(claim.Ref) || !willUse.uses(claim.Ref)
	})
	if len(left) == 0 {
		return nil
	}
	return j.stall(
		left,
		fmt.Sprintf("%s, so the release would be uninstalled and installed anew, but it has data in %s",
			why, list(left)),
	)
}

// unconfirmed returns the claims that are left behind, pass a test, and are not named in start-empty.
func (j *Judgement) unconfirmed(test func(leftClaim) bool) []leftClaim {
	var left []leftClaim
	for _, claim := range j.left {
		known := slices.ContainsFunc(left, func(other leftClaim) bool { return other.Ref == claim.Ref })
		if !known && test(claim) && !j.guard.allows(claim.Ref) && !j.guard.StartEmpty.Has(claim.Ref) {
			left = append(left, claim)
		}
	}
	return left
}

// emptyStorage returns a claim, or an owner of claims, that next would bring in place of those that are left.
func (j *Judgement) emptyStorage(ctx context.Context, next []*unstructured.Unstructured, left []leftClaim) *kube.Ref {
	if len(left) == 0 {
		return nil
	}
	for _, object := range next {
		ref := kube.RefOf(object)
		for _, claim := range userOf(object).made() {
			if !j.used.makes(claim) && !comesFilled(object) && !j.holdsData(ctx, claim) {
				return &claim
			}
		}
		replacesOwner := slices.ContainsFunc(left, func(claim leftClaim) bool {
			return claim.owner != nil && claim.owner.ID().GroupKind == ref.ID().GroupKind
		})
		if replacesOwner && j.view.client.Get(ctx, ref.Key(), ref.Stub()) != nil {
			return &ref
		}
	}
	return nil
}

// comesFilled says whether a claim names the volume that it is to have, or the data to fill it with.
func comesFilled(claim *unstructured.Unstructured) bool {
	return text(claim.Object, "spec", "volumeName") != "" ||
		text(claim.Object, "spec", "dataSource", "name") != "" ||
		text(claim.Object, "spec", "dataSourceRef", "name") != ""
}

func (j *Judgement) holdsData(ctx context.Context, claim kube.Ref) bool {
	live := claim.Stub()
	return j.view.client.Get(ctx, claim.Key(), live) == nil && hasBeenBound(live)
}

func (j *Judgement) stall(left []leftClaim, what string) error {
	claims := make([]kube.Ref, len(left))
	for i, claim := range left {
		claims[i] = claim.Ref
	}
	return j.atRisk("Release %s was not changed: %s. Undo the change or, to go on and keep "+
		"the old claims, set %s to %s",
		j.guard.Owner.Release.Name, what, j.guard.setting(names.StartEmptyAnnotation), entries(claims...))
}

// atRisk stalls the release, unless the judgement may rest on a read that has failed for the moment.
// Nothing is changed either way, but only an edit would end a stall.
func (j *Judgement) atRisk(format string, args ...any) error {
	if err := j.view.client.unanswered(); err != nil {
		return failure.New(failure.StateError, "release %s was not changed, as its data could not be examined: %w",
			j.guard.Owner.Release.Name, err)
	}
	return failure.Stall(DataAtRisk, format, args...)
}

// list is like "PersistentVolumeClaim shop/a, shop/b".
func list(claims []leftClaim) string {
	keys := make([]string, len(claims))
	for i, claim := range claims {
		keys[i] = claim.Key().String()
	}
	return claimKind.Kind + " " + strings.Join(keys, ", ")
}
