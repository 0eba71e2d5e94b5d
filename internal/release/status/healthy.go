package status

import (
	"fmt"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HealthyCondition says how the release is now, where Ready tells of its last rollout.
const HealthyCondition = "Healthy"

// healthMessage is a stored format: the revision tells a change from a relapse, across restarts.
const healthMessage = "Revision %d: "

// How a Health's Detail begins, where the release's objects could be looked at and where they could not.
const (
	ObjectsDetail    = "%d of %d objects are ready"
	UnreadableDetail = "the release can't be read: "
)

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
	Phase HealthPhase
	// Revision is 0 for a release that is no longer installed.
	Revision int
	Detail   string
	// Since is when the revision was first seen ready, unready or neither. Failed goes on from Unhealthy.
	Since time.Time
}

// Objects returns how many objects were seen ready, of how many, if that is known.
func (h Health) Objects() (ready, total int32, known bool) {
	_, err := fmt.Sscanf(h.Detail, ObjectsDetail, &ready, &total)
	return ready, total, err == nil
}

// Unreadable says that the release's cluster did not answer, or refused to.
func (h Health) Unreadable() bool { return strings.HasPrefix(h.Detail, UnreadableDetail) }

// HealthOf reads the Healthy condition.
func HealthOf(hr *helmv2.HelmRelease) Health {
	condition := get(hr, HealthyCondition)
	if condition == nil {
		return Health{}
	}
	h := Health{
		Phase:  HealthPhase(condition.Reason),
		Detail: condition.Message,
		Since:  condition.LastTransitionTime.Time,
	}
	if _, err := fmt.Sscanf(condition.Message, healthMessage, &h.Revision); err == nil {
		h.Detail = condition.Message[min(len(condition.Message), len(fmt.Sprintf(healthMessage, h.Revision))):]
	}
	return h
}

// SetHealth writes the Healthy condition, whose time it keeps itself. It returns an event if the phase has changed.
func SetHealth(hr *helmv2.HelmRelease, h Health) []Event {
	before, message := HealthOf(hr), h.Detail
	if h.Revision > 0 {
		message = fmt.Sprintf(healthMessage, h.Revision) + h.Detail
	}
	status := truth(h.Phase == HealthRunning)
	if h.Phase == HealthChecking {
		status = metav1.ConditionUnknown
	}
	set(hr, HealthyCondition, status, string(h.Phase), message)
	if before.Revision != h.Revision {
		get(hr, HealthyCondition).LastTransitionTime = metav1.Now()
	}
	if before.Phase == h.Phase {
		return nil
	}
	return []Event{{Warning: status == metav1.ConditionFalse, Reason: "Health" + string(h.Phase), Message: message}}
}

// RemoveMonitorConditions removes the conditions that tell of a release between runs.
func RemoveMonitorConditions(hr *helmv2.HelmRelease) {
	remove(hr, HealthyCondition, helmv2.DriftedCondition)
}

// outdateHealth keeps what was known of one revision from passing for the health of the next.
func outdateHealth(hr *helmv2.HelmRelease, revision int) {
	if known := HealthOf(hr); known.Phase != "" && known.Revision != revision {
		SetHealth(hr, Health{
			Phase:    HealthChecking,
			Revision: revision,
			Detail:   "its objects have not been looked at yet",
		})
	}
}
