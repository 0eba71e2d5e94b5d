package monitor

import (
	"context"
	"fmt"
	"math/rand/v2"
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
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	// unreadyHaste is how many times as often an unready release is polled. Its pods change without a watch seeing it.
	unreadyHaste = 6
	// rereadDelay is the pause after a first failure to read a release. One lost request is no ill health.
	rereadDelay = time.Second
	// maxNamed keeps a message readable.
	maxNamed = 5
	// resyncJitter spreads the releases' resyncs.
	resyncJitter = 0.1
)

// releaseState is what is known of a release from earlier checks. Losing it costs a look at every object.
type releaseState struct {
	checking sync.Mutex
	occasion occasion
	// states are those of the objects of revision. They are all read again at resyncAt.
	revision decide.Revision
	target   releaseref.Target
	states   []health.State
	resyncAt time.Time
	// unreadable counts the checks in a row that have failed.
	unreadable int
	// judged says that a check has judged the release's health, and that the status has it.
	judged atomic.Bool

	// told is the last description of unready objects that was masked.
	told     wording
	compared comparison
	correctionState
}

// check is one examination of one release's health and drift.
type check struct {
	*Prober
	*releaseState
	key types.NamespacedName
	// hr is the HelmRelease whose status is being worked out.
	hr  *helmv2.HelmRelease
	now time.Time

	helm    action.Release
	history decide.History
	events  []status.Event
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

func (c *check) look(ctx context.Context) {
	target, described := releaseref.RecordedTarget(c.hr)
	if !described {
		target = releaseref.TargetOf(c.hr)
	}
	before := status.HealthOf(c.hr)
	if now := occasionOf(c.hr); now != c.occasion {
		if now.uid != c.occasion.uid || now.request != c.occasion.request {
			c.endStreak()
		}
		c.occasion, c.resyncAt = now, time.Time{}
	}

	c.keyLastAttempt(ctx)
	seen, err := c.examine(ctx, target)
	switch {
	case err != nil && before.Phase == "" && !described:
		// Nothing is known to be installed, and Ready says what is in the way.
		return
	case err != nil:
		c.resyncAt = time.Time{}
		if c.unreadable++; c.unreadable == 1 {
			c.requeueAfter(rereadDelay)
			return
		}
		seen = observation{revision: before.Revision, hopeless: true, detail: status.UnreadableDetail + err.Error()}
	case !c.history.Claimed(c.hr, target) && c.history.Installed(),
		c.history.Last().ConflictingOwner != "",
		seen.revision == 0 && before.Phase == "" && !described:
		status.RemoveMonitorConditions(c.hr)
		return
	default:
		c.unreadable = 0
	}

	after, deadline := judge(before, seen, c.now, c.Grace, c.hr.GetTimeout().Duration)
	c.events = append(c.events, status.SetHealth(c.hr, after)...)
	if !deadline.IsZero() {
		c.requeueAfter(deadline.Sub(c.now))
	}
	switch after.Phase {
	case status.HealthChecking, status.HealthUnhealthy:
		c.requeueAfter(c.Poll / unreadyHaste)
	case status.HealthFailed:
		c.requeueAfter(c.Poll)
	}
	c.checkDrift(ctx, err)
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
			c.Alert(c.key)
		}
		if last.Number != c.revision.Number {
			c.endStreak()
		}
		c.revision, c.target, c.states, c.resyncAt = last, target, nil, time.Time{}
	}
	switch {
	case !c.history.Installed() || !c.history.Claimed(c.hr, target):
		c.objectWatcher.Forget(c.key)
		return observation{hopeless: true, detail: fmt.Sprintf("Release %s is not installed", target)}, nil
	case last.State == decide.Uninstalling:
		return observation{revision: last.Number, hopeless: true, detail: "it is being uninstalled"}, nil
	}
	if err := c.readObjects(ctx); err != nil {
		return seen, err
	}
	return c.sumUp(ctx), nil
}

// readObjects brings states up to date. Between resyncs it reads only the objects that have changed or are unready.
func (c *check) readObjects(ctx context.Context) error {
	whole, remote := !c.now.Before(c.resyncAt), c.hr.Spec.KubeConfig != nil
	refs := make([]health.Ref, len(c.states))
	for i, state := range c.states {
		refs[i] = state.Ref
	}
	if c.states == nil {
		var err error
		if refs, err = c.helm.Objects(ctx, c.revision.Number); err != nil {
			return err
		}
	}
	if whole {
		c.states, c.compared, c.told = make([]health.State, len(refs)), comparison{}, wording{}
		for i, ref := range refs {
			c.states[i].Ref = ref
		}
		c.resyncAt = c.now.Add(time.Duration(float64(c.Resync) * (1 - resyncJitter*rand.Float64())))
		if remote {
			c.objectWatcher.Forget(c.key)
		} else {
			c.objectWatcher.Follow(ctx, c.key, refs)
		}
	}
	changed, blind := c.objectWatcher.Changed(c.key)
	c.requeueAfter(c.resyncAt.Sub(c.now))
	if blind {
		c.requeueAfter(c.Poll)
	}

	var (
		places []int
		stale  []health.Ref
	)
	for i, state := range c.states {
		if remote || !state.Ready || changed[state.Ref] {
			places, stale = append(places, i), append(stale, state.Ref)
		}
	}
	fresh, err := c.helm.Check(ctx, stale)
	for i, state := range fresh {
		c.states[places[i]] = state
	}
	return err
}

func (c *check) sumUp(ctx context.Context) observation {
	last := c.revision
	unready := slices.DeleteFunc(slices.Clone(c.states), func(s health.State) bool { return s.Ready })
	seen := observation{
		revision: last.Number,
		changing: last.State.Unfinished(),
		ready:    len(unready) == 0 && !last.State.Unfinished() && !last.HalfApplied(),
		hopeless: last.State == decide.Failed && last.Labels.FailureReason != decide.ReasonInterrupted ||
			slices.ContainsFunc(unready, health.State.Failed),
		detail: fmt.Sprintf(status.ObjectsDetail, len(c.states)-len(unready), len(c.states)),
	}
	if seen.changing {
		seen.detail = fmt.Sprintf("it is %s, and %s", last.State, seen.detail)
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
