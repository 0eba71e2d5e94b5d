package helmstep

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/step"
)

// Uninstall removes the release of a HelmRelease that is deleted or suspended. It is the first step of its run.
type Uninstall struct {
	step.Subject
}

// Run is the step.
func (o *Uninstall) Run(ctx context.Context, s *step.Step) error {
	if err := o.Load(ctx, s); err != nil {
		return err
	}
	if hr := s.Release; hr.DeletionTimestamp.IsZero() && !hr.Spec.Suspend {
		return s.Decline("HelmRelease %s is neither deleted nor suspended, so its release would come straight back. "+
			"Delete it, or first run: helmrun suspend %s -n %s", client.ObjectKeyFromObject(hr), hr.Name, hr.Namespace)
	}
	w, err := open(ctx, s)
	if err != nil {
		return err
	}
	remains, err := w.helm.Remains(ctx, s.Objects)
	if err != nil {
		return err
	}
	if len(remains) == 0 {
		s.Report.Declined = true
		s.Log.Infof("done", "there is no release to remove")
	}
	for _, target := range remains {
		held, err := s.Acquire(ctx, target)
		if err != nil {
			return err
		}
		if err := w.uninstall(held, target); err != nil {
			return err
		}
	}
	return nil
}

// uninstall removes target, whose lock the run holds.
func (w *work) uninstall(ctx context.Context, target plan.Target) error {
	old := w.helm
	old.Target = target
	history, err := w.quietHistory(ctx, old)
	if err != nil {
		return err
	}
	deed, _ := old.Uninstall(ctx, plan.Uninstall, history)
	return w.Did(deed)
}
