// Package decide decides what a release needs. It is data in, data out: the controller asks it whether to start a run,
// and the run asks again once it holds the lock.
package decide

import (
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// ActionType is a kind of action. Those that write a record appear in its labels.
type ActionType string

// The actions.
const (
	None    ActionType = "none"
	Install ActionType = "install"
	Upgrade ActionType = "upgrade"
	// Adopt puts our labels on someone else's revision, which already is what is wanted.
	Adopt    ActionType = "adopt"
	Test     ActionType = "test"
	Rollback ActionType = "rollback"
	// CheckMetrics takes the readings of a revision's MetricChecks.
	CheckMetrics ActionType = "check-metrics"
	// Purge uninstalls a failed release, as remediation.
	Purge ActionType = "uninstall-remediation"
	// Uninstall removes a release that is no longer wanted, or finishes a removal.
	Uninstall ActionType = "uninstall"
	// Repair marks a pending record as failed, so that Helm will act on the release again.
	Repair ActionType = "repair"
	// Correct puts drifted objects back as the newest revision has them.
	// Next never returns it: only the cluster can tell.
	Correct ActionType = "correct-drift"
	// Wait leaves time for someone else's action to end.
	Wait ActionType = "wait"
	// Refuse does nothing, for the reason in the action's Failure.
	Refuse ActionType = "refuse"
)

// Action is what must happen next.
type Action struct {
	Type ActionType `json:"verb"`
	// Why is a phrase for people.
	Why string `json:"why,omitempty"`
	// Target is the release to uninstall.
	Target releaseref.Target `json:"target,omitzero"`
	// Revision is the one to roll back to.
	Revision int `json:"revision,omitempty"`
	// Hold says that the rollback was asked for.
	Hold bool `json:"hold,omitempty"`
	// Until is the end of a wait.
	Until   time.Time      `json:"until,omitzero"`
	Failure *failure.Error `json:"failure,omitempty"`
}

// Input is everything that a decision rests on.
type Input struct {
	// Release has the spec, and a status that Begin has seen.
	Release *helmv2.HelmRelease
	Want    Desired
	// History is that of the release which the spec names.
	History History
	Now     time.Time
	// Unlocked says that no lock can be had, so that even our own unfinished record may be someone's live work.
	Unlocked bool
}

var chooseAnotherName = failure.Hint{
	Field:    failure.ReleaseName,
	Text:     "Set spec.releaseName or spec.storageNamespace",
	TaskText: "Choose another name",
}

// Next returns what must happen to bring the release to the desired state.
func Next(in Input) Action {
	hr, last, target := in.Release, in.History.Last(), releaseref.TargetOf(in.Release)
	if last.ConflictingOwner != "" {
		return refuse(failure.New(failure.AccessDenied,
			"Helm release %s belongs to HelmRelease %s. Set another spec.releaseName, or delete one of the two",
			target, last.ConflictingOwner))
	}
	if in.History.Installed() && !last.BelongsTo(hr) && last.Namespace != target.Namespace &&
		!in.History.Claimed(hr, target) {
		return refuse(failure.New(failure.StateError,
			"namespace %s already stores a Helm release named %s, for namespace %s. %s",
			target.StorageNamespace, target.Name, last.Namespace, chooseAnotherName))
	}
	if recorded, ok := releaseref.RecordedTarget(hr); ok && !recorded.SharesRecords(target) {
		return Action{Type: Uninstall, Target: recorded, Why: "the release's name or storage namespace has changed"}
	}
	if last.State.Unfinished() {
		return in.unfinished()
	}
	if action, held := in.held(); held {
		return action
	}
	if !in.History.Installed() {
		return in.absent()
	}
	if action, changed := in.identityChange(); changed {
		return action
	}
	switch {
	case !last.BelongsTo(hr):
		return in.foreign()
	case last.State == Deployed:
		return in.deployed()
	default:
		return in.failed()
	}
}

func (in Input) unfinished() Action {
	hr, last := in.Release, in.History.Last()
	if until, wait := in.History.Busy(hr, in.Now, in.Unlocked); wait {
		why := fmt.Sprintf("revision %d is %s, and whoever began that may still be at work", last.Number, last.State)
		return Action{Type: Wait, Until: until, Why: why}
	}
	why := fmt.Sprintf("revision %d was left %s", last.Number, last.State)
	if last.State == Uninstalling {
		return Action{Type: Uninstall, Target: releaseref.TargetOf(hr), Why: why}
	}
	return Action{Type: Repair, Why: why}
}

// Busy says whether, and until when, the newest record must be taken for someone's live work. The lock tells
// whether our own action is alive. Nothing tells that of the Helm CLI's, so it gets the release's time-out.
func (h History) Busy(hr *helmv2.HelmRelease, now time.Time, unlocked bool) (time.Time, bool) {
	last := h.Last()
	ours := last.Labelled() && (last.State != Uninstalling || last.Labels.FailureReason == ReasonUninstalled)
	if !last.State.Unfinished() || ours && !unlocked {
		return time.Time{}, false
	}
	timeout := hr.GetTimeout()
	longest := max(hr.GetInstall().GetTimeout(timeout).Duration, hr.GetUpgrade().GetTimeout(timeout).Duration)
	until := last.Updated.Add(longest)
	return until, now.Before(until)
}

func (in Input) absent() Action {
	hr := in.Release
	install := hr.GetInstall()
	if install.GetRetry(false) == nil && install.GetRemediation().RetriesExhausted(hr) && !in.Forced() {
		return exhausted(Install, hr.Status.InstallFailures)
	}
	return Action{Type: Install, Why: "it is not installed"}
}

// identityChange finds the changes of identity that leave the release's records where they are.
func (in Input) identityChange() (Action, bool) {
	hr, last, old := in.Release, in.History.Last(), releaseref.TargetOf(in.Release)
	namespace, sameChart := last.Namespace, last.ChartName == in.Want.Chart.Name
	if last.BelongsTo(hr) {
		namespace, sameChart = last.Labels.Namespace, last.Labels.ChartName == ShortDigest(in.Want.Chart.Name)
	}
	// A rollback may have restored another chart, such as that of a release which was being taken over.
	ours := last.BelongsTo(hr) && last.Labels.Action != Rollback || in.History.FluxSnapshot(hr) != nil
	moved := namespace != old.Namespace
	old.Namespace = namespace
	switch {
	case moved:
		return Action{Type: Uninstall, Target: old, Why: "the target namespace has changed"}, true
	case ours && !sameChart &&
		hr.GetUpgrade().GetChartNameChangeStrategy() != helmv2.ChartNameChangeStrategyInPlaceUpdate:
		return Action{Type: Uninstall, Target: old, Why: "the chart's name has changed"}, true
	}
	return Action{}, false
}

func (in Input) foreign() Action {
	hr, last := in.Release, in.History.Last()
	byFlux := in.History.FluxSnapshot(hr) != nil
	// A record doesn't show how it was post-rendered. Only Flux's status does.
	postRender := ""
	if byFlux {
		postRender = ShortDigest(hr.Status.ObservedPostRenderersDigest, hr.Status.ObservedCommonMetadataDigest)
	}
	switch {
	case last.State == Deployed && last.Matches && postRender == in.Want.Labels(hr).PostRender && !in.Forced():
		return Action{Type: Adopt, Why: fmt.Sprintf("revision %d already has this chart and these values", last.Number)}
	case byFlux && last.State == Deployed:
		return in.upgrade("the chart, values or post-renderers have changed")
	case byFlux:
		return in.remediate()
	}
	return Action{Type: Upgrade, Why: fmt.Sprintf("revision %d was made by someone else", last.Number)}
}

func (in Input) deployed() Action {
	hr, labels := in.Release, in.History.Last().Labels
	switch why := in.difference(); {
	case why != "":
		return in.upgrade(why)
	case in.Forced():
		return Action{Type: Upgrade, Why: "it was forced"}
	case labels.Hold != "":
		// The hold must go, or it would catch the state that it held off when that is next asked for.
		return Action{Type: Adopt, Why: "the desired state now is the one that the release is held at"}
	case labels.Cluster != "" && !labels.Kept && labels.OwnerUID != string(hr.UID) && len(hr.Status.History) == 0:
		// Otherwise the clean-up of the cluster that the labels name would take the release for an orphan.
		return Action{Type: Adopt, Why: "its record names an earlier HelmRelease of this name"}
	case hr.GetTest().Enable && labels.Tests == "":
		return Action{Type: Test, Why: "its tests have not run"}
	case !hr.GetTest().Enable || labels.Tests == TestsPassed || IgnoresTests(hr):
		return in.tested()
	case labels.Action == Rollback:
		// Rolling back again would reach the same revision, and so never end.
		return in.upgrade("the tests failed after a rollback")
	}
	return in.remediate()
}

// tested decides for a deployed revision that its tests do not stand against.
func (in Input) tested() Action {
	switch checks := in.History.Last().Labels.Checks; {
	case checks == ChecksFailed:
		return in.remediate()
	case checks.Unmet():
		return Action{Type: CheckMetrics, Why: "its metrics have not been checked"}
	}
	return Action{Type: None, Why: "it is up to date"}
}

func (in Input) difference() string {
	return in.History.Last().Labels.Difference(in.Want.Labels(in.Release))
}

// Forced says whether a request to force an install or upgrade has yet to be met.
func (in Input) Forced() bool {
	hr, last := in.Release, in.History.Last()
	answered := last.Held() || last.Labels.FailureReason == "" && last.Labels.Action != Rollback
	done := answered && last.BelongsTo(hr) && last.Labels.Force == ForceDigest(hr)
	return !done && requested(hr, meta.ForceRequestAnnotation, hr.Status.LastHandledForceAt)
}

func refuse(err error) Action {
	return Action{Type: Refuse, Why: err.Error(), Failure: failure.Of(err, failure.StateError)}
}
