// Package local is the engine that runs the steps inside the controller.
package local

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
)

// Keys of the controller's log lines that are a run's log.
const (
	ReleaseKey = "helmrelease"
	RunKey     = "run"
	StepKey    = "step"
	KindKey    = "kind"
	TopicKey   = "topic"
)

// remembered is how long a finished run is kept, for the controller to see how it ended.
const remembered = 5 * time.Minute

// Options configures the engine.
type Options struct {
	Home *kube.Cluster
	// Login reaches clusters of EKS, AKS and GKE.
	Login managed.Login
	// Fetch and Render are the steps' settings. The engine fills in each run's subject and pin.
	Fetch  fetch.Options
	Render deploy.Render
	Log    logr.Logger
	Wake   engine.Wake
	// Post takes the runs' events for --events-addr.
	Post func(...*corev1.Event)
}

// Engine runs each run in a goroutine. It keeps the latest run of each release.
type Engine struct {
	Options
	ctx    context.Context
	cancel context.CancelCauseFunc
	live   sync.WaitGroup

	mu   sync.Mutex
	runs map[types.NamespacedName]engine.Run
	// cancels holds the function that ends each live run, by the run's name.
	cancels map[string]context.CancelCauseFunc
}

// New returns an engine.
func New(options Options) *Engine {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &Engine{
		Options: options, ctx: ctx, cancel: cancel,
		runs: map[types.NamespacedName]engine.Run{}, cancels: map[string]context.CancelCauseFunc{},
	}
}

// Start returns when ctx has ended and each run, interrupted, has written its outcome.
func (e *Engine) Start(ctx context.Context) error {
	<-ctx.Done()
	e.mu.Lock()
	e.cancel(errors.New("the controller is shutting down"))
	e.mu.Unlock()
	e.live.Wait()
	return nil
}

// Submit implements engine.Engine.
func (e *Engine) Submit(_ context.Context, request engine.Request) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := context.Cause(e.ctx); err != nil || e.runs[request.Release].Name == request.Name {
		return err
	}
	e.runs[request.Release] = engine.Run{Name: request.Name}
	ctx, cancel := context.WithCancelCause(e.ctx)
	e.cancels[request.Name] = cancel
	e.live.Go(func() {
		defer cancel(nil)
		problem := e.execute(ctx, request)
		e.finish(
			request.Release,
			engine.Run{Name: request.Name, Done: true, Succeeded: problem == "", Message: problem},
		)
		e.Wake(request.Release)
	})
	return nil
}

func (e *Engine) execute(ctx context.Context, request engine.Request) (problem string) {
	if request.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, request.Timeout, errors.New("the run timed out"))
		defer cancel()
	}
	fetch := e.Fetch
	fetch.HelmRelease, fetch.ReleaseRef.Run, fetch.Pin = request.Release.String(), request.Name, request.Pin
	fetch.Shard, fetch.Record = request.Shard, request.Record
	render := e.Render
	render.RecordsVersion = request.RecordsVersion
	steps, err := run.BuiltIn{
		Pipeline: request.Pipeline, Fetch: fetch, Render: render, Revision: strconv.Itoa(request.Revision),
	}.Steps()
	if err != nil {
		return err.Error()
	}
	log := e.Log.WithValues(ReleaseKey, request.Release.String(), RunKey, request.Name)
	sink := func(entry step.Entry) {
		log.Info(entry.Message, StepKey, entry.Step, KindKey, string(entry.Level), TopicKey, entry.Topic)
	}
	env := step.Env{Sink: sink, Home: e.Home, Objects: e.Home.Client, Login: e.Login, Post: e.Post}
	state, err := run.Do(ctx, env, steps)
	if err != nil {
		return err.Error()
	}
	return state.Report.Problem()
}

func (e *Engine) finish(release types.NamespacedName, done engine.Run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.runs[release] = done
	delete(e.cancels, done.Name)
	time.AfterFunc(remembered, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.runs[release] == done {
			delete(e.runs, release)
		}
	})
}

// Runs implements engine.Engine.
func (e *Engine) Runs(_ context.Context, release types.NamespacedName) ([]engine.Run, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if latest, ok := e.runs[release]; ok {
		return []engine.Run{latest}, nil
	}
	return nil, nil
}

// Find implements engine.Engine.
func (e *Engine) Find(_ context.Context, release types.NamespacedName, name string) (*engine.Run, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if latest := e.runs[release]; latest.Name == name {
		return &latest, nil
	}
	return nil, nil
}

// Abandon implements engine.Engine. The run is interrupted, and ends by itself.
func (e *Engine) Abandon(_ context.Context, name string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if cancel := e.cancels[name]; cancel != nil {
		cancel(errors.New("the controller has ended the run"))
	}
	return nil
}

// Finished implements engine.Engine. A local run is forgotten by itself.
func (e *Engine) Finished() []engine.Finished { return nil }

// Delete implements engine.Engine.
func (e *Engine) Delete(context.Context, engine.Finished) error { return nil }
