package status

import (
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// The conditions that tell of a release between runs, beside Flux's Drifted.
const (
	// HealthyCondition says how the release is now, where Ready tells of its last rollout.
	// It is never about an older revision than status.history has in the cluster: see Observe.
	HealthyCondition = "Healthy"
	// ReachableCondition is present, and False, only while the release's cluster does not answer, or refuses to.
	ReachableCondition = "Reachable"
)

// MonitorConditions are the types of the conditions on which no decision about a release rests.
var MonitorConditions = []string{HealthyCondition, ReachableCondition, helmv2.DriftedCondition}

// HealthPhase is the reason of the Healthy condition.
type HealthPhase string

// The phases of health.
const (
	// HealthChecking means that the release has changed, and has not been seen ready since.
	HealthChecking HealthPhase = "Checking"
	HealthRunning  HealthPhase = "Running"
	// HealthUnhealthy turns into HealthFailed after a grace period. Both end as soon as all is ready.
	HealthUnhealthy HealthPhase = "Unhealthy"
	HealthFailed    HealthPhase = "Failed"
)

// Health is the Healthy condition. It is zero if there is none.
type Health struct {
	Phase   HealthPhase
	Message string
	// Since is when the revision was first seen ready, unready or neither. Failed goes on from Unhealthy.
	Since time.Time
}

// HealthMessage words the Healthy condition. revision is 0 if the release is not installed, or can't be read.
func HealthMessage(revision int, detail string) string {
	if revision == 0 {
		return detail
	}
	return fmt.Sprintf("Revision %d: %s", revision, detail)
}

// HealthOf reads the Healthy condition.
func HealthOf(hr *helmv2.HelmRelease) Health {
	condition := get(hr, HealthyCondition)
	if condition == nil {
		return Health{}
	}
	return Health{
		Phase:   HealthPhase(condition.Reason),
		Message: condition.Message,
		Since:   condition.LastTransitionTime.Time,
	}
}

// SetHealth writes the Healthy condition, and returns an event if the phase has changed.
// If h.Since is zero, the condition's time moves only when its status does.
func SetHealth(hr *helmv2.HelmRelease, h Health) []Event {
	before := HealthOf(hr)
	status := truth(h.Phase == HealthRunning)
	if h.Phase == HealthChecking {
		status = metav1.ConditionUnknown
	}
	set(hr, HealthyCondition, status, string(h.Phase), h.Message)
	if !h.Since.IsZero() {
		get(hr, HealthyCondition).LastTransitionTime = metav1.NewTime(h.Since)
	}
	if before.Phase == h.Phase {
		return nil
	}
	return []Event{{Warning: status == metav1.ConditionFalse, Reason: "Health" + string(h.Phase), Message: h.Message}}
}

// resetHealth keeps what was known of one revision from passing for the health of the next.
func resetHealth(hr *helmv2.HelmRelease, revision int) {
	if get(hr, HealthyCondition) == nil {
		return
	}
	message := HealthMessage(revision, "its objects have not been looked at yet")
	SetHealth(hr, Health{Phase: HealthChecking, Message: message, Since: time.Now()})
}

// Unreachable returns the Reachable condition, or nil if nothing is known to keep the release from being read.
func Unreachable(hr *helmv2.HelmRelease) *metav1.Condition { return get(hr, ReachableCondition) }

// MarkUnreachable says why the release can't be read.
func MarkUnreachable(hr *helmv2.HelmRelease, f *failure.Error) {
	set(hr, ReachableCondition, metav1.ConditionFalse, string(f.Reason), f.Message)
}

// MarkReachable says that the release has been read.
func MarkReachable(hr *helmv2.HelmRelease) { remove(hr, ReachableCondition) }

// RemoveMonitorConditions removes the conditions that tell of a release between runs.
func RemoveMonitorConditions(hr *helmv2.HelmRelease) { remove(hr, MonitorConditions...) }
