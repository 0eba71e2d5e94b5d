// Package lease lets one run at a time act on a Helm release. The lock is a Lease beside Helm's records.
package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Lifetime is how long a reader must see no renewal of a lock before it has expired.
	Lifetime      = 30 * time.Second
	renewInterval = Lifetime / 6
	// retryInterval is how often a waiter looks again.
	retryInterval = 250 * time.Millisecond

	namePrefix         = "helmrun."
	managedByLabel     = "app.kubernetes.io/managed-by"
	managedBy          = "helmrun"
	runAnnotation      = "helmrun.dev/run"
	wantsAnnotation    = "helmrun.dev/wants"
	rollbackAnnotation = "helmrun.dev/rollback-to"
	preemptAnnotation  = "helmrun.dev/overtaken-by"
)

var (
	// ErrUnavailable means that no Lease can be made: the identity may not, or the namespace is missing or terminating.
	ErrUnavailable = errors.New("the release can't be locked")
	// ErrLost means that another run may have the lock by now.
	ErrLost = errors.New("this run has lost the release's lock")
)

// Lock is one run's claim on one release. It is passed from step to step as JSON.
type Lock struct {
	Namespace string `json:"namespace"`
	Release   string `json:"release"`
	// Token is random, because an engine may start a second pod for one run.
	Token string `json:"token"`
	// Run is shown to those who wait.
	Run string `json:"run"`
	Purpose

	// clock is the real one unless a test sets it.
	clock clock.Clock
}

func (l Lock) time() clock.Clock { return cmp.Or[clock.Clock](l.clock, clock.RealClock{}) }

// Purpose is what a run takes the lock for.
type Purpose struct {
	// Wants is the key of the desired state that the run serves, so that only another state preempts it.
	Wants string `json:"wants,omitempty"`
	// RollbackTo is set for a rollback that was asked for. That preempts any run but a rollback to the same revision.
	RollbackTo int `json:"rollbackTo,omitempty"`
}

func (l Lock) key() client.ObjectKey {
	return client.ObjectKey{Namespace: l.Namespace, Name: namePrefix + l.Release}
}

func runName(run string) string {
	if run == "" {
		return "an unnamed run"
	}
	return "run " + run
}

// Acquire waits for the lock, and calls waiting once for each holder that it waits for.
func (l Lock) Acquire(ctx context.Context, c client.Client, waiting func(holder string)) error {
	// Most locks are free. Whatever keeps the Lease from being created, the loop finds out and reports.
	if l.take(ctx, c, l.emptyLease()) == nil {
		return nil
	}
	observer := newObserver(l.time())
	for told := ""; ; {
		holder, err := l.try(ctx, c, observer)
		if err == nil && holder != nil && l.RollbackTo > 0 &&
			holder.lease.Annotations[rollbackAnnotation] != strconv.Itoa(l.RollbackTo) {
			err = holder.Preempt(ctx, c, "the rollback of "+runName(l.Run))
		}
		switch {
		case apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err):
			continue
		case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		case err != nil:
			return fmt.Errorf("taking Lease %s: %w", l.key(), err)
		case holder == nil:
			return nil
		case holder.Name != told:
			told = holder.Name
			waiting(told)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s to free the release's lock: %w", told, context.Cause(ctx))
		case <-l.time().After(retryInterval):
		}
	}
}

// try takes the lock, or returns who has it.
func (l Lock) try(ctx context.Context, c client.Client, observer *Observer) (*Holder, error) {
	lease := l.emptyLease()
	if err := c.Get(ctx, l.key(), lease); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if holder := observer.holderOf(lease); holder != nil && !l.holds(lease) {
		return holder, nil
	}
	existed := lease.ResourceVersion != ""
	err := l.take(ctx, c, lease)
	if existed && apierrors.IsNotFound(err) {
		return l.try(ctx, c, observer)
	}
	return nil, err
}

func (l Lock) emptyLease() *coordinationv1.Lease {
	key := l.key()
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
}

// take makes a Lease ours. It creates one that was not read from the API server.
func (l Lock) take(ctx context.Context, c client.Client, lease *coordinationv1.Lease) error {
	now := metav1.NewMicroTime(l.time().Now())
	lease.Labels = map[string]string{managedByLabel: managedBy}
	lease.Annotations = map[string]string{runAnnotation: l.Run, wantsAnnotation: l.Wants}
	if l.RollbackTo > 0 {
		lease.Annotations[rollbackAnnotation] = strconv.Itoa(l.RollbackTo)
	}
	lease.Spec = coordinationv1.LeaseSpec{
		HolderIdentity:       &l.Token,
		AcquireTime:          &now,
		RenewTime:            &now,
		LeaseDurationSeconds: new(int32(Lifetime.Seconds())),
	}
	if lease.ResourceVersion == "" {
		return c.Create(ctx, lease)
	}
	return c.Update(ctx, lease)
}

func (l Lock) holds(lease *coordinationv1.Lease) bool {
	return ptr.Deref(lease.Spec.HolderIdentity, "") == l.Token
}

// Free gives the lock up, if it is still ours.
func (l Lock) Free(ctx context.Context, c client.Client) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var lease coordinationv1.Lease
		if err := c.Get(ctx, l.key(), &lease); err != nil || !l.holds(&lease) {
			return client.IgnoreNotFound(err)
		}
		unchanged := client.Preconditions{ResourceVersion: &lease.ResourceVersion}
		return client.IgnoreNotFound(c.Delete(ctx, &lease, unchanged))
	})
}
