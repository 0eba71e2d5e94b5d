package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// Check is the health step as a binary. After install it is Health. As a run's first step, it fails unless
// the release that it is given by name is healthy.
type Check struct {
	Named step.Named
	Test  bool
}

// AddFlags defines the step's flags.
func (o *Check) AddFlags(fs *pflag.FlagSet) {
	o.Named.AddFlags(fs)
	fs.BoolVar(&o.Test, "test", false, "run that release's tests too")
}

// Run is the step.
func (o *Check) Run(ctx context.Context, s *step.Step) error {
	switch {
	case s.Release != nil || s.Report.Problem() != "":
		return Health(ctx, s)
	case strings.TrimSpace(o.Named.Release) == "":
		return errors.New(
			"the parameter release is empty: give a release's name, or run the install step first, " +
				"with the same --work-dir",
		)
	}
	if err := new(step.ReleaseRef).LoadNamed(ctx, s, o.Named, workdir.TaskParams{ReadOnly: true}); err != nil {
		return err
	}
	w, err := open(ctx, s)
	if err != nil {
		return err
	}
	if o.Test {
		// Tests write to the release's record.
		if ctx, err = s.Acquire(ctx, w.helm.Target, lease.Purpose{}); err != nil {
			return err
		}
	}
	last, err := w.deployed(ctx)
	if err != nil {
		return err
	}
	if err := w.await(ctx, last.Number); err != nil {
		return err
	}
	w.showHealth(ctx, last.Number)
	switch {
	case last.State != decide.Deployed:
		return fmt.Errorf(
			"revision %d of release %s is %s: deploy it again, or roll it back",
			last.Number, w.helm.Target, last.State,
		)
	case o.Test:
		// Without the record's labels, the outcome is not noted where a controller would act on it.
		return s.RecordResult(w.helm.Test(ctx, decide.Revision{Number: last.Number}))
	}
	return nil
}

// deployed returns the newest revision, once any action on the release has ended.
func (w *work) deployed(ctx context.Context) (decide.Revision, error) {
	// With no lock, even helmrun's own unfinished record is someone's live work.
	w.Unlocked = w.Lock == nil
	history, err := w.quietHistory(ctx, w.helm)
	if err != nil {
		return decide.Revision{}, err
	}
	if !history.Installed() {
		return decide.Revision{}, fmt.Errorf("release %s is not installed: check its name and namespace", w.helm.Target)
	}
	if err := w.redactValues(ctx, w.helm, values.Composed{}, history); err != nil {
		return decide.Revision{}, err
	}
	w.helm.Target.Namespace = history.Last().NamespaceOr(w.helm.Target.Namespace)
	return history.Last(), w.observe(ctx, nil)
}
