package releaserun

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// FromRevision returns the record of a run by hand of which only its last revision tells.
func FromRevision(hr *helmv2.HelmRelease, name string, last decide.Revision) *v1alpha1.ReleaseRun {
	labels, action := last.Labels, string(last.Labels.Action)
	result := v1alpha1.ActionResult{Action: action, Revision: last.Number, Failed: last.State != decide.Deployed}
	phase, message := v1alpha1.RunFailed, ""
	switch {
	case labels.Action == decide.Rollback && !last.Held():
		action, message = "", "Its change failed, and was rolled back"
	case result.Failed:
		message = "Its Helm action failed"
	case labels.Tests == decide.TestsFailed && !decide.IgnoresTests(hr):
		message = "The revision's tests failed"
	case labels.Checks == decide.ChecksFailed:
		message = "The revision failed a MetricCheck"
	case labels.Checks.Unmet():
		phase, message = v1alpha1.RunAborted, "The run ended before the revision's metrics had been checked"
	default:
		phase = v1alpha1.RunSucceeded
	}
	run := New(hr, v1alpha1.ReleaseRunSpec{
		Run: v1alpha1.EngineRun{Name: labels.UnrecordedRun},
		Cause: v1alpha1.Cause{
			Reason:  v1alpha1.CauseManual,
			Message: "it was started by hand, as an identity that may not write ReleaseRuns, so its log is not here",
		},
	}, phase)
	run.Name, run.GenerateName = name, ""
	run.Status.Message, run.Status.Action, run.Status.Revision = message, action, last.Number
	run.Status.Results = []v1alpha1.ActionResult{result}
	run.Status.StartTime = &metav1.MicroTime{Time: time.UnixMilli(int64(labels.Began))}
	run.Status.CompletionTime = run.Status.LastUpdateTime
	return run
}
