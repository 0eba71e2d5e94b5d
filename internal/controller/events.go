package controller

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/internal/status"
)

// record logs events and records them on hr. Every event of the controller goes through it.
func (r *reconciler) record(ctx context.Context, hr *helmv2.HelmRelease, events ...status.Event) {
	for _, event := range events {
		r.log.Info(event.Message, "helmrelease", keyOf(hr).String(), "reason", event.Reason)
	}
	// A terminating namespace refuses events.
	if err := status.Record(ctx, r.home.Client, hr, events...); err != nil && !apierrors.IsForbidden(err) {
		r.log.Error(err, "recording an event", "helmrelease", keyOf(hr).String())
	}
}
