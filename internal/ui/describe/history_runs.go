package describe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// clockSlack allows for a ReleaseRun that was written on another node than Helm's record.
const clockSlack = 2 * time.Second

// addRuns says of each revision which run made it, and why. runs are oldest first.
// With addMissing, it also adds the earlier revisions that only the runs tell of.
func (h *History) addRuns(runs []v1alpha1.ReleaseRun, addMissing bool) {
	if len(h.Revisions) == 0 {
		return
	}
	// Numbers begin again after an uninstall, so going back in time they must fall.
	below := h.Revisions[len(h.Revisions)-1].Revision + 1
	for _, run := range slices.Backward(runs) {
		for i, result := range slices.Backward(run.Status.Results) {
			if !makesRevision(result) || result.Revision >= below {
				continue
			}
			below = result.Revision
			at, known := slices.BinarySearchFunc(h.Revisions, below, func(r Revision, number int) int {
				return cmp.Compare(r.Revision, number)
			})
			if !known && addMissing {
				h.Revisions = slices.Insert(h.Revisions, at, revisionOf(run, result))
			} else if !known || madeAfter(h.Revisions[at], run) {
				continue
			}
			remediates := result.Action == string(decide.Rollback) && run.Status.Action != result.Action && i > 0
			h.Revisions[at].explain(run, remediates)
		}
	}
}

func makesRevision(result v1alpha1.ActionResult) bool {
	actions := []decide.ActionType{decide.Install, decide.Upgrade, decide.Rollback}
	return result.Revision > 0 && slices.Contains(actions, decide.ActionType(result.Action))
}

// madeAfter is true of a revision that someone has made under the same number, after an uninstall.
func madeAfter(revision Revision, run v1alpha1.ReleaseRun) bool {
	ended := run.Status.CompletionTime
	return ended != nil && revision.Updated.After(ended.Add(clockSlack))
}

// revisionOf describes a revision that a later one has replaced.
func revisionOf(run v1alpha1.ReleaseRun, result v1alpha1.ActionResult) Revision {
	revision := Revision{
		Revision: result.Revision,
		Updated:  metav1.NewTime(run.CreationTimestamp.Time),
		Status:   string(decide.Superseded),
		Action:   result.Action,
	}
	if result.Failed {
		revision.Status = string(decide.Failed)
	}
	revision.Chart, revision.ChartVersion, _ = strings.Cut(result.Chart, "@")
	return revision
}

func (r *Revision) explain(run v1alpha1.ReleaseRun, remediates bool) {
	r.Run, r.Cause = run.Name, &run.Spec.Cause
	if remediates {
		// Whoever asked for the upgrade, or approved it, did not ask for this.
		r.Cause = &v1alpha1.Cause{Reason: v1alpha1.CauseReleaseState, Message: "the " + run.Status.Action + " failed"}
	} else if approval := run.Status.Approval; approval != nil {
		r.ApprovedBy = approval.By
	}
}

// why is the cause in a few words.
func (r Revision) why() string {
	switch {
	case r.Cause == nil:
		return ""
	case r.Cause.Reason == v1alpha1.CauseChanged && len(r.Cause.Changed) > 0:
		return strings.Join(r.Cause.Changed, " and ") + " changed"
	}
	return r.Cause.Message
}

// who names the user who asked for the revision, and the one who approved it.
func (r Revision) who() string {
	var people []string
	if r.Cause != nil && r.Cause.By != "" {
		people = append(people, r.Cause.By)
	}
	if r.ApprovedBy != "" {
		people = append(people, "approved by "+r.ApprovedBy)
	}
	return strings.Join(people, ", ")
}
