package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/run/engine/tekton"
	"github.com/helmrun/helmrun/test/internal/rig"
)

// floorEngine times an empty one-step TaskRun in place of each of a load's releases: what Tekton alone takes.
// For a load that waits for a pod, it times that pod's Deployment: the least that any engine can take.
const floorEngine = "floor"

// overFloor is a target for Tekton, in terms of the floor of a load.
type overFloor struct {
	// load is empty where there is no such target.
	load  string
	times float64
	plus  time.Duration
}

// floorsOf returns the loads whose floors chosen are compared with.
func floorsOf(chosen []load) []load {
	return slices.DeleteFunc(slices.Clone(loads), func(l load) bool {
		return !slices.ContainsFunc(chosen, func(c load) bool {
			return c.floor.load == l.name || c.name == l.name && l.waitsForPod
		})
	})
}

// floorRound times a load's floor in a new namespace, which it adds to used.
func (b *bench) floorRound(ctx context.Context, used *litter, l load) (s sample, err error) {
	space, err := b.newSpace(ctx, used)
	if err != nil {
		return s, err
	}
	c, err := tekton.NewClient(b.cluster)
	if err != nil {
		return s, err
	}
	// Kubernetes makes it a moment after the namespace, and Tekton fails a TaskRun that comes before.
	account := client.ObjectKey{Namespace: space.Name, Name: "default"}
	if err := wait.PollUntilContextCancel(ctx, startPoll, true, func(ctx context.Context) (bool, error) {
		err := c.Get(ctx, account, &corev1.ServiceAccount{})
		return err == nil, client.IgnoreNotFound(err)
	}); err != nil {
		return s, fmt.Errorf("waiting for ServiceAccount %s: %w", account, err)
	}
	if s.cost, err = b.costOf(ctx, func() (err error) {
		if l.waitsForPod {
			s.took, err = b.timeDeployment(ctx, space)
		} else {
			s.took, err = b.timeTaskRuns(ctx, c, space, l.releases)
		}
		return err
	}); err != nil {
		return s, err
	}
	return s, pause(ctx, breather)
}

// timeDeployment times from the request to create the Deployment of the chart pod until a watch has seen it available.
func (b *bench) timeDeployment(ctx context.Context, space *rig.Space) (time.Duration, error) {
	files, err := engine.Render(b.charts["pod"], chartutil.Values{
		"Release": map[string]any{"Name": "bare"}, "Values": map[string]any{"image": b.image},
	})
	if err != nil {
		return 0, err
	}
	var deployment appsv1.Deployment
	if err := yaml.Unmarshal([]byte(files["pod/templates/deployment.yaml"]), &deployment); err != nil {
		return 0, err
	}
	deployment.Namespace = space.Name
	changes, err := b.cluster.Client.Watch(ctx, &appsv1.DeploymentList{}, client.InNamespace(space.Name))
	if err != nil {
		return 0, err
	}
	defer changes.Stop()
	began := time.Now()
	if err := b.cluster.Client.Create(ctx, &deployment); err != nil {
		return 0, fmt.Errorf("creating a bare Deployment: %w", err)
	}
	for change := range changes.ResultChan() {
		if seen, ok := change.Object.(*appsv1.Deployment); ok && seen.Status.AvailableReplicas > 0 {
			return time.Since(began), nil
		}
	}
	return 0, errors.Join(errors.New("the watch of a bare Deployment has ended"), context.Cause(ctx))
}

// timeTaskRuns times from the first request to create a TaskRun until a watch has seen all of them succeed.
func (b *bench) timeTaskRuns(
	ctx context.Context, c client.WithWatch, space *rig.Space, count int,
) (time.Duration, error) {
	began := time.Now()
	for i := range count {
		if err := c.Create(ctx, &tektonv1.TaskRun{
			ObjectMeta: metav1.ObjectMeta{Namespace: space.Name, Name: "empty-" + strconv.Itoa(i+1)},
			Spec: tektonv1.TaskRunSpec{TaskSpec: &tektonv1.TaskSpec{
				Steps: []tektonv1.Step{{Name: "empty", Image: b.image, Command: []string{"busybox", "true"}}},
			}},
		}); err != nil {
			return 0, fmt.Errorf("creating an empty TaskRun: %w", err)
		}
	}
	succeeded := map[string]bool{}
	// The API server ends a watch that falls behind. A new one begins with every TaskRun as it is.
	for len(succeeded) < count {
		if err := followTaskRuns(ctx, c, space, succeeded, count); err != nil {
			return 0, fmt.Errorf("%d of %d empty TaskRuns have succeeded: %w", len(succeeded), count, err)
		}
	}
	return time.Since(began), nil
}

func followTaskRuns(
	ctx context.Context, c client.WithWatch, space *rig.Space, succeeded map[string]bool, count int,
) error {
	changes, err := c.Watch(ctx, &tektonv1.TaskRunList{}, client.InNamespace(space.Name))
	if err != nil {
		return err
	}
	defer changes.Stop()
	for len(succeeded) < count {
		run, ok := (<-changes.ResultChan()).Object.(*tektonv1.TaskRun)
		switch {
		case !ok:
			return context.Cause(ctx)
		case run.IsSuccessful():
			succeeded[run.Name] = true
		case run.IsDone():
			return fmt.Errorf("%s has failed: %v", run.Name, run.Status.Conditions)
		}
	}
	return nil
}

// withoutSidecarWait calls do while Tekton does not wait for injected sidecars. It sets the flag back even if ctx has
// ended. Tekton has taken up the change by the end of the round that warms it up.
func (b *bench) withoutSidecarWait(ctx context.Context, do func() error) error {
	const flag = "running-in-environment-with-injected-sidecars"
	flags := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "tekton-pipelines", Name: "feature-flags"}}
	set := func(ctx context.Context, value string) error {
		err := b.cluster.Client.Patch(ctx, flags, mergePatch(fmt.Sprintf(`{"data": {%q: %q}}`, flag, value)))
		if err != nil {
			return fmt.Errorf("setting Tekton's feature flag %s to %s: %w", flag, value, err)
		}
		return nil
	}
	if err := set(ctx, "false"); err != nil {
		return err
	}
	return errors.Join(do(), set(context.WithoutCancel(ctx), "true"))
}
