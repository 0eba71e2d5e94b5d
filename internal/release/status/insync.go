package status

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/postrenderdigest"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// ignoresTests is for Ready. A remediation that ignores failed tests does not hide them from it.
func ignoresTests(hr *helmv2.HelmRelease) bool {
	return !hr.GetTest().Enable || hr.GetTest().IgnoreFailures && decide.IgnoresTests(hr)
}

// Describes says whether hr's status is up to date with the newest revision.
func Describes(hr *helmv2.HelmRelease, last decide.Revision) bool {
	recorded, ok := releaseref.RecordedTarget(hr)
	latest := hr.Status.History.Latest()
	return ok && recorded == releaseref.TargetOf(hr) && latest.Version == last.Number &&
		latest.Status == string(last.State) &&
		(latest.TestHooks != nil) == (last.Labels.Tests != "") &&
		hr.Status.Inventory != nil
}

// Observe writes a release's history and inventory into hr's status. Deleting hr uninstalls what its status describes,
// so it takes nothing from a release that was never hr's, and forgets none that is still to be removed.
//
// Only Observe adds a revision to status.history, and it sets Healthy back to Checking in the same write.
func Observe(hr *helmv2.HelmRelease, o Observation, chart *artifact.Chart) {
	recorded, ok := releaseref.RecordedTarget(hr)
	if len(o.Snapshots) == 0 || ok && !recorded.SharesRecords(o.Target) ||
		len(o.History) > 0 && !o.History.Claimed(hr, o.Target) {
		return
	}
	history := o.Snapshots.DeepCopy()
	for i, snapshot := range history {
		if j := slices.IndexFunc(hr.Status.History, sameRevision(snapshot)); j >= 0 {
			earlier := hr.Status.History[j]
			snapshot.OCIDigest = earlier.OCIDigest
			// Flux's entry for a revision that we haven't labelled is the only proof that Flux made it.
			if snapshot.Action == "" && earlier.Status == snapshot.Status {
				history[i] = earlier
			}
		}
	}
	KeyDigests(hr, history, o.History)
	if chart != nil && o.History.Last().Labels.Chart == (decide.Desired{Chart: *chart}).Labels(hr).Chart &&
		o.History.Last().Labelled() {
		history[0].OCIDigest = chart.OCIDigest
	}
	last, told := o.History.Last(), get(hr, helmv2.RemediatedCondition)
	if last.Labelled() && last.Labels.Action == decide.Rollback && last.State == decide.Deployed && told != nil &&
		told.Status == metav1.ConditionFalse {
		// The run that finished the rollback died before it could say so.
		foldResult(hr, ActionResult{
			Type:     decide.Rollback,
			Release:  o.Target.String(),
			Revision: last.Number,
			Chart:    history[0].VersionedChartName(),
		})
	}
	inCluster := o.History.InCluster().Number
	isNewInCluster := func(snapshot *helmv2.Snapshot) bool {
		return snapshot.Version == inCluster && !slices.ContainsFunc(hr.Status.History, sameRevision(snapshot))
	}
	if o.History.Installed() && slices.ContainsFunc(history, isNewInCluster) {
		resetHealth(hr, inCluster)
	}
	hr.Status.History, hr.Status.Inventory, hr.Status.StorageNamespace = history, o.Inventory, o.Target.StorageNamespace
}

func sameRevision(a *helmv2.Snapshot) func(*helmv2.Snapshot) bool {
	return func(b *helmv2.Snapshot) bool {
		return a.Version == b.Version && a.LastDeployed.Unix() == b.LastDeployed.Unix()
	}
}

// MarkInSync says that the release, whose newest revision is last and stands in hr's history, is as the spec asks.
func MarkInSync(hr *helmv2.HelmRelease, last decide.Revision) {
	latest := hr.Status.History.Latest()
	done := ActionResult{
		Type:     decide.Upgrade,
		Release:  releaseref.TargetOf(hr).String(),
		Revision: last.Number,
		Chart:    latest.VersionedChartName(),
	}
	if last.Labels.Action == decide.Install || last.Number == 1 {
		done.Type = decide.Install
	}
	set(hr, helmv2.ReleasedCondition, metav1.ConditionTrue, done.Reason(), done.Message())
	testsInSync(hr, done, last.Labels.Tests)
	checksInSync(hr, done, last.Labels.Checks)
	remove(hr, helmv2.RemediatedCondition, fluxmeta.ReconcilingCondition, fluxmeta.StalledCondition)
	sum := summary(hr)
	set(hr, fluxmeta.ReadyCondition, sum.Status, sum.Reason, sum.Message)

	if hr.GetActiveRetry(false) != nil {
		hr.Status.ClearFailures()
		hr.Status.History.TruncateIgnoringPreviousSnapshots()
	} else {
		hr.Status.History.Truncate(decide.IgnoresTests(hr))
	}
	hr.Status.Failures = 0
	hr.Status.ObservedGeneration = hr.Generation
	hr.Status.ObservedPostRenderersDigest, hr.Status.ObservedCommonMetadataDigest = postrenderdigest.Of(hr)
	decide.SpendForce(hr)
}

func testsInSync(hr *helmv2.HelmRelease, done ActionResult, result decide.TestResult) {
	if !hr.GetTest().Enable {
		remove(hr, helmv2.TestSuccessCondition)
		return
	}
	done.Type = decide.Test
	if result == decide.TestsFailed {
		done.Error = "see the release's history"
	}
	status, message := truth(done.Error == ""), done.Message()
	if known := get(hr, helmv2.TestSuccessCondition); known != nil && known.Status == status {
		message = known.Message
	}
	set(hr, helmv2.TestSuccessCondition, status, done.Reason(), message)
}

// MarkStalled says that the release's decision is to do nothing, because of f. Where retries have run out,
// Ready goes on saying what failed.
func MarkStalled(hr *helmv2.HelmRelease, f *failure.Error) {
	sum := summary(hr)
	if f.Reason == decide.Held {
		MarkNotReady(hr, f)
		if failed := get(hr, helmv2.RemediatedCondition); failed != nil && failed.Status == metav1.ConditionFalse {
			set(hr, fluxmeta.ReadyCondition, metav1.ConditionFalse, string(f.Reason), failed.Message+". "+f.Message)
		}
		return
	}
	if !f.Stalled || sum.Status != metav1.ConditionFalse {
		MarkNotReady(hr, f)
		return
	}
	set(hr, fluxmeta.ReadyCondition, sum.Status, sum.Reason, sum.Message)
	stall(hr, f)
}
