package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chart"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/test/internal/rig"
)

const (
	// roundTimeout ends a round that is stuck. It is far above every target.
	roundTimeout = 10 * time.Minute
	stuckLead    = 20 * time.Second
	stuckTimeout = time.Minute
	// breather lets what follows a round, such as the look at a release's health, end before the next begins.
	breather = time.Second
	// kubeletCycle is how often the kubelet looks at its containers.
	kubeletCycle = time.Second
)

// sample is one round of a load.
type sample struct {
	// took is from the first request to create a HelmRelease until a watch has seen all of them Ready.
	took time.Duration
	cost cost
}

// round times a load in a new namespace, which it adds to used.
func (b *bench) round(ctx context.Context, used *litter, l load, engine string) (s sample, err error) {
	ctx, cancel := context.WithTimeoutCause(
		ctx, roundTimeout, fmt.Errorf("the round is not over after %s", roundTimeout),
	)
	defer cancel()
	if engine == floorEngine {
		return b.floorRound(ctx, used, l)
	}
	charts := []*chart.Chart{b.charts[l.chart]}
	if l.stuck > 0 {
		charts = append(charts, b.charts["pod"])
	}
	space, err := b.newSpace(ctx, used, charts...)
	if err == nil && l.stuck > 0 {
		err = b.jam(ctx, space, l.stuck, engine)
	}
	if err != nil {
		return s, err
	}
	if s.cost, err = b.costOf(ctx, func() (err error) {
		s.took, err = timeToReady(ctx, space, b.releasesOf(l, space, engine), engine)
		return err
	}); err != nil {
		return s, err
	} else if l.stuck > 0 {
		return s, awaitJam(ctx, space, l.stuck)
	}
	if engine == names.TektonEngine {
		err = space.AwaitRuns(ctx)
	}
	if err == nil && l.shape == names.CompactShape {
		err = wereCompact(ctx, space)
	}
	if err == nil {
		err = pause(ctx, breather)
	}
	return s, err
}

// wereCompact fails if a run has kept its separate steps, as it does if its Pipeline was changed.
func wereCompact(ctx context.Context, space *rig.Space) error {
	runs, err := space.Runs(ctx)
	for _, run := range runs {
		if run.Spec.PipelineRef != nil {
			return fmt.Errorf("PipelineRun %s was meant to be compact, but has separate steps", run.Name)
		}
	}
	return err
}

// release is the same HelmRelease for every controller: helmrun reads its annotation, and Flux its labels.
func (b *bench) release(space *rig.Space, name, chartName, engine string, stuck bool) *helmv2.HelmRelease {
	hr := space.Release(name, b.charts[chartName], engine)
	hr.Labels = benchLabels()
	hr.Spec.Chart.ObjectMeta = &helmv2.HelmChartTemplateObjectMeta{Labels: benchLabels()}
	if chartName == "pod" {
		hr.Spec.Values = &apiextensionsv1.JSON{Raw: fmt.Appendf(nil, `{"image": %q, "stuck": %t}`, b.image, stuck)}
	}
	return hr
}

func (b *bench) releasesOf(l load, space *rig.Space, engine string) []client.Object {
	var releases []client.Object
	for i := range l.releases {
		hr := b.release(space, fmt.Sprintf("%s-%d", l.chart, i+1), l.chart, engine, false)
		if l.shape != "" {
			hr.Annotations[names.ShapeAnnotation] = l.shape
		}
		if l.chained && i > 0 {
			hr.Spec.DependsOn = []helmv2.DependencyReference{{Name: releases[i-1].GetName()}}
		}
		releases = append(releases, hr)
	}
	return releases
}

// jam begins rollouts that never end, and returns stuckLead later.
func (b *bench) jam(ctx context.Context, space *rig.Space, count int, engine string) error {
	until := time.Now().Add(stuckLead)
	for i := range count {
		hr := b.release(space, fmt.Sprintf("stuck-%d", i+1), "pod", engine, true)
		hr.Spec.Timeout = &metav1.Duration{Duration: stuckTimeout}
		if err := space.Create(ctx, hr); err != nil {
			return err
		}
	}
	if err := pause(ctx, time.Until(until)); err != nil {
		return err
	}
	seen, err := space.Await(ctx, func(rig.Releases) bool { return true })
	for name, hr := range seen {
		// One that Flux has had no worker for still says that its chart is not ready.
		// awaitJam shows that its turn comes.
		ready := status.Ready(hr)
		if rig.Ready(hr) ||
			ready.Status == metav1.ConditionFalse && (engine != fluxEngine || ready.Reason != "SourceNotReady") {
			return fmt.Errorf("HelmRelease %s/%s should be stuck in its rollout, but says: %s",
				space.Name, name, ready.Message)
		}
	}
	return err
}

// awaitJam shows that the rollouts were real. It comes after the clock, since a slow engine may still have been
// beginning them.
func awaitJam(ctx context.Context, space *rig.Space, count int) error {
	var list metav1.PartialObjectMetadataList
	list.APIVersion, list.Kind = "apps/v1", "DeploymentList"
	err := wait.PollUntilContextTimeout(
		ctx,
		unstickPeriod,
		stuckTimeout,
		true,
		func(ctx context.Context) (bool, error) {
			err := space.Client.List(ctx, &list, client.InNamespace(space.Name))
			return len(list.Items) == count, err
		},
	)
	if err != nil {
		return fmt.Errorf("namespace %s has %d of its %d stuck Deployments: %w",
			space.Name, len(list.Items), count, err)
	}
	return nil
}

func stalled(hr *helmv2.HelmRelease) bool {
	return meta.IsStatusConditionTrue(hr.Status.Conditions, "Stalled")
}

func timeToReady(
	ctx context.Context,
	space *rig.Space,
	releases []client.Object,
	engine string,
) (time.Duration, error) {
	began := time.Now()
	if err := space.Create(ctx, releases...); err != nil {
		return 0, err
	}
	seen, err := space.Await(ctx, func(seen rig.Releases) bool {
		return !slices.ContainsFunc(releases, func(wanted client.Object) bool {
			hr := seen[wanted.GetName()]
			return hr == nil || !rig.Ready(hr) && !stalled(hr)
		})
	})
	took := time.Since(began)
	if err != nil {
		return 0, err
	}
	for _, wanted := range releases {
		hr := seen[wanted.GetName()]
		if !rig.Ready(hr) {
			return 0, fmt.Errorf("HelmRelease %s/%s has stalled: %s", space.Name, hr.Name, status.Ready(hr).Message)
		}
		// Only helmrun writes that condition.
		if ran := releasetest.LastRun(hr).Engine; ran != engine && (ran != "" || engine != fluxEngine) {
			return 0, fmt.Errorf("HelmRelease %s/%s was meant for %s, but its status names engine %q",
				space.Name, hr.Name, engine, ran)
		}
	}
	return took, nil
}
