package step

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// DiffTopic is the topic of the log entry that holds a run's diff.
const DiffTopic = "diff"

// resumeRecording takes up the run's ReleaseRun where the last step has left it.
func (e Env) resumeRecording() (*releaserun.Recorder, error) {
	var progress releaserun.Progress
	if err := e.Work.ReadJSON(workdir.Record, &progress); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var c client.Client
	if e.Home != nil {
		c = e.Home.Client
	}
	return releaserun.NewRecorder(c, progress), nil
}

// recording returns a sink that also copies each entry to the run's ReleaseRun.
func recording(sink Sink, recorder *releaserun.Recorder) Sink {
	return func(e Entry) {
		sink(e)
		stored := v1alpha1.LogEntry{
			Time:    metav1.MicroTime{Time: e.Time},
			Step:    e.Step,
			Level:   string(e.Level),
			Topic:   e.Topic,
			Message: e.Message,
		}
		if e.Level == Text && e.Topic == DiffTopic {
			stored.Level, stored.Message = releaserun.DiffLevel, ""
		}
		recorder.Log(stored)
	}
}

// finishRecording writes the ReleaseRun if it is time to, and leaves the rest for the next step.
// After a failure the engine may run no further step, so nothing is left.
func (s *Step) finishRecording(ctx context.Context, failed bool) error {
	write := s.Recorder.WriteIfDue
	if failed || ctx.Err() != nil {
		write = s.Recorder.Write
	}
	if err := write(ctx); err != nil {
		s.Log.Warnf("the run's record is incomplete: %v", err)
	}
	return s.Work.WriteJSON(workdir.Record, s.Recorder.Progress())
}

// openRecord finds out whether the controller has started the run, and finds or creates the run's ReleaseRun.
// A run that may not have one goes on without.
func (o ReleaseRef) openRecord(ctx context.Context, s *Step) {
	s.Attempt = engine.Attempt(s.Release, o.Run)
	s.AwaitedSince = status.LastRun(s.Release).Since
	record, err := o.Record, error(nil)
	switch {
	case record != nil:
	case s.Attempt > 0:
		record = &v1alpha1.ReleaseRun{}
		err = s.Home.Client.Get(ctx, client.ObjectKey{Namespace: s.Release.Namespace, Name: o.Run}, record)
	default:
		record, err = o.manualRecord(ctx, s)
	}
	if err != nil || record == nil {
		if err != nil && !kube.Missing(err) && !apierrors.IsForbidden(err) {
			s.Log.Warnf("going on without a ReleaseRun: %v", err)
		}
		return
	}
	s.Recorder.Attach(record)
	switch phase := record.Status.Phase; {
	case !phase.Open():
		// The controller has given this run up, and may be waiting for a later one.
		s.Attempt = 0
	case phase == v1alpha1.RunPlanned && !o.OnlyWaits && s.Attempt > 0:
		s.Recorder.Add(v1alpha1.ReleaseRunStatus{Phase: v1alpha1.RunRunningPipeline})
	case phase == v1alpha1.RunPlanned && !o.OnlyWaits:
		s.Recorder.Add(v1alpha1.ReleaseRunStatus{Phase: v1alpha1.RunRunning})
	}
}

// manualRecord returns the ReleaseRun of a run that was started by hand. An earlier Task of the run may have made it.
func (o ReleaseRef) manualRecord(ctx context.Context, s *Step) (*v1alpha1.ReleaseRun, error) {
	run := s.ThisRun()
	spec := v1alpha1.ReleaseRunSpec{
		Engine: run.Engine,
		Run:    v1alpha1.EngineRun{Namespace: run.Namespace, Name: o.Run},
		Cause:  v1alpha1.Cause{Reason: v1alpha1.CauseManual, Message: "it was started by hand"},
	}
	if o.FromCommand {
		spec.Engine = names.CLIEngine
		// The run goes on without the name.
		spec.Cause.By, _ = kube.Caller(ctx, s.Home.Client)
	} else if o.Run != "" {
		records, err := releaserun.List(ctx, s.Home.Client, s.Release)
		if err != nil {
			return nil, err
		}
		for _, record := range slices.Backward(records) {
			if record.Spec.Run == spec.Run && record.Status.Phase.Open() {
				return &record, nil
			}
		}
	}
	if o.OnlyWaits {
		return nil, nil
	}
	record := releaserun.New(s.Release, spec, v1alpha1.RunRunning)
	return record, s.Home.Client.Create(ctx, record, client.FieldOwner(names.FieldManager))
}

// unrecordedRun names a run by hand that has no ReleaseRun, or returns "".
func (s *Step) unrecordedRun() string {
	if s.Release.UID == "" || engine.Attempt(s.Release, s.State.Run) > 0 || s.Recorder.Progress().Stored != nil {
		return ""
	}
	host, _ := os.Hostname()
	return names.ToLabelValue(cmp.Or(s.State.Run, host, "unnamed"))
}

// AsRun describes the run for the HelmRelease's status.
func (s *Step) AsRun() status.Run {
	return status.Run{Attempt: s.Attempt, Name: s.State.Run, Since: s.AwaitedSince}
}

// StartedByController says whether this is the run that the controller is waiting for.
func (s *Step) StartedByController() bool { return s.AsRun().Awaited(s.Release) }
