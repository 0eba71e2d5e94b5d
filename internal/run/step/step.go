// Package step runs one step of a run, in a container of its own or in a process that runs them all.
package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/tenant"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// ErrFailed is in the error of a step whose failure is logged and stands in the work folder.
var ErrFailed = errors.New("the step failed")

// errReported ends a step whose failure is in the report already.
var errReported = errors.New("reported")

// Env is what all the steps of a run are given.
type Env struct {
	Work *workdir.Dir
	Sink Sink
	// Home is the cluster that the run is in, with the run's own rights.
	Home *kube.Cluster
	// Objects is where HelmReleases, sources, values and credentials are read.
	Objects client.Reader
	// Login reaches clusters of EKS, AKS and GKE.
	Login managed.Login
	// Post, if set, takes the run's events for --events-addr. It does not wait.
	Post func(...*corev1.Event)
}

// Func is the work of a step.
type Func func(ctx context.Context, s *Step) error

// Step is a step at work. What it changes in State reaches the next step.
type Step struct {
	Env
	workdir.State
	Log  *Log
	Mask *redact.Masker
	// Recorder takes what belongs in the run's ReleaseRun. It gets the log by itself.
	Recorder *releaserun.Recorder

	target   *kube.Cluster
	stopKeep func()
	// secretsMu guards State.Secrets, since pods' logs are read in parallel.
	secretsMu sync.Mutex
}

// Run runs work as the step called name. A failure is recorded rather than thrown, so that later steps can react:
// the error then is ErrFailed. Any other error means that the work folder is unusable.
func (e Env) Run(ctx context.Context, name string, work Func) error {
	state, err := e.Work.State()
	if err != nil {
		return err
	}
	recorder, err := e.resumeRecording()
	if err != nil {
		return err
	}
	mask := redact.New(state.Secrets...)
	log := &Log{step: name, mask: mask, sink: recording(e.Sink, recorder)}
	s := &Step{Env: e, State: state, Mask: mask, Log: log, Recorder: recorder}

	if s.TaskParams != nil {
		s.Objects = targetHelmReleases{s}
	}
	endStep, stopWriting := recorder.BeginStep(name), recorder.KeepWriting(ctx)
	err = guarded(ctx, s, work)
	stopWriting()
	s.stopKeeping()
	if err != nil && !errors.Is(err, errReported) {
		s.Fail(err)
	}
	if ctx.Err() != nil {
		// The engine may run no further step, and the next run should not have to wait for the lock to die.
		s.Unlock(ctx)
		s.Report.Interrupted = true
	}
	endStep(err != nil)
	if err := errors.Join(e.Work.SetState(s.State), s.finishRecording(ctx, err != nil)); err != nil {
		return err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, ErrFailed)
	}
	return nil
}

// Fail logs and records an error, as Run does with the one that a step returns.
func (s *Step) Fail(err error) {
	f := s.Audience().Describe(err, failure.ReconcileError)
	f.Message = s.Mask.String(f.Message)
	s.Log.emit(Error, "error", f.Message)
	if s.Report.Failure == nil {
		s.Report.Failure = f
	}
}

// guarded keeps a library's panic over one release from taking down a process that serves many.
func guarded(ctx context.Context, s *Step, work Func) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work(ctx, s)
}

// Skips says whether there is nothing for an ordinary step to do, since an earlier one failed.
func (s *Step) Skips() bool {
	if s.Report.Problem() == "" {
		return false
	}
	s.Log.Infof("skipped", "an earlier step failed")
	return true
}

// Redact masks secrets in this step and the later ones.
func (s *Step) Redact(secrets ...string) {
	s.secretsMu.Lock()
	defer s.secretsMu.Unlock()
	for _, secret := range secrets {
		if !slices.Contains(s.Secrets, secret) {
			s.Mask.Add(secret)
			s.Secrets = append(s.Secrets, secret)
		}
	}
}

// RecordResult reports an action's result. It returns an error, for the step to return, if the result fails the run.
func (s *Step) RecordResult(result status.ActionResult) error {
	result.Error, result.Evidence = s.Mask.String(result.Error), s.Mask.String(result.Evidence)
	for i, kept := range result.Kept {
		result.Kept[i].Name, result.Kept[i].Reason = s.Mask.String(kept.Name), s.Mask.String(kept.Reason)
	}
	s.Report.Results = append(s.Report.Results, result)
	s.Recorder.Add(v1alpha1.ReleaseRunStatus{Results: []v1alpha1.ActionResult{{
		Action:   string(result.Type),
		Revision: result.Revision,
		Chart:    result.Chart,
		Failed:   result.Error != "",
	}}})
	s.Log.Text("evidence", result.Evidence)
	switch {
	case result.Failed():
		s.Log.emit(Error, "error", result.Message())
		return errReported
	case result.Ignored:
		s.Log.Warnf("%s. The spec says to ignore that", result.Message())
	default:
		s.Log.Infof("done", "%s", result.Message())
	}
	return nil
}

// Decline ends a run that should not have been started, and leaves the HelmRelease's conditions as they are.
func (s *Step) Decline(format string, args ...any) error {
	s.Report.Declined = true
	return fmt.Errorf(format, args...)
}

// Outcome returns an error, for the last step to return, if the run has failed.
func (s *Step) Outcome() error {
	problem := s.Report.Problem()
	if problem == "" {
		return nil
	}
	s.Log.emit(Error, "failed", problem)
	return errReported
}

// Target connects to the release's cluster, as the release's identity.
func (s *Step) Target(ctx context.Context) (*kube.Cluster, error) {
	if s.Release == nil {
		return nil, errors.New(
			"the work folder holds no HelmRelease. Run the fetch step first, with the same --work-dir",
		)
	}
	if s.target != nil {
		return s.target, nil
	}
	connector := tenant.Connector{Home: s.Home, Objects: s.Objects, Policy: s.Policy, Login: s.Login}
	if s.TaskParams != nil {
		connector.KubeConfig = s.TaskParams.KubeConfig
	}
	var err error
	if s.target, err = connector.Connect(ctx, s.Release); err != nil {
		// Callers also quote this error in warnings, so it is worded here.
		return nil, s.Audience().Describe(err, failure.ReconcileError)
	}
	return s.target, nil
}
