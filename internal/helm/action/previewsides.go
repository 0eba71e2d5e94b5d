package action

import (
	"context"
	"fmt"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/manifest"
)

// sideOf reads a manifest and its hooks for a diff.
func (r Release) sideOf(text string, hooks []*helmrelease.Hook) (diff.Side, error) {
	objects, err := manifest.Objects(text)
	return diff.Side{Objects: objects, Hooks: r.hooksToCompare(hooks)}, err
}

// redactHooks masks the data of hooks that are Secrets, tests among them, wherever else a diff shows it.
func (r Release) redactHooks(side diff.Side) {
	for _, hook := range side.Hooks {
		r.redactSecret(hook.Unstructured)
	}
}

// nextSide returns the new side of a diff from the output of input. What the chart makes at random is marked as such,
// since the action renders again, and gets other values.
func (r Release) nextSide(ctx context.Context, input render.Input, output *render.Output) (diff.Side, error) {
	side, err := r.sideOf(output.Manifest, output.Hooks)
	if err != nil {
		return side, fmt.Errorf("reading the new manifest: %w", err)
	}
	r.redactHooks(side)
	if !output.Random {
		return side, nil
	}
	input.Schema.Skip = true
	marked, err := r.markedSide(ctx, input)
	if err == nil || Preempted(err) || ctx.Err() != nil {
		return marked, err
	}
	// A chart that refuses stand-ins must still deploy. Two real renders then tell what is random.
	return side, r.markRandom(ctx, side, input)
}

// markedSide renders with stand-ins for random values, and marks those.
func (r Release) markedSide(ctx context.Context, input render.Input) (diff.Side, error) {
	input.StandIns = render.ForComparing
	output, err := r.render(ctx, input)
	if err != nil {
		return diff.Side{}, err
	}
	side, err := r.sideOf(output.Manifest, output.Hooks)
	if err != nil || !output.Random {
		return side, err
	}
	input.StandIns = render.ForContrast
	return side, r.markRandom(ctx, side, input)
}

// markRandom marks what comes out otherwise in a render of contrast.
func (r Release) markRandom(ctx context.Context, side diff.Side, contrast render.Input) error {
	output, err := r.render(ctx, contrast)
	if err != nil {
		return err
	}
	other, err := r.sideOf(output.Manifest, output.Hooks)
	diff.MarkRandom(side.All(), other.All())
	return err
}
