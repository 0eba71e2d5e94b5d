package v1alpha1

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReleasePlanKind is the kind of a ReleasePlan.
const ReleasePlanKind = "ReleasePlan"

// The status is a subresource, so that deciding is a permission of its own. A rule on the status applies only if the
// status exists both before and after a write, so the two rules here cover its first write and its removal.

// ReleasePlan is a change to the HelmRelease of the same name, which a gated run holds back until someone agrees to it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.change.action`
// +kubebuilder:printcolumn:name="Chart",type=string,JSONPath=`.spec.change.chart`
// +kubebuilder:printcolumn:name="Decision",type=string,JSONPath=`.status.decision`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.status.by`
// +kubebuilder:printcolumn:name="Used-By",type=string,JSONPath=`.spec.usedBy`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="has(self.status) || !has(oldSelf.status) || !has(oldSelf.status.decision)",message="a decision can't be erased"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.status) || !has(self.status) || !has(self.status.history)",message="status.history holds earlier decisions, and this plan has had none"
type ReleasePlan struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ReleasePlanSpec   `json:"spec"`
	Status ReleasePlanStatus `json:"status,omitzero,omitempty"`
}

// ReleasePlanList is a list of ReleasePlans.
//
// +kubebuilder:object:root=true
type ReleasePlanList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ReleasePlan `json:"items"`
}

// ReleasePlanSpec is what runs write. None of it can change but runs, and usedBy once.
//
// +kubebuilder:validation:XValidation:rule="self.change == oldSelf.change && self.needsApproval == oldSelf.needsApproval",message="a plan can't be changed, or its approval would be for something else"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.usedBy) || has(self.usedBy) && self.usedBy == oldSelf.usedBy",message="a plan is used once"
type ReleasePlanSpec struct {
	Change PlannedChange `json:"change"`
	// NeedsApproval is false where a Task decides, and not a person.
	NeedsApproval bool `json:"needsApproval"`
	// Runs are the latest that have made this very plan, and may be waiting on it.
	Runs []PlanRun `json:"runs,omitempty"`
	// UsedBy is the run that has set out to apply the plan. No other may.
	// +kubebuilder:validation:MinLength=1
	UsedBy string `json:"usedBy,omitempty"`
}

// PlanInputs is what a plan rests on, as far as that can be known without fetching the chart.
type PlanInputs struct {
	// Generation is the HelmRelease's.
	Generation int64 `json:"generation"`
	// Chart is name@version.
	Chart string `json:"chart"`
	// OCIDigest is that of the chart's manifest in a registry.
	OCIDigest string `json:"ociDigest,omitempty"`
	// Variant tells apart charts of one version that were built differently.
	Variant string `json:"variant,omitempty"`
	// ValuesDigest is keyed if any value comes from a Secret, and so tells nothing of its content.
	ValuesDigest string `json:"valuesDigest"`
	// Revision is the release's newest, or 0.
	Revision int `json:"revision"`
	// State is that of the revision.
	State string `json:"state,omitempty"`
	// AllowDelete is the HelmRelease's annotation helmrun.dev/allow-delete.
	AllowDelete string `json:"allowDelete,omitempty"`
	// Recreate is the HelmRelease's annotation helmrun.dev/recreate.
	Recreate string `json:"recreate,omitempty"`
}

// PlannedChange is what a run would do to a release. It holds no value of a Secret.
type PlannedChange struct {
	PlanInputs `json:",inline"`
	// ArchiveDigest is that of the very bytes which Helm gets.
	ArchiveDigest string `json:"archiveDigest"`
	// Cluster is a digest of the address in the release's kubeconfig.
	Cluster string `json:"cluster,omitempty"`
	// DiffDigest is that of the whole diff. Older plans lack it.
	DiffDigest string `json:"diffDigest,omitempty"`
	// Pipeline is the one that the annotation or the policy chose for the HelmRelease. Older plans lack it.
	Pipeline string `json:"pipeline,omitempty"`

	// Action is the first thing that a run would do.
	Action string `json:"action"`
	// Why is the cause of the action.
	Why string `json:"why,omitempty"`
	// Release is the Helm release, as namespace/name.
	// +optional
	Release string `json:"release"`
	// URL is where the chart is from.
	URL string `json:"url,omitempty"`
	// Verified says who signed the chart.
	Verified string `json:"verified,omitempty"`
	// Summary says how many objects would change, and how many hooks would run.
	Summary string `json:"summary,omitempty"`
	// Diff shows what would change.
	Diff string `json:"diff,omitempty"`
}

// PlanRun names a PipelineRun or a Workflow.
type PlanRun struct {
	Engine    string `json:"engine"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// ReleasePlanStatus is what approvers write. Once it has a decision, each write must append that decision, field for
// field, to the history, and leave the rest of the history as it is.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.decision) ? !has(self.history) : self == oldSelf || ( has(self.decision) && has(self.history) && size(self.history) > 0 && [self.history[size(self.history) - 1]].all(last, last.decision == oldSelf.decision && (has(oldSelf.by) ? has(last.by) && last.by == oldSelf.by : !has(last.by)) && (has(oldSelf.reason) ? has(last.reason) && last.reason == oldSelf.reason : !has(last.reason)) && (has(oldSelf.time) ? has(last.time) && last.time == oldSelf.time : !has(last.time)) && (has(oldSelf.history) ? self.history == oldSelf.history + [last] : size(self.history) == 1)))",message="earlier decisions are kept: a new decision must append the one that it replaces to status.history, and change nothing else there. helmrun approve does that"
type ReleasePlanStatus struct {
	PlanDecision `json:",inline"`
	// History holds the decisions that this one has replaced, oldest first.
	// +kubebuilder:validation:MaxItems=100
	History []EarlierDecision `json:"history,omitempty"`
}

// Decision is an approver's answer.
//
// +kubebuilder:validation:Enum=Approved;Rejected
type Decision string

// The decisions.
const (
	PlanApproved Decision = "Approved"
	PlanRejected Decision = "Rejected"
)

// PlanDecision is the decision that counts. It is empty until there is one.
type PlanDecision struct {
	Decision Decision `json:"decision,omitempty"`
	// By is the approver's user name. The chart's admission policy refuses any other.
	// +kubebuilder:validation:MaxLength=1024
	By string `json:"by,omitempty"`
	// +kubebuilder:validation:MaxLength=1024
	Reason string       `json:"reason,omitempty"`
	Time   *metav1.Time `json:"time,omitempty"`
}

// EarlierDecision is a decision that another has replaced. It can't be empty.
type EarlierDecision struct {
	Decision Decision `json:"decision"`
	// +kubebuilder:validation:MaxLength=1024
	By string `json:"by,omitempty"`
	// +kubebuilder:validation:MaxLength=1024
	Reason string       `json:"reason,omitempty"`
	Time   *metav1.Time `json:"time,omitempty"`
}

// String is like "rejected by alice: not on a Friday".
func (d PlanDecision) String() string {
	text := strings.ToLower(string(d.Decision)) + " by " + cmp.Or(d.By, "an approver")
	if d.Reason != "" {
		text += ": " + d.Reason
	}
	return text
}

// String is like that of a PlanDecision.
func (d EarlierDecision) String() string { return PlanDecision(d).String() }

// ID names this plan and no other. The API server draws it, so nobody can give a new plan the ID of an old one.
func (p *ReleasePlan) ID() string {
	uid := string(p.UID)
	return uid[strings.LastIndexByte(uid, '-')+1:]
}

// Open says whether an approver's decision can still have an effect. It is false for nil.
func (p *ReleasePlan) Open() bool { return p != nil && p.Spec.NeedsApproval && p.Spec.UsedBy == "" }

// Run returns the one of the plan's runs that has this name. A nil plan has none.
func (p *ReleasePlan) Run(name string) (PlanRun, bool) {
	if p == nil {
		return PlanRun{}, false
	}
	i := slices.IndexFunc(p.Spec.Runs, func(run PlanRun) bool { return run.Name == name })
	if i < 0 {
		return PlanRun{}, false
	}
	return p.Spec.Runs[i], true
}
