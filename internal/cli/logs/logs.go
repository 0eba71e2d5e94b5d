// Package logs shows the log of a release's run, whichever engine carried it out.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/cli/console"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/engine/argo"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
	"github.com/helmrun/helmrun/internal/run/engine/tekton"
	"github.com/helmrun/helmrun/internal/run/step"
)

const (
	pollInterval = 500 * time.Millisecond
	// patience is how long a follower waits for the run of a fresh edit, before it settles for the last one.
	patience = 10 * time.Second
)

var (
	// ErrNoLog is in the error for a release that has had no run, or whose run has left no log.
	ErrNoLog = errors.New("there is no log")
	// ErrUnknownRun is in the error for a run that is not one of the release's.
	ErrUnknownRun = errors.New("there is no such run")
)

// Options says which log to show.
type Options struct {
	Release types.NamespacedName
	// Namespace is helmrun's.
	Namespace string
	// Run names a run. Empty means the latest.
	Run string
	// Follow waits for a run that is about to start, and goes on until the run ends.
	Follow bool
}

// Show prints the log of one run, step by step. A run that failed is no error.
func Show(ctx context.Context, cluster *kube.Cluster, opts Options, out *console.Console) error {
	defer out.Close()
	pipelineRuns, tektonErr := tekton.NewLogs(cluster, opts.Namespace)
	workflows, argoErr := argo.NewLogs(cluster, opts.Namespace)
	if err := errors.Join(tektonErr, argoErr); err != nil {
		return err
	}
	v := &viewer{
		Options: opts,
		cluster: cluster,
		out:     out,
		readers: map[string]*podrun.Logs{names.TektonEngine: pipelineRuns, names.ArgoEngine: workflows},
	}
	run, err := v.await(ctx)
	if err != nil {
		return err
	}
	if run.engine == names.LocalEngine {
		return v.showLocal(ctx, run.name)
	}
	return v.showPods(ctx, v.readers[run.engine], run.name)
}

type viewer struct {
	Options
	cluster *kube.Cluster
	out     *console.Console
	// readers are by the name of their engine.
	readers map[string]*podrun.Logs
}

// started is a run in pods.
type started struct {
	podrun.Started
	engine string
}

// runs returns the release's runs on every engine that has pods, oldest first.
func (v *viewer) runs(ctx context.Context, hr *helmv2.HelmRelease) ([]started, error) {
	var all []started
	for name, reader := range v.readers {
		runs, err := reader.Runs(ctx, v.Release)
		// Reading the log of one engine takes no right to another's runs.
		if err != nil &&
			(!apierrors.IsForbidden(err) || name == cmp.Or(status.LastRun(hr).Engine, names.TektonEngine)) {
			return nil, err
		}
		for _, run := range runs {
			all = append(all, started{run, name})
		}
	}
	// Within one second, the controller's names end in a rising number.
	slices.SortFunc(all, func(a, b started) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

// choice is a run to show. It is zero if there is none.
type choice struct {
	name, engine string
	live         bool
}

func (v *viewer) await(ctx context.Context) (choice, error) {
	for began := time.Now(); ; {
		hr, err := v.helmRelease(ctx)
		if err != nil {
			return choice{}, err
		}
		runs, err := v.runs(ctx, hr)
		if err != nil {
			return choice{}, err
		}
		if v.Run != "" {
			return v.named(hr, runs)
		}
		run, last := latest(hr, runs), status.LastRun(hr)
		switch waits := v.Follow && expectsRun(hr); {
		case run.name != "" && (run.live || !waits || time.Since(began) > patience):
			return run, nil
		case !waits && v.readers[last.Engine] != nil:
			return choice{}, fmt.Errorf(
				"%w: %s %s is not in namespace %s. It was deleted, or --helmrun-namespace is wrong",
				ErrNoLog, v.readers[last.Engine].Kind(), last.Name, v.Namespace,
			)
		case !waits:
			return choice{}, fmt.Errorf("%w: HelmRelease %s has had no run", ErrNoLog, v.Release)
		}
		v.waiting("for the controller to start a run")
		if err := pause(ctx); err != nil {
			return choice{}, err
		}
	}
}

// helmRelease returns an empty one for a release that is gone, since the run that uninstalled it may remain.
func (v *viewer) helmRelease(ctx context.Context) (*helmv2.HelmRelease, error) {
	hr := &helmv2.HelmRelease{}
	if err := v.cluster.Client.Get(ctx, v.Release, hr); err != nil && !kube.Missing(err) {
		return nil, fmt.Errorf("reading HelmRelease %s: %w", v.Release, err)
	}
	return hr, nil
}

// expectsRun says whether the controller has yet to report on hr's spec,
// or on a request to reconcile or roll back.
func expectsRun(hr *helmv2.HelmRelease) bool {
	if _, asked := rollbackrequest.Open(hr); asked {
		return true
	}
	ready := status.Ready(hr)
	request := hr.Annotations[fluxmeta.ReconcileRequestAnnotation]
	asked := request != "" && request != hr.Status.LastHandledReconcileAt
	return hr.UID != "" && !hr.Spec.Suspend &&
		(asked || ready.ObservedGeneration != hr.Generation || ready.Status == metav1.ConditionUnknown)
}

func latest(hr *helmv2.HelmRelease, runs []started) choice {
	// The runs of an earlier HelmRelease of this name are not this one's.
	runs = slices.DeleteFunc(slices.Clone(runs), func(run started) bool {
		return run.At.Before(hr.CreationTimestamp.Time)
	})
	last := status.LastRun(hr)
	if n := len(runs); n > 0 && (last.Engine != names.LocalEngine || runs[n-1].At.After(last.Since)) {
		return choice{runs[n-1].Name, runs[n-1].engine, !runs[n-1].Done}
	}
	if last.Engine == names.LocalEngine {
		return choice{last.Name, last.Engine, last.Phase.Open()}
	}
	return choice{}
}

func (v *viewer) named(hr *helmv2.HelmRelease, runs []started) (choice, error) {
	var known []string
	for _, run := range runs {
		if run.Name == v.Run {
			return choice{name: run.Name, engine: run.engine}, nil
		}
		known = append(known, run.Name)
	}
	last := status.LastRun(hr)
	switch attempt := engine.Attempt(hr, v.Run); {
	case attempt > 0 && attempt <= last.Attempt:
		return choice{name: v.Run, engine: names.LocalEngine}, nil
	case last.Engine == names.LocalEngine:
		known = append(known, last.Name)
	}
	if known == nil {
		return choice{}, fmt.Errorf("%w: HelmRelease %s has had none", ErrUnknownRun, v.Release)
	}
	return choice{}, fmt.Errorf(
		"%w: %s is not a run of HelmRelease %s. Try one of: %s",
		ErrUnknownRun, v.Run, v.Release, strings.Join(known, ", "),
	)
}

func (v *viewer) waiting(why string) {
	v.out.Entry(step.Entry{Level: step.Progress, Topic: "waiting", Message: why})
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
