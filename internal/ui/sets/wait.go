package sets

import (
	"context"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
)

const (
	// lookInterval suits a status that is small, and is summed up a few times a second at most.
	lookInterval = 500 * time.Millisecond
	// answerPatience bounds the wait for HelmReleases to take up a request.
	answerPatience = 10 * time.Second
	unanswered     = "no controller has taken up the request yet"
)

// follow reads the set until judge is done with it. It tells progress what it is waiting for.
func (s Set) follow(
	ctx context.Context,
	progress func(string),
	check func() (state string, done bool, err error),
) (string, error) {
	for told := ""; ; {
		state, done, err := check()
		if done || err != nil {
			return state, err
		}
		select {
		case <-ctx.Done():
			return "", fmt.Errorf("stopped waiting for %s (%w): %s. The request stands", s, context.Cause(ctx), state)
		case <-time.After(lookInterval):
		}
		fresh := &v1alpha1.HelmReleaseSet{}
		switch err := s.Client.Get(ctx, client.ObjectKeyFromObject(s), fresh); {
		case apierrors.IsNotFound(err), err == nil && (fresh.UID != s.UID || !fresh.DeletionTimestamp.IsZero()):
			return "", fmt.Errorf("%s was deleted", s)
		case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err):
			return "", fmt.Errorf("the request was made, but %s can't be read: %w", s, err)
		case err == nil:
			*s.HelmReleaseSet = *fresh
		case ctx.Err() == nil:
			state = "the cluster does not answer: " + err.Error()
		}
		if state != told {
			progress(state)
			told = state
		}
	}
}

// Wait follows the set, as a request left it, until it is Ready or its rollout has stopped.
func (s Set) Wait(ctx context.Context, progress func(string)) (string, error) {
	return s.follow(ctx, progress, func() (string, bool, error) {
		brief := BriefOf(s.HelmReleaseSet)
		switch {
		case s.Spec.Suspend:
			// It polls nothing, and so never answers.
			return "", true, fmt.Errorf("%s was suspended", s)
		case s.Status.LastHandledReconcileAt != s.Annotations[fluxmeta.ReconcileRequestAnnotation]:
			return unanswered, false, nil
		case brief.Ready == metav1.ConditionFalse:
			return "", true, fmt.Errorf("%s is not ready (%s): %s", s, brief.Reason, brief.Message)
		}
		polled := releaseset.Condition(s.HelmReleaseSet, v1alpha1.PolledCondition)
		if polled.Status == metav1.ConditionFalse {
			return "", true, fmt.Errorf(
				"%s keeps version %s, as its poll failed: %s",
				s, s.Status.Version, polled.Message,
			)
		}
		return brief.Message, brief.Ready == metav1.ConditionTrue, nil
	})
}

// awaitAnswers keeps the failures that are about to be retried from passing for the outcome.
func (s Set) awaitAnswers(ctx context.Context, asked []*helmv2.HelmRelease) {
	// Whatever goes wrong here, the requests stand.
	_ = wait.PollUntilContextTimeout(ctx, lookInterval, answerPatience, true, func(ctx context.Context) (bool, error) {
		asked = slices.DeleteFunc(asked, func(hr *helmv2.HelmRelease) bool {
			err := s.Client.Get(ctx, client.ObjectKeyFromObject(hr), hr)
			return err != nil || hr.Status.LastHandledReconcileAt == hr.Annotations[fluxmeta.ReconcileRequestAnnotation]
		})
		return len(asked) == 0, nil
	})
}

func (s Set) checkRollback(to v1alpha1.Revision) (string, bool, error) {
	sum, brief := s.Status, BriefOf(s.HelmReleaseSet)
	hold, _ := releaseset.HoldOf(s.HelmReleaseSet)
	if _, open := rollbackrequest.Open(s); open {
		return unanswered, false, nil
	}
	// A pending removal takes the place of Held as the reason.
	held := brief.Reason == v1alpha1.HeldReason || brief.Reason == v1alpha1.RemovalPendingReason
	switch {
	case hold.To != to.Revision:
		return "", true, fmt.Errorf(
			"the rollback of %s was refused, or its hold was lifted. Its events say which: "+
				"helmrun status hrset/%s -n %s",
			s, s.Name, s.Namespace,
		)
	case brief.Ready == metav1.ConditionFalse && (brief.Reason == v1alpha1.WriteFailedReason ||
		releaseset.Condition(s.HelmReleaseSet, v1alpha1.AcceptedCondition).Status == metav1.ConditionFalse):
		return "", true, fmt.Errorf("the rollback of %s has stopped: %s", s, brief.Message)
	case sum.Revision != to.Revision || !held:
		return unanswered, false, nil
	case sum.ReadyClusters == sum.DesiredClusters:
		return brief.Message, true, nil
	case s.awaitsReinstallApproval():
		return "", true, fmt.Errorf("the rollback of %s waits: %s", s, brief.Message)
	}
	state := fmt.Sprintf("%d of %d clusters are back on version %s", sum.ReadyClusters, sum.DesiredClusters, to.Version)
	if len(sum.UnreadyClusters) > 0 {
		worst := sum.UnreadyClusters[0]
		state += fmt.Sprintf(". Cluster %s is %s: %s", worst.Name, worst.State, worst.Message)
	}
	return state, false, nil
}
