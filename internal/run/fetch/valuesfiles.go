package fetch

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/helmrun/helmrun/internal/helm/values/load"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/chartcopy"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// valuesFiles fetches and decrypts the HelmRelease's values files, and leaves them for the later steps.
// chartRevision is as in source.FilesAt.
func (o *Options) valuesFiles(ctx context.Context, s *step.Step, chartRevision string) error {
	fetch, opts, pins := o.FetchFiles, source.Under(s.Policy, o.Limits), valuesPins(s)
	if fetch == nil {
		fetch = source.FetchFiles
	}
	views, err := fetch(ctx, s.Objects, s.Release, source.FilesAt{Pins: pins, ChartRevision: chartRevision}, opts)
	if err != nil || len(views) == 0 {
		return err
	}
	files := make([]valuesfile.File, len(views))
	for i, ref := range valuesfile.ValidRefs(s.Release) {
		if failed := views[i].Err; failed != nil {
			files[i], err = keptFile(ctx, s, ref, pins, opts, failed)
		} else {
			files[i], err = load.Open(ctx, s.Objects, s.Release, ref, *views[i].File)
		}
		if err != nil {
			return err
		}
		logFile(s, files[i])
	}
	data, err := json.Marshal(files)
	if err != nil {
		return err
	}
	if !s.Standalone {
		s.Report.ValuesCopy = chartcopy.ValuesID(data)
	}
	return s.Work.Write(workdir.ValuesFiles, data)
}

// valuesPins returns the files that the controller saw when it started the run.
func valuesPins(s *step.Step) valuesfile.Pins {
	record, hr := s.Recorder.Progress().Stored, s.Release
	if record == nil || !s.StartedByController() || hr.Status.LastAttemptedGeneration != hr.Generation {
		return nil
	}
	return record.Spec.ValuesFiles
}

// keptFile returns the release's copy of a file whose fetch has failed, if that may stand in. Otherwise it fails too.
func keptFile(
	ctx context.Context, s *step.Step, ref valuesfile.Ref, pins valuesfile.Pins, opts source.Options, failed error,
) (valuesfile.File, error) {
	// Only a pin shows that the copy is what was meant: the controller may have started the run for a newer file,
	// and whoever starts one by hand wants what the source has now. A suspended source has nothing newer.
	isMeant := pins.Of(ref) != nil || source.IsSuspended(failed)
	if s.Standalone || !source.IsOutage(failed) || !isMeant {
		return valuesfile.File{}, failed
	}
	cluster, err := s.Target(ctx)
	if err != nil {
		return valuesfile.File{}, failed
	}
	files, err := chartcopy.Store{Client: cluster.Client, Target: releaseref.TargetOf(s.Release)}.Values(ctx, s.Release)
	if err != nil && !errors.Is(err, chartcopy.ErrMissing) {
		s.Log.Warnf("the copy of the release's values files can't be read: %v", err)
	}
	kept, found := chartcopy.StandIn(s.Release, files, ref)
	if !found || !source.MayStandIn(ctx, s.Objects, s.Release, ref, kept, pins, opts) {
		return valuesfile.File{}, failed
	}
	s.Log.Warnf("going on with the release's copy of %v", failed)
	return kept, nil
}

func logFile(s *step.Step, file valuesfile.File) {
	switch {
	case file.IsAbsent():
		s.Log.Infof("file", "%s is not there", file.Name)
	case file.Revision == "":
		s.Log.Infof("file", "%s from %s", file.Name, file.URL)
	default:
		s.Log.Infof("file", "%s from %s at %s", file.Name, file.URL, file.Revision)
	}
	if file.Verified != "" {
		s.Log.Infof("verified", "%s", file.Verified)
	}
}
