// Package request asks a controller for something by patching a HelmRelease, and waits for its answer.
package request

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Extras add to a request to reconcile.
type Extras struct {
	// Force asks for an install or upgrade even if nothing has changed.
	Force bool
	// Reset zeroes the counts of failures.
	Reset bool
}

type object = map[string]any

// Reconcile asks for hr's source to be polled and its release to be checked now. It updates hr, as the others do.
func Reconcile(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, extras Extras) error {
	return patch(ctx, c, hr, object{"metadata": metadata(ctx, c, hr, extras)})
}

// Suspend stops new work on hr.
func Suspend(ctx context.Context, c client.Client, hr *helmv2.HelmRelease) error {
	return patch(ctx, c, hr, object{"spec": object{"suspend": true}})
}

// Resume lets work on hr go on, beginning with a fresh poll. It lifts a hold, which takes a force.
func Resume(ctx context.Context, c client.Client, hr *helmv2.HelmRelease) error {
	request := metadata(ctx, c, hr, Extras{Force: status.Held(hr)})
	return patch(ctx, c, hr, object{"metadata": request, "spec": object{"suspend": nil}})
}

// metadata gives all the annotations one value: a request to force or reset counts only then.
func metadata(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, extras Extras) object {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	annotations := object{fluxmeta.ReconcileRequestAnnotation: now}
	if extras.Force {
		annotations[fluxmeta.ForceRequestAnnotation] = now
		addRequester(ctx, c, hr, annotations, now)
	}
	if extras.Reset {
		annotations[helmv2.ResetRequestAnnotation] = now
	}
	return object{"annotations": annotations}
}

// addRequester says who makes the request with this value, for the run's ReleaseRun.
// A request goes ahead without that, as it does when it is made with kubectl.
func addRequester(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, annotations object, request string) {
	if user, err := kube.Caller(ctx, c); err == nil {
		annotations[names.RequestedByAnnotation] = releaserun.Requester(hr, request, user)
	}
}

func patch(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, change object) error {
	data, err := json.Marshal(change)
	if err != nil {
		return err
	}
	if err := c.Patch(
		ctx,
		hr,
		client.RawPatch(types.MergePatchType, data),
		client.FieldOwner(names.FieldManager),
	); err != nil {
		return fmt.Errorf("patching HelmRelease %s: %w", client.ObjectKeyFromObject(hr), err)
	}
	return nil
}
