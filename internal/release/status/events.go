package status

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// userMetadataPrefix begins the annotations of a HelmRelease that Flux copies to its events, for alerts to show.
const userMetadataPrefix = "event.toolkit.fluxcd.io/"

// Event is one to record on a HelmRelease.
type Event struct {
	Warning bool
	Reason  string
	Message string
}

// eventGrace is how long events may still take once their context has ended.
const eventGrace = 3 * time.Second

// Record creates a HelmRelease's events.
func Record(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, events ...Event) error {
	return CreateEvents(ctx, c, KubeEvents(hr, events...)...)
}

// CreateEvents goes on for a moment after ctx has ended. The status already tells of the change,
// so a controller that starts later would make no event for it.
func CreateEvents(ctx context.Context, c client.Client, events ...*corev1.Event) error {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(eventGrace, cancel) })
	defer stop()
	var errs []error
	for _, event := range events {
		errs = append(errs, c.Create(lasting, event))
	}
	return errors.Join(errs...)
}

// KubeEvents returns events as they are recorded and posted, with the annotations that Flux's alerts show.
func KubeEvents(hr *helmv2.HelmRelease, events ...Event) []*corev1.Event {
	var made []*corev1.Event
	began := time.Now()
	for i, event := range events {
		eventType := corev1.EventTypeNormal
		if event.Warning {
			eventType = corev1.EventTypeWarning
		}
		now := metav1.NewTime(began.Add(time.Duration(i)))
		made = append(made, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{
				// As client-go names them, so that a list is in order of time.
				Name:        fmt.Sprintf("%.200s.%x", hr.Name, now.UnixNano()),
				Namespace:   hr.Namespace,
				Annotations: eventAnnotations(hr),
			},
			InvolvedObject: corev1.ObjectReference{
				APIVersion: helmv2.GroupVersion.String(),
				Kind:       helmv2.HelmReleaseKind,
				Namespace:  hr.Namespace,
				Name:       hr.Name,
				UID:        hr.UID,
			},
			Type: eventType, Reason: event.Reason, Message: Truncate(event.Message, maxEvent),
			Source: corev1.EventSource{Component: "helmrun"}, ReportingController: "helmrun",
			FirstTimestamp: now, LastTimestamp: now, Count: 1,
		})
	}
	return made
}

func eventAnnotations(hr *helmv2.HelmRelease) map[string]string {
	facts := map[string]string{
		"revision":   hr.Status.LastAttemptedRevision,
		"token":      hr.Status.LastAttemptedConfigDigest,
		"oci-digest": hr.Status.LastAttemptedRevisionDigest,
	}
	if NeedsKeying(hr) {
		delete(facts, "token")
	}
	if latest := hr.Status.History.Latest(); latest != nil && latest.ChartVersion == hr.Status.LastAttemptedRevision {
		facts["app-version"] = latest.AppVersion
	}
	annotations := map[string]string{}
	for name, value := range facts {
		if value != "" {
			annotations[helmv2.GroupVersion.Group+"/"+name] = value
		}
	}
	for name, value := range hr.Annotations {
		if strings.HasPrefix(name, userMetadataPrefix) {
			annotations[name] = value
		}
	}
	return annotations
}
