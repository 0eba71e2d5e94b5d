package check

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/kube"
)

// Tekton holds a pod's first step back for sidecars unless one of these feature flags is false.
const (
	injectedSidecarsFlag = "running-in-environment-with-injected-sidecars"
	awaitSidecarsFlag    = "await-sidecar-readiness"
)

// sidecarWait advises against Tekton's wait for injected sidecars, where nothing can inject one.
// The flag holds for all of Tekton's pods, so an injector counts whichever namespaces it serves.
func (c *checker) sidecarWait(ctx context.Context, tekton install.Engine) error {
	if tekton.Controller == nil {
		return nil
	}
	var flags corev1.ConfigMap
	key := client.ObjectKey{Namespace: tekton.Controller.Namespace, Name: "feature-flags"}
	if err := c.Client.Get(ctx, key, &flags); err != nil {
		return client.IgnoreNotFound(err)
	}
	if isOff(flags.Data[injectedSidecarsFlag]) || isOff(flags.Data[awaitSidecarsFlag]) {
		return nil
	}
	mutators, err := c.podMutators(ctx)
	switch {
	case apierrors.IsForbidden(err):
		// It is only advice, and can't be given blindly.
	case err != nil:
		return err
	case len(mutators) > 0:
		c.add(OK, "", "Tekton delays its pods to wait for sidecars, which %s may inject. "+
			`If none does, its feature flag %s can be "false"`, install.Some(mutators), injectedSidecarsFlag)
	default:
		c.warn(
			fmt.Sprintf(`kubectl patch configmap %s -n %s -p '{"data": {"%s": "false"}}'`,
				key.Name, key.Namespace, injectedSidecarsFlag),
			"Tekton delays its pods to wait for injected sidecars, though nothing in this cluster injects any",
		)
	}
	return nil
}

// isOff reads a flag as Tekton does.
func isOff(value string) bool {
	on, err := strconv.ParseBool(value)
	return err == nil && !on
}

// mutator has the rules of a MutatingWebhookConfiguration, or of a MutatingAdmissionPolicy.
type mutator struct {
	Webhooks []struct {
		Rules []admissionv1.RuleWithOperations `json:"rules"`
	} `json:"webhooks"`
	Spec struct {
		MatchConstraints struct {
			ResourceRules []admissionv1.RuleWithOperations `json:"resourceRules"`
		} `json:"matchConstraints"`
	} `json:"spec"`
}

// podMutators names all that may change a new pod, as the injectors of meshes and of Vault do.
func (c *checker) podMutators(ctx context.Context) ([]string, error) {
	var found []string
	for _, kind := range []string{"MutatingWebhookConfiguration", "MutatingAdmissionPolicy"} {
		mapping, err := c.Cluster.Mapper.RESTMapping(schema.GroupKind{Group: admissionv1.GroupName, Kind: kind})
		if kube.Missing(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		objects, err := c.List(ctx, mapping.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			var m mutator
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &m); err != nil {
				return nil, fmt.Errorf("reading %s %s: %w", kind, object.GetName(), err)
			}
			rules := m.Spec.MatchConstraints.ResourceRules
			for _, webhook := range m.Webhooks {
				rules = append(rules, webhook.Rules...)
			}
			if slices.ContainsFunc(rules, matchesNewPods) {
				found = append(found, kind+" "+object.GetName())
			}
		}
	}
	return found, nil
}

func matchesNewPods(rule admissionv1.RuleWithOperations) bool {
	return hasAny(rule.Operations, admissionv1.Create, admissionv1.OperationAll) &&
		hasAny(rule.APIGroups, "", "*") &&
		hasAny(rule.Resources, "pods", "pods/*", "*", "*/*")
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return slices.Contains(wanted, item) })
}
