package window

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// rule is a DeployWindow that has been read.
type rule struct {
	*v1alpha1.DeployWindow
	period period
	// A selector that can't be understood selects everything.
	releases, namespaces labels.Selector
	// clusterWide says that the window is in helmrun's namespace.
	clusterWide bool
	// fault is the first thing about the window that can't be understood.
	fault error
}

func newRule(window *v1alpha1.DeployWindow, home string, now time.Time) rule {
	r, spec := rule{DeployWindow: window, clusterWide: window.Namespace == home}, window.Spec
	var periodErr, releasesErr, namespacesErr, typeErr error
	r.period, periodErr = periodOf(spec, now)
	r.releases, releasesErr = selectorOf("spec.selector", spec.Selector)
	r.namespaces, namespacesErr = selectorOf("spec.namespaceSelector", spec.NamespaceSelector)
	if spec.NamespaceSelector != nil && !r.clusterWide {
		r.namespaces = labels.Everything()
		namespacesErr = errors.New("spec.namespaceSelector is only for a window in helmrun's namespace, " + home)
	}
	if spec.Type != v1alpha1.AllowWindow && spec.Type != v1alpha1.DenyWindow {
		typeErr = fmt.Errorf("spec.type is %q, but must be Allow or Deny", spec.Type)
	}
	r.fault = cmp.Or(typeErr, periodErr, releasesErr, namespacesErr)
	return r
}

func selectorOf(field string, given *metav1.LabelSelector) (labels.Selector, error) {
	if given == nil {
		return labels.Everything(), nil
	}
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err != nil {
		return labels.Everything(), fmt.Errorf("%s: %w", field, err)
	}
	return selector, nil
}

func (r rule) selects(release metav1.Object, namespaceLabels labels.Set) bool {
	local := r.Namespace == release.GetNamespace()
	excepted := slices.Contains(r.Spec.Except, release.GetNamespace()+"/"+release.GetName()) ||
		local && slices.Contains(r.Spec.Except, release.GetName())
	return (local || r.clusterWide) && !excepted &&
		r.releases.Matches(labels.Set(release.GetLabels())) && r.namespaces.Matches(namespaceLabels)
}

// Fault returns what can't be understood about a window, or nil. home is helmrun's namespace.
func Fault(window *v1alpha1.DeployWindow, home string, now time.Time) error {
	return newRule(window, home, now).fault
}

// Denies says whether a window holds back the releases that it selects at a time, whatever other windows say.
func Denies(window *v1alpha1.DeployWindow, home string, now time.Time) bool {
	r := newRule(window, home, now)
	if r.fault != nil {
		return true
	}
	inForce, _ := r.period.at(now)
	return inForce && window.Spec.Type == v1alpha1.DenyWindow
}
