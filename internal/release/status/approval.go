package status

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// Reasons that tell of a plan.
const (
	// AwaitingApprovalReason is Ready's reason, and that of an event, while a plan awaits a decision.
	AwaitingApprovalReason = "AwaitingApproval"
	// PlanApprovedReason and PlanWithdrawnReason are those of events.
	PlanApprovedReason  = "PlanApproved"
	PlanWithdrawnReason = "PlanWithdrawn"
	// GateRemovedReason is that of the Warning for a release that leaves its gate while a plan waits or is rejected.
	GateRemovedReason = "GateRemoved"
	// PlanRejected stalls a release until it has another plan, or the approver thinks again.
	PlanRejected failure.Reason = "PlanRejected"
)

// AwaitApproval says that nothing happens until someone decides on a plan.
func AwaitApproval(hr *helmv2.HelmRelease, message string) {
	MarkProgressing(hr, message)
	set(hr, fluxmeta.ReadyCondition, metav1.ConditionUnknown, AwaitingApprovalReason, message)
}
