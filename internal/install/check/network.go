package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// The chart keeps the value eventsAddr here.
const (
	envConfigMap  = "helmrun-env"
	eventsAddrKey = "HELMRUN_EVENTS_ADDR"
)

// servicePort is a port of a Service in the cluster.
type servicePort struct {
	service client.ObjectKey
	port    int32
}

// networkPolicies finds the Services that helmrun needs and may not reach. Flux's default policies let other namespaces
// reach only its metrics and webhooks. It is a warning, since not every network plugin enforces them.
func (c *checker) networkPolicies(ctx context.Context) error {
	needed, err := c.neededServices(ctx)
	if err != nil {
		return err
	}
	byName := func(a, b servicePort) int {
		return cmp.Or(strings.Compare(a.service.String(), b.service.String()), cmp.Compare(a.port, b.port))
	}
	for _, at := range slices.SortedFunc(maps.Keys(needed), byName) {
		if err := c.reach(ctx, at, needed[at]); err != nil {
			return err
		}
	}
	return nil
}

// neededServices returns what helmrun needs each Service for.
func (c *checker) neededServices(ctx context.Context) (map[servicePort][]string, error) {
	needed := map[servicePort][]string{}
	need := func(address, purpose string) {
		if at, ok := serviceAt(address); ok {
			needed[at] = append(needed[at], purpose)
		}
	}
	seen := map[client.ObjectKey]bool{}
	for i := range c.Releases {
		hr := &c.Releases[i]
		from := hr.Spec.ChartRef
		if from == nil || from.Kind != sourcev1.ExternalArtifactKind || !c.Own.Scope.Has(hr) {
			continue
		}
		key := client.ObjectKey{Namespace: cmp.Or(from.Namespace, hr.Namespace), Name: from.Name}
		if seen[key] {
			continue
		}
		seen[key] = true
		var source sourcev1.ExternalArtifact
		if err := c.Cluster.Client.Get(ctx, key, &source); err != nil && !kube.Missing(err) {
			return nil, fmt.Errorf("reading ExternalArtifact %s: %w", key, err)
		}
		if source.Status.Artifact != nil {
			need(source.Status.Artifact.URL, "ExternalArtifact "+key.String())
		}
	}
	var env corev1.ConfigMap
	key := client.ObjectKey{Namespace: c.Namespace, Name: envConfigMap}
	if err := c.Client.Get(ctx, key, &env); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading ConfigMap %s: %w", key, err)
	}
	need(env.Data[eventsAddrKey], "eventsAddr")
	return needed, nil
}

// serviceAt reads a URL whose host is NAME.NAMESPACE, with or without .svc and the cluster's domain.
func serviceAt(address string) (at servicePort, ok bool) {
	u, err := url.Parse(address)
	if err != nil {
		return at, false
	}
	parts := strings.Split(strings.ToLower(u.Hostname()), ".")
	if len(parts) < 2 || len(parts) > 2 && parts[2] != "svc" || slices.Contains(parts[:2], "") {
		return at, false
	}
	defaultPorts := map[string]string{"http": "80", "https": "443"}
	port, err := strconv.ParseInt(cmp.Or(u.Port(), defaultPorts[u.Scheme]), 10, 32)
	return servicePort{client.ObjectKey{Namespace: parts[1], Name: parts[0]}, int32(port)}, err == nil
}

// reach warns if the policies beside a Service keep one of helmrun's pods from one of its own.
func (c *checker) reach(ctx context.Context, at servicePort, purposes []string) error {
	var service corev1.Service
	if err := c.Client.Get(ctx, at.service, &service); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading Service %s: %w", at.service, err)
	}
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Port == at.port && port.Protocol == corev1.ProtocolTCP
	})
	if i < 0 || len(service.Spec.Selector) == 0 {
		return nil
	}
	targetPort, there := service.Spec.Ports[i].TargetPort, client.InNamespace(service.Namespace)
	var policies networkingv1.NetworkPolicyList
	if err := c.Client.List(ctx, &policies, there); err != nil {
		return fmt.Errorf("listing the NetworkPolicies of %s: %w", service.Namespace, err)
	}
	var pods corev1.PodList
	if err := c.Client.List(ctx, &pods, there, client.MatchingLabels(service.Spec.Selector)); err != nil {
		return fmt.Errorf("listing the pods of Service %s: %w", at.service, err)
	}
	if len(pods.Items) == 0 {
		// The selector is all that is known of the pods to come.
		pods.Items = make([]corev1.Pod, 1)
		pods.Items[0].Namespace, pods.Items[0].Labels = service.Namespace, service.Spec.Selector
	}
	var home corev1.Namespace
	if err := c.Client.Get(ctx, client.ObjectKey{Name: c.Namespace}, &home); err != nil {
		return fmt.Errorf("reading Namespace %s: %w", c.Namespace, err)
	}
	for _, pod := range pods.Items {
		for _, own := range c.ownPods() {
			isolating := connection{&home, own.labels, &pod, targetPort}.refusedBy(policies.Items)
			if len(isolating) == 0 {
				continue
			}
			policy, err := allowFrom(c.Namespace, &service, targetPort)
			if err != nil {
				return err
			}
			c.warn("Apply this with kubectl, or add it to Flux's manifests:\n"+policy,
				"the NetworkPolicies of %s (%s) keep helmrun's %s from Service %s, which it needs for %s",
				service.Namespace, install.Some(isolating), own.name, service.Name, install.Some(purposes))
			return nil
		}
	}
	return nil
}

type ownPod struct {
	name   string
	labels labels.Set
}

// ownPods returns the kinds of pod that fetch charts and post events.
func (c *checker) ownPods() []ownPod {
	pods := []ownPod{{"controller", c.Own.Spec.Template.Labels}}
	for _, engine := range c.Engines {
		if slices.Contains(c.Own.Engines, engine.Name) {
			return append(pods, ownPod{"runs", labels.Set{names.RunNamespaceLabel: "", names.RunNameLabel: ""}})
		}
	}
	return pods
}
