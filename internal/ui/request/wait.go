package request

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	// rewatchDelay is the pause after a watch has broken.
	rewatchDelay = time.Second
	// quietTime is how long a HelmRelease may go unchanged before it is judged again.
	quietTime  = 5 * time.Second
	unanswered = "no controller has taken up the request yet"
)

// errGaveUp is in the error of a wait that ended before the answer came.
var errGaveUp = errors.New("stopped waiting")

// Wait follows hr, as a request left it, until the controller has answered. It returns the Ready message,
// or an error if the release is not Ready then. It tells progress what it is waiting for.
func Wait(ctx context.Context, c client.WithWatch, hr *helmv2.HelmRelease, progress func(string)) (string, error) {
	w := &waiter{client: c, asked: hr, progress: progress, state: unanswered}
	err := w.wait(ctx, w.judgeReconcile)
	if errors.Is(err, errGaveUp) {
		err = fmt.Errorf("%w. The request stands", err)
	}
	return w.state, err
}

type waiter struct {
	client client.WithWatch
	// asked is the HelmRelease as the request left it.
	asked       *helmv2.HelmRelease
	progress    func(string)
	state, told string
	done        bool
}

// judge looks at one version of the HelmRelease. Its error counts only if it has set done.
type judge func(*helmv2.HelmRelease) error

func (w *waiter) key() client.ObjectKey { return client.ObjectKeyFromObject(w.asked) }

func (w *waiter) tell(state string) {
	if state != w.told {
		w.progress(state)
	}
	w.state, w.told = state, state
}

func (w *waiter) wait(ctx context.Context, judge judge) error {
	// The first watch starts at the request itself, so that no version is missed.
	for err := w.follow(ctx, w.asked, judge); ; err = w.followAnew(ctx, judge) {
		switch {
		case w.done:
			return err
		case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err):
			return fmt.Errorf("the request was made, but HelmRelease %s can't be watched: %w", w.key(), err)
		case err != nil && ctx.Err() == nil:
			w.tell("the cluster does not answer: " + err.Error())
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w for HelmRelease %s (%w): %s", errGaveUp, w.key(), context.Cause(ctx), w.state)
		case <-time.After(rewatchDelay):
		}
	}
}

func (w *waiter) followAnew(ctx context.Context, judge judge) error {
	hr := &helmv2.HelmRelease{}
	if err := w.client.Get(ctx, w.key(), hr); apierrors.IsNotFound(err) {
		return w.fail("was deleted")
	} else if err != nil {
		return err
	}
	return w.follow(ctx, hr, judge)
}

// follow judges hr and each later version. It returns when the wait is done or the watch breaks.
func (w *waiter) follow(ctx context.Context, hr *helmv2.HelmRelease, judge judge) error {
	watcher, err := w.client.Watch(
		ctx,
		&helmv2.HelmReleaseList{},
		client.InNamespace(hr.Namespace),
		client.MatchingFields{"metadata.name": hr.Name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: hr.ResourceVersion}},
	)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for {
		if hr.UID != w.asked.UID || !hr.DeletionTimestamp.IsZero() {
			return w.fail("was deleted")
		}
		if err := judge(hr); w.done {
			return err
		}
		select {
		case <-time.After(quietTime):
		case event := <-watcher.ResultChan():
			var ok bool
			if hr, ok = event.Object.(*helmv2.HelmRelease); !ok {
				return nil
			} else if event.Type == watch.Deleted {
				return w.fail("was deleted")
			}
		}
	}
}

func (w *waiter) judgeReconcile(hr *helmv2.HelmRelease) error {
	const annotation = fluxmeta.ReconcileRequestAnnotation
	ready, stalled := status.Ready(hr), meta.FindStatusCondition(hr.Status.Conditions, fluxmeta.StalledCondition)
	// Someone's later request may have taken the place of ours, and its answer is as good.
	handled := hr.Status.LastHandledReconcileAt
	answered := handled != "" && (handled == w.asked.Annotations[annotation] || handled == hr.Annotations[annotation])
	current := ready.ObservedGeneration == hr.Generation || hr.Status.ObservedGeneration == hr.Generation
	switch {
	case hr.Spec.Suspend:
		return w.fail("was suspended")
	case !answered && status.LastRun(hr).Phase.Open():
		w.tell("an earlier run is still under way")
	case !answered || !current:
		w.tell(unanswered)
	case stalled != nil && stalled.Status == metav1.ConditionTrue && stalled.Message != ready.Message:
		return w.fail(fmt.Sprintf("is stalled (%s): %s\n%s", stalled.Reason, ready.Message, stalled.Message))
	case stalled != nil && stalled.Status == metav1.ConditionTrue:
		return w.fail(fmt.Sprintf("is stalled (%s): %s", stalled.Reason, stalled.Message))
	case ready.Status == metav1.ConditionFalse:
		return w.fail(fmt.Sprintf("is not ready (%s): %s", ready.Reason, ready.Message))
	case ready.Status == metav1.ConditionTrue:
		w.state, w.done = ready.Message, true
	default:
		w.tell(ready.Message)
	}
	return nil
}

func (w *waiter) fail(how string) error {
	w.done = true
	return errors.New("HelmRelease " + w.key().String() + " " + how)
}
