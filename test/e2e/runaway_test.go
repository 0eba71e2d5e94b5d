package e2e

import (
	"context"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/test/sandbox"
)

func TestRunawayChartsFailAloneOnTekton(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, (*rig).OutliveRunaways)
}

// This test replaces the controller's pod, so it is not parallel.
func TestRunawayChartsLeaveTheControllerRunning(t *testing.T) {
	testenv.Slow(t)
	box := sandbox.Require(t)
	r := releasetest.New(t, releasetest.Cluster{
		Config: box.Config, Kubeconfig: box.Kubeconfig, Host: box.Host, Image: box.Image, Engine: names.LocalEngine,
	})
	// One runaway with the default limit would be enough to pass this.
	former := limitController(t.Context(), r, corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("512Mi")})
	t.Cleanup(func() { limitController(context.WithoutCancel(t.Context()), r, former) })
	before := controllerPods(t.Context(), r)[0]

	r.OutliveRunaways()

	after := controllerPods(t.Context(), r)[0]
	r.Equal("the controller's pod", after.Name, before.Name)
	r.Equal("the controller's restarts", after.Status.ContainerStatuses[0].RestartCount, 0)
}

// limitController sets the controller's limits, waits until only the new pod is left, and returns the former limits.
func limitController(ctx context.Context, r *rig, limits corev1.ResourceList) (former corev1.ResourceList) {
	r.T.Helper()
	var deployment appsv1.Deployment
	r.Must(r.Client.Get(ctx, client.ObjectKey{Namespace: names.Namespace, Name: "helmrun-controller"}, &deployment))
	patch := client.StrategicMergeFrom(deployment.DeepCopy())
	resources := &deployment.Spec.Template.Spec.Containers[0].Resources
	former, resources.Limits = resources.Limits, limits
	r.Must(r.Client.Patch(ctx, &deployment, patch))
	replaced := func(context.Context) (bool, error) {
		pods := controllerPods(ctx, r)
		if len(pods) != 1 || len(pods[0].Status.ContainerStatuses) == 0 {
			return false, nil
		}
		isNew := pods[0].Spec.Containers[0].Resources.Limits.Memory().Equal(*limits.Memory())
		return isNew && pods[0].Status.ContainerStatuses[0].Ready, nil
	}
	r.Must(wait.PollUntilContextTimeout(ctx, time.Second, releasetest.Patience, true, replaced))
	return former
}

func controllerPods(ctx context.Context, r *rig) []corev1.Pod {
	r.T.Helper()
	var pods corev1.PodList
	r.Must(r.Client.List(ctx, &pods, client.InNamespace(names.Namespace),
		client.MatchingLabels{"app.kubernetes.io/component": "controller"}))
	return pods.Items
}
