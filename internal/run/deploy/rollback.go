package deploy

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// Rollback remediates a release that has failed earlier in the run. Given a HelmRelease of its own,
// it is the first step of a run that rolls that release back and holds it there.
type Rollback struct {
	step.ReleaseRef
	// Named takes the place of Subject for a release that has no HelmRelease.
	Named step.Named
	// Revision is the one to go back to, as plan.ParseRevision reads it.
	Revision string
}

// AddFlags defines the step's flags.
func (o *Rollback) AddFlags(fs *pflag.FlagSet) {
	o.ReleaseRef.AddFlags(fs)
	o.Named.AddFlags(fs)
	o.Named.AddDeleteFlag(fs)
	fs.Lookup("helmrelease").Usage = "the HelmRelease to roll back and hold, as `namespace/name`; leave it and " +
		"--release out to remediate"
	fs.StringVar(&o.Revision, "revision", "",
		"`number` of the revision to go back to; by default, the last good one before the current")
}

// Run is the step.
func (o *Rollback) Run(ctx context.Context, s *step.Step) error {
	if s.Release == nil && s.Report.Problem() == "" {
		return o.onRequest(ctx, s)
	}
	return remediate(ctx, s)
}

func remediate(ctx context.Context, s *step.Step) error {
	if (s.Report.Failure != nil || s.Report.Observed == nil) && s.Skips() {
		return nil
	}
	history, err := observed(s)
	if err != nil {
		return err
	}
	next := status.Decide(s.Release, s.Report, history, s.Unlocked)
	if next.Type != decide.Rollback && next.Type != decide.Purge || s.Report.Interrupted {
		s.Log.Infof("skipped", "no remediation is due")
		return nil
	}
	w, err := openRendered(ctx, s)
	if err != nil {
		return err
	}
	if ctx, err = s.Hold(ctx); err != nil {
		return err
	}
	s.Log.Infof("plan", "%s, as %s", next.Type, next.Why)
	if next.Type == decide.Purge {
		result, removed := w.helm.Uninstall(ctx, decide.Purge, history)
		return w.conclude(ctx, result, removed)
	}
	var hold decide.Hold
	if next.Hold {
		hold = history.Last().Labels.WholeHold()
	}
	return w.conclude(ctx, w.helm.Rollback(ctx, history, next.Revision, hold), nil)
}

// onRequest needs no source, and works on a suspended release too: that is how one is often found in an emergency.
func (o *Rollback) onRequest(ctx context.Context, s *step.Step) error {
	s.Recorder.Add(v1alpha1.ReleaseRunStatus{Action: string(decide.Rollback)})
	if err := o.LoadEither(ctx, s, o.Named); err != nil {
		return err
	}
	w, err := open(ctx, s)
	if err != nil {
		return err
	}
	// The choice is made before the wait for the lock, so that two people who ask at once mean the same revision.
	history, revision, err := w.chooseRollback(ctx, o.Revision)
	if err != nil {
		return err
	}
	// The values as they are now tell what the hold holds off, and what to mask.
	composed, err := w.helm.ComposeWithoutSources(ctx, s.Objects, 0)
	if err != nil {
		s.Log.Warnf("going on, though %v", err)
		composed = values.Composed{Digest: s.Release.Status.LastAttemptedConfigDigest, FromSecret: true}
		composed.Sources = values.SourcesInSpec(s.Release)
	}
	if err := w.redactValues(
		ctx,
		w.helm,
		composed,
		append(decide.History{history.Content(revision)}, history...),
	); err != nil {
		return err
	}
	held, err := s.Acquire(ctx, w.helm.Target, lease.Purpose{Wants: decide.WantsRollback, RollbackTo: revision})
	if err != nil {
		return err
	}
	if err := w.refresh(held); err != nil {
		return err
	}
	if history, err = w.repairedHistory(held); err != nil {
		return err
	}
	heldOff := composed.Digest
	if len(valuesfile.ValidRefs(s.Release)) > 0 {
		// A file may have changed since its copy was made, and only the status tells of that.
		heldOff = cmp.Or(s.Release.Status.LastAttemptedConfigDigest, heldOff)
	}
	hold := history.NewHold(s.Release, heldOff, composed.Sources, revision)
	hold.By = s.State.Run
	return w.rollBack(held, history, revision, hold, composed)
}

func (w *work) chooseRollback(ctx context.Context, text string) (decide.History, int, error) {
	revision, err := decide.ParseRevision(text)
	if err != nil {
		return nil, 0, w.Decline("%w", err)
	}
	history, err := w.history(ctx)
	if err != nil {
		return nil, 0, err
	}
	if revision, err = history.ChooseRollback(w.Release, revision); err != nil {
		return nil, 0, w.Decline("%w", err)
	}
	return history, revision, nil
}

func (w *work) repairedHistory(ctx context.Context) (decide.History, error) {
	history, err := w.quietHistory(ctx, w.helm)
	if last := history.Last(); err != nil || !last.State.Unfinished() || last.State == decide.Uninstalling {
		return history, err
	}
	if err := w.RecordResult(w.helm.Repair(ctx, history.Last())); err != nil {
		return nil, err
	}
	return w.history(ctx)
}

func (w *work) rollBack(
	ctx context.Context, history decide.History, revision int, hold decide.Hold, now values.Composed,
) error {
	if _, err := history.ChooseRollback(w.Release, revision); err != nil {
		return w.Decline("%w", err)
	}
	if last := history.Last(); history.Repeats(w.Release, revision, hold) {
		w.Log.Infof("done", "revision %d already is a rollback to revision %d, and holds", last.Number, revision)
		return w.observe(ctx, nil)
	}
	w.Log.Infof("plan", "rollback to revision %d, as that was asked for", revision)
	preview, err := w.helm.PreviewRollback(ctx, history, revision, now)
	if err != nil {
		return fmt.Errorf("comparing the revisions: %w", err)
	}
	current := w.helm.Target
	current.Namespace = history.Last().NamespaceOr(current.Namespace)
	if err := cmp.Or(w.checkTargets(current), preview.Refusal); err != nil {
		return err
	}
	if err := show(w.Step, preview); err != nil {
		return err
	}
	return w.conclude(ctx, w.helm.Rollback(ctx, history, revision, hold), nil)
}
