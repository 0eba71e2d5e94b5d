package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/names"
)

const (
	controllerName = "helmrun-controller"
	pollInterval   = 200 * time.Millisecond
)

var applyOptions = metav1.ApplyOptions{FieldManager: "helmrun-install", Force: true}

type cluster struct {
	host    string
	typed   kubernetes.Interface
	dynamic dynamic.Interface
}

func connect(kubeconfig string) (*cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster: set KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1
	c := &cluster{host: config.Host}
	if c.typed, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	c.dynamic, err = dynamic.NewForConfig(config)
	return c, err
}

// lacks returns the engines whose API the cluster does not serve.
func (c *cluster) lacks() ([]string, error) {
	var absent []string
	for name, engine := range podEngines {
		list, err := c.typed.Discovery().ServerResourcesForGroupVersion(engine.groupVersion)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("asking %s whether it has %s: %w", c.host, engine.product, err)
		}
		// Argo CD has Argo Workflows' group and version.
		if err != nil || !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == engine.resource }) {
			absent = append(absent, name)
		}
	}
	return absent, nil
}

func (c *cluster) applyNamespace(ctx context.Context) error {
	namespace := applycorev1.Namespace(names.Namespace).WithLabels(map[string]string{
		"pod-security.kubernetes.io/enforce": "restricted",
		"pod-security.kubernetes.io/warn":    "restricted",
	})
	if _, err := c.typed.CoreV1().Namespaces().Apply(ctx, namespace, applyOptions); err != nil {
		return fmt.Errorf("applying the namespace %s: %w", names.Namespace, err)
	}
	return nil
}

// applyAll applies objects in helmrun's namespace, and waits for a webhook that is not answering yet.
func (c *cluster) applyAll(ctx context.Context, objects []*unstructured.Unstructured, timeout time.Duration) error {
	for _, object := range objects {
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		client := c.dynamic.Resource(resource).Namespace(names.Namespace)
		err := retry(ctx, timeout, func() (again bool, err error) {
			_, err = client.Apply(ctx, object.GetName(), object, applyOptions)
			return webhookIsStarting(err), err
		})
		if err != nil {
			return fmt.Errorf("applying the %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// webhookIsStarting tells a webhook that could not be called from one that refused the object.
func webhookIsStarting(err error) bool {
	return apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err) ||
		apierrors.IsTimeout(err) || err != nil && strings.Contains(err.Error(), "conversion webhook")
}

func (c *cluster) awaitController(ctx context.Context, timeout time.Duration) error {
	err := retry(ctx, timeout, func() (again bool, err error) {
		deployment, err := c.typed.AppsV1().Deployments(names.Namespace).Get(ctx, controllerName, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		want, got := *deployment.Spec.Replicas, deployment.Status
		if got.ObservedGeneration >= deployment.Generation &&
			got.Replicas == want && got.UpdatedReplicas == want && got.AvailableReplicas == want {
			return false, nil
		}
		return true, errors.New(c.whyUnready(ctx, deployment))
	})
	if err != nil {
		return fmt.Errorf("the controller is not ready: %w\nIts log: kubectl logs -n %s deployment/%s",
			err, names.Namespace, controllerName)
	}
	return nil
}

func (c *cluster) whyUnready(ctx context.Context, deployment *appsv1.Deployment) string {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			return condition.Message
		}
	}
	selector := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)}
	pods, err := c.typed.CoreV1().Pods(names.Namespace).List(ctx, selector)
	if err != nil {
		return err.Error()
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			if waiting := container.State.Waiting; waiting != nil {
				return fmt.Sprintf("pod %s is in %s: %s", pod.Name, waiting.Reason, waiting.Message)
			}
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Status == corev1.ConditionFalse && condition.Message != "" {
				return fmt.Sprintf("pod %s: %s", pod.Name, condition.Message)
			}
		}
	}
	return "its rollout has not finished"
}

// retry calls try until it no longer asks for another turn or time runs out, and returns its last error.
func retry(ctx context.Context, timeout time.Duration, try func() (again bool, err error)) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (bool, error) {
		var again bool
		again, last = try()
		return !again, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("after %s: %w", timeout, last)
	}
	return errors.Join(err, last)
}
