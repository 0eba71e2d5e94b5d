// Package request asks a controller for something by patching a HelmRelease, and waits for its answer.
package request

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/suspension"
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
	return patch(ctx, c, hr, object{"metadata": object{"annotations": requestAnnotations(ctx, c, hr, extras)}})
}

// SuspendOptions are the Reason for a suspension and the time Until which it lasts. Both are optional.
type SuspendOptions = suspension.Terms

// Suspend stops new work on hr. The options replace those of an earlier suspension.
func Suspend(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, opts SuspendOptions) error {
	if err := opts.Check(time.Now()); err != nil {
		return fmt.Errorf("suspending HelmRelease %s: %w", client.ObjectKeyFromObject(hr), err)
	}
	return patch(ctx, c, hr, object{"metadata": object{"annotations": opts.Patch()}, "spec": object{"suspend": true}})
}

// Resume lets work on hr go on, beginning with a fresh poll. It lifts a hold, which takes a force.
func Resume(ctx context.Context, c client.Client, hr *helmv2.HelmRelease) error {
	annotations := requestAnnotations(ctx, c, hr, Extras{Force: status.Held(hr)})
	maps.Copy(annotations, suspension.Terms{}.Patch())
	return patch(ctx, c, hr, object{"metadata": object{"annotations": annotations}, "spec": object{"suspend": nil}})
}

// requestAnnotations gives all the annotations one value: a request to force or reset counts only then.
func requestAnnotations(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, extras Extras) object {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	annotations := object{fluxmeta.ReconcileRequestAnnotation: now}
	if extras.Force {
		annotations[fluxmeta.ForceRequestAnnotation] = now
		addRequester(ctx, c, hr, annotations, now)
	}
	if extras.Reset {
		annotations[helmv2.ResetRequestAnnotation] = now
	}
	return annotations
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
