package status

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	clientretry "k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrGone means that the HelmRelease that a run was for has been deleted.
var ErrGone = errors.New("the HelmRelease no longer exists")

// Patch stores hr's status if it differs from before's, and reports whether it did. It fails with a conflict
// if anyone has written to the HelmRelease since it was read, so that no other writer's condition is lost.
func Patch(ctx context.Context, c client.Client, before, hr *helmv2.HelmRelease) (bool, error) {
	if equality.Semantic.DeepEqual(before.Status, hr.Status) {
		return false, nil
	}
	return true, c.Status().Patch(ctx, hr, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// Publish concludes a run on the live HelmRelease, whose spec may have moved on since the run read it as seen.
// It returns the HelmRelease as written, and the events to record.
func Publish(
	ctx context.Context,
	c client.Client,
	seen *helmv2.HelmRelease,
	run Run,
	r Report,
) (*helmv2.HelmRelease, []Event, error) {
	var (
		written *helmv2.HelmRelease
		events  []Event
	)
	// About 20 s in all, which outlasts a restart of the API server.
	patience := wait.Backoff{Duration: 10 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: 12}
	worthRetrying := func(err error) bool {
		return ctx.Err() == nil && !errors.Is(err, ErrGone) && !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err)
	}
	err := clientretry.OnError(patience, worthRetrying, func() error {
		live := &helmv2.HelmRelease{}
		err := c.Get(ctx, client.ObjectKeyFromObject(seen), live)
		if apierrors.IsNotFound(err) || err == nil && live.UID != seen.UID {
			return ErrGone
		} else if err != nil {
			return err
		}
		if written != nil && run.Attempt > 0 && !LastRun(live).Phase.Open() {
			// The last try was stored after all, and must not be counted twice.
			return nil
		}
		concluded := seen.DeepCopy()
		concluded.Status = *live.Status.DeepCopy()
		// An older run leaves a newer run's status alone.
		r.Declined = r.Declined || live.Status.LastAttemptedGeneration > seen.Generation
		events = Conclude(concluded, run, r)
		written = live.DeepCopy()
		written.Status = concluded.Status
		_, err = Patch(ctx, c, live, written)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("writing the status of HelmRelease %s: %w", client.ObjectKeyFromObject(seen), err)
	}
	return written, events, nil
}
