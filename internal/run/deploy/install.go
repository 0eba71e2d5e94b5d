package deploy

import (
	"cmp"
	"context"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/step"
)

// maxPreparations bounds the repairs and removals before an install. A release needs at most one of each kind.
const maxPreparations = 5

// Install takes the lock, decides again, and installs, upgrades or adopts the release.
func Install(ctx context.Context, s *step.Step) error {
	if s.Skips() {
		return nil
	}
	w, err := openRendered(ctx, s)
	if err != nil {
		return err
	}
	if w.onlyCorrects() {
		return w.correctOnly(ctx)
	}
	if !s.RenderSkipped {
		render.Warm()
	}
	// A run without a plan can be refused before it creates a namespace or takes the lock.
	if s.Plan == "" && s.Change != nil {
		if err := w.enforceGate(decide.ActionType(s.Change.Action)); err != nil {
			return err
		}
	}
	if s.Change != nil && s.Change.Action != string(decide.Upgrade) && s.Release.GetInstall().CreateNamespace {
		// The namespace is made before the lock, which may be in it.
		if err := w.enforceWindow(ctx, decide.ActionType(s.Change.Action), nil); err != nil {
			return err
		}
	}
	w.helm.CheckNamespaces = w.checkGate
	if err := w.helm.CreateNamespace(ctx); err != nil {
		return err
	}
	held, err := s.Acquire(ctx, w.helm.Target, w.purpose())
	if err != nil {
		return err
	}
	if err := w.refresh(held); err != nil {
		return err
	}
	for range maxPreparations {
		history, err := w.quietHistory(held, w.helm)
		if err != nil {
			return err
		}
		next := w.decide(history)
		if w.superseded(history.Last(), next) {
			return s.Decline(
				"a run that began after this one has made revision %d, from a newer state",
				history.Last().Number,
			)
		}
		if s.RenderSkipped && approval.NeedsPlan(next.Type) {
			return s.Decline("this run was started to correct drift, and the release has changed since. " +
				"A later run takes that up")
		}
		if s.Unrendered != nil && needsRender(next.Type) {
			return s.RecordResult(*s.Unrendered)
		}
		// Before the plan is used, so that its approval lasts until the window opens.
		if err := w.enforceWindow(held, next.Type, history); err != nil {
			return err
		}
		if err := w.prepareChecks(held, next.Type, history); err != nil {
			return err
		}
		if err := w.keepToPlan(held, next, history); err != nil {
			return err
		}
		if err := w.enforceGate(next.Type); err != nil {
			return err
		}
		if err := w.catchUpOnChecks(held, next, history); err != nil {
			return err
		}
		if next.Type != decide.Refuse {
			s.Log.Infof("plan", "%s, as %s", next.Type, next.Why)
		}
		switch next.Type {
		case decide.Repair:
			err = s.RecordResult(w.helm.Repair(held, history.Last()))
		case decide.Uninstall:
			w.changeBegun = true
			held, err = w.clear(ctx, held, next, history)
		default:
			return w.act(held, next, history)
		}
		if err != nil {
			return err
		}
	}
	return failure.New(
		failure.StateError,
		"Helm release %s keeps changing under this run. Is another tool acting on it?",
		w.helm.Target,
	)
}

func (w *work) purpose() lease.Purpose { return lease.Purpose{Wants: w.in.Want.PublicKey(w.Release)} }

// superseded says whether acting would undo the work of a run that read the desired state later than this one did.
// A time in the future is a wrong clock, and is ignored.
func (w *work) superseded(last decide.Revision, next decide.Action) bool {
	theirs := time.UnixMilli(int64(last.Labels.Began))
	same := last.Labels.Difference(w.in.Want.Labels(w.Release)) == ""
	return needsRender(next.Type) && last.Labelled() && !same && theirs.After(w.Began) && theirs.Before(time.Now())
}

// refresh takes up what other runs have written since this one began.
func (w *work) refresh(ctx context.Context) error {
	if w.Standalone {
		return nil
	}
	var live helmv2.HelmRelease
	key := client.ObjectKeyFromObject(w.Release)
	switch err := w.Objects.Get(ctx, key, &live); {
	case apierrors.IsNotFound(err), err == nil && (live.UID != w.Release.UID || !live.DeletionTimestamp.IsZero()):
		return w.Decline("HelmRelease %s was deleted while this run was under way", key)
	case err != nil:
		return fmt.Errorf("reading HelmRelease %s: %w", key, err)
	case live.Status.LastAttemptedGeneration > w.Release.Generation:
		return w.Decline("HelmRelease %s has changed since this run read it, and a later run has taken that up", key)
	}
	w.Release.Status = live.Status
	return nil
}

// clear removes a release that is in the way, and returns with the lock of the wanted one.
func (w *work) clear(ctx, held context.Context, next decide.Action, history decide.History) (context.Context, error) {
	old := next.Target
	// The render step may have decided on something else, and a claim may have been bound since.
	preview, err := w.preview(held, next, history)
	if err := cmp.Or(err, preview.Refusal); err != nil {
		return nil, err
	}
	if err := w.helm.CheckNamespacesExist(held); err != nil {
		return nil, fmt.Errorf("release %s stays, since its successor can't be installed: %w", old, err)
	}
	if old.SharesRecords(w.helm.Target) {
		return held, w.uninstall(held, old)
	}
	if held, err = w.Acquire(ctx, old, lease.Purpose{}); err != nil {
		return nil, err
	}
	if err := w.uninstall(held, old); err != nil {
		return nil, err
	}
	return w.Acquire(ctx, w.helm.Target, w.purpose())
}

func (w *work) act(ctx context.Context, next decide.Action, history decide.History) error {
	w.storeChartCopy(ctx, next.Type)
	switch next.Type {
	case decide.Install:
		return w.conclude(ctx, w.keepingCopies().Install(ctx, *w.in, history), nil)
	case decide.Upgrade:
		return w.conclude(ctx, w.keepingCopies().Upgrade(ctx, *w.in, history), nil)
	case decide.Adopt:
		return w.conclude(ctx, w.helm.Adopt(ctx, *w.in, history), nil)
	case decide.None:
		if result, drifted := w.correctDrift(ctx, history); drifted {
			return w.conclude(ctx, result, nil)
		}
	}
	// Tests, metric checks and remediation belong to later steps.
	if err := w.observe(ctx, nil); err != nil || next.Type != decide.Refuse {
		return err
	}
	return next.Failure
}
