package kube

import (
	"context"
	"fmt"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Ping fails unless the API server sends some answer, if only a refusal.
func (c *Cluster) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	server, _, err := rest.DefaultServerUrlFor(c.Config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.JoinPath("version").String(), nil)
	if err != nil {
		return err
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// ID tells one cluster from another, even from one that was restored from its backup. It is the UID of kube-system.
func (c *Cluster) ID(ctx context.Context) (string, error) {
	var system corev1.Namespace
	if err := c.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", fmt.Errorf("reading namespace %s, whose UID identifies the cluster: %w", metav1.NamespaceSystem, err)
	}
	return string(system.UID), nil
}

// Allows asks the API server whether this connection's identity has a permission.
func (c *Cluster) Allows(ctx context.Context, what authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &what
	if err := c.Client.Create(ctx, review); err != nil {
		return false, fmt.Errorf("asking for the permission to %s %s: %w", what.Verb, what.Resource, err)
	}
	return review.Status.Allowed, nil
}
