// Package logs shows the log of a release's run, whichever engine carried it out.
package logs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/ui/console"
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
	// Run names a ReleaseRun, or an engine's run. Empty means the latest.
	Run string
	// Follow waits for a run that is about to start, and goes on until the run ends.
	Follow bool
}

// Show prints the log of one run, step by step. A run that failed is no error.
//
// The log comes from the run's ReleaseRun. Whoever may read the run's pods gets theirs instead, while they last:
// it has no size limit, includes a team's own Tasks, and outlives the HelmRelease.
func Show(ctx context.Context, cluster *kube.Cluster, opts Options, out *console.Console) error {
	defer out.Close()
	readers, err := podReaders(cluster, opts.Namespace)
	if err != nil {
		return err
	}
	v := &viewer{Options: opts, cluster: cluster, out: out, readers: readers}
	run, err := v.await(ctx)
	if err != nil {
		return err
	}
	if run.record == nil || run.pods != nil && v.hasPods(ctx, run) {
		return v.showPods(ctx, run.pods, run.engineName)
	}
	return v.showRecord(ctx, run.record)
}

type viewer struct {
	Options
	cluster *kube.Cluster
	out     *console.Console
	// readers are by the name of their engine.
	readers map[string]*podrun.Logs
}

// candidate is a run that can be shown. It has a record, or pods, or both.
type candidate struct {
	name    string
	started time.Time
	live    bool
	record  *v1alpha1.ReleaseRun
	// pods reads the engine's run, which is called engineName.
	pods       *podrun.Logs
	engineName string
}

// candidates returns the release's runs, oldest first. The error is that of reading its ReleaseRuns.
func (v *viewer) candidates(ctx context.Context, hr *helmv2.HelmRelease) ([]candidate, error) {
	var runs []candidate
	records, err := releaserun.List(ctx, v.cluster.Client, hr)
	for i, record := range records {
		runs = append(runs, candidate{
			name:       record.Name,
			started:    record.CreationTimestamp.Time,
			live:       goesOn(&record),
			record:     &records[i],
			engineName: record.Spec.Run.Name,
		})
	}
	for _, run := range v.runsInPods(ctx) {
		sameRun := func(known candidate) bool { return known.engineName == run.engineName }
		if i := slices.IndexFunc(runs, sameRun); i >= 0 {
			runs[i].pods = run.pods
		} else if v.Run != "" || !run.started.Before(hr.CreationTimestamp.Time) {
			// The runs of an earlier HelmRelease of this name are not this one's latest.
			runs = append(runs, run)
		}
	}
	slices.SortStableFunc(runs, func(a, b candidate) int { return a.started.Compare(b.started) })
	return runs, err
}

func (v *viewer) await(ctx context.Context) (candidate, error) {
	for began := time.Now(); ; {
		hr, err := v.helmRelease(ctx)
		if err != nil {
			return candidate{}, err
		}
		runs, err := v.candidates(ctx, hr)
		if len(runs) == 0 && err != nil && !kube.Missing(err) {
			return candidate{}, err
		}
		if v.Run != "" {
			return v.named(runs)
		}
		waits := v.Follow && expectsRun(hr)
		switch latest := len(runs) - 1; {
		case latest >= 0 && (runs[latest].live || !waits || time.Since(began) > patience):
			return runs[latest], nil
		case !waits && status.LastRun(hr).Phase != "":
			return candidate{}, fmt.Errorf("%w: HelmRelease %s has no ReleaseRun of its runs", ErrNoLog, v.Release)
		case !waits:
			return candidate{}, fmt.Errorf("%w: HelmRelease %s has had no run", ErrNoLog, v.Release)
		}
		v.waiting("for the controller to start a run")
		if err := pause(ctx); err != nil {
			return candidate{}, err
		}
	}
}

// helmRelease returns an empty one for a release that is gone, since the run that uninstalled it may remain.
func (v *viewer) helmRelease(ctx context.Context) (*helmv2.HelmRelease, error) {
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: v.Release.Namespace, Name: v.Release.Name}}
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

func (v *viewer) named(runs []candidate) (candidate, error) {
	var known []string
	for _, run := range slices.Backward(runs) {
		if run.name == v.Run || run.engineName == v.Run {
			return run, nil
		}
		known = append(known, run.name)
	}
	if known == nil {
		return candidate{}, fmt.Errorf("%w: HelmRelease %s has had none", ErrUnknownRun, v.Release)
	}
	return candidate{}, fmt.Errorf(
		"%w: %s is not a run of HelmRelease %s, or is no longer kept. Try one of: %s",
		ErrUnknownRun, v.Run, v.Release, strings.Join(known, ", "),
	)
}

func (v *viewer) waiting(why string) {
	if v.Follow {
		v.out.Entry(step.Entry{Level: step.Progress, Topic: "waiting", Message: why})
	} else {
		v.out.Printf("  %s", why)
	}
}

// entry keeps a step's progress on the screen, as part of the record.
func (v *viewer) entry(e step.Entry) {
	if e.Level == step.Progress {
		e.Level = step.Info
	}
	v.out.Entry(e)
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
