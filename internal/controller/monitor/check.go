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
	// secondLook is the pause after a first failure to read a release. One lost request is no ill health.
	secondLook = time.Second
	// maxNamed keeps a message readable.
	maxNamed = 5
	// resyncJitter spreads the releases' resyncs.
	resyncJitter = 0.1
)

// releaseState is what is known of a release from earlier looks. Losing it costs a look at every object.
type releaseState struct {
	visiting sync.Mutex
	occasion occasion
	// states are those of the objects of revision. They are all read again at resyncAt.
	revision decide.Revision
	target   releaseref.Target
	states   []health.State
	resyncAt time.Time
	// unreadable counts the looks in a row that have failed.
	unreadable int
	// judged says that a look has come to a verdict, and that the status has it.
	judged atomic.Bool

	// told is the last description of unready objects that was masked.
	told     wording
	compared comparison
	correctionState
}

// check is one look at one release.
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
	// masker goes with the visit. It learns pods' Secrets as they are read, and the release's when first needed.
	masker *redact.Masker
	// maskerReady says that it has the release's.
	maskerReady bool
	// again is when to come back, or 0 to wait for an event.
	again time.Duration
	// correct says that drift is due for correction.
	correct bool
}

func (v *check) comeBack(after time.Duration) {
	if after = max(after, conflictDelay); v.again == 0 || after < v.again {
		v.again = after
	}
}

func (v *check) look(ctx context.Context) {
	target, described := releaseref.RecordedTarget(v.hr)
	if !described {
		target = releaseref.TargetOf(v.hr)
	}
	before := status.HealthOf(v.hr)
	if now := occasionOf(v.hr); now != v.occasion {
		if now.uid != v.occasion.uid || now.request != v.occasion.request {
			v.endStreak()
		}
		v.occasion, v.resyncAt = now, time.Time{}
	}

	v.keyLastAttempt(ctx)
	seen, err := v.examine(ctx, target)
	switch {
	case err != nil && before.Phase == "" && !described:
		// Nothing is known to be installed, and Ready says what is in the way.
		return
	case err != nil:
		v.resyncAt = time.Time{}
		if v.unreadable++; v.unreadable == 1 {
			v.comeBack(secondLook)
			return
		}
		seen = observation{revision: before.Revision, hopeless: true, detail: status.UnreadableDetail + err.Error()}
	case !v.history.Claimed(v.hr, target) && v.history.Installed(),
		v.history.Last().ConflictingOwner != "",
		seen.revision == 0 && before.Phase == "" && !described:
		status.RemoveMonitorConditions(v.hr)
		return
	default:
		v.unreadable = 0
	}

	after, deadline := judge(before, seen, v.now, v.Grace, v.hr.GetTimeout().Duration)
	v.events = append(v.events, status.SetHealth(v.hr, after)...)
	if !deadline.IsZero() {
		v.comeBack(deadline.Sub(v.now))
	}
	switch after.Phase {
	case status.HealthChecking, status.HealthUnhealthy:
		v.comeBack(v.Poll / unreadyHaste)
	case status.HealthFailed:
		v.comeBack(v.Poll)
	}
	v.lookForDrift(ctx, err)
}

func (v *check) examine(ctx context.Context, target releaseref.Target) (seen observation, err error) {
	if v.helm, err = v.Connect(ctx, v.hr); err != nil {
		return seen, err
	}
	v.masker = redact.New()
	v.helm.Target, v.helm.Redact = target, v.masker.Add
	if v.history, err = v.helm.History(ctx, v.Objects, nil); err != nil {
		return seen, err
	}
	status.KeyDigests(v.hr, v.hr.Status.History, v.history)
	// The controller does this too, but only for a release that it is free to act on.
	outside, err := v.helm.NoteOutOfBandChange(ctx, v.history)
	if err != nil {
		return seen, err
	}
	v.events = append(v.events, outside...)

	last := v.history.InCluster()
	if last != v.revision || target != v.target {
		if v.states != nil {
			// No watch tells the controller of the records in a remote cluster.
			v.Alert(v.key)
		}
		if last.Number != v.revision.Number {
			v.endStreak()
		}
		v.revision, v.target, v.states, v.resyncAt = last, target, nil, time.Time{}
	}
	switch {
	case !v.history.Installed() || !v.history.Claimed(v.hr, target):
		v.objectWatcher.Forget(v.key)
		return observation{hopeless: true, detail: fmt.Sprintf("Release %s is not installed", target)}, nil
	case last.State == decide.Uninstalling:
		return observation{revision: last.Number, hopeless: true, detail: "it is being uninstalled"}, nil
	}
	if err := v.readObjects(ctx); err != nil {
		return seen, err
	}
	return v.sumUp(ctx), nil
}

// readObjects brings states up to date. Between resyncs it reads only the objects that have changed or are unready.
func (v *check) readObjects(ctx context.Context) error {
	whole, remote := !v.now.Before(v.resyncAt), v.hr.Spec.KubeConfig != nil
	refs := make([]health.Ref, len(v.states))
	for i, state := range v.states {
		refs[i] = state.Ref
	}
	if v.states == nil {
		var err error
		if refs, err = v.helm.Objects(ctx, v.revision.Number); err != nil {
			return err
		}
	}
	if whole {
		v.states, v.compared, v.told = make([]health.State, len(refs)), comparison{}, wording{}
		for i, ref := range refs {
			v.states[i].Ref = ref
		}
		v.resyncAt = v.now.Add(time.Duration(float64(v.Resync) * (1 - resyncJitter*rand.Float64())))
		if remote {
			v.objectWatcher.Forget(v.key)
		} else {
			v.objectWatcher.Follow(ctx, v.key, refs)
		}
	}
	changed, blind := v.objectWatcher.Changed(v.key)
	v.comeBack(v.resyncAt.Sub(v.now))
	if blind {
		v.comeBack(v.Poll)
	}

	var (
		places []int
		stale  []health.Ref
	)
	for i, state := range v.states {
		if remote || !state.Ready || changed[state.Ref] {
			places, stale = append(places, i), append(stale, state.Ref)
		}
	}
	fresh, err := v.helm.Check(ctx, stale)
	for i, state := range fresh {
		v.states[places[i]] = state
	}
	return err
}

func (v *check) sumUp(ctx context.Context) observation {
	last := v.revision
	unready := slices.DeleteFunc(slices.Clone(v.states), func(s health.State) bool { return s.Ready })
	seen := observation{
		revision: last.Number,
		changing: last.State.Unfinished(),
		ready:    len(unready) == 0 && !last.State.Unfinished() && !last.HalfApplied(),
		hopeless: last.State == decide.Failed && last.Labels.FailureReason != decide.ReasonInterrupted ||
			slices.ContainsFunc(unready, health.State.Failed),
		detail: fmt.Sprintf(status.ObjectsDetail, len(v.states)-len(unready), len(v.states)),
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
	seen.detail += ". " + v.maskUnready(ctx, strings.Join(named, "; "))
	return seen
}
