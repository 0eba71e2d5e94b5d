package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/ui/approve"
	"github.com/helmrun/helmrun/internal/ui/sets"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

type inbox struct {
	// Items have the one that has waited longest first.
	Items     []inboxItem
	Forbidden *problem
}

type inboxItem struct {
	// Kind is Plan, Wave or Removal.
	Kind, Namespace, Name string
	URL                   string
	What, Why             string
	Since                 time.Time
}

func listApprovals(v *visit) (view, error) {
	sights := map[*watches.Kind]sight{}
	for _, kind := range []*watches.Kind{watches.Releases, watches.Plans, watches.Sets} {
		var err error
		if sights[kind], err = v.sight(kind); err != nil {
			return view{}, err
		}
	}
	box := inbox{Items: waitingPlans(sights[watches.Releases], sights[watches.Plans])}
	for _, set := range allObjects[*v1alpha1.HelmReleaseSet](sights[watches.Sets]) {
		box.Items = append(box.Items, waitingIn(set)...)
	}
	slices.SortFunc(box.Items, func(a, b inboxItem) int {
		return cmp.Or(a.Since.Compare(b.Since), strings.Compare(a.URL, b.URL))
	})
	if releases := sights[watches.Releases]; !releases.everywhere && len(releases.namespaces)+len(box.Items) == 0 {
		box.Forbidden = v.forbiddenList("releases", watches.Releases, "")
	}
	return view{Template: "approvals", Title: "Approvals", Body: box}, nil
}

func waitingPlans(releases, plans sight) []inboxItem {
	byRelease := map[client.ObjectKey]*v1alpha1.ReleasePlan{}
	for _, plan := range allObjects[*v1alpha1.ReleasePlan](plans) {
		byRelease[client.ObjectKeyFromObject(plan)] = plan
	}
	var items []inboxItem
	for _, hr := range allObjects[*helmv2.HelmRelease](releases) {
		item := inboxItem{Kind: "Plan", Namespace: hr.Namespace, Name: hr.Name}
		switch plan, condition := byRelease[client.ObjectKeyFromObject(hr)], status.Ready(hr); {
		case plan != nil && isUndecided(hr, plan):
			change := plan.Spec.Change
			item.URL, item.Since = planURL(hr.Namespace, hr.Name, plan.ID()), plan.CreationTimestamp.Time
			item.What = capitalize(change.Action) + " with " + change.Chart
			item.Why = capitalize(change.Why) + ". " + change.Summary
		case plan == nil && condition.Reason == status.AwaitingApprovalReason:
			// The view role reads no plans.
			item.URL, item.Since = planURL(hr.Namespace, hr.Name, ""), condition.LastTransitionTime.Time
			item.What = "A change waits for someone who may approve it"
		default:
			continue
		}
		items = append(items, item)
	}
	return items
}

func isUndecided(hr *helmv2.HelmRelease, plan *v1alpha1.ReleasePlan) bool {
	owned := slices.ContainsFunc(plan.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == hr.UID })
	return owned && plan.Status.Decision == "" && approve.Check(hr, plan) == nil
}

// waitingIn returns the waves of a set, and its removal, on which nobody has decided.
func waitingIn(set *v1alpha1.HelmReleaseSet) []inboxItem {
	base := inboxItem{Namespace: set.Namespace, Name: set.Name, Since: set.CreationTimestamp.Time}
	if condition := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ReadyCondition); condition != nil {
		base.Since = condition.LastTransitionTime.Time
	}
	var items []inboxItem
	for _, wave := range set.Status.Waves {
		if wave.Phase == v1alpha1.WaveAwaitingApproval && wave.Approval == nil && wave.Rejection == nil {
			item := base
			item.Kind, item.URL = "Wave", waveURL(set.Namespace, set.Name, wave.Name, set.Status.Revision)
			item.What = fmt.Sprintf("Roll version %s out to wave %s", set.Status.Version, wave.Name)
			item.Why = "The wave has " + count(wave.DesiredClusters, "cluster")
			items = append(items, item)
		}
	}
	if removal := set.Status.PendingRemoval; (sets.Set{HelmReleaseSet: set}).AwaitsRemovalApproval() {
		item := base
		item.Kind, item.URL = "Removal", removalURL(set.Namespace, set.Name, removal.ID)
		item.What = "Uninstall from " + releaseset.RemovedClusters(removal)
		items = append(items, item)
	}
	return items
}
