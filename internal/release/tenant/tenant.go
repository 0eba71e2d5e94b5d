// Package tenant connects to the cluster that a HelmRelease deploys to, as the identity that it deploys as.
package tenant

import (
	"cmp"
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Connector makes releases' connections out of the caller's own.
type Connector struct {
	// Home is the cluster that the caller runs in, with the caller's rights.
	Home *kube.Cluster
	// Objects is where kubeconfigs are read.
	Objects client.Reader
	Policy  policy.Policy
	// KubeConfig, if set, is a Task's, and takes the place of the one that spec.kubeConfig names.
	KubeConfig []byte
	// Login reaches clusters of EKS, AKS and GKE. If it is nil, those are refused.
	Login managed.Login
}

// Connect returns the connection through which everything about hr's release is read and written.
func (c Connector) Connect(ctx context.Context, hr *helmv2.HelmRelease) (*kube.Cluster, error) {
	if c.Policy.Confines(hr) {
		return c.confine(hr)
	}
	cluster := c.Home
	if hr.Spec.KubeConfig != nil {
		config, err := c.remoteConfig(ctx, hr)
		if err == nil {
			cluster, err = kube.New(config)
		}
		if err != nil {
			return nil, failure.Of(err, failure.RESTClientError)
		}
	}
	account := c.account(hr)
	if account.Name == "" {
		return cluster, nil
	}
	return impersonate(cluster, account)
}

func impersonate(cluster *kube.Cluster, account types.NamespacedName) (*kube.Cluster, error) {
	return cluster.With(func(config *rest.Config) {
		config.Impersonate = rest.ImpersonationConfig{UserName: kube.AccountUser(account)}
	})
}

// Missing names the object that hr's identity rests on, if that is gone. Its release can then never be reached again.
func (c Connector) Missing(ctx context.Context, hr *helmv2.HelmRelease) (string, error) {
	kind, key := "ServiceAccount", c.account(hr)
	switch ref := hr.Spec.KubeConfig; {
	case ref != nil && ref.SecretRef != nil:
		kind, key.Name = "Secret", ref.SecretRef.Name
	case ref != nil && ref.ConfigMapRef != nil:
		kind, key.Name = "ConfigMap", ref.ConfigMapRef.Name
	case key.Name == "":
		return "", nil
	}
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
	err := c.Home.Client.Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		return kind + " " + key.String(), nil
	}
	return "", err
}

func (c Connector) account(hr *helmv2.HelmRelease) types.NamespacedName {
	return types.NamespacedName{
		Namespace: hr.Namespace,
		Name:      cmp.Or(hr.Spec.ServiceAccountName, c.Policy.DefaultServiceAccount),
	}
}
