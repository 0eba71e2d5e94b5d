package deploy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/release/chartcopy"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// keepReleasedChart gives this step and the later ones the chart that the release has,
// if the source has edited that version since.
func (w *work) keepReleasedChart(ctx context.Context, history decide.History) error {
	from, err := w.helm.KeepReleasedChart(ctx, w.in, history)
	chart := w.in.Want.Chart
	w.Report.Chart = &chart
	if err != nil && needsRender(w.decide(history).Type) {
		return err
	} else if err != nil {
		w.Log.Warnf("going on, as no new revision is due: %v", err)
	}
	if from.Revision == 0 {
		return nil
	}
	w.Report.ChartDigest = fmt.Sprintf("sha256:%x", sha256.Sum256(w.in.Archive))
	w.Log.Infof("chart", "%s as revision %d has it: the source's edits wait for a new version", chart, from.Revision)
	w.Log.Infof("digest", "%s", w.Report.ChartDigest)
	if from.NewSubcharts {
		w.Log.Warnf("the subcharts of revision %d were not kept, so the source's are used", from.Revision)
	}
	return w.Work.Write(workdir.Chart, w.in.Archive)
}

// storeChartCopy comes before the record that names the copy, for a chart whose files the source may lose.
func (w *work) storeChartCopy(ctx context.Context, actionType decide.ActionType) {
	makesRecord := actionType == decide.Install || actionType == decide.Upgrade || actionType == decide.Adopt
	if makesRecord && w.in.Want.Chart.Location != "" {
		w.writeChartCopy(ctx)
	}
}

// writeChartCopy stops nothing if it fails, as the source and the record can stand in.
func (w *work) writeChartCopy(ctx context.Context) {
	chart := w.in.Want.Chart
	switch err := w.helm.ChartCopies().Write(ctx, chart, w.in.Archive); {
	case errors.Is(err, chartcopy.ErrQuota):
		w.Log.Infof("copy", "none is kept for an outage of the source, as %v", err)
	case err != nil && ctx.Err() == nil:
		w.Log.Warnf("no copy of chart %s is kept, so the next run needs its source, also for the subcharts: %v",
			chart, err)
	}
}

// writeValuesCopy stops nothing if it fails, as only an outage needs the copy.
func (w *work) writeValuesCopy(ctx context.Context) {
	files, err := w.Work.Read(workdir.ValuesFiles)
	if err == nil {
		err = w.helm.ChartCopies().WriteValues(ctx, files)
	}
	switch {
	case errors.Is(err, chartcopy.ErrQuota):
		w.Log.Infof("copy", "none of the values files is kept for an outage of their sources, as %v", err)
	case err != nil && ctx.Err() == nil:
		w.Log.Warnf("no copy of the values files is kept, so the next run needs their sources: %v", err)
	}
}

// keepingCopies returns the release for an install or upgrade. That stores its copies before it waits, so that a hotfix
// can overtake a broken rollout while a source is down.
func (w *work) keepingCopies() action.Release {
	helm := w.helm
	w.copiesTried = false
	helm.BeforeWait = func(ctx context.Context) {
		w.writeOutageCopies(ctx, decide.ReleaseLabels{ChartCopy: w.in.Want.Chart.Copy, ValuesCopy: w.Report.ValuesCopy})
		w.copiesTried = ctx.Err() == nil
	}
	return helm
}

// writeOutageCopies stores the copies that serve only in an outage, if the newest record's labels name them.
// They come after that record and the chart's objects, so that the chart's own quotas are there.
func (w *work) writeOutageCopies(ctx context.Context, newest decide.ReleaseLabels) {
	if id := w.Report.ValuesCopy; id != "" && newest.ValuesCopy == id {
		w.writeValuesCopy(ctx)
	}
	if w.in == nil {
		return
	}
	if chart := w.in.Want.Chart; chart.Copy != "" && chart.Location == "" && newest.ChartCopy == chart.Copy {
		w.writeChartCopy(ctx)
	}
}

// tidyChartCopies follows an action on a release. It costs a release that has no copies no request.
// history is from before or after the action. after is from after it, or nil if that was not read.
func (w *work) tidyChartCopies(ctx context.Context, of action.Release, history, after decide.History) {
	storesCopy := w.in != nil && w.in.Want.Chart.Copy != ""
	namesCopy := func(r decide.Revision) bool { return r.Labels.ChartCopy != "" || r.Labels.ValuesCopy != "" }
	if !storesCopy && !slices.ContainsFunc(history, namesCopy) {
		return
	}
	if !w.copiesTried {
		w.writeOutageCopies(ctx, history.Last().Labels)
	}
	// A namespace that is being deleted takes the identity's rights with it, and the copies too.
	if err := of.TidyChartCopies(ctx, after); err != nil && ctx.Err() == nil && !apierrors.IsForbidden(err) {
		w.Log.Warnf("old copies of the chart of release %s are left: %v", of.Target, err)
	}
}
