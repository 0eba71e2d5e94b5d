// Package apply brings the HelmReleases of some files into a cluster, by running their steps in this process.
package apply

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/tenant"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Options are the steps' settings.
type Options struct {
	Limits source.Limits
	Render deploy.Render
	// AllowRemoteSchemas lets a chart's schema download what its $ref names.
	AllowRemoteSchemas bool
	// IgnoreOwner deploys a release even if a HelmRelease in the cluster owns it.
	IgnoreOwner bool
}

// Plan is the releases of a set of files, each after those that it depends on.
type Plan struct {
	set      *decode.Set
	releases []*helmv2.HelmRelease
}

// Run makes one attempt at each release, and shows the steps on out. A failure skips only its dependents.
// Ending ctx interrupts the release under way and skips the rest.
func (p *Plan) Run(ctx context.Context, home *kube.Cluster, opts Options, out *console.Console) []Result {
	defer out.Close()
	a := &applier{
		Options: opts, home: home, out: out, outcomes: map[client.ObjectKey]Outcome{},
		objects: &objects{Reader: p.set.Reader(home.Client), finished: map[client.ObjectKey]*helmv2.HelmRelease{}},
		login:   new(cloud.Cache).Login(home.Client),
	}
	results := make([]Result, len(p.releases))
	for i, hr := range p.releases {
		key, began := client.ObjectKeyFromObject(hr), time.Now()
		out.Heading("HelmRelease %s", key)
		results[i] = a.apply(ctx, hr)
		results[i].Namespace, results[i].Name, results[i].took = key.Namespace, key.Name, time.Since(began)
		a.outcomes[key] = results[i].Outcome
		out.Printf("")
	}
	return results
}

type applier struct {
	Options
	login    managed.Login
	home     *kube.Cluster
	out      *console.Console
	objects  *objects
	outcomes map[client.ObjectKey]Outcome
}

func (a *applier) apply(ctx context.Context, hr *helmv2.HelmRelease) Result {
	if ctx.Err() != nil {
		return a.passOver(Skipped, "the command was interrupted")
	}
	if hr.Spec.Suspend {
		a.objects.finish(a.asInstalled(ctx, hr))
		return a.passOver(Suspended, "spec.suspend is true")
	}
	for _, key := range dependson.Dependencies(hr) {
		if outcome := a.outcomes[key]; !outcome.OK() {
			return a.passOver(
				Skipped,
				fmt.Sprintf(
					"its dependency %s %s",
					key, map[Outcome]string{Failed: "failed", Skipped: "was skipped"}[outcome],
				),
			)
		}
	}
	if err := dependson.Check(ctx, a.objects, hr, policy.Default()); err != nil {
		failed := failure.Of(err, failure.DependencyNotReady)
		return a.passOver(Failed, failed.Message+a.objects.whereSought(failed))
	}
	if err := a.awaitObjects(ctx, hr); err != nil && ctx.Err() != nil {
		return a.passOver(Skipped, "the command was interrupted")
	} else if err != nil {
		return a.passOver(Failed, err.Error())
	}
	a.standInForLive(ctx, hr)
	return a.run(ctx, hr)
}

// passOver ends a release for which no step runs.
func (a *applier) passOver(outcome Outcome, why string) Result {
	topic := "skipped"
	if outcome == Failed {
		topic = "failed"
	}
	a.out.Entry(step.Entry{Step: "apply", Level: step.Info, Topic: topic, Message: why})
	return Result{Outcome: outcome, Message: why}
}

// standInForLive has hr stand in for the cluster's HelmRelease of that name,
// if there is one, and not take its release over.
func (a *applier) standInForLive(ctx context.Context, hr *helmv2.HelmRelease) {
	var live helmv2.HelmRelease
	if a.home.Client.Get(ctx, client.ObjectKeyFromObject(hr), &live) != nil {
		return
	}
	if hr.UID = live.UID; a.IgnoreOwner && !live.Spec.Suspend {
		a.out.Entry(step.Entry{
			Step:  "apply",
			Level: step.Warning,
			Topic: "warning",
			Message: "the cluster has a HelmRelease of this name too, " +
				"and its controller will undo what differs from it",
		})
	}
}

func (a *applier) run(ctx context.Context, hr *helmv2.HelmRelease) Result {
	host, _ := os.Hostname()
	fetch := fetch.Options{
		Limits:     a.Limits,
		ReleaseRef: step.ReleaseRef{Standalone: hr, Run: "helmrun apply on " + cmp.Or(host, "another machine")},
	}
	fetch.AllowRemoteSchemas = a.AllowRemoteSchemas
	fetch.IgnoreOwner = a.IgnoreOwner
	env := step.Env{Sink: a.show, Home: a.home, Objects: a.objects, Login: a.login}
	state, err := run.Do(ctx, env, run.Release(fetch, a.Render))
	if err != nil {
		return a.passOver(Failed, err.Error())
	}
	a.objects.finish(state.Release)
	result := resultOf(state.Report)
	if problem := state.Report.Problem(); problem != "" {
		result.Outcome, result.Message = Failed, problem+a.objects.whereSought(state.Report.Failure)
		if action := state.Report.Action(); action == decide.Rollback || action == decide.Uninstall {
			result.Message += "\n" + state.Report.Results[len(state.Report.Results)-1].Message()
		}
	} else if ready := status.Ready(state.Release); ready.Status != metav1.ConditionTrue {
		result.Outcome, result.Message = Failed, ready.Message
	}
	return result
}

// show leaves out what the summary says better: the steps that had nothing to do, and the failure over again.
func (a *applier) show(e step.Entry) {
	if e.Topic != "skipped" && e.Topic != "failed" {
		a.out.Entry(e)
	}
}

// asInstalled gives a suspended release the status that it would have kept in a cluster, so that
// it holds up its dependents only if it is not deployed.
func (a *applier) asInstalled(ctx context.Context, hr *helmv2.HelmRelease) *helmv2.HelmRelease {
	hr = hr.DeepCopy()
	cluster, err := a.connect(ctx, hr)
	if err != nil {
		return hr
	}
	helm := action.Release{Cluster: cluster, Object: hr, Target: releaseref.TargetOf(hr)}
	history, err := helm.History(ctx, a.objects, nil)
	if err != nil || history.Last().State != decide.Deployed || history.Last().ConflictingOwner != "" {
		return hr
	}
	if observed, err := helm.Observe(ctx, history, nil); err == nil {
		hr.Status.History = observed.Snapshots
		status.MarkInSync(hr, history.Last())
	}
	return hr
}

func (a *applier) connect(ctx context.Context, hr *helmv2.HelmRelease) (*kube.Cluster, error) {
	return tenant.Connector{Home: a.home, Objects: a.objects, Policy: policy.Default(), Login: a.login}.Connect(ctx, hr)
}
