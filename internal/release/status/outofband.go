package status

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// ChangedOutsideReason is Released's reason, and an event's, after an upgrade, rollback or uninstall by another tool.
const ChangedOutsideReason = "ReleaseChanged"

// ChangedOutOfBand says whether another tool has changed the release since helmrun last described it in hr's status.
func ChangedOutOfBand(hr *helmv2.HelmRelease, target releaseref.Target, history decide.History) bool {
	if deployedWhileSuspended(hr, target, history) {
		return true
	}
	recorded, ok := releaseref.RecordedTarget(hr)
	last, latest := history.Last(), hr.Status.History.Latest()
	if !ok || !recorded.SharesRecords(target) || latest.APIVersion != decide.SnapshotFormat ||
		last.ConflictingOwner != "" ||
		last.State.Unfinished() {
		return false
	}
	if history.Installed() {
		return !last.Labelled() && (latest.Version != last.Number || latest.Status != string(last.State))
	}
	// A run of ours may have removed it, and died before it could say so.
	return latest.Status == string(decide.Deployed) && !LastRun(hr).Phase.Open()
}

// deployedWhileSuspended finds the revisions of helmrun apply and of the Tasks that take a release by name.
// They carry helmrun's labels, but no run writes them to hr's status, and the controller leaves a suspended hr alone.
func deployedWhileSuspended(hr *helmv2.HelmRelease, target releaseref.Target, history decide.History) bool {
	last, latest := history.Last(), hr.Status.History.Latest()
	if !hr.Spec.Suspend || LastRun(hr).Phase.Open() || !history.Installed() || !history.Claimed(hr, target) {
		return false
	}
	// A HelmRelease that was restored from a backup has another UID and no status, but nothing has changed.
	restored := last.Labels.OwnerUID != "" && last.Labels.OwnerUID != string(hr.UID)
	described := latest != nil && latest.Version == last.Number && latest.Status == string(last.State)
	return last.Labelled() && !last.State.Unfinished() && !restored && !described
}

// ObserveOutOfBand is Observe for a change that ChangedOutOfBand has found.
func ObserveOutOfBand(hr *helmv2.HelmRelease, o Observation) Event {
	Observe(hr, o, nil)
	message := fmt.Sprintf("Release %s was uninstalled outside helmrun", o.Target)
	if last := o.History.Last(); o.History.Installed() {
		how := "outside helmrun"
		if last.Labelled() {
			how = "while its HelmRelease was suspended"
		}
		message = fmt.Sprintf("Release %s was changed %s: revision %d has chart %s, and is %s",
			o.Target, how, last.Number, hr.Status.History.Latest().VersionedChartName(), last.State)
	} else {
		// Without --keep-history, an uninstall leaves no record that could say so.
		hr.Status.History.Latest().Status = string(decide.Uninstalled)
	}
	remove(hr, helmv2.TestSuccessCondition, MetricCheckCondition)
	set(hr, helmv2.ReleasedCondition, metav1.ConditionFalse, ChangedOutsideReason, message)
	// No run will correct what Ready says of the earlier revision. Its dependents go on if this one is deployed.
	ready := Ready(hr)
	if hr.Spec.Suspend && (ready.Status == metav1.ConditionTrue || ready.Reason == ChangedOutsideReason) {
		set(hr, ready.Type, truth(o.History.Last().State == decide.Deployed), ChangedOutsideReason, message)
	}
	return Event{Warning: true, Reason: ChangedOutsideReason, Message: message}
}
