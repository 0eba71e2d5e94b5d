// Package approval holds a change to a release back until someone agrees to it. The change is stored as a ReleasePlan
// beside its HelmRelease: runs write the spec, and approvers the status.
package approval

import (
	"crypto/sha256"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// MaxDiff keeps a ReleasePlan far below the size that the API server stores.
const MaxDiff = 256 << 10

// InputsOf returns the inputs of a change to a release whose newest record is last.
func InputsOf(
	hr *helmv2.HelmRelease,
	chart artifact.Chart,
	valuesDigest string,
	last decide.Revision,
) v1alpha1.PlanInputs {
	return v1alpha1.PlanInputs{
		Generation: hr.Generation, Chart: chart.String(), OCIDigest: chart.OCIDigest, Variant: chart.Variant,
		ValuesDigest: valuesDigest, Revision: last.Number, State: string(last.State),
		AllowDelete: hr.Annotations[names.AllowDeleteAnnotation], Recreate: hr.Annotations[names.RecreateAnnotation],
	}
}

// InputDifference says in a phrase how now differs from in, or returns "".
func InputDifference(in, now v1alpha1.PlanInputs) string {
	switch {
	case in.Chart != now.Chart:
		return fmt.Sprintf("the chart is now %s, not %s", now.Chart, in.Chart)
	case in.OCIDigest != now.OCIDigest || in.Variant != now.Variant:
		return "the content of chart " + in.Chart + " has changed"
	case in.ValuesDigest != now.ValuesDigest:
		return "the values have changed"
	case in.Generation != now.Generation:
		return "the HelmRelease's spec has changed"
	case in.AllowDelete != now.AllowDelete:
		return "the annotation " + names.AllowDeleteAnnotation + " has changed"
	case in.Recreate != now.Recreate:
		return "the annotation " + names.RecreateAnnotation + " has changed"
	case in.Revision != now.Revision:
		return fmt.Sprintf("the release is now at revision %d, not %d", now.Revision, in.Revision)
	case in.State != now.State:
		return fmt.Sprintf("revision %d is now %s, not %s", now.Revision, now.State, in.State)
	}
	return ""
}

// Difference says in a phrase how now differs from c, or returns "".
func Difference(c, now v1alpha1.PlannedChange) string {
	switch moved := InputDifference(c.PlanInputs, now.PlanInputs); {
	case moved != "":
		return moved
	case c.ArchiveDigest != now.ArchiveDigest:
		return "the content of chart " + c.Chart + " has changed"
	case c.Cluster != now.Cluster:
		return "the kubeconfig now leads to another cluster"
	case c.DiffDigest != "" && c.DiffDigest != now.DiffDigest:
		return "its diff is now another, since something that it rests on has changed in the cluster"
	}
	return ""
}

// SetDiff adds a masked diff to c, and binds the plan to the whole of it.
// shortened is the same with lines left out, for a diff beyond MaxDiff. As much of that is kept as fits.
func SetDiff(c *v1alpha1.PlannedChange, summary, whole, shortened string) {
	c.Summary, c.Diff, c.DiffDigest = summary, whole, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(whole)))
	if len(whole) <= MaxDiff {
		return
	}
	if len(shortened) > MaxDiff {
		shortened = shortened[:strings.LastIndexByte(shortened[:MaxDiff], '\n')+1]
	}
	c.Diff = shortened + "... Parts of the diff are cut off. The log of the run's render step has all of it.\n"
}

// NeedsPlan says whether an action needs a plan: whether it makes a revision from the chart, or leads to one.
// Tests, remediation, adoption and the correction of drift bring nothing new into the cluster.
func NeedsPlan(actionType decide.ActionType) bool {
	switch actionType {
	case decide.Install, decide.Upgrade, decide.Uninstall, decide.Repair, decide.Wait:
		return true
	default:
		return false
	}
}
