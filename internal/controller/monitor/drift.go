package monitor

import (
	"context"
	"fmt"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// freeCorrections is how many corrections in a row start at once.
// A person may well repeat an edit; a controller goes on.
const freeCorrections = 2

// maxListed bounds the objects that a ReleaseRun lists for its correction.
const maxListed = 1000

// correctionState is a release's run of corrections. The controller's workers use it too.
type correctionState struct {
	guard sync.Mutex
	// streak counts the corrections in a row that have not lasted, the last of them begun at began.
	streak int
	began  time.Time
	// drifting says that the drift has been there since a look before this one.
	drifting bool
	// due is the trigger after which a correction of the revision dueRevision was found to be due, if it was.
	due         trigger
	dueRevision int
	// dueObjects are those that it is for.
	dueObjects *v1alpha1.DriftedObjects
}

func (c *correctionState) endStreak() {
	c.guard.Lock()
	defer c.guard.Unlock()
	c.streak, c.due = 0, trigger{}
}

// checkDrift sets the Drifted condition. unreadable is what kept the release from being read, if anything did.
func (c *check) checkDrift(ctx context.Context, unreadable error) {
	set := func(reason, message string) {
		c.events = append(c.events, status.SetDrift(c.hr, status.Drift{Reason: reason, Message: message})...)
	}
	switch last := c.history.Last(); {
	case !c.hr.GetDriftDetection().MustDetectChanges():
		c.objectWatcher.ForgetRelated(c.key)
		set("", "")
		return
	case unreadable != nil:
		set(status.DriftUnknownReason, "The release can't be read")
		return
	case !c.history.Installed():
		set(status.DriftUnknownReason, "The release is not installed")
		return
	case last.State.Unfinished():
		// Objects differ by design in mid-action. Its end wakes the monitor.
		return
	case last.State != decide.Deployed:
		set(
			status.DriftUnknownReason,
			fmt.Sprintf(
				"Revision %d is %s, and only a deployed one is compared with the cluster",
				last.Number, last.State,
			),
		)
		return
	}
	if !c.compare(ctx) {
		return
	}
	found := c.compared.drift
	corrects := c.compared.correctable && c.hr.GetDriftDetection().GetMode() == helmv2.DriftDetectionEnabled
	switch wait, streak := c.pace(corrects); {
	case !corrects:
	case c.trigger.running && streak > 0:
		// The run that is to correct this is still at work.
		return
	case c.hr.Spec.Suspend:
		found.Message += ". It is not corrected while the HelmRelease is suspended"
	case status.Held(c.hr):
		found.Message += ". It is not corrected while the release is held"
	case wait > 0:
		found.Reason = status.DriftBackOffReason
		found.Message += fmt.Sprintf(
			". The last %d corrections have failed or been undone, so the next waits until %s. "+
				"If another controller owns these fields, list them in spec.driftDetection.ignore",
			streak, c.now.Add(wait).UTC().Format(time.RFC3339),
		)
		c.requeueAfter(wait)
	case status.PollFailing(c.hr):
		// The controller knows whether there is one.
		if len(valuesfile.ValidRefs(c.hr)) == 0 {
			found.Message += ". Until the chart's source answers, only a copy of the installed chart can correct it"
		} else {
			found.Message += ". Until the source answers, only copies of the chart and values files can correct it"
		}
		c.correct = true
	default:
		c.correct = true
	}
	set(found.Reason, found.Message)
}

// pace notes whether there is drift to correct,
// and returns how long its correction must wait, and after how many others.
func (c *check) pace(drifting bool) (wait time.Duration, streak int) {
	state := &c.correctionState
	state.guard.Lock()
	defer state.guard.Unlock()
	if drifting && !state.drifting && c.now.Sub(state.began) > c.Calm {
		state.streak = 0
	}
	state.drifting = drifting
	if state.streak < freeCorrections {
		return 0, state.streak
	}
	return state.began.Add(c.CorrectionDelay(state.streak - freeCorrections + 1)).Sub(c.now), state.streak
}

// requestCorrection tells the controller of a correction that is due, once the status has told of the drift.
func (c *check) requestCorrection() {
	state := &c.correctionState
	state.guard.Lock()
	defer state.guard.Unlock()
	state.due, state.dueObjects = trigger{}, nil
	if c.correct && !c.trigger.running {
		state.due, state.dueRevision = c.trigger, c.revision.Number
		state.dueObjects = c.correctableObjects()
		c.Requeue(c.key)
	}
}

// correctableObjects returns nil if they are too many to list.
func (c *check) correctableObjects() *v1alpha1.DriftedObjects {
	correctable := map[kube.ID]bool{}
	for _, object := range c.compared.report.Objects {
		correctable[object.ID()] = object.Correctable()
	}
	objects := &v1alpha1.DriftedObjects{Revision: c.revision.Number}
	for i, state := range c.states {
		if correctable[state.ID()] {
			objects.Positions = append(objects.Positions, i)
		}
	}
	if len(objects.Positions) > maxListed {
		return nil
	}
	return objects
}

// DueObjects returns the objects that a due correction is for. Nil means that it must compare them all.
func (m *Monitor) DueObjects(hr *helmv2.HelmRelease) (objects *v1alpha1.DriftedObjects) {
	m.withCorrectionState(hr, func(c *correctionState) { objects = c.dueObjects.DeepCopy() })
	return objects
}

// CorrectionDue says whether the monitor has found drift to correct in this revision, since hr's last run or edit.
func (m *Monitor) CorrectionDue(hr *helmv2.HelmRelease, revision int) (due bool) {
	m.withCorrectionState(hr, func(c *correctionState) { due = c.due == triggerOf(hr) && c.dueRevision == revision })
	return due
}

// Correcting notes that a run has been started to correct hr's drift.
func (m *Monitor) Correcting(hr *helmv2.HelmRelease) {
	m.withCorrectionState(hr, func(c *correctionState) {
		c.streak++
		c.began, c.due = time.Now(), trigger{}
	})
}

func (m *Monitor) withCorrectionState(hr *helmv2.HelmRelease, use func(*correctionState)) {
	known, _ := m.releases.Load(client.ObjectKeyFromObject(hr))
	if state, ok := known.(*releaseState); ok {
		state.guard.Lock()
		defer state.guard.Unlock()
		use(&state.correctionState)
	}
}
