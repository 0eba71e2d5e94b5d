package engine

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// Placement chooses a pod's node, and keeps meshes and autoscalers away from the pod. Its zero value is the default.
// It is also the value of a flag.
type Placement struct {
	NodeSelector      map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations       []corev1.Toleration `json:"tolerations,omitempty"`
	Affinity          *corev1.Affinity    `json:"affinity,omitempty"`
	PriorityClassName string              `json:"priorityClassName,omitempty"`

	// AllowAnyOS drops the request for a Linux node. The steps' image is built for Linux only.
	AllowAnyOS bool `json:"allowAnyOS,omitempty"`
	// AllowSidecarInjection lets a mesh add its proxy, which can keep the pod from ending or from reaching the network.
	AllowSidecarInjection bool `json:"allowSidecarInjection,omitempty"`
	// AllowEviction lets an autoscaler evict the pod, which interrupts Helm's action.
	AllowEviction bool `json:"allowEviction,omitempty"`
	// AzureWorkloadIdentity asks Azure's webhook for the identity that the pod's ServiceAccount names.
	AzureWorkloadIdentity bool `json:"azureWorkloadIdentity,omitempty"`
}

// PodNodeSelector returns NodeSelector with the request for a Linux node, or nil if the pod selects nothing.
func (p *Placement) PodNodeSelector() map[string]string {
	if p.AllowAnyOS {
		return maps.Clone(p.NodeSelector)
	}
	selector := map[string]string{corev1.LabelOSStable: string(corev1.Linux)}
	maps.Copy(selector, p.NodeSelector)
	return selector
}

// PodLabels returns the labels that keep Istio's sidecar out of the pod, and that call Azure's webhook.
func (p *Placement) PodLabels() map[string]string {
	labels := map[string]string{}
	if !p.AllowSidecarInjection {
		labels["sidecar.istio.io/inject"] = "false"
	}
	if p.AzureWorkloadIdentity {
		labels["azure.workload.identity/use"] = "true"
	}
	return labels
}

// PodAnnotations returns the annotations that keep Linkerd's sidecar out of the pod, and autoscalers from evicting it.
func (p *Placement) PodAnnotations() map[string]string {
	annotations := map[string]string{}
	if !p.AllowSidecarInjection {
		annotations["linkerd.io/inject"] = "disabled"
	}
	if !p.AllowEviction {
		annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "false"
		annotations["karpenter.sh/do-not-disrupt"] = "true"
	}
	return annotations
}

// Set reads JSON or YAML. It is strict, because a misspelt field would put runs on any node.
func (p *Placement) Set(text string) error {
	*p = Placement{}
	if err := yaml.UnmarshalStrict([]byte(text), p); err != nil {
		return fmt.Errorf("it must hold a pod's nodeSelector, tolerations, affinity or priorityClassName, "+
			"or allowAnyOS, allowSidecarInjection, allowEviction or azureWorkloadIdentity: %w", err)
	}
	return nil
}

func (p *Placement) String() string { return "" }

// Type names the flag's value in help.
func (p *Placement) Type() string { return "JSON" }
