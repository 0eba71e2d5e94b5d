package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
)

// connection is one over TCP from a pod to another's port.
type connection struct {
	fromNamespace *corev1.Namespace
	fromLabels    labels.Set
	to            *corev1.Pod
	port          intstr.IntOrString
}

// refusedBy takes the policies of the receiving pod's namespace. It returns the names of those that isolate the pod,
// or nil if any of them admits the connection.
func (c connection) refusedBy(policies []networkingv1.NetworkPolicy) (isolating []string) {
	for _, policy := range policies {
		spec := policy.Spec
		limitsIngress := slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeIngress)
		if !limitsIngress || !selects(&spec.PodSelector, c.to.Labels) {
			continue
		}
		if slices.ContainsFunc(spec.Ingress, c.fitsRule) {
			return nil
		}
		isolating = append(isolating, policy.Name)
	}
	return isolating
}

func (c connection) fitsRule(rule networkingv1.NetworkPolicyIngressRule) bool {
	return (len(rule.From) == 0 || slices.ContainsFunc(rule.From, c.comesFrom)) &&
		(len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, c.goesTo))
}

func (c connection) comesFrom(peer networkingv1.NetworkPolicyPeer) bool {
	// Whether a range of addresses covers pods is up to the network plugin.
	if peer.IPBlock != nil {
		return false
	}
	inNamespace := c.fromNamespace.Name == c.to.Namespace
	if peer.NamespaceSelector != nil {
		inNamespace = selects(peer.NamespaceSelector, c.fromNamespace.Labels)
	}
	return inNamespace && (peer.PodSelector == nil || selects(peer.PodSelector, c.fromLabels))
}

func (c connection) goesTo(allowed networkingv1.NetworkPolicyPort) bool {
	switch {
	case allowed.Protocol != nil && *allowed.Protocol != corev1.ProtocolTCP:
		return false
	case allowed.Port == nil, *allowed.Port == c.port:
		return true
	}
	number, first := c.portNumber(c.port), c.portNumber(*allowed.Port)
	last := first
	if allowed.EndPort != nil {
		last = *allowed.EndPort
	}
	return number != 0 && first <= number && number <= last
}

// portNumber is zero for a name that the receiving pod lacks.
func (c connection) portNumber(port intstr.IntOrString) int32 {
	if port.Type == intstr.Int {
		return port.IntVal
	}
	for _, container := range c.to.Spec.Containers {
		for _, declared := range container.Ports {
			if declared.Name == port.StrVal {
				return declared.ContainerPort
			}
		}
	}
	return 0
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

// allowFrom returns the YAML of a policy that opens one port of a Service's pods to a namespace.
func allowFrom(namespace string, service *corev1.Service, port intstr.IntOrString) (string, error) {
	from := metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	text, err := yaml.Marshal(networkingv1.NetworkPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: service.Namespace,
			Name:      "allow-" + namespace + "-to-" + service.Name + "-" + port.String(),
		},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: service.Spec.Selector},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress: []networkingv1.NetworkPolicyIngressRule{{
				From:  []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &from}},
				Ports: []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP), Port: &port}},
			}},
		},
	})
	return string(text), err
}
