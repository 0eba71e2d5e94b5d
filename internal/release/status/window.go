package status

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WindowOpenCondition is present, and False, only while a change waits for a DeployWindow. Unlike Ready, it stays as
// it is for the whole of a run that corrects drift meanwhile, and tells that run to do nothing else.
const WindowOpenCondition = "WindowOpen"

// AwaitWindow says that a change waits for a DeployWindow. It reports whether that is news.
func AwaitWindow(hr *helmv2.HelmRelease, closed string) bool {
	message := closed
	if last := summary(hr); last.Status == metav1.ConditionFalse {
		message += ". Before that: " + last.Message
	}
	told := get(hr, WindowOpenCondition)
	news := told == nil || told.Message != closed
	remove(hr, fluxmeta.StalledCondition)
	set(hr, fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingReason, message)
	set(hr, fluxmeta.ReadyCondition, metav1.ConditionUnknown, string(WindowClosed), message)
	set(hr, WindowOpenCondition, metav1.ConditionFalse, string(WindowClosed), closed)
	return news
}

// AwaitsWindow says whether the controller has a change wait for a DeployWindow.
func AwaitsWindow(hr *helmv2.HelmRelease) bool { return get(hr, WindowOpenCondition) != nil }

// EndWindowWait removes the condition of a wait that Ready no longer tells of. No run may be live.
func EndWindowWait(hr *helmv2.HelmRelease) {
	if Ready(hr).Reason != string(WindowClosed) {
		remove(hr, WindowOpenCondition)
	}
}
