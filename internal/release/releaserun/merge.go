package releaserun

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// merge lays update over status: fields that it sets replace those of status, and its steps and log are added.
// The result is within the size limits. Merging the same update again changes nothing, so a write may be repeated.
func merge(status *v1alpha1.ReleaseRunStatus, update v1alpha1.ReleaseRunStatus) {
	if update.Phase != "" {
		status.Phase, status.Message = update.Phase, update.Message
	}
	status.Action = cmp.Or(update.Action, status.Action)
	status.Chart = cmp.Or(fitChart(update.Chart), status.Chart)
	status.Revision = cmp.Or(update.Revision, status.Revision)
	status.Diff = cmp.Or(fit(update.Diff, MaxDiff), status.Diff)
	status.Preflight = cmp.Or(fitPreflight(update.Preflight), status.Preflight)
	status.Approval = cmp.Or(fitApproval(update.Approval), status.Approval)
	for _, result := range update.Results {
		if result.Chart = fit(result.Chart, maxName); !slices.Contains(status.Results, result) {
			status.Results = append(status.Results, result)
		}
	}
	status.Results = last(status.Results, maxResults)
	for _, step := range update.Steps {
		status.Steps = withStep(status.Steps, step)
	}
	status.Steps = last(status.Steps, maxSteps)
	if len(update.Checks) > 0 {
		status.Checks = fitChecks(update.Checks)
	}
	status.Log = fitLog(appendLog(status.Log, update.Log), maxLog-size(status.Checks))
}

// withStep adds a step, or replaces what was known of it when it began.
func withStep(steps []v1alpha1.RunStep, step v1alpha1.RunStep) []v1alpha1.RunStep {
	for i, known := range steps {
		if known.Name == step.Name && known.StartTime.Equal(&step.StartTime) {
			steps[i] = step
			return steps
		}
	}
	return append(steps, step)
}

// appendLog adds entries, which are numbered from 1, to log. It keeps the gaps between their numbers.
func appendLog(log, entries []v1alpha1.LogEntry) []v1alpha1.LogEntry {
	if len(log) == 0 {
		return slices.Clone(entries)
	}
	newest := log[len(log)-1]
	offset := newest.Number
	// A write that seemed to fail may have been stored.
	for i, entry := range slices.Backward(entries) {
		if entry.Time.Equal(&newest.Time) && entry.Step == newest.Step && entry.Message == newest.Message {
			offset, entries = offset-entry.Number, entries[i+1:]
			break
		}
	}
	for _, entry := range entries {
		entry.Number += offset
		log = append(log, entry)
	}
	return log
}

func last[T any](items []T, count int) []T { return items[max(0, len(items)-count):] }

// now has the precision with which times are stored, so that they compare equal afterwards.
func now() *metav1.MicroTime { return &metav1.MicroTime{Time: time.Now().Truncate(time.Microsecond)} }

func timeOf(stored *metav1.MicroTime) time.Time {
	if stored == nil {
		return time.Time{}
	}
	return stored.Time
}
