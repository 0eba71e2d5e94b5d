package decide

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Flux's reasons for giving up.
const (
	RetriesExceeded       failure.Reason = "RetriesExceeded"
	MissingRollbackTarget failure.Reason = "MissingRollbackTarget"
)

const howToRetry = "Change the chart or the values, or try again with: helmrun reconcile --reset"

// IgnoresTests says whether a failed test leaves the release as it is.
func IgnoresTests(hr *helmv2.HelmRelease) bool {
	if active := hr.GetActiveRemediation(); active != nil {
		return active.MustIgnoreTestFailures(hr.GetTest().IgnoreFailures)
	}
	return hr.GetTest().IgnoreFailures
}

// failed decides for a revision of ours that is not deployed.
func (in Input) failed() Action {
	labels := in.History.Last().Labels
	interrupted := labels.FailureReason == ReasonInterrupted
	switch {
	case labels.Action == Rollback && !interrupted:
		// Rolling back again would spend no retry, and so never end.
		return in.upgrade("the rollback failed")
	case labels.Action == Rollback:
		return in.remediate()
	case interrupted && labels.Action == Install:
		// An upgrade would skip the hooks of the install.
		return Action{Type: Install, Why: "the install was interrupted"}
	case interrupted:
		return Action{Type: Upgrade, Why: "the upgrade was interrupted"}
	case in.difference() != "":
		return Action{Type: Upgrade, Why: in.difference()}
	}
	return in.remediate()
}

// upgrade upgrades unless that has failed too often.
func (in Input) upgrade(why string) Action {
	hr := in.Release
	upgrade := hr.GetUpgrade()
	if upgrade.GetRetry(false) == nil && upgrade.GetRemediation().RetriesExhausted(hr) && !in.Forced() {
		return exhausted(Upgrade, hr.Status.UpgradeFailures)
	}
	return Action{Type: Upgrade, Why: why}
}

// remediate applies the settings of the action that failed.
func (in Input) remediate() Action {
	hr := in.Release
	settings := hr.GetActiveRemediation()
	switch {
	case settings == nil || settings.GetFailureCount(hr) == 0 || hr.GetActiveRetry(false) != nil || in.Forced():
		return Action{Type: Upgrade, Why: "the last attempt failed"}
	case settings.RetriesExhausted(hr) && !settings.MustRemediateLastFailure():
		return exhausted(ActionType(hr.Status.LastAttemptedReleaseAction), settings.GetFailureCount(hr))
	case settings.GetStrategy() == helmv2.UninstallRemediationStrategy:
		return Action{
			Type:   Purge,
			Target: releaseref.TargetOf(hr),
			Why:    "the " + string(hr.Status.LastAttemptedReleaseAction) + " failed",
		}
	}
	revision := in.History.lastGood(in.History.Last().Number, IgnoresTests(hr))
	if revision == 0 {
		return refuse(
			failure.Stall(MissingRollbackTarget, "Failed to roll back: no earlier revision worked. %s", howToRetry),
		)
	}
	return Action{Type: Rollback, Revision: revision, Why: "the upgrade failed"}
}

func exhausted(actionType ActionType, attempts int64) Action {
	return refuse(failure.Stall(RetriesExceeded, "Failed to %s after %d attempt(s). %s",
		actionType, attempts, howToRetry))
}
