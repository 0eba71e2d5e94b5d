package status

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// WindowOpenCondition is present, and False, only while a change waits for a DeployWindow. Unlike Ready, it stays as
// it is for the whole of a run that corrects drift meanwhile, and tells that run to do nothing else.
const WindowOpenCondition = "WindowOpen"

// AwaitWindow says that a change waits for a DeployWindow. It reports whether that is news.
// Ready is False for a release that has failed, so that the wait silences no alert.
func AwaitWindow(hr *helmv2.HelmRelease, closed string, history decide.History) bool {
	ready := metav1.ConditionUnknown
	if hasFailed(hr) || history.Installed() && history.Last().State != decide.Deployed {
		ready = metav1.ConditionFalse
	}
	message := closed
	if last := summary(hr); last.Status == metav1.ConditionFalse {
		message += ". Before that: " + last.Message
	}
	told := get(hr, WindowOpenCondition)
	news := told == nil || told.Message != closed
	remove(hr, fluxmeta.StalledCondition)
	set(hr, fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingReason, message)
	set(hr, fluxmeta.ReadyCondition, ready, string(WindowClosed), message)
	set(hr, WindowOpenCondition, metav1.ConditionFalse, string(WindowClosed), closed)
	return news
}

// hasFailed says whether the last rollout, or its remediation, went wrong. A rollback on request is no failure.
func hasFailed(hr *helmv2.HelmRelease) bool {
	rollout := hr.DeepCopy()
	remove(rollout, helmv2.RemediatedCondition)
	return summary(rollout).Status == metav1.ConditionFalse ||
		meta.IsStatusConditionFalse(hr.Status.Conditions, helmv2.RemediatedCondition)
}

// AwaitsReinstall says whether the remediation of a failed upgrade has uninstalled the release.
func AwaitsReinstall(hr *helmv2.HelmRelease) bool {
	remediated := get(hr, helmv2.RemediatedCondition)
	upgraded := hr.Status.LastAttemptedReleaseAction == helmv2.ReleaseActionUpgrade || hr.Status.UpgradeFailures > 0
	return upgraded && remediated != nil && remediated.Reason == helmv2.UninstallSucceededReason
}

// OnlyAwaitsWindow says whether nothing is wrong with hr but that it, or a dependency, waits for a DeployWindow.
func OnlyAwaitsWindow(hr *helmv2.HelmRelease) bool {
	ready := Ready(hr)
	return ready.Status == metav1.ConditionUnknown &&
		(ready.Reason == string(WindowClosed) || ready.Reason == string(failure.DependencyNotReady))
}

// AwaitDependencysWindow is MarkNotReady for a dependency of which OnlyAwaitsWindow holds.
func AwaitDependencysWindow(hr *helmv2.HelmRelease, f *failure.Error) {
	if hasFailed(hr) {
		MarkNotReady(hr, f)
		return
	}
	set(hr, fluxmeta.ReadyCondition, metav1.ConditionUnknown, string(f.Reason), f.Message)
	retry(hr, f.Message)
}

// AwaitsWindow says whether the controller has a change wait for a DeployWindow.
func AwaitsWindow(hr *helmv2.HelmRelease) bool { return get(hr, WindowOpenCondition) != nil }

// EndWindowWait removes the condition of a wait that Ready no longer tells of. No run may be live.
func EndWindowWait(hr *helmv2.HelmRelease) {
	if Ready(hr).Reason != string(WindowClosed) {
		remove(hr, WindowOpenCondition)
	}
}
