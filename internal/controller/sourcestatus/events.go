package sourcestatus

import (
	"context"
	"fmt"
	"strings"

	eventv1 "github.com/fluxcd/pkg/apis/event/v1beta1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/release/status"
)

// newArtifactReason is Flux's for a new revision. Alerts select by it.
const newArtifactReason = "NewArtifact"

// eventFor returns what is new in a status, if anything. Comparing with the stored one keeps a restart silent.
func eventFor(s *sourceObject, next sourceStatus, suspended bool) (event status.Event, isNews bool) {
	before, ready := conditionOf(s.Status, fluxmeta.ReadyCondition), conditionOf(next, fluxmeta.ReadyCondition)
	event = status.Event{Reason: ready.Reason, Message: ready.Message}
	switch {
	case suspended:
		event = status.Event{Reason: fluxmeta.SuspendedReason, Message: "Not polled while suspended"}
		wasPolled := before.Status == metav1.ConditionTrue && before.Reason != fluxmeta.SuspendedReason
		wasRetried := meta.IsStatusConditionTrue(s.Status.Conditions, fluxmeta.ReconcilingCondition)
		return event, s.Status.isEmpty() || wasPolled || wasRetried
	case ready.Status == metav1.ConditionFalse:
		event.Warning = true
		// The message is news to a person whenever it differs.
		return event, before.Status != ready.Status || before.Reason != ready.Reason || before.Message != ready.Message
	case ready.Status != metav1.ConditionTrue:
		return event, false
	case next.revision() != s.Status.revision() && next.Artifact != nil:
		if !s.isChart() {
			event.Reason = newArtifactReason
		}
		return event, true
	}
	return event, before.Status != ready.Status || before.Reason != ready.Reason
}

// record logs, records and posts the event for a status that has just been written.
func (c *Controller) record(ctx context.Context, s *sourceObject, next sourceStatus, suspended bool) {
	event, isNews := eventFor(s, next, suspended)
	if !isNews {
		return
	}
	c.Log.Info(event.Message, "source", s.String(), "reason", event.Reason)
	recorded := kubeEvent(s, next, event)
	c.Post(recorded.DeepCopy())
	// A terminating namespace refuses events.
	if err := status.CreateEvents(ctx, c.Home.Client, recorded); err != nil && !apierrors.IsForbidden(err) {
		c.Log.Error(err, "recording an event", "source", s.String())
	}
}

// kubeEvent has the annotations that Flux's alerts show.
func kubeEvent(s *sourceObject, next sourceStatus, event status.Event) *corev1.Event {
	annotations := map[string]string{}
	for name, value := range s.Annotations {
		if strings.HasPrefix(name, eventv1.Group+"/") {
			annotations[name] = value
		}
	}
	eventType := corev1.EventTypeWarning
	if !event.Warning {
		eventType = corev1.EventTypeNormal
		if revision := next.revision(); revision != "" {
			annotations[sourcev1.GroupVersion.Group+"/"+eventv1.MetaRevisionKey] = revision
		}
	}
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			// As client-go names them, so that a list is in order of time.
			Name:        fmt.Sprintf("%.200s.%x", s.Name, now.UnixNano()),
			Namespace:   s.Namespace,
			Annotations: annotations,
		},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: sourcev1.GroupVersion.String(),
			Kind:       s.kind.name,
			Namespace:  s.Namespace,
			Name:       s.Name,
			UID:        s.UID,
		},
		Type: eventType, Reason: event.Reason, Message: event.Message,
		Source: corev1.EventSource{Component: "helmrun"}, ReportingController: "helmrun",
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}
