package deploy

import (
	"cmp"
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/step"
)

// Uninstall removes the release of a HelmRelease that is deleted or suspended. It is the first step of its run.
type Uninstall struct {
	step.ReleaseRef
	// Named takes the place of Subject for a release that has no HelmRelease. KeepHistory is for such a release.
	Named       step.Named
	KeepHistory bool
}

// AddFlags defines the step's flags.
func (o *Uninstall) AddFlags(fs *pflag.FlagSet) {
	o.ReleaseRef.AddFlags(fs)
	fs.Lookup("helmrelease").Usage = "the HelmRelease, as `namespace/name`; without one, give --release"
	o.Named.AddFlags(fs)
	o.Named.AddDeleteFlag(fs)
	fs.BoolVar(&o.KeepHistory, "keep-history", false, "keep that release's records")
}

// Run is the step.
func (o *Uninstall) Run(ctx context.Context, s *step.Step) error {
	s.Recorder.Add(v1alpha1.ReleaseRunStatus{Action: string(decide.Uninstall)})
	switch err := o.LoadEither(ctx, s, o.Named); {
	case err != nil:
		return err
	case s.TaskParams != nil:
		return o.byName(ctx, s)
	case o.KeepHistory:
		return s.Decline(
			"the parameter keep-history is for a release that is given by name. For a HelmRelease, " +
				"set spec.uninstall.keepHistory",
		)
	}
	if err := admitRemoval(s, s.Release); err != nil {
		return err
	}
	w, err := open(ctx, s)
	if err != nil {
		return err
	}
	if recorded, ok := releaseref.RecordedTarget(s.Release); ok {
		if err := w.checkTargets(recorded); err != nil {
			return err
		}
	}
	remains, err := w.helm.ReleasesToRemove(ctx, s.Objects)
	if err != nil {
		return err
	}
	if len(remains) == 0 {
		s.Report.Declined = true
		s.Log.Infof("done", "there is no release to remove")
	}
	for _, target := range remains {
		held, err := s.Acquire(ctx, target, lease.Purpose{})
		if err != nil {
			return err
		}
		// The wait for the lock may have been long enough for second thoughts.
		live := &helmv2.HelmRelease{}
		if err := s.Objects.Get(held, client.ObjectKeyFromObject(s.Release), live); err != nil {
			return fmt.Errorf("reading the HelmRelease again: %w", err)
		}
		if err := admitRemoval(s, live); err != nil {
			return err
		}
		if err := w.enforceWindow(held, decide.Uninstall, nil); err != nil {
			return err
		}
		if err := w.uninstall(held, target); err != nil {
			return err
		}
		w.changeBegun = true
	}
	return nil
}

// byName removes a release whoever installed it, unless a HelmRelease would bring it back.
func (o *Uninstall) byName(ctx context.Context, s *step.Step) error {
	s.Release.Spec.Uninstall = &helmv2.Uninstall{KeepHistory: o.KeepHistory}
	w, err := open(ctx, s)
	if err != nil {
		return err
	}
	switch history, err := w.history(ctx); {
	case err != nil:
		return err
	case !history.Installed():
		s.Log.Infof("done", "there is no release %s to remove", w.helm.Target)
		return nil
	}
	held, err := s.Acquire(ctx, w.helm.Target, lease.Purpose{})
	if err != nil {
		return err
	}
	if err := w.enforceWindow(held, decide.Uninstall, nil); err != nil {
		return err
	}
	return w.uninstall(held, w.helm.Target)
}

func admitRemoval(s *step.Step, hr *helmv2.HelmRelease) error {
	key := client.ObjectKeyFromObject(hr)
	switch {
	case hr.DeletionTimestamp.IsZero() && !hr.Spec.Suspend:
		return s.Decline("HelmRelease %s is neither deleted nor suspended, so its release would come straight back. "+
			"Delete it, or first run: helmrun suspend %s -n %s", key, hr.Name, hr.Namespace)
	case hr.Spec.Suspend && s.StartedByController():
		return s.Decline("HelmRelease %s was suspended after it was deleted, so its release stays", key)
	case decide.KeepsResources(hr) && s.StartedByController():
		return s.Decline(
			"HelmRelease %s has the annotation %s by now, so its release stays",
			key, names.KeepResourcesAnnotation,
		)
	}
	return nil
}

// uninstall removes target, whose lock the run holds.
func (w *work) uninstall(ctx context.Context, target releaseref.Target) error {
	old := w.helm
	old.Target = target
	history, err := w.quietHistory(ctx, old)
	if err != nil {
		return err
	}
	old.Target.Namespace = history.Last().NamespaceOr(target.Namespace)
	if err := cmp.Or(old.CheckTarget(), old.CheckUninstall(ctx, history)); err != nil {
		return err
	}
	// Hooks may print values, and the Secrets that those came from may be gone.
	composed, _ := old.ComposeWithoutSources(ctx, w.Objects, 0)
	if err := w.redactValues(ctx, old, composed, history); err != nil {
		return err
	}
	result, _ := old.Uninstall(ctx, decide.Uninstall, history)
	w.tidyChartCopies(ctx, old, history, nil)
	return w.RecordResult(result)
}
