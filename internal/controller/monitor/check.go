package monitor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	// unreadyPollFactor is how many times as often an unready release is polled. No watch sees its pods change.
	unreadyPollFactor = 6
	// rereadDelay is the pause after a first failure to read a release. One lost request is no ill health.
	rereadDelay = time.Second
	// maxNamed keeps a message readable.
	maxNamed = 5
)

// releaseState is what is known of a release from earlier checks. Losing it costs a look at every object.
type releaseState struct {
	checking sync.Mutex
	trigger  trigger
	// states are those of the objects of revision, in the manifest's order.
	revision decide.Revision
	target   releaseref.Target
	states   []health.State
	schedule schedule
	// unreadable counts the checks in a row that have failed.
	unreadable int
	// result is the only field here that other goroutines read, apart from correctionState.
	result atomic.Pointer[result]

	// lastMasked is the last description of unready objects that was masked.
	lastMasked maskedText
	compared   comparison
	correctionState
}

// check is one examination of one release's health and drift.
type check struct {
	*Monitor
	*releaseState
	key types.NamespacedName
	// hr is the HelmRelease whose status is being worked out.
	hr  *helmv2.HelmRelease
	now time.Time

	helm    action.Release
	history decide.History
	seen    observation
	events  []status.Event
	// inconclusive says that the release could not be read, and that it is too early to tell of that.
	inconclusive bool
	// masker goes with the check. It learns pods' Secrets as they are read, and the release's when first needed.
	masker *redact.Masker
	// maskerReady says that it has the release's.
	maskerReady bool
	// again is when to come back, or 0 to wait for an event.
	again time.Duration
	// correct says that drift is due for correction.
	correct bool
}

func (c *check) requeueAfter(after time.Duration) {
	if after = max(after, conflictDelay); c.again == 0 || after < c.again {
		c.again = after
	}
}

func (c *check) run(ctx context.Context) {
	target, described := releaseref.RecordedTarget(c.hr)
	if !described {
		target = releaseref.TargetOf(c.hr)
	}
	if now := triggerOf(c.hr); now != c.trigger {
		if now.uid != c.trigger.uid || now.request != c.trigger.request {
			c.endStreak()
		}
		if now.resyncTrigger != c.trigger.resyncTrigger {
			c.schedule.resyncNow()
		}
		if !now.running {
			// The events of the run's writes may be yet to come.
			c.schedule.pollNow()
			c.compared.doubtFindings()
		}
		c.trigger = now
	}

	c.keyLastAttempt(ctx)
	seen, err := c.examine(ctx, target)
	if err != nil {
		// The check may have taken changes from the watcher, and not read them.
		c.schedule.resyncNow()
	}
	before := status.HealthOf(c.hr)
	neverInstalled := before.Phase == "" && !described
	switch {
	case err != nil && neverInstalled:
		// Ready says what is in the way. If that was the kubeconfig, no watch need see the fix.
		if status.Unreachable(c.hr) != nil {
			c.requeueAfter(c.Poll)
		}
		return
	case err != nil:
		if c.unreadable++; c.unreadable == 1 {
			c.inconclusive = true
			c.requeueAfter(rereadDelay)
			return
		}
		status.MarkUnreachable(c.hr, failure.Of(err, failure.StateError))
		last, _ := c.resultOf(c.hr)
		seen = observation{revision: last.revision, terminal: true, detail: "the release can't be read: " + err.Error()}
	case !c.history.Claimed(c.hr, target) && c.history.Installed(),
		c.history.Last().ConflictingOwner != "",
		seen.revision == 0 && neverInstalled:
		status.RemoveMonitorConditions(c.hr)
		return
	default:
		c.unreadable = 0
		status.MarkReachable(c.hr)
	}
	seen.newRevision = c.isNewRevision(seen.revision)
	c.seen = seen

	after, deadline := nextHealth(before, seen, c.now, c.Grace, c.hr.GetTimeout().Duration)
	c.events = append(c.events, status.SetHealth(c.hr, after)...)
	if !deadline.IsZero() {
		c.requeueAfter(deadline.Sub(c.now))
	}
	switch after.Phase {
	case status.HealthChecking, status.HealthUnhealthy:
		c.requeueAfter(c.Poll / unreadyPollFactor)
	case status.HealthFailed:
		c.requeueAfter(c.Poll)
	}
	c.checkDrift(ctx, err)
	if c.seen.counted {
		c.requeueAfter(c.resyncAt().Sub(c.now))
	}
}

func (c *check) examine(ctx context.Context, target releaseref.Target) (seen observation, err error) {
	if c.helm, err = c.Connect(ctx, c.hr); err != nil {
		return seen, err
	}
	c.masker = redact.New()
	c.helm.Target, c.helm.Redact = target, c.masker.Add
	if c.history, err = c.helm.History(ctx, c.Objects, nil); err != nil {
		return seen, err
	}
	status.KeyDigests(c.hr, c.hr.Status.History, c.history)
	// The controller does this too, but only for a release that it is free to act on.
	outside, err := c.helm.NoteOutOfBandChange(ctx, c.history)
	if err != nil {
		return seen, err
	}
	c.events = append(c.events, outside...)

	last := c.history.InCluster()
	if last != c.revision || target != c.target {
		if c.states != nil {
			// No watch tells the controller of the records in a remote cluster.
			c.Requeue(c.key)
		}
		if last.Number != c.revision.Number {
			c.endStreak()
		}
		c.revision, c.target, c.states = last, target, nil
		c.schedule.resyncNow()
	}
	switch {
	case !c.history.Installed() || !c.history.Claimed(c.hr, target):
		c.objectWatcher.Forget(c.key)
		c.schedule.resyncNow()
		return observation{terminal: true, detail: fmt.Sprintf("Release %s is not installed", target)}, nil
	case last.State == decide.Uninstalling:
		return observation{revision: last.Number, terminal: true, detail: "it is being uninstalled"}, nil
	}
	if err := c.readObjects(ctx); err != nil {
		return seen, err
	}
	return c.summarize(ctx), nil
}

// awaitsReport says that a run has made the revision, and has yet to write it to status.history.
// That write sets Healthy back to Checking, so any other phase before it would flap.
func (c *check) awaitsReport(revision decide.Revision) bool {
	return c.trigger.running && revision.Labels.OwnerUID == string(c.hr.UID) && !c.inStatus(revision.Number)
}

func (c *check) inStatus(revision int) bool {
	return slices.ContainsFunc(c.hr.Status.History, func(s *helmv2.Snapshot) bool { return s.Version == revision })
}

// isNewRevision says whether the Healthy condition is about another revision than this one.
func (c *check) isNewRevision(revision int) bool {
	if last, _ := c.resultOf(c.hr); last.revision != 0 {
		return revision != last.revision
	}
	// After a restart, all that is known of the condition is that it is no older than status.history.
	return revision > 0 && len(c.hr.Status.History) > 0 && !c.inStatus(revision)
}

func (c *check) summarize(ctx context.Context) observation {
	last := c.revision
	unready := slices.DeleteFunc(slices.Clone(c.states), func(s health.State) bool { return s.Ready })
	seen := observation{
		revision: last.Number,
		changing: last.State.Unfinished() || c.awaitsReport(last),
		ready:    len(unready) == 0 && !last.State.Unfinished() && !last.HalfApplied(),
		terminal: last.State == decide.Failed && last.Labels.FailureReason != decide.ReasonInterrupted ||
			slices.ContainsFunc(unready, health.State.Failed),
		counted:        true,
		readyObjects:   len(c.states) - len(unready),
		unreadyObjects: len(unready),
	}
	seen.detail = fmt.Sprintf("%d of %d objects are ready", seen.readyObjects, len(c.states))
	if last.State.Unfinished() {
		seen.detail = fmt.Sprintf("it is %s, and %s", last.State, seen.detail)
	} else if seen.changing {
		seen.detail = "its run is still under way, and " + seen.detail
	}
	if last.HalfApplied() {
		seen.detail += ", but it failed before all were known to be written, so some may be an earlier revision's"
	}
	if len(unready) == 0 {
		return seen
	}
	var named []string
	for _, state := range unready[:min(len(unready), maxNamed)] {
		named = append(named, fmt.Sprintf("%s %s", state.Ref, state.Message))
	}
	if more := len(unready) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	seen.detail += ". " + c.maskUnready(ctx, strings.Join(named, "; "))
	return seen
}
