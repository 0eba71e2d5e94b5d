package approval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is that of a Plan in the cluster.
var Kind = schema.GroupVersionKind{Group: "helmrun.dev", Version: "v1alpha1", Kind: "ReleasePlan"}

// Pipeline is the catalog's Pipeline that has a person approve each plan.
const Pipeline = "helm-release-gated"

// NoPlan stands for a plan's ID where there is nothing to change.
const NoPlan = "none"

// Plan is a ReleasePlan. It has its HelmRelease's name, so a release has one at most.
type Plan struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitzero"`
}

// Spec is what runs write. The API server lets none of it change but Runs, and UsedBy once.
type Spec struct {
	Change Change `json:"change"`
	// NeedsApproval is false where a Task decides, and not a person.
	NeedsApproval bool `json:"needsApproval"`
	// Runs are those that have made this very plan, and may be waiting on it.
	Runs []Run `json:"runs,omitempty"`
	// UsedBy is the run that has set out to apply the plan. No other may.
	UsedBy string `json:"usedBy,omitempty"`
}

// Run names a PipelineRun or a Workflow.
type Run struct {
	Engine    string `json:"engine"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Decision is an approver's answer. It is empty until there is one.
type Decision string

// The decisions.
const (
	Approved Decision = "Approved"
	Rejected Decision = "Rejected"
)

// Status is what approvers write.
type Status struct {
	// ReleasePlanStatus is the decision that counts.
	ReleasePlanStatus `json:",inline"`
	// History holds the decisions that it has replaced, oldest first. The API server lets nobody change them.
	History []ReleasePlanStatus `json:"history,omitempty"`
}

// ReleasePlanStatus is one approver's decision.
type ReleasePlanStatus struct {
	Decision Decision `json:"decision,omitempty"`
	// By is the approver's user name. The chart's admission policy refuses any other.
	By     string       `json:"by,omitempty"`
	Reason string       `json:"reason,omitempty"`
	Time   *metav1.Time `json:"time,omitempty"`
}

// String is like "rejected by alice: not on a Friday".
func (s ReleasePlanStatus) String() string {
	text := strings.ToLower(string(s.Decision)) + " by " + cmp.Or(s.By, "an approver")
	if s.Reason != "" {
		text += ": " + s.Reason
	}
	return text
}

// ID names this plan and no other. The API server draws it, so nobody can give a new plan the ID of an old one.
func (p *Plan) ID() string {
	uid := string(p.UID)
	return uid[strings.LastIndexByte(uid, '-')+1:]
}

// Open says whether an approver's decision can still have an effect. It is false for nil.
func (p *Plan) Open() bool { return p != nil && p.Spec.NeedsApproval && p.Spec.UsedBy == "" }

// Run returns the one of the plan's runs that has this name.
func (p *Plan) Run(name string) (Run, bool) {
	if p == nil {
		return Run{}, false
	}
	i := slices.IndexFunc(p.Spec.Runs, func(run Run) bool { return run.Name == name })
	if i < 0 {
		return Run{}, false
	}
	return p.Spec.Runs[i], true
}

// Request says what awaits approval, and how to give it.
func (p *Plan) Request() string {
	change := p.Spec.Change
	return fmt.Sprintf("Plan %s awaits approval: %s with chart %s, as %s. To see and approve it: %s",
		p.ID(), change.Action, change.Chart, change.Why, p.Command())
}

// Command is the one that approves the plan.
func (p *Plan) Command() string {
	return fmt.Sprintf("helmrun approve %s -n %s --plan %s", p.Name, p.Namespace, p.ID())
}
