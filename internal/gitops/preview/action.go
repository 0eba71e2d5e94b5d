package preview

import (
	"maps"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// shortCommit is how much of a commit's name is in the version of a chart with the reconcile strategy Revision.
const shortCommit = 12

// plannedAction is what a change does to a release that is installed.
type plannedAction struct {
	// actionType is None, Test, Upgrade, or Install for a release that is installed anew.
	actionType decide.ActionType
	// why is a phrase that says why it is upgraded.
	why string
	// unreleased says that the upgrade awaits a new version of the chart, whose files have been edited.
	unreleased bool
}

// actionBetween returns the action that leads from one side to the other. Both must have their chart.
func actionBetween(old, now *job) plannedAction {
	edited := old.chart.digest != now.chart.digest
	switch why := old.desiredLabels().Difference(now.desiredLabels()); {
	case why != "":
		return plannedAction{actionType: decide.Upgrade, why: why}
	case len(changedUnread(old, now)) > 0:
		return plannedAction{actionType: decide.Upgrade, why: "the values have changed"}
	case edited && now.versionedByCommit():
		return plannedAction{actionType: decide.Upgrade, why: "the chart has changed"}
	case edited:
		return plannedAction{actionType: decide.Upgrade, unreleased: true}
	case now.hr.GetTest().Enable && !old.hr.GetTest().Enable:
		return plannedAction{actionType: decide.Test}
	}
	return plannedAction{actionType: decide.None}
}

// versionedByCommit says whether each commit makes a new version of the chart. Both sides are given the same commit.
func (j *job) versionedByCommit() bool {
	commit := j.side.files.Commit()
	return len(commit) >= shortCommit && strings.Contains(j.described.Version, commit[:shortCommit])
}

// changedUnread returns the entries of valuesFrom whose encrypted content differs.
func changedUnread(old, now *job) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(old.unread)), maps.Keys(now.unread))
	slices.Sort(names)
	unchanged := func(name string) bool { return old.unread[name] == now.unread[name] }
	return slices.DeleteFunc(slices.Compact(names), unchanged)
}

// nextAction is actionBetween for the cluster's record.
func (j *liveJob) nextAction() plannedAction {
	if why := j.effectiveLabels().Difference(j.desiredLabels()); why != "" {
		return plannedAction{actionType: decide.Upgrade, why: why}
	}
	if loaded, err := j.chart.load(); err == nil && !charts.SameTemplates(loaded, j.record.Chart) {
		return plannedAction{actionType: decide.Upgrade, unreleased: true}
	}
	if j.hr.GetTest().Enable && j.recordLabels.Revision == j.record.Revision && j.recordLabels.Tests == "" {
		return plannedAction{actionType: decide.Test}
	}
	return plannedAction{actionType: decide.None}
}

// effectiveLabels returns the record's labels. If it has none of its own, they are made from what it shows.
func (j *liveJob) effectiveLabels() decide.ReleaseLabels {
	if j.recordLabels.Revision == j.record.Revision {
		return j.recordLabels
	}
	labels, wanted := j.desiredLabels(), j.values.Values
	if j.record.Chart.Name() != j.described.Name || !j.described.HasVersion(j.record.Chart.Metadata.Version) {
		labels.Chart = ""
	}
	if j.hr.GetUpgrade().PreserveValues {
		wanted = charts.CoalesceValues(wanted, j.record.Values)
	}
	if values.Digest(j.record.Values) != values.Digest(wanted) {
		labels.Values = ""
	}
	return labels
}

// conclude adds to a difference what its objects don't show. It returns nil if the action does nothing.
func (j *job) conclude(d *Difference, next plannedAction, before, after installed) *Difference {
	isChange := func(c diff.Change) bool { return c.Action != diff.Unchanged }
	if next.unreleased && !slices.ContainsFunc(d.Objects, isChange) {
		return nil
	}
	j.markData(d, j.hr, before, after)
	d.NewRevision = next.actionType == decide.Install || next.why != ""
	switch {
	case d.Reinstall:
		var hooks []diff.Change
		for _, c := range j.uninstallChanges(before.objects, before.target) {
			if c.Role == diff.AsHook {
				c.Namespace, c.Name = j.masked(c.Namespace), j.masked(c.Name)
				hooks = append(hooks, c)
			}
		}
		d.Objects = append(hooks, d.Objects...)
	case next.unreleased:
		d.Notes = append(d.Notes, "the chart's files differ and its version does not, so this awaits its next version")
	case d.NewRevision && len(d.Notes) == 0 && diff.OnlyHooks(d.Objects):
		d.Notes = append(d.Notes, "a new revision is made, though no object changes, as "+next.why)
	}
	if len(d.Objects)+len(d.Notes) == 0 {
		return nil
	}
	return d
}
