package helmrelease

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/internal/release/notify"
	"github.com/helmrun/helmrun/internal/release/status"
)

// postGrace is how long a controller that is stopping waits for its last events to be taken.
const postGrace = 3 * time.Second

// record logs events, records them on hr and posts them. Every event of the controller goes through it.
func (r *reconciler) record(ctx context.Context, hr *helmv2.HelmRelease, events ...status.Event) {
	for _, event := range events {
		r.log.Info(event.Message, "helmrelease", keyOf(hr).String(), "reason", event.Reason)
		if event.Reason == helmv2.DriftDetectedReason {
			r.metrics.Drifts.Inc()
		}
	}
	r.posts.Add(status.KubeEvents(hr, events...)...)
	// A terminating namespace refuses events.
	if err := status.Record(ctx, r.home.Client, hr, events...); err != nil && !apierrors.IsForbidden(err) {
		r.log.Error(err, "recording an event", "helmrelease", keyOf(hr).String())
	}
}

// startPosting opens the queue for --events-addr. It outlasts the manager, since interrupted runs have events too.
func (r *reconciler) startPosting() (stop func()) {
	if r.EventsAddr != "" {
		onPosted := func(event *corev1.Event, outcome notify.Outcome, err error) {
			r.metrics.Posted(outcome)
			if err != nil {
				about := event.InvolvedObject
				r.log.Error(err, "posting an event", "helmrelease", about.Namespace+"/"+about.Name)
			}
		}
		r.posts = notify.NewQueue(notify.NewPoster(r.EventsAddr), onPosted)
	}
	return func() { r.posts.Close(postGrace) }
}
