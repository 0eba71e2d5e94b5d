// Package v1alpha1 holds the Go types of helmrun's own kinds. It is the only package of helmrun that other programs
// may import.
//
// +kubebuilder:object:generate=true
// +groupName=helmrun.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// HelmReleaseSetKind is the kind of a HelmReleaseSet.
const HelmReleaseSetKind = "HelmReleaseSet"

// GroupVersion is that of this package's types.
var GroupVersion = schema.GroupVersion{Group: "helmrun.dev", Version: "v1alpha1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &DeployWindow{}, &DeployWindowList{})
	scheme.AddKnownTypes(GroupVersion, &HelmReleaseSet{}, &HelmReleaseSetList{})
	scheme.AddKnownTypes(GroupVersion, &MetricCheck{}, &MetricCheckList{})
	scheme.AddKnownTypes(GroupVersion, &ReleasePlan{}, &ReleasePlanList{})
	scheme.AddKnownTypes(GroupVersion, &ReleaseRun{}, &ReleaseRunList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
