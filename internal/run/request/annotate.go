package request

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/step"
)

const recheck = 500 * time.Millisecond

// conflicts outlasts a run that is writing the status.
var conflicts = wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}

// annotateAll returns how many of the releases it annotated. One that fails or must wait holds up no other.
func annotateAll(
	ctx context.Context,
	s *step.Step,
	releases []helmv2.HelmRelease,
	ask asker,
	patience time.Duration,
) (count int, err error) {
	deadline := time.Now().Add(patience)
	for stale := false; ; stale = true {
		var waiting []helmv2.HelmRelease
		for _, hr := range releases {
			key := client.ObjectKeyFromObject(&hr)
			switch v, failed := annotate(ctx, s.Home.Client, &hr, ask, stale); {
			case apierrors.IsNotFound(failed):
				s.Log.Infof("skipped", "HelmRelease %s is gone", key)
			case failed != nil:
				err = errors.Join(err, fmt.Errorf("annotating HelmRelease %s: %w", key, failed))
			case v.key != "":
				count++
				s.Log.Infof("asked", "for HelmRelease %s %s", key, v.says)
			case v.later && time.Now().Before(deadline):
				waiting = append(waiting, hr)
			default:
				s.Log.Infof("skipped", "HelmRelease %s %s", key, v.says)
			}
		}
		if releases = waiting; len(releases) == 0 {
			return count, err
		}
		select {
		case <-ctx.Done():
			return count, errors.Join(err, context.Cause(ctx))
		case <-time.After(recheck):
		}
	}
}

// annotate writes what ask says, to the very version of hr that ask has seen. A stale hr is read again first.
func annotate(
	ctx context.Context,
	c client.Client,
	hr *helmv2.HelmRelease,
	ask asker,
	stale bool,
) (v decision, err error) {
	err = retry.RetryOnConflict(conflicts, func() error {
		current := hr.DeepCopy()
		if stale {
			current = &helmv2.HelmRelease{}
			if err := c.Get(ctx, client.ObjectKeyFromObject(hr), current); err != nil {
				return err
			}
		}
		stale = true
		if v = ask(current); v.key == "" {
			return nil
		}
		patch := client.MergeFromWithOptions(current.DeepCopy(), client.MergeFromWithOptimisticLock{})
		metav1.SetMetaDataAnnotation(&current.ObjectMeta, v.key, v.value)
		return c.Patch(ctx, current, patch, client.FieldOwner(names.FieldManager))
	})
	return v, err
}
