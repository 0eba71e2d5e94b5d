package action

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// boundSecrets gives a context to the reads of Helm's driver, which has none.
type boundSecrets struct {
	corev1client.SecretInterface
	ctx context.Context
}

func (b boundSecrets) List(_ context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	return b.SecretInterface.List(b.ctx, options)
}

// oneSecret is for a query that is meant to find the record of that name.
type oneSecret struct {
	boundSecrets
	name string
}

// List tries the name first. The API server answers a list by looking at every Secret of the namespace,
// once its cache has caught up, which takes up to 100 ms.
func (o oneSecret) List(_ context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	wanted, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, err
	}
	secret, err := o.Get(o.ctx, o.name, metav1.GetOptions{})
	if err == nil && wanted.Matches(labels.Set(secret.Labels)) {
		return &corev1.SecretList{Items: []corev1.Secret{*secret}}, nil
	}
	return o.boundSecrets.List(o.ctx, options)
}
