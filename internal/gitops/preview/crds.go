package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// crdChanges returns what an action does with crds/, if the cluster has the CRDs among before.
func (j *job) crdChanges(before, after []object, actionType decide.ActionType) []diff.Change {
	policy := action.CRDPolicy(j.hr, actionType)
	changes := diff.CRDs(action.CRDsToApply(crdsOf(before), policy), action.CRDsToApply(crdsOf(after), policy))
	return j.underPolicy(changes, actionType)
}

// liveCRDChanges is crdChanges with the cluster's own CRDs.
func (j *liveJob) liveCRDChanges(
	ctx context.Context, after []object, actionType decide.ActionType,
) ([]diff.Change, error) {
	policy := action.CRDPolicy(j.hr, actionType)
	if policy == helmv2.Skip {
		return nil, nil
	}
	crds := action.CRDsToApply(crdsOf(after), policy)
	changes, err := action.Release{Cluster: j.cluster, Object: j.hr}.PreviewCRDs(ctx, crds, helmv2.CreateReplace)
	if policy != helmv2.CreateReplace {
		// Whoever made the CRD has labelled it, which is not worth a warning.
		changes = slices.DeleteFunc(changes, func(c diff.Change) bool {
			return c.Action == diff.Changed && !slices.ContainsFunc(c.Fields, inSpec)
		})
	}
	return j.underPolicy(changes, actionType), err
}

func inSpec(field diff.Field) bool { return strings.HasPrefix(field.Path, "spec.") }

// underPolicy drops the changes to crds/ that an action would not make, and warns of those that a user may expect.
func (j *job) underPolicy(changes []diff.Change, actionType decide.ActionType) []diff.Change {
	policy := action.CRDPolicy(j.hr, actionType)
	return slices.DeleteFunc(changes, func(c diff.Change) bool {
		applied := policy == helmv2.CreateReplace || c.Action == diff.Added && policy != helmv2.Skip
		switch revises := actionType == decide.Install || actionType == decide.Upgrade; {
		case c.Action == diff.Changed && c.Kind != kube.CRDKind.Kind:
			// No policy replaces it.
		case applied && revises:
			return false
		case applied:
			j.session.warnf("%s", j.say(fmt.Sprintf(
				"the chart's CRD %s differs, and stays as it is until the release is next upgraded", c.Name)))
		case actionType != decide.Install:
			j.warnOfCRD(c.Name, decide.Upgrade)
		case c.Action == diff.Changed:
			j.warnOfCRD(c.Name, decide.Install)
		}
		return true
	})
}

func (j *job) warnOfCRD(name string, actionType decide.ActionType) {
	j.session.warnf("%s", j.say(fmt.Sprintf(
		"the chart's CRD %s differs, and an %s leaves it as it is. To apply it, set spec.%[2]s.crds to %s",
		name, actionType, helmv2.CreateReplace)))
}
