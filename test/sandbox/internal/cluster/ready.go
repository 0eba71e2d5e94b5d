package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/test/sandbox/internal/node"
)

const (
	readyTimeout = 5 * time.Minute
	pollInterval = 250 * time.Millisecond
)

// check says what is not ready, or returns nil.
type check func(context.Context) error

// errCrashing ends a wait early.
var errCrashing = errors.New("keeps crashing")

// await waits for each check in turn. It gives up at once if the node ends or a pod keeps crashing.
func (c *cluster) await(ctx context.Context, checks ...check) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for _, ready := range checks {
		for err := ready(ctx); err != nil; err = ready(ctx) {
			if errors.Is(err, errCrashing) {
				return err
			}
			if last, lastErr := node.Last(); lastErr == nil && !last.Running() {
				return fmt.Errorf("the node ended. The end of %s:\n%s",
					c.dir.InitLog(), testenv.LogTail(c.dir.InitLog()))
			}
			select {
			case <-ctx.Done():
				return fmt.Errorf("%w (%w). The daemons' logs are in %s; make sandbox-down starts over",
					err, ctx.Err(), c.dir.Logs())
			case <-time.After(pollInterval):
			}
		}
	}
	return nil
}

func (c *cluster) nodeReady(ctx context.Context) error {
	var n corev1.Node
	if err := c.client.Get(ctx, client.ObjectKey{Name: node.Name}, &n); err != nil {
		return err
	}
	for _, condition := range n.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			return fmt.Errorf("the node is not ready: %s", condition.Message)
		}
	}
	if len(n.Spec.Taints) > 0 {
		return fmt.Errorf("the node has the taint %s", n.Spec.Taints[0].Key)
	}
	return nil
}

// accountReady shows that the controller manager is at work.
func (c *cluster) accountReady(ctx context.Context) error {
	return c.client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
}

func dnsReady(ctx context.Context) error {
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", node.Address+":53")
	}}
	if _, err := resolver.LookupIP(ctx, "ip4", "kubernetes.default.svc.cluster.local."); err != nil {
		return fmt.Errorf("cluster DNS does not answer: %w", err)
	}
	return nil
}

func (c *cluster) rolledOut(namespace, name string) check {
	return func(ctx context.Context) error {
		var d appsv1.Deployment
		if err := c.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &d); err != nil {
			return err
		}
		want, got := *d.Spec.Replicas, d.Status
		if got.ObservedGeneration != d.Generation || got.Replicas != want || got.UpdatedReplicas != want {
			return fmt.Errorf("the Deployment %s/%s is still replacing its pods", namespace, name)
		}
		if got.AvailableReplicas == want {
			return nil
		}
		var pods corev1.PodList
		err := c.client.List(
			ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(d.Spec.Selector.MatchLabels),
		)
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.ContainerStatuses, crashing) {
				return fmt.Errorf("the pod %s %w. Its log: kubectl --kubeconfig %s -n %s logs %s",
					pod.Name, errCrashing, c.dir.Kubeconfig(), namespace, pod.Name)
			}
		}
		return fmt.Errorf("the Deployment %s/%s has %d of %d pods ready", namespace, name, got.AvailableReplicas, want)
	}
}

func crashing(container corev1.ContainerStatus) bool {
	const patience = 3
	return container.RestartCount >= patience && container.State.Waiting != nil
}
