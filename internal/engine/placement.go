package engine

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// Placement chooses a pod's node. It is also the value of a flag.
type Placement struct {
	NodeSelector      map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations       []corev1.Toleration `json:"tolerations,omitempty"`
	Affinity          *corev1.Affinity    `json:"affinity,omitempty"`
	PriorityClassName string              `json:"priorityClassName,omitempty"`
}

// Set reads JSON or YAML. It is strict, because a misspelt field would put runs on any node.
func (p *Placement) Set(text string) error {
	*p = Placement{}
	if err := yaml.UnmarshalStrict([]byte(text), p); err != nil {
		return fmt.Errorf("it must hold a pod's nodeSelector, tolerations, affinity or priorityClassName: %w", err)
	}
	return nil
}

func (p *Placement) String() string { return "" }

// Type names the flag's value in help.
func (p *Placement) Type() string { return "JSON" }
