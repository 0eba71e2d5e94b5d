// Package status turns what happened to a release into its HelmRelease's conditions, history and events.
package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// Report is what a run has found and done so far. Each step adds to it. Its texts are already masked.
type Report struct {
	// Chart is known once it is fetched, and Values, the digest of the values, once they are composed.
	Chart  *artifact.Chart `json:"chart,omitempty"`
	Values string          `json:"values,omitempty"`
	// Fingerprint is the form of Values that may be shown.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Sources says where the values came from. It must not be shown.
	Sources decide.Sources `json:"sources,omitzero"`
	// ValuesCopy names the copy of the values files that is to be kept, if there are any.
	ValuesCopy string `json:"valuesCopy,omitempty"`
	// ChartDigest is the chart's OCI digest, or else that of its archive.
	ChartDigest string         `json:"chartDigest,omitempty"`
	Results     []ActionResult `json:"deeds,omitempty"`
	// Observed is the release as it was last seen, under the lock.
	Observed *Observation `json:"observed,omitempty"`
	// Failure is what stopped the run, other than a Helm action.
	Failure *failure.Error `json:"failure,omitempty"`
	// Interrupted says that a step was told to end.
	Interrupted bool `json:"interrupted,omitempty"`
	// OnlyCorrects says that the run leaves a change to wait for its window, and only corrects drift.
	OnlyCorrects bool `json:"onlyCorrects,omitempty"`
	// Declined says that Failure is about the run, and so says nothing of the HelmRelease.
	Declined bool `json:"declined,omitempty"`
}

// ActionResult is one action that a run carried out.
type ActionResult struct {
	// Skipped says that checks were due, and that there were none to take any more.
	Skipped bool `json:"skipped,omitempty"`

	Type decide.ActionType `json:"verb"`
	// Release is namespace/name, Revision its number if the action reached one, and Chart name@version.
	Release  string `json:"release"`
	Revision int    `json:"revision,omitempty"`
	Chart    string `json:"chart,omitempty"`
	// Follows is the install or upgrade that made the revision, for tests and checks. Another run may have done that.
	Follows decide.ActionType `json:"follows,omitempty"`
	// Detail adds to the message of a success.
	Detail string `json:"detail,omitempty"`
	Error  string `json:"error,omitempty"`
	// Stored says that the action wrote to Helm's records. Only then can a failure spend a retry.
	Stored bool `json:"stored,omitempty"`
	// Interrupted says that the failure was not the chart's fault.
	Interrupted bool `json:"interrupted,omitempty"`
	// Preempted says that the interruption was to let another run go first.
	Preempted bool `json:"overtaken,omitempty"`
	// Evidence is events and logs that show why it failed.
	Evidence string `json:"evidence,omitempty"`
	// Kept are the protected objects that the action has let go, and has not deleted.
	Kept []protect.Kept `json:"kept,omitempty"`
	// Ignored marks a failed test that the spec accepts.
	Ignored  bool          `json:"ignored,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
}

// Observation is a release as Helm stores it.
type Observation struct {
	Target    releaseref.Target         `json:"target"`
	History   decide.History            `json:"history,omitempty"`
	Snapshots helmv2.Snapshots          `json:"snapshots,omitempty"`
	Inventory *helmv2.ResourceInventory `json:"inventory,omitempty"`
}

// Want returns the desired state, if the run got far enough to know it.
func (r Report) Want() (decide.Desired, bool) {
	if r.Chart == nil || r.Values == "" {
		return decide.Desired{}, false
	}
	return decide.Desired{
		Chart: *r.Chart, Values: r.Values, Fingerprint: r.Fingerprint, Sources: r.Sources, ValuesCopy: r.ValuesCopy,
	}, true
}

// Problem returns the first thing that went wrong, or "" if the run is a success so far.
func (r Report) Problem() string {
	if i := slices.IndexFunc(r.Results, ActionResult.Failed); i >= 0 {
		return r.Results[i].Message()
	}
	if r.Failure != nil {
		return r.Failure.Message
	}
	return ""
}

// Changed says whether the run altered the release.
func (r Report) Changed() bool {
	return slices.ContainsFunc(r.Results, func(d ActionResult) bool {
		return d.Type == decide.Correct && d.Detail != "" ||
			d.Stored && d.Type != decide.Adopt && !d.verifies() && d.Type != decide.Repair
	})
}

// Action names the last thing that the run did to the release. Tests and checks count only where it did nothing else.
func (r Report) Action() decide.ActionType {
	action := decide.None
	for _, result := range r.Results {
		switch {
		case result.Type == decide.Purge:
			action = decide.Uninstall
		case result.Type != decide.Repair && (!result.verifies() || action == decide.None):
			action = result.Type
		}
	}
	return action
}

// verifies says whether the action only judges a revision.
func (r ActionResult) verifies() bool { return r.Type == decide.Test || r.Type == decide.CheckMetrics }

// Failed says whether the action fails the run.
func (r ActionResult) Failed() bool { return r.Error != "" && !r.Ignored }

// Message describes the result in the form that Flux's users know.
func (r ActionResult) Message() string {
	subject := "release " + r.Release
	if r.Revision > 0 {
		subject += fmt.Sprintf(".v%d", r.Revision)
	}
	if r.Chart != "" {
		subject += " with chart " + r.Chart
	}
	action := "Helm " + string(r.Type)
	switch r.Type {
	case decide.Adopt:
		action = "Adoption"
	case decide.Repair:
		action = "Unlocking"
	case decide.Correct:
		action = "Drift correction"
	case decide.CheckMetrics:
		action = "Metric check"
	case decide.Purge:
		action = "Helm uninstall remediation"
	}
	switch {
	case r.Interrupted:
		return fmt.Sprintf("%s was interrupted for %s: %s", action, subject, r.Error)
	case r.Error != "":
		return fmt.Sprintf("%s failed for %s: %s", action, subject, r.Error)
	case r.Skipped:
		return fmt.Sprintf("%s was skipped for %s: %s", action, subject, r.Detail)
	case r.Detail != "":
		return fmt.Sprintf("%s succeeded for %s: %s", action, subject, r.Detail)
	}
	return fmt.Sprintf("%s succeeded for %s", action, subject)
}

// Reasons that Flux's API module has no constant for, and helmrun's own.
const (
	PendingReleaseReason = "PendingRelease"
	AwaitingTestsReason  = "AwaitingTests"
	// OvertakenReason is Flux's reason for a wait that gave way.
	OvertakenReason = "HealthCheckCanceled"
	// RunDeclinedReason is that of the event for a run that should not have been started.
	RunDeclinedReason = "RunDeclined"
	// RollbackRefusedReason is that of the event for a request to roll back that can't be met.
	RollbackRefusedReason = "RollbackRefused"
	// RunNotStarted is Ready's reason while a run's pod can't start.
	RunNotStarted failure.Reason = "RunNotStarted"
	// RunFailed is Ready's reason when a run ends badly outside helmrun's steps: it dies, or a team's own Task fails.
	RunFailed failure.Reason = "RunFailed"
)

// Reason returns the reason of the action's condition and event.
func (r ActionResult) Reason() string {
	reasons := map[decide.ActionType][2]string{
		decide.Install:   {helmv2.InstallSucceededReason, helmv2.InstallFailedReason},
		decide.Upgrade:   {helmv2.UpgradeSucceededReason, helmv2.UpgradeFailedReason},
		decide.Test:      {helmv2.TestSucceededReason, helmv2.TestFailedReason},
		decide.Rollback:  {helmv2.RollbackSucceededReason, helmv2.RollbackFailedReason},
		decide.Purge:     {helmv2.UninstallSucceededReason, helmv2.UninstallFailedReason},
		decide.Uninstall: {helmv2.UninstallSucceededReason, helmv2.UninstallFailedReason},
		decide.Correct:   {DriftCorrectedReason, DriftCorrectionFailedReason},
		decide.Adopt:     {"Adopted", string(failure.StateError)},
		decide.Repair:    {PendingReleaseReason, string(failure.StateError)},

		decide.CheckMetrics: {MetricCheckSucceededReason, MetricCheckFailedReason},
	}[r.Type]
	switch {
	case r.Preempted:
		return OvertakenReason
	case r.Type == decide.CheckMetrics && r.Interrupted:
		return MetricCheckInterruptedReason
	case r.Skipped:
		return MetricCheckSkippedReason
	case r.Error != "":
		return reasons[1]
	}
	return reasons[0]
}

func (r ActionResult) event() Event {
	return Event{
		Warning: r.Error != "" && !r.Preempted,
		Reason:  r.Reason(),
		Message: strings.TrimSpace(Truncate(r.Message(), maxMessage) + "\n" + r.Evidence),
	}
}

func (r Report) preempted() bool {
	return slices.ContainsFunc(r.Results, func(d ActionResult) bool { return d.Preempted })
}
