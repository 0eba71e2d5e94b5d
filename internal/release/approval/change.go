// Package approval holds a change to a release back until someone agrees to it. The change is stored as a ReleasePlan
// beside its HelmRelease: runs write the spec, and approvers the status.
package approval

import (
	"crypto/sha256"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// MaxDiff keeps a ReleasePlan far below the size that the API server stores.
const MaxDiff = 256 << 10

// PlanInputs is what a plan rests on, as far as the controller knows it without fetching the chart.
type PlanInputs struct {
	// Generation is the HelmRelease's.
	Generation int64 `json:"generation"`
	// Chart is name@version. OCIDigest and Variant are as in artifact.Chart.
	Chart     string `json:"chart"`
	OCIDigest string `json:"ociDigest,omitempty"`
	Variant   string `json:"variant,omitempty"`
	// ValuesDigest tells nothing of a Secret's content.
	ValuesDigest string `json:"valuesDigest"`
	// Revision and State are those of Helm's newest record.
	Revision int    `json:"revision"`
	State    string `json:"state,omitempty"`
	// AllowDelete is the HelmRelease's annotation of that name, which decides whether an object is shown as kept.
	AllowDelete string `json:"allowDelete,omitempty"`
	// Recreate is the annotation of that name, which decides whether an object may be deleted and created again.
	Recreate string `json:"recreate,omitempty"`
}

// InputsOf returns the inputs of a change to a release whose newest record is last.
func InputsOf(hr *helmv2.HelmRelease, chart artifact.Chart, valuesDigest string, last decide.Revision) PlanInputs {
	return PlanInputs{
		Generation: hr.Generation, Chart: chart.String(), OCIDigest: chart.OCIDigest, Variant: chart.Variant,
		ValuesDigest: valuesDigest, Revision: last.Number, State: string(last.State),
		AllowDelete: hr.Annotations[names.AllowDeleteAnnotation], Recreate: hr.Annotations[names.RecreateAnnotation],
	}
}

// Difference says in a phrase how now differs from b, or returns "".
func (in PlanInputs) Difference(now PlanInputs) string {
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

// Change is what a run would do to a release.
type Change struct {
	PlanInputs `json:",inline"`
	// ArchiveDigest is that of the very bytes which Helm gets.
	ArchiveDigest string `json:"archiveDigest"`
	// Cluster is the API server's address, for a release with a kubeconfig.
	Cluster string `json:"cluster,omitempty"`
	// DiffDigest is that of the whole diff, masked. Older plans lack it.
	DiffDigest string `json:"diffDigest,omitempty"`

	// Pipeline is the one that the annotation or the policy chose for the HelmRelease. Older plans lack it.
	Pipeline string `json:"pipeline,omitempty"`

	// The rest is for people. It is masked.
	Action   decide.ActionType `json:"action"`
	Why      string            `json:"why,omitempty"`
	Release  string            `json:"release"`
	URL      string            `json:"url,omitempty"`
	Verified string            `json:"verified,omitempty"`
	Summary  string            `json:"summary,omitempty"`
	Diff     string            `json:"diff,omitempty"`
}

// Difference says in a phrase how now differs from c, or returns "".
func (c Change) Difference(now Change) string {
	switch moved := c.PlanInputs.Difference(now.PlanInputs); {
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

// Show adds a masked diff, and binds the plan to the whole of it.
// shortened is the same with lines left out, for a diff beyond MaxDiff. As much of that is kept as fits.
func (c *Change) Show(summary, whole, shortened string) {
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
