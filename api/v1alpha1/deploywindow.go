package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DeployWindowKind is the kind of a DeployWindow.
const DeployWindowKind = "DeployWindow"

// DeployWindow says when HelmReleases may be changed. It applies to those of its own namespace or, if it is in
// helmrun's namespace, to those of every namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Duration",type=string,JSONPath=`.spec.duration`
// +kubebuilder:printcolumn:name="Time-Zone",type=string,JSONPath=`.spec.timeZone`
// +kubebuilder:printcolumn:name="From",type=string,JSONPath=`.spec.from`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DeployWindow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DeployWindowSpec `json:"spec"`
}

// DeployWindowList is a list of DeployWindows.
//
// +kubebuilder:object:root=true
type DeployWindowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DeployWindow `json:"items"`
}

// WindowType says what a window does while it is in force.
//
// +kubebuilder:validation:Enum=Allow;Deny
type WindowType string

const (
	// AllowWindow lets changes through. Where any selects a release, one must be in force.
	AllowWindow WindowType = "Allow"
	// DenyWindow holds changes back, whatever other windows allow.
	DenyWindow WindowType = "Deny"
)

// Times and durations are strings, so that no value which the API server admits can keep a list from being decoded.

// DeployWindowSpec is recurring if it has a schedule, and otherwise dated.
//
// +kubebuilder:validation:XValidation:rule="has(self.schedule) == has(self.duration)",message="schedule and duration go together: give both, or use from and until"
// +kubebuilder:validation:XValidation:rule="!has(self.schedule) || !has(self.from) && !has(self.until)",message="a window has either a schedule, or from and until. Make two windows"
// +kubebuilder:validation:XValidation:rule="has(self.schedule) || !has(self.timeZone)",message="timeZone is for a schedule. Remove it: from and until have their own offsets"
// +kubebuilder:validation:XValidation:rule="!has(self.from) || !has(self.until) || self.from < self.until",message="until must be later than from"
type DeployWindowSpec struct {
	// Type is Deny, to hold changes back while the window is in force, or Allow, to hold them back while it is not.
	Type WindowType `json:"type"`
	// Schedule says when the window begins, as in a CronJob: minute, hour, day of month, month and day of week.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\s*(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([*?,-]|/[1-9]\d*|[0-5]?\d\b)+\s+([*?,-]|/[1-9]\d*|([01]?\d|2[0-3])\b)+\s+([*?,-]|/[1-9]\d*|(0?[1-9]|[12]\d|3[01])\b)+\s+([*?,-]|/[1-9]\d*|(0?[1-9]|1[0-2]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))\b)+\s+([*?,-]|/[1-9]\d*|(0?[0-6]|(?i:sun|mon|tue|wed|thu|fri|sat))\b)+)\s*$')`,message="must have five fields, as in '0 16 * * 5': minute (0-59), hour (0-23), day of month (1-31), month (1-12 or JAN-DEC) and day of week (0-6 or SUN-SAT). A time zone goes in timeZone"
	Schedule string `json:"schedule,omitempty"`
	// Duration is how much time passes from each beginning to the end, such as 90m or 64h.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^(\d+(\.\d+)?[hms])+$') && duration(self) >= duration('1s')`,message="must be at least 1s, in the units h, m and s. Write two days as 48h"
	Duration string `json:"duration,omitempty"`
	// TimeZone is the schedule's, by its name in the IANA database. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[A-Za-z][^:]*$') && self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0`,message="must be a name in the IANA database, such as Europe/Berlin or UTC"
	TimeZone string `json:"timeZone,omitempty"`
	// From is when a dated window begins, in RFC 3339. Without it, the window has begun.
	// +kubebuilder:validation:Format=date-time
	From string `json:"from,omitempty"`
	// Until is when a dated window ends, in RFC 3339. Without it, the window lasts until it is deleted.
	// +kubebuilder:validation:Format=date-time
	Until string `json:"until,omitempty"`
	// Selector chooses HelmReleases by their labels. The default is all.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// NamespaceSelector chooses the HelmReleases' namespaces, for a window in helmrun's namespace. The default is all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Except lists the HelmReleases that this window does not apply to, each as namespace/name.
	// A name alone is in the window's namespace.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=317
	// +kubebuilder:validation:items:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?/)?[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Except []string `json:"except,omitempty"`
	// Reason is shown to whoever waits for the window.
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`
}
