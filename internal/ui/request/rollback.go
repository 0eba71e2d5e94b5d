package request

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	withdrawTimeout = 10 * time.Second
	tryLocal        = "If the controller is down, run the command again with --local"
)

// ErrRefused is in the error of a rollback that was refused, with nothing changed.
var ErrRefused = errors.New("the rollback was refused")

// Rollback has the controller roll hr back to a revision, or for 0 to the last good one, and follows that to its end.
// It returns the message of the hold. If ctx ends before a controller has taken the request up, it is withdrawn,
// since a rollback hours later would surprise everyone.
func Rollback(
	ctx context.Context,
	c client.WithWatch,
	hr *helmv2.HelmRelease,
	revision int,
	progress func(string),
) (string, error) {
	r := &rollback{
		waiter:  waiter{client: c, asked: hr, progress: progress},
		request: rollbackValue(revision),
		began:   time.Now(),
	}
	earlier := r.refusals(ctx)
	if err := AskForRollback(ctx, c, hr, revision); err != nil {
		return "", err
	}
	err := r.wait(ctx, r.judge)
	switch {
	case errors.Is(err, errGaveUp):
		return "", r.giveUp(ctx, err)
	case errors.Is(err, ErrRefused):
		for _, event := range slices.Backward(r.refusals(ctx)) {
			if !slices.ContainsFunc(earlier, func(e corev1.Event) bool { return e.UID == event.UID }) {
				return "", fmt.Errorf("%w: %s", err, event.Message)
			}
		}
		return "", fmt.Errorf(
			"%w, or the request withdrawn. The reason is in the HelmRelease's events. To list the revisions: "+
				"helmrun history %s -n %s",
			err, hr.Name, hr.Namespace,
		)
	}
	return r.state, err
}

// AskForRollback makes the request of Rollback, and does not wait for the answer.
func AskForRollback(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, revision int) error {
	annotations := object{rollbackrequest.Annotation(hr): rollbackValue(revision)}
	addRequester(ctx, c, hr, annotations, rollbackValue(revision))
	return patch(ctx, c, hr, object{"metadata": object{"annotations": annotations}})
}

func rollbackValue(revision int) string {
	if revision == 0 {
		return names.PreviousRevision
	}
	return strconv.Itoa(revision)
}

// WithdrawRollback removes the request to roll back that hr bears, unless hr has changed since it was read.
// One that comes from a manifest is noted as handled, so that the next apply does not make it again.
func WithdrawRollback(ctx context.Context, c client.Client, hr *helmv2.HelmRelease) error {
	change := client.MergeFromWithOptions(hr.DeepCopy(), client.MergeFromWithOptimisticLock{})
	rollbackrequest.Accept(hr, true)
	if request, open := rollbackrequest.Open(hr); open {
		delete(hr.Annotations, request.Annotation)
	}
	releaserun.DropStaleRequester(hr)
	if err := c.Patch(ctx, hr, change, client.FieldOwner(rollbackrequest.FieldManager)); err != nil {
		return fmt.Errorf("patching HelmRelease %s: %w", client.ObjectKeyFromObject(hr), err)
	}
	return nil
}

type rollback struct {
	waiter
	began time.Time
	// request is the annotation's value, and once it is taken up, the revision that the controller chose.
	request string
	// run is the one that the controller has named for it.
	run string
}

func (r *rollback) judge(hr *helmv2.HelmRelease) error {
	request, open := rollbackrequest.Open(hr)
	if !open {
		return r.conclude(hr)
	}
	revision, run, taken := request.Revision, request.Run, request.Run != ""
	if chosen := taken && r.request == names.PreviousRevision; revision != r.request && !chosen {
		return r.fail("has had another request since, for a rollback to revision " + revision)
	}
	ready, last := status.Ready(hr), status.LastRun(hr)
	switch {
	case taken && last.Phase.Open() && !r.hasRunSince(hr):
		r.tell("for an earlier run to give way: " + ready.Message)
	case taken && r.hasRunSince(hr) && !last.Phase.Open() && last.Phase != v1alpha1.RunAborted:
	case taken && (r.hasRunSince(hr) || ready.Status == metav1.ConditionUnknown):
		r.tell(ready.Message)
	case taken:
		r.tell("for run " + run + " to start")
	case ready.Status == metav1.ConditionFalse && ready.Message != status.Ready(r.asked).Message:
		r.tell(unanswered + ". Meanwhile: " + ready.Message)
	case time.Since(r.began) >= quietTime:
		r.tell(unanswered + ". " + tryLocal)
	default:
		r.tell("for the controller to take up the request")
	}
	if taken {
		r.request, r.run = revision, run
	}
	return nil
}

// hasRunSince says whether a run has begun or ended since the request was made.
func (r *rollback) hasRunSince(hr *helmv2.HelmRelease) bool {
	return !equality.Semantic.DeepEqual(
		meta.FindStatusCondition(hr.Status.Conditions, status.LastRunCondition),
		meta.FindStatusCondition(r.asked.Status.Conditions, status.LastRunCondition),
	)
}

// conclude judges a HelmRelease whose request the controller has removed.
func (r *rollback) conclude(hr *helmv2.HelmRelease) error {
	ready, last := status.Ready(hr), status.LastRun(hr)
	latest, before := hr.Status.History.Latest(), r.asked.Status.History.Latest()
	holds := status.Held(hr) && latest != nil && latest.Status == string(decide.Deployed)
	// A hold that was there before says nothing of this request. A broken watch may have missed the run's name.
	ran := r.run != "" && r.hasRunSince(hr)
	switch {
	case holds && (ran && last.Phase == v1alpha1.RunSucceeded || before == nil || latest.Version > before.Version):
		r.state, r.done = ready.Message, true
		return nil
	case ran:
		return r.fail(
			fmt.Sprintf(
				"was not rolled back: %s\nFor more: helmrun logs %s -n %s",
				ready.Message, hr.Name, hr.Namespace,
			),
		)
	}
	r.done = true
	return ErrRefused
}

// refusals returns the events that tell of refused requests, oldest first.
// It has none for a user who may not list events.
func (r *rollback) refusals(ctx context.Context) []corev1.Event {
	var list corev1.EventList
	_ = r.client.List(ctx, &list, client.InNamespace(r.asked.Namespace),
		client.MatchingFields{"involvedObject.uid": string(r.asked.UID), "reason": status.RollbackRefusedReason})
	return list.Items
}

func (r *rollback) giveUp(ctx context.Context, why error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	withdrawn := false
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		hr := &helmv2.HelmRelease{}
		if err := r.client.Get(ctx, r.key(), hr); err != nil {
			return err
		}
		request, open := rollbackrequest.Open(hr)
		if withdrawn = open && r.run == "" && request.Value() == r.request; !withdrawn {
			return nil
		}
		return WithdrawRollback(ctx, r.client, hr)
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w. The request stands, as it could not be withdrawn: %w", why, err)
	case withdrawn:
		return fmt.Errorf(
			"no controller took up the request to roll back HelmRelease %s, so it is withdrawn. %s",
			r.key(), tryLocal,
		)
	}
	return fmt.Errorf("%w. The rollback goes on", why)
}
