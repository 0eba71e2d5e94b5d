package preview

import (
	"context"
	"errors"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// deployed returns the recorded objects as the cluster has them, with their random values marked as in a render.
func (j *liveJob) deployed(
	ctx context.Context, recorded, rendered []object, actionType decide.ActionType,
) ([]object, error) {
	present, applied, err := asInCluster(ctx, j.cluster, recorded, j.installedAs.Namespace)
	if err != nil || j.record == nil || !diff.HasRandom(plain(rendered)) {
		return present, err
	}
	if actionType == decide.Install || actionType == decide.Upgrade {
		rendered = j.renderRecord(ctx)
	}
	diff.Recognise(applied, plain(rendered), j.installedAs.Namespace)
	return present, nil
}

// renderRecord renders what the record was made from, or returns nil. Its random values then count as changed,
// which they will be.
func (j *liveJob) renderRecord(ctx context.Context) []object {
	in, err := j.liveInput(decide.None)
	if err != nil {
		return nil
	}
	if j.effectiveLabels().Chart != j.desiredLabels().Chart || !charts.SameTemplates(in.Chart, j.record.Chart) {
		// A record has no subcharts.
		if j.record.HasSubchartOutput() {
			return nil
		}
		in.Chart = j.record.Chart
	}
	in.Values, in.Name, in.Namespace = j.record.Values, j.record.Name, j.record.Namespace
	in.Schema.Skip, in.OnLookup = true, nil
	objects, err := renderMarked(ctx, in, j.renderLive)
	if err != nil {
		return nil
	}
	return objects
}

// liveInput is that of an action, or with decide.None that of the installed revision.
// An upgrade keeps that revision's number: otherwise a chart that prints it would differ wherever it does.
func (j *liveJob) liveInput(actionType decide.ActionType) (render.Input, error) {
	in, err := j.input()
	in.Cluster, in.OnLookup, in.Now = j.cluster.Config, j.noteLookup, j.now
	if err != nil || actionType == decide.Install {
		return in, err
	}
	in = j.asUpgrade(in)
	in.Revision, in.IsUpgrade = j.record.Revision, j.record.Revision > 1 || actionType == decide.Upgrade
	if j.hr.GetUpgrade().PreserveValues {
		err = in.PreserveValues(j.record.Chart, j.record.Values)
	}
	return in, err
}

// renderLive is render for a comparison with the cluster. It wipes only errors.
func (j *liveJob) renderLive(ctx context.Context, in render.Input) ([]object, bool, error) {
	objects, random, err := j.render(ctx, in)
	for _, o := range objects {
		foldSecret(o.Unstructured)
	}
	if err = j.wipeError(ctx, in, err); err != nil && j.lookedUp != nil {
		err = errors.New(j.lookedUp.String(err.Error()))
	}
	return objects, random, err
}
