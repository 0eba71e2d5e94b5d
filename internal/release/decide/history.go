package decide

import (
	"cmp"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
)

// SnapshotFormat marks the entries of status.history that helmrun wrote. Flux does not
// compare a record with a snapshot of a format that it doesn't know, so it can take a release back as it is.
const SnapshotFormat = "helmrun.dev/v1"

// State is Helm's status of a record.
type State string

// The states that decisions tell apart.
const (
	Deployed        State = "deployed"
	Superseded      State = "superseded"
	Failed          State = "failed"
	Uninstalled     State = "uninstalled"
	Uninstalling    State = "uninstalling"
	PendingInstall  State = "pending-install"
	PendingUpgrade  State = "pending-upgrade"
	PendingRollback State = "pending-rollback"
)

// Unfinished says whether an action was begun and has not ended.
func (s State) Unfinished() bool {
	return s == PendingInstall || s == PendingUpgrade || s == PendingRollback || s == Uninstalling
}

// Revision is what deciding needs to know of a Helm record.
type Revision struct {
	Number  int       `json:"number"`
	State   State     `json:"state"`
	Updated time.Time `json:"updated"`
	// UID is that of the record's Secret. It keys the revision's digests, so it must not be shown.
	UID string `json:"uid,omitempty"`
	// Labels may have been copied from an earlier revision: see Labelled.
	Labels ReleaseLabels `json:"stamp"`

	// SinceBadRevision is for a hold that lacks HeldOff. It is found by reading the records' values.
	SinceBadRevision *Changes `json:"sinceBadRevision,omitempty"`

	// The rest is known only for the newest revision, and only if it is not the asker's own.

	Namespace string `json:"namespace,omitempty"`
	ChartName string `json:"chartName,omitempty"`
	// Matches says that the record holds the desired chart and values.
	Matches bool `json:"matches,omitempty"`
	// ConflictingOwner is the other HelmRelease that owns the release, if it still exists and still wants it.
	ConflictingOwner string `json:"rival,omitempty"`
}

// Labelled says whether helmrun made or adopted this very revision.
func (r Revision) Labelled() bool { return r.Labels.Revision == r.Number }

// BelongsTo says whether helmrun made or adopted this very revision for hr.
func (r Revision) BelongsTo(hr *helmv2.HelmRelease) bool { return r.Labelled() && r.Labels.OwnedBy(hr) }

// MadeBy returns Install or Upgrade if helmrun has made the revision so, and otherwise "".
func (r Revision) MadeBy() ActionType {
	if action := r.Labels.Action; r.Labelled() && (action == Install || action == Upgrade) {
		return action
	}
	return ""
}

// UnderWay says whether a run may be at work on the revision: its action has not ended, or its checks have not.
func (r Revision) UnderWay() bool {
	return r.State.Unfinished() || r.State == Deployed && r.Labelled() && r.Labels.Checks == ChecksPending
}

// NamespaceOr returns the release's namespace as the record or its labels have it, or else fallback.
// The spec may name another by now, and a run by name knows only where the records are.
func (r Revision) NamespaceOr(fallback string) string {
	return cmp.Or(r.Namespace, r.Labels.Namespace, fallback)
}

// History is a release's revisions, newest first.
type History []Revision

// Last returns the newest revision, or a zero one.
func (h History) Last() Revision {
	if len(h) == 0 {
		return Revision{}
	}
	return h[0]
}

// Base returns the revision that an upgrade starts from: the deployed one, or else the newest.
func (h History) Base() Revision {
	if i := slices.IndexFunc(h, func(r Revision) bool { return r.State == Deployed }); i >= 0 {
		return h[i]
	}
	return h.Last()
}

// InCluster returns the newest revision that may have written an object: one that failed before that changed nothing.
func (h History) InCluster() Revision {
	for _, r := range h {
		if r.State == Deployed {
			return r
		}
		if r.State != Failed || !r.Labelled() || r.Labels.Written != WrittenNot {
			break
		}
	}
	return h.Last()
}

// HalfApplied says whether the cluster may lack some of what a revision's manifest says.
func (r Revision) HalfApplied() bool {
	return r.State == Failed && (!r.Labelled() || r.Labels.Written != WrittenFully)
}

// Installed says whether there is a release that has not been uninstalled.
func (h History) Installed() bool { return len(h) > 0 && h[0].State != Uninstalled }

// Claimed says whether hr has ever had the release in its care, so that it may describe and remove it.
func (h History) Claimed(hr *helmv2.HelmRelease, target releaseref.Target) bool {
	if h.Last().ConflictingOwner != "" {
		return false
	}
	recorded, ok := releaseref.RecordedTarget(hr)
	return ok && recorded.SharesRecords(target) || h.Last().Labels.OwnedBy(hr)
}

// Fallback returns the revision that a further one would be rolled back to if it failed, or 0.
func (h History) Fallback(hr *helmv2.HelmRelease) int {
	return h.lastGood(h.Last().Number+1, IgnoresTests(hr))
}

// Intact says whether the newest revision is deployed, and is hr's own.
func (h History) Intact(hr *helmv2.HelmRelease) bool {
	return h.Last().State == Deployed && h.Last().BelongsTo(hr)
}

// HasDeployed says whether a revision that worked, and that could be rolled back to, has the desired state.
func (h History) HasDeployed(hr *helmv2.HelmRelease, want Desired) bool {
	for number := h.Fallback(hr); number > 0; number = h.lastGood(number, IgnoresTests(hr)) {
		r := h[slices.IndexFunc(h, func(r Revision) bool { return r.Number == number })]
		if r.BelongsTo(hr) && r.Labels.Difference(want.Labels(hr)) == "" {
			return true
		}
	}
	return false
}

// lastGood returns the newest revision that worked, of those before the one given, or 0.
func (h History) lastGood(before int, ignoreTests bool) int {
	for _, r := range h {
		if r.State == Uninstalled || r.Labelled() && r.Labels.FailureReason == ReasonUninstalled {
			// What came before is an earlier life of the release.
			break
		}
		failedTests := r.Labels.Tests == TestsFailed && !ignoreTests
		failed := r.Labelled() && (r.Labels.FailureReason != "" || failedTests || r.Labels.Checks.Unmet())
		if r.Number < before && !failed && (r.State == Deployed || r.State == Superseded) {
			return r.Number
		}
	}
	return 0
}

// FluxSnapshot returns Flux's entry in hr's status for the newest revision, if Flux made that revision for hr.
func (h History) FluxSnapshot(hr *helmv2.HelmRelease) *helmv2.Snapshot {
	latest := hr.Status.History.Latest()
	if latest == nil || latest.APIVersion == SnapshotFormat || latest.Version != h.Last().Number ||
		latest.Name != releaseref.TargetOf(hr).Name {
		return nil
	}
	return latest
}
