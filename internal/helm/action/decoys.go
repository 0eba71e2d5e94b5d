package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/helm/decoy"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// diffSide is one of the two revisions that a preview compares.
type diffSide struct {
	diff.Side
	// decoys renders the same with decoys in the place of secret values. It is nil if no Secret went into it.
	decoys *render.Input
}

// renderChanges renders the next revision, and compares it with current, which is nil for an install.
// The output has real random values, and the changes have none.
func (r Release) renderChanges(
	ctx context.Context, in Input, input render.Input, base decide.Revision, current *helmrelease.Release,
) (*render.Output, []diff.Change, error) {
	input.Now = time.Now()
	read := watchLookups(&input)
	output, err := r.render(ctx, input)

	var before, after diffSide
	if err == nil {
		after.Side, err = r.nextSide(ctx, input, output)
	}
	actionType := decide.Install
	if current != nil {
		var unreadable error
		if before, unreadable = r.recordedSide(current, base, in.Values, input); unreadable != nil {
			return nil, nil, unreadable
		}
		actionType = decide.Upgrade
	}
	preserved := current != nil && r.Object.GetUpgrade().PreserveValues
	if in.Values.FromSecret || len(read.names) > 0 || preserved && before.decoys != nil {
		after.decoys = new(input)
		after.decoys.Values = decoy.Values(in.Values.Values, in.Values.Public())
		if preserved {
			kept := r.recordedDecoys(current, base, in.Values)
			after.decoys.Chart = new(*input.Chart)
			// The same merge has just worked with the real values.
			after.decoys.Chart.Values, _ = chartutil.CoalesceValues(current.Chart, kept)
			after.decoys.Values = chartutil.CoalesceTables(after.decoys.Values, kept)
		}
	}
	if err != nil {
		return nil, nil, r.maskRenderError(ctx, err, after.decoys, slices.Concat(in.Values.Secrets, read.values))
	}
	crds, err := r.PreviewCRDs(ctx, output.CRDs, CRDPolicy(r.Object, actionType))
	if err != nil {
		return nil, nil, err
	}
	changes, err := r.compare(ctx, before, after, r.scope(actionType))
	return output, append(crds, changes...), err
}

// recordChanges compares the records of two revisions, with the hooks of these events.
func (r Release) recordChanges(
	ctx context.Context, now values.Composed, history decide.History, before, after *helmrelease.Release,
	events []string,
) ([]diff.Change, error) {
	capabilities, err := r.capabilities()
	if err != nil {
		return nil, err
	}
	like := render.Input{
		Name: r.Target.Name, Cluster: r.Cluster.Config, Capabilities: capabilities,
		PostRenderer: r.postRenderer(),
	}
	from, err := r.recordedSide(before, history.Content(before.Version).AssumingSecrets(), now, like)
	if err != nil {
		return nil, err
	}
	to, err := r.recordedSide(after, history.Content(after.Version).AssumingSecrets(), now, like)
	if err != nil {
		return nil, err
	}
	return r.compare(ctx, from, to, diff.Scope{Namespace: after.Namespace, Events: events})
}

// recordedSide returns a record as one side of a diff. What the record lacks for a render is taken from like.
// If that is not what the revision was made with, fewer of its values come out the same, and so fewer are shown.
func (r Release) recordedSide(
	record *helmrelease.Release, revision decide.Revision, now values.Composed, like render.Input,
) (diffSide, error) {
	side, err := r.sideOf(record.Manifest, record.Hooks)
	if err != nil {
		return diffSide{}, fmt.Errorf("reading the manifest of revision %d: %w", record.Version, err)
	}
	r.redactHooks(side)
	if !revision.HasSecretValues(r.Object) && !mayHaveLookedUpSecrets(record, revision) {
		return diffSide{Side: side}, nil
	}
	like.Chart, like.Values = withSubchartsOf(like.Chart, record.Chart), r.recordedDecoys(record, revision, now)
	like.Namespace, like.Revision, like.IsUpgrade = record.Namespace, record.Version, record.Version > 1
	return diffSide{Side: side, decoys: &like}, nil
}

func (r Release) recordedDecoys(
	record *helmrelease.Release, revision decide.Revision, now values.Composed,
) map[string]any {
	switch {
	case !revision.HasSecretValues(r.Object):
		return copyValues(record.Config)
	case !revision.Labelled():
		return decoy.Values(record.Config, now.Public())
	}
	return decoy.Values(record.Config, now.PublicIn(record.Config, revision.Labels))
}

// withSubchartsOf returns a record's chart, which has lost its subcharts, with those of donor, which may be nil.
func withSubchartsOf(donor, recorded *chart.Chart) *chart.Chart {
	whole := new(*recorded)
	whole.Metadata = new(*recorded.Metadata)
	whole.Metadata.Dependencies = nil
	if donor != nil {
		whole.Metadata.Dependencies = donor.Metadata.Dependencies
		for _, subchart := range donor.Dependencies() {
			whole.AddDependency(new(*subchart))
		}
	}
	return whole
}

// compare shows only the values that a render without the Secrets also has.
func (r Release) compare(ctx context.Context, before, after diffSide, scope diff.Scope) ([]diff.Change, error) {
	changes := diff.Compare(before.Side, after.Side, scope)
	hasFields := slices.ContainsFunc(changes, func(change diff.Change) bool { return len(change.Fields) > 0 })
	if !hasFields || before.decoys == nil && after.decoys == nil {
		return changes, nil
	}
	var public []diff.Side
	for _, side := range []diffSide{before, after} {
		if side.decoys == nil {
			public = append(public, side.Side)
			continue
		}
		decoys, err := r.markedSide(ctx, withDecoyLookups(*side.decoys))
		switch {
		case err == nil:
			public = append(public, decoys)
		case Preempted(err) || ctx.Err() != nil:
			return nil, err
		}
		// Otherwise the chart refuses the decoys, or they break its manifest, and this side's values stay hidden.
	}
	return diff.PublicOnly(before.Side, after.Side, public, scope), nil
}

func withDecoyLookups(input render.Input) render.Input {
	input.OnLookup, input.RewriteLookup = nil, decoy.Secrets
	input.Schema.Skip, input.EnableDNS = true, false
	return input
}

// maskRenderError masks what a template made of a secret value and then quoted in its error.
func (r Release) maskRenderError(ctx context.Context, err error, decoys *render.Input, secrets []string) error {
	quotesNoValue := errors.Is(err, render.ErrSchema) || errors.Is(err, render.ErrLimit) || Preempted(err)
	if decoys == nil || quotesNoValue || ctx.Err() != nil {
		return err
	}
	_, other := r.render(ctx, withDecoyLookups(*decoys))
	switch {
	case Preempted(other):
		return other
	case other == nil:
		return errors.New(decoy.MaskAllButTemplates(err.Error(), decoys.Chart, secrets))
	case other.Error() == err.Error():
		return err
	}
	return errors.New(decoy.MaskMessage(err.Error(), other.Error(), secrets))
}
