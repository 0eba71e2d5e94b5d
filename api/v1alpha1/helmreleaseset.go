package v1alpha1

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// HelmReleaseSet owns one HelmRelease, named SET-CLUSTER, for each cluster that it targets, and changes them in waves.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=hrset
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.desiredClusters`
// +kubebuilder:printcolumn:name="Done",type=integer,JSONPath=`.status.readyClusters`
// +kubebuilder:printcolumn:name="Wave",type=string,JSONPath=`.status.currentWave`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type HelmReleaseSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec HelmReleaseSetSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	Status HelmReleaseSetStatus `json:"status,omitempty"`
}

// HelmReleaseSetList is a list of HelmReleaseSets.
//
// +kubebuilder:object:root=true
type HelmReleaseSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HelmReleaseSet `json:"items"`
}

// HelmReleaseSetSpec says what to release, where, and in which order.
type HelmReleaseSetSpec struct {
	// Template is the HelmRelease of each cluster. Its releaseName defaults to the set's name, and the set gives it its
	// kubeConfig.
	Template Template `json:"template"`

	// ValuesExpr is a CEL expression over cluster.name, cluster.labels and cluster.annotations.
	// It gives a map, which is merged over the values after a target's overrides.
	// +kubebuilder:validation:MaxLength=16384
	ValuesExpr string `json:"valuesExpr,omitempty"`

	// Targets are the waves, in order. A cluster belongs to the first that matches it.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Targets []Target `json:"targets"`

	// Suspend stops the set from polling, and from making, changing or removing HelmReleases, except in a rollback.
	Suspend bool `json:"suspend,omitempty"`

	// KeepResources leaves a release installed when its cluster stops matching, or the set is deleted.
	// Without it, the release of a cluster that stops matching is uninstalled once helmrun approve confirms that.
	KeepResources bool `json:"keepResources,omitempty"`

	// AbandonAfter is how long an uninstall may wait for a cluster that can't be reached.
	// The release is then left there. It defaults to 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	AbandonAfter *metav1.Duration `json:"abandonAfter,omitempty"`
}

// Template is a HelmRelease with no name.
type Template struct {
	Metadata TemplateMetadata       `json:"metadata,omitzero,omitempty"`
	Spec     helmv2.HelmReleaseSpec `json:"spec"`
}

// TemplateMetadata is what a template may say of a HelmRelease's metadata.
type TemplateMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Target is a wave of clusters, or clusters to leave out.
type Target struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// ClusterSelector matches the labels of kubeconfig Secrets in the set's namespace. An empty one matches them all.
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`

	// Local adds the cluster that the set is in, under the name local. No selector matches that one.
	Local bool `json:"local,omitempty"`

	// Exclude gives the target's clusters no release.
	Exclude bool `json:"exclude,omitempty"`

	// Overrides is a JSON merge patch on the template's spec. Of the chart, it may change only the values files.
	Overrides *apiextensionsv1.JSON `json:"overrides,omitempty"`

	// ValuesExpr is like the set's, and is merged after it.
	// +kubebuilder:validation:MaxLength=16384
	ValuesExpr string `json:"valuesExpr,omitempty"`

	// MaxUnavailable is how many of the wave's clusters may be unready before no further one is changed: a number,
	// or a percentage that is rounded down to no less than 1. It defaults to 100%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^(100|[1-9][0-9]?)%$`
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || (self >= 1 && self <= 1000000)",message="must be a number from 1 to 1000000, or a percentage"
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// Soak is how long all the wave's clusters must have been Ready and Healthy on a revision before the next wave gets
	// it.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Soak *metav1.Duration `json:"soak,omitempty"`

	// RequireClusters holds up the later waves while this one has no clusters, as after a mistake in its selector.
	// That is the default. Set it to false for a wave that may be empty.
	RequireClusters *bool `json:"requireClusters,omitempty"`

	// RequireApproval keeps each new revision from the wave until someone has run helmrun approve.
	RequireApproval bool `json:"requireApproval,omitempty"`
}
