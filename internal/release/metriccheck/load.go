package metriccheck

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/releaserun"
)

// Load returns the checks that select hr, by name. It reads nothing outside hr's namespace.
func Load(ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease) ([]Check, error) {
	var list v1alpha1.MetricCheckList
	if err := objects.List(ctx, &list, client.InNamespace(hr.Namespace)); kube.Missing(err) {
		// The cluster has no such kind.
		return nil, nil
	} else if err != nil {
		return nil, failure.New(Invalid,
			"the release's checks can't be found out: %w. The run must be able to list MetricChecks in namespace %s",
			err, hr.Namespace)
	}
	var checks []Check
	for i := range list.Items {
		object := &list.Items[i]
		check, err := load(ctx, objects, object, hr)
		if err != nil {
			return nil, failure.New(Invalid, "MetricCheck %s: spec.%w", client.ObjectKeyFromObject(object), err)
		}
		if check != nil {
			checks = append(checks, *check)
		}
	}
	if len(checks) > releaserun.MaxChecks {
		return nil, failure.New(Invalid,
			"%d MetricChecks select HelmRelease %s, and at most %d may. Narrow their selectors",
			len(checks), client.ObjectKeyFromObject(hr), releaserun.MaxChecks)
	}
	return checks, nil
}

// load returns nil if the MetricCheck does not select hr. One whose selector can't be understood may be meant to.
func load(
	ctx context.Context, objects client.Reader, object *v1alpha1.MetricCheck, hr *helmv2.HelmRelease,
) (*Check, error) {
	if object.Spec.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector)
		if err != nil {
			return nil, fmt.Errorf("selector: %w", err)
		}
		if !selector.Matches(labels.Set(hr.Labels)) {
			return nil, nil
		}
	}
	check, err := New(object.Name, object.Spec, SubjectOf(hr))
	if err != nil {
		return nil, err
	}
	if ref := object.Spec.Prometheus.SecretRef; ref != nil {
		var secret corev1.Secret
		key := client.ObjectKey{Namespace: object.Namespace, Name: ref.Name}
		if err = objects.Get(ctx, key, &secret); err == nil {
			check.Credentials, err = ParseCredentials(secret.Data)
		}
		if err != nil {
			return nil, fmt.Errorf("prometheus.secretRef names Secret %s, which can't be used: %w", key, err)
		}
	}
	return &check, nil
}
