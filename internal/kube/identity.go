package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ID tells one cluster from another, even from one that was restored from its backup. It is the UID of kube-system.
func (c *Cluster) ID(ctx context.Context) (string, error) {
	var system corev1.Namespace
	if err := c.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", fmt.Errorf("reading namespace %s, whose UID identifies the cluster: %w", metav1.NamespaceSystem, err)
	}
	return string(system.UID), nil
}
