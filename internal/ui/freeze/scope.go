package freeze

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Scope is the HelmReleases that a freeze is for. A scope has at most one freeze.
type Scope struct {
	// Namespace is empty for the whole cluster.
	Namespace string
	// Selector is nil for all HelmReleases.
	Selector *metav1.LabelSelector
	// Home is helmrun's namespace.
	Home string
}

// ParseSelector reads a selector as kubectl takes it. Spellings that mean the same give the same result.
func ParseSelector(text string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil || len(requirements) == 0 {
		return nil, err
	}
	// metav1.ParseToLabelSelector refuses !=.
	operators := map[selection.Operator]metav1.LabelSelectorOperator{
		selection.Equals:       metav1.LabelSelectorOpIn,
		selection.DoubleEquals: metav1.LabelSelectorOpIn,
		selection.In:           metav1.LabelSelectorOpIn,
		selection.NotEquals:    metav1.LabelSelectorOpNotIn,
		selection.NotIn:        metav1.LabelSelectorOpNotIn,
		selection.Exists:       metav1.LabelSelectorOpExists,
		selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
	}
	slices.SortFunc(requirements, func(a, b labels.Requirement) int { return cmp.Compare(a.String(), b.String()) })
	selector := &metav1.LabelSelector{}
	for _, requirement := range requirements {
		operator, ok := operators[requirement.Operator()]
		if !ok {
			return nil, fmt.Errorf("a window can't compare numbers, as in %s", requirement.String())
		}
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
			Key: requirement.Key(), Operator: operator, Values: requirement.Values().List(),
		})
	}
	return selector, nil
}

// scopeOf returns the scope that a window is for, if helmrun freeze has made it.
func scopeOf(window *v1alpha1.DeployWindow, home string) Scope {
	scope := Scope{Namespace: window.Namespace, Selector: window.Spec.Selector, Home: home}
	if window.Namespace == home && window.Spec.NamespaceSelector == nil {
		scope.Namespace = ""
	}
	return scope
}

// key names the scope's window.
func (s Scope) key() client.ObjectKey {
	key := client.ObjectKey{Namespace: s.Namespace, Name: "freeze"}
	if s.Namespace == "" {
		key = client.ObjectKey{Namespace: s.Home, Name: "freeze-cluster"}
	}
	if s.Selector != nil {
		key.Name += "-" + decide.ShortDigest(metav1.FormatLabelSelector(s.Selector))
	}
	return key
}

// namespaceSelector keeps a freeze of helmrun's own namespace from reaching all others.
func (s Scope) namespaceSelector() *metav1.LabelSelector {
	if s.Namespace != s.Home {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Home}}
}

func (s Scope) thawCommand() string {
	command := "helmrun thaw -n " + s.Namespace
	if s.Namespace == "" {
		command = "helmrun thaw -A"
	}
	if s.Selector != nil {
		command += " -l '" + metav1.FormatLabelSelector(s.Selector) + "'"
	}
	return command
}

func (s Scope) String() string {
	text := "the HelmReleases of namespace " + s.Namespace
	if s.Namespace == "" {
		text = "the HelmReleases of all namespaces"
	}
	if s.Selector != nil {
		text += " that match " + metav1.FormatLabelSelector(s.Selector)
	}
	return text
}
