package deploy

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/workspace"
)

// Show is the render step as a binary.
// It is Render, unless it is asked for a diff or a manifest, with no deploy to follow.
type Show struct {
	Render

	as, file string
	output   workspace.Dir
	template templateOptions
}

// AddFlags defines the step's flags.
func (o *Show) AddFlags(fs *pflag.FlagSet) {
	o.Render.AddFlags(fs)
	o.output.Name = "output"
	fs.StringVar(&o.as, "as", "",
		"`what` to make, where no deploy follows: diff, or template for a manifest rendered with no cluster")
	fs.StringVar(&o.output.Path, "output-dir", "", "`folder` to write that to")
	fs.StringVar(&o.file, "file", "", "its `path` in that folder")
	o.template.addFlags(fs)
}

// Run is the step.
func (o *Show) Run(ctx context.Context, s *step.Step) error {
	if o.as == "" {
		return o.Render.Run(ctx, s)
	}
	producers := map[string]func(context.Context, *step.Step) (string, error){
		"diff":     previewDiff,
		"template": o.template.render,
	}
	produce, known := producers[o.as]
	switch {
	case !known:
		return fmt.Errorf("--as is %q, but must be diff or template", o.as)
	case s.Skips():
		return nil
	}
	if err := o.compose(ctx, s); err != nil {
		return err
	}
	text, err := produce(ctx, s)
	if err != nil || !o.output.Bound() {
		return err
	}
	write := o.output.Write
	if o.template.holdsSecrets {
		write = o.output.WritePrivate
	}
	if err := write(strings.TrimSpace(o.file), []byte(text)); err != nil {
		return fmt.Errorf("writing the parameter file: %w", err)
	}
	s.Log.Infof("wrote", "%s in %s", o.file, o.output)
	return nil
}

// previewDiff notes what a deploy would do, and returns the masked diff of that.
func previewDiff(ctx context.Context, s *step.Step) (string, error) {
	w, err := openRendered(ctx, s)
	if err != nil {
		return "", err
	}
	history, err := w.history(ctx)
	if err != nil {
		return "", err
	}
	if err := w.redactValues(ctx, w.helm, w.in.Values, history); err != nil {
		return "", err
	}
	s.Report.Observed = &status.Observation{Target: w.helm.Target, History: history}
	next, actionType := w.decide(history), decide.Upgrade
	switch next.Type {
	case decide.Refuse:
		return "", next.Failure
	case decide.None, decide.Adopt:
		// A render would show changes that will never be made, wherever the chart uses a random function.
		s.PlannedAction = next.Type
		s.Log.Infof("diff", "no changes: revision %d already has this chart and these values", history.Last().Number)
		return "", nil
	case decide.Install, decide.Uninstall:
		actionType = decide.Install
	}
	preview, err := w.preview(ctx, next, history)
	if err != nil {
		return "", fmt.Errorf("chart %s does not render for release %s: %w", s.Report.Chart, w.helm.Target, err)
	}
	s.PlannedAction = actionType
	s.Log.Infof("plan", "%s, as %s", actionType, next.Why)
	if err := show(s, preview); err != nil {
		return "", err
	}
	if preview.Refusal != nil {
		s.Log.Warnf("a deploy would stop: %v", preview.Refusal)
	}
	return diffText(s, preview, 0), nil
}
