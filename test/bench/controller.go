package main

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
)

const controllerName = "helmrun-controller"

func controllerDeployment() *unstructured.Unstructured {
	deployment := &unstructured.Unstructured{}
	deployment.SetAPIVersion("apps/v1")
	deployment.SetKind("Deployment")
	deployment.SetNamespace(names.Namespace)
	deployment.SetName(controllerName)
	return deployment
}

// replicas returns how many controllers of helmrun the cluster is to have: none, if it is not installed.
func (b *bench) replicas(ctx context.Context) (int, error) {
	deployment := controllerDeployment()
	err := b.cluster.Client.Get(ctx, client.ObjectKeyFromObject(deployment), deployment)
	replicas, _, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas")
	return int(replicas), client.IgnoreNotFound(err)
}

// withoutHelmrun calls do while helmrun's controller is stopped. It starts that again even if ctx has ended.
func (b *bench) withoutHelmrun(ctx context.Context, do func() error) error {
	replicas, err := b.replicas(ctx)
	if err != nil {
		return err
	} else if replicas == 0 {
		return do()
	}
	if err = b.scale(ctx, 0); err == nil {
		err = do()
	}
	return errors.Join(err, b.scale(context.WithoutCancel(ctx), replicas))
}

// restart gives a measurement of memory a process that no earlier load has grown.
func (b *bench) restart(ctx context.Context) error {
	return b.withoutHelmrun(ctx, func() error { return nil })
}

func (b *bench) scale(ctx context.Context, replicas int) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// As Helm, so that the chart's next upgrade meets no conflict.
	err := b.cluster.Client.Patch(
		ctx,
		controllerDeployment(),
		mergePatch(fmt.Sprintf(`{"spec": {"replicas": %d}}`, replicas)),
		client.FieldOwner("helm"),
	)
	if err == nil {
		err = wait.PollUntilContextCancel(ctx, startPoll, true, func(ctx context.Context) (bool, error) {
			pods, err := b.controllerPods(ctx)
			ready := 0
			for _, pod := range pods {
				if states := pod.Status.ContainerStatuses; len(states) > 0 && states[0].Ready {
					ready++
				}
			}
			return len(pods) == replicas && ready == replicas, err
		})
	}
	if err != nil {
		return fmt.Errorf("scaling Deployment %s/%s to %d: %w", names.Namespace, controllerName, replicas, err)
	}
	return nil
}

func (b *bench) controllerPods(ctx context.Context) ([]corev1.Pod, error) {
	pods, err := b.core.Pods(names.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/component=controller"})
	if err != nil {
		return nil, err
	}
	return pods.Items, nil
}
