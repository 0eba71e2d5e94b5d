package status

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reasons about drift that Flux's API module has no constant for, and helmrun's own.
const (
	DriftCorrectedReason        = "DriftCorrected"
	DriftCorrectionFailedReason = "DriftCorrectionFailed"
	// DriftBackOffReason says that corrections have not lasted, and that the next one has to wait.
	DriftBackOffReason = "DriftCorrectionBackOff"
	// DriftUnknownReason says that the release could not be compared with the cluster.
	DriftUnknownReason = "DriftNotChecked"
)

// Drift is the Drifted condition. With no reason, there is to be none.
type Drift struct{ Reason, Message string }

// SetDrift writes the Drifted condition. It returns an event if that tells of something new and unwelcome.
func SetDrift(hr *helmv2.HelmRelease, d Drift) []Event {
	status := truth(d.Reason != helmv2.NoDriftDetectedReason)
	switch d.Reason {
	case "":
		remove(hr, helmv2.DriftedCondition)
		return nil
	case DriftUnknownReason:
		status = metav1.ConditionUnknown
	}
	before := get(hr, helmv2.DriftedCondition).DeepCopy()
	set(hr, helmv2.DriftedCondition, status, d.Reason, d.Message)
	now := get(hr, helmv2.DriftedCondition)
	if status != metav1.ConditionTrue || before != nil && before.Reason == now.Reason && before.Message == now.Message {
		return nil
	}
	return []Event{{Warning: true, Reason: d.Reason, Message: d.Message}}
}
