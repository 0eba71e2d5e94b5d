package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// desiredValues returns the HelmRelease's values, or those that the first step made of a Task's parameters.
func desiredValues(ctx context.Context, s *step.Step, limit int64) (values.Composed, error) {
	if s.TaskParams == nil {
		var files []valuesfile.File
		if err := s.Work.ReadJSON(workdir.ValuesFiles, &files); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return values.Composed{}, err
		}
		return values.Compose(ctx, s.Objects, s.Release, limit, files...)
	}
	var given values.Composed
	if err := s.Work.ReadJSON(workdir.Values, &given); err != nil || !s.TaskParams.KeepValues {
		return given, err
	}
	w, err := open(ctx, s)
	if err != nil {
		return given, err
	}
	history, err := w.history(ctx)
	if err != nil || !history.Installed() {
		return given, err
	}
	base := history.Base()
	kept, err := w.helm.Values(ctx, base.Number)
	if err != nil || len(kept) == 0 {
		return given, err
	}
	s.Log.Infof("values", "keeping those of revision %d", base.Number)
	layers := values.Layers{Limit: limit}
	if err = layers.MergeMap(kept, base.Labels.SecretValues); err == nil {
		err = layers.Over(given)
	}
	return layers.Composed(), err
}

// await fails unless the objects of a revision become ready.
func (w *work) await(ctx context.Context, revision int) error {
	evidence, err := w.helm.Await(ctx, revision)
	w.Log.Text("evidence", evidence)
	if err != nil {
		return fmt.Errorf("revision %d of release %s is not healthy: %w", revision, w.helm.Target, err)
	}
	return nil
}

func (w *work) madeRevision() bool {
	action := w.Report.Action()
	return action == decide.Install || action == decide.Upgrade
}

// awaitUnchanged holds a Task that found nothing to change to its parameter wait.
// No controller reports on the release later.
func (w *work) awaitUnchanged(ctx context.Context, revision int) error {
	if w.TaskParams == nil || w.in == nil || w.madeRevision() || w.Release.GetUpgrade().DisableWait {
		return nil
	}
	if err := w.await(ctx, revision); err != nil {
		return fmt.Errorf("%w. No revision was due: to apply the chart again, set correct-drift or always-upgrade", err)
	}
	return nil
}
