package controller

import (
	"context"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/engine"
	"github.com/helmrun/helmrun/internal/failure"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/policy"
	"github.com/helmrun/helmrun/internal/probe"
	"github.com/helmrun/helmrun/internal/release"
	"github.com/helmrun/helmrun/internal/status"
	"github.com/helmrun/helmrun/internal/tenant"
)

func (r *reconciler) newProber() *probe.Prober {
	_, inPod := r.home.Account()
	// Only with the local engine does the controller's own account have the rights of runs.
	asRunner := inPod && !slices.Contains(r.Engines, names.LocalEngine)
	return &probe.Prober{
		Options: r.Probe, Home: r.home, Objects: r.objects, Record: r.record, Alert: r.waker.wake, Narrow: r.WatchNamespace != "",
		Ours: func(hr *helmv2.HelmRelease) bool {
			return r.objects.watches(hr.Namespace) && r.selector.Matches(labels.Set(hr.Labels))
		},
		Wait: func(n int) time.Duration { return doubled(r.MinRetryDelay, int64(n), r.MaxRetryDelay) },
		Connect: func(ctx context.Context, hr *helmv2.HelmRelease) (release.Release, error) {
			return r.connectAsRun(ctx, hr, asRunner)
		},
	}
}

// connectAsRun connects with the rights that hr's runs have. Where hr names no identity, those are the runner's.
func (r *reconciler) connectAsRun(ctx context.Context, hr *helmv2.HelmRelease, asRunner bool) (release.Release, error) {
	rules, err := policy.Load(ctx, r.home.Client, r.Namespace)
	if err != nil {
		return release.Release{}, err
	}
	cluster, err := tenant.Connector{Home: r.home, Objects: r.objects, Policy: rules}.Connect(ctx, hr)
	if cluster == r.home && asRunner {
		cluster, err = cluster.With(func(config *rest.Config) {
			config.Impersonate.UserName = kube.AccountUser(types.NamespacedName{Namespace: r.Namespace, Name: names.RunnerAccount})
		})
	}
	return release.Release{Cluster: cluster, Object: hr, Policy: rules}, err
}

// correctionDue says whether a release that is otherwise settled has drift to correct now.
// With its source away, the run would only fail to fetch.
func (p *pass) correctionDue(found survey) bool {
	ready := status.Ready(p.hr)
	return found.pollErr == nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == p.hr.Generation &&
		p.prober.CorrectionDue(p.hr, found.history.Last().Number)
}

// correct starts a run of the release's usual Pipeline, whose install step finds nothing to do but that.
func (p *pass) correct(ctx context.Context, found survey) (time.Duration, error) {
	p.correcting = true
	return p.start(ctx, found.route, found.helm, engine.Request{Pin: found.in.Want.Chart.Revision}, "the release has drifted")
}

// noteOutsider tells of an upgrade, rollback or uninstall by another tool.
func (p *pass) noteOutsider(ctx context.Context, found survey) error {
	if !status.ChangedOutside(p.hr, found.helm.Target, found.history) {
		return nil
	}
	observed, err := found.helm.Observe(ctx, found.history, nil)
	if err != nil {
		return failure.Of(err, failure.StateError)
	}
	p.events = append(p.events, status.ObserveOutside(p.hr, observed))
	return nil
}
