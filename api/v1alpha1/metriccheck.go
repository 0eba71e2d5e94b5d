package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MetricCheckKind is the kind of a MetricCheck.
const MetricCheckKind = "MetricCheck"

// MetricCheck has each install and upgrade of some HelmReleases in its namespace judged by a Prometheus query.
// The readings are taken once the new revision is ready and tested. Too many bad ones fail the release.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Min",type=string,JSONPath=`.spec.min`
// +kubebuilder:printcolumn:name="Max",type=string,JSONPath=`.spec.max`
// +kubebuilder:printcolumn:name="Count",type=integer,JSONPath=`.spec.count`
// +kubebuilder:printcolumn:name="Interval",type=string,JSONPath=`.spec.interval`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.spec.prometheus.address`,priority=1
type MetricCheck struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MetricCheckSpec `json:"spec"`
}

// MetricCheckList is a list of MetricChecks.
//
// +kubebuilder:object:root=true
type MetricCheckList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MetricCheck `json:"items"`
}

// MetricCheckSpec says what to measure, how often, and which values are good.
//
// +kubebuilder:validation:XValidation:rule="has(self.min) || has(self.max)",message="set min, max or both"
// +kubebuilder:validation:XValidation:rule="!has(self.min) || !has(self.max) || double(self.min) <= double(self.max)",message="min must not be above max"
// +kubebuilder:validation:XValidation:rule="!has(self.failureLimit) || self.failureLimit < self.count",message="failureLimit must be below count, or the check could never fail"
// +kubebuilder:validation:XValidation:rule="duration(self.interval) <= duration('24h') && (has(self.initialDelay) ? duration(self.initialDelay).getSeconds() : 0) + duration(self.interval).getSeconds() * (self.count - 1) <= 86400",message="initialDelay and the readings must take 24h at most"
type MetricCheckSpec struct {
	// Selector chooses HelmReleases of this namespace by their labels. Without one, the check is for all of them.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Prometheus is where the readings come from.
	Prometheus PrometheusQuery `json:"prometheus"`
	// Min is the lowest good value, as a number in quotes.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$`
	Min string `json:"min,omitempty"`
	// Max is the highest good value, as a number in quotes.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$`
	Max string `json:"max,omitempty"`
	// InitialDelay is the time before the first reading. Make it longer than the query's range, so that the readings
	// are of the new revision alone.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	InitialDelay *metav1.Duration `json:"initialDelay,omitempty"`
	// Interval is the time between readings.
	// +optional
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('100ms')",message="must be 100ms or more"
	Interval *metav1.Duration `json:"interval,omitempty"`
	// Count is how many readings are taken.
	// +optional
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Count *int `json:"count,omitempty"`
	// FailureLimit is how many of the readings may be bad.
	// +optional
	// +kubebuilder:validation:Minimum=0
	FailureLimit int `json:"failureLimit,omitempty"`
}

// PrometheusQuery is an instant query, and the server that answers it.
type PrometheusQuery struct {
	// Address is the URL under which the server has /api/v1/query. It has no user, password or query.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[^/@?#\s]+(/[^?#\s]*)?$`
	Address string `json:"address"`
	// Query is PromQL that gives a scalar or an instant vector. In it, $namespace and $release stand for the Helm
	// release's namespace and name, and $cluster for the name of its cluster in a HelmReleaseSet.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`
	// SecretRef names a Secret of this namespace with token, or with username and password.
	// It may also have ca.crt, and a client certificate in tls.crt and tls.key.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`
}

// SecretReference names a Secret in the namespace of the object that has the reference.
type SecretReference struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// CheckVerdict is what the readings of a check add up to.
type CheckVerdict string

// The verdicts.
const (
	// CheckPending means that more readings are to come.
	CheckPending CheckVerdict = "Pending"
	CheckPassed  CheckVerdict = "Passed"
	CheckFailed  CheckVerdict = "Failed"
	// CheckStopped means that the readings ended early, because the run did or because another check failed.
	CheckStopped CheckVerdict = "Stopped"
)

// RunCheck is a MetricCheck as one run has applied it.
type RunCheck struct {
	// Name is the MetricCheck's.
	Name string `json:"name"`
	// Query is the query as it was sent.
	Query string `json:"query"`
	// Min is the lowest good value, if there is one.
	// +optional
	Min string `json:"min,omitempty"`
	// Max is the highest good value, if there is one.
	// +optional
	Max string `json:"max,omitempty"`
	// Count is how many readings a pass takes.
	Count int `json:"count"`
	// FailureLimit is how many of them may be bad.
	FailureLimit int `json:"failureLimit"`
	// Verdict is Pending, Passed, Failed, or Stopped if the run ended or another check failed first.
	Verdict CheckVerdict `json:"verdict"`
	// DueTime is when the last reading is due.
	DueTime metav1.Time `json:"dueTime"`
	// Taken counts the readings so far.
	Taken int `json:"taken"`
	// Failures counts the bad ones.
	Failures int `json:"failures"`
	// Readings are in order of time. Where not all fit, the oldest good ones are left out first.
	// +optional
	Readings []Reading `json:"readings,omitempty"`
}

// Reading is the answer to one query.
type Reading struct {
	Time metav1.MicroTime `json:"time"`
	// Value is a finite number. Of several series it is the worst: the one furthest beyond a limit, or else nearest
	// to one. It is empty if there is a Problem.
	// +optional
	Value string `json:"value,omitempty"`
	// Series has the labels of the series that made the reading bad, if there were several.
	// +optional
	Series string `json:"series,omitempty"`
	// Failed says that the value is out of range, or that there is none.
	// +optional
	Failed bool `json:"failed,omitempty"`
	// Problem says why there is no value, such as "no data", "NaN" or an error.
	// +optional
	Problem string `json:"problem,omitempty"`
}
