package lease

import (
	"context"
	"errors"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Keep renews the lock until stop is called, and calls lost if it can't. Renewal outlasts ctx,
// since a run that is told to end still has a record to finish.
func (l Lock) Keep(ctx context.Context, c client.Client, lost func(error)) (stop func(), err error) {
	if err := l.resume(ctx, c); err != nil {
		return nil, err
	}
	return l.KeepFresh(ctx, c, lost), nil
}

// KeepFresh is Keep with no renewal to begin with: for a lock that was taken a moment ago, or a holder that only reads.
func (l Lock) KeepFresh(ctx context.Context, c client.Client, lost func(error)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := l.keep(ctx, c); err != nil {
			lost(err)
		}
	}()
	return func() { cancel(); <-done }
}

// resume makes the first renewal. The caller does nothing meanwhile, so a slow answer need not fail its run.
func (l Lock) resume(ctx context.Context, c client.Client) error {
	for giveUp := l.time().Now().Add(Lifetime); ; {
		err := l.renew(ctx, c)
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil || l.time().Now().After(giveUp) {
			return err
		}
	}
}

func (l Lock) keep(ctx context.Context, c client.Client) error {
	for renewed := l.time().Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-l.time().After(renewInterval):
		}
		began := l.time().Now()
		switch err := l.renew(ctx, c); {
		case err == nil:
			renewed = began
		case errors.Is(err, ErrLost):
			return err
		// The next try could end after the Lease has: give up while nobody else can have it yet.
		case ctx.Err() == nil && l.time().Since(renewed) > Lifetime-2*renewInterval:
			return fmt.Errorf("%w: %w", ErrLost, err)
		}
	}
}

func (l Lock) renew(ctx context.Context, c client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, renewInterval)
	defer cancel()
	// A conflict is someone's request to preempt.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error { return l.touch(ctx, c) })
}

func (l Lock) touch(ctx context.Context, c client.Client) error {
	var lease coordinationv1.Lease
	err := c.Get(ctx, l.key(), &lease)
	switch {
	case apierrors.IsNotFound(err):
		// A terminating namespace deletes the Lease, and then nobody else can make one either.
		if _, err := l.try(ctx, client.NewDryRunClient(c), newObserver(l.time())); apierrors.IsForbidden(err) {
			return nil
		}
		return fmt.Errorf("%w: Lease %s was deleted", ErrLost, l.key())
	case err != nil:
		return fmt.Errorf("renewing Lease %s: %w", l.key(), err)
	case !l.holds(&lease):
		return fmt.Errorf("%w to %s", ErrLost, runName(lease.Annotations[runAnnotation]))
	}
	lease.Spec.RenewTime = new(metav1.NewMicroTime(l.time().Now()))
	return c.Update(ctx, &lease)
}
