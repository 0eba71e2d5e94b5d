package action

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/lease"
)

// A wait asks every probeInterval whether the cluster is there. An answer that takes probeTimeout counts as none.
const (
	probeInterval = 5 * time.Second
	probeTimeout  = 3 * time.Second
)

var errLongOutage = errors.New("the cluster was out of service for too much of the wait")

// heldUpFunc says whether only an outage keeps the awaited objects from becoming ready.
type heldUpFunc func(context.Context) bool

func neverHeldUp(context.Context) bool { return false }

// withPausingTimeout returns the context of a wait, whose clock stands still while the cluster does not answer:
// no object can become ready then, and a watch only falls silent. It also stands still while the wait is held up,
// for as long again as the time-out at most. As in Helm, a time-out of zero is none.
func (c *kubeClient) withPausingTimeout(
	timeout time.Duration, isHeldUp heldUpFunc,
) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(c.ctx)
	var clock sync.WaitGroup
	if timeout > 0 {
		clock.Go(func() { cancel(c.countDown(ctx, timeout, isHeldUp)) })
	}
	return ctx, func() { cancel(nil); clock.Wait() }
}

// countDown returns the cause of a wait's end.
func (c *kubeClient) countDown(ctx context.Context, timeout time.Duration, isHeldUp heldUpFunc) error {
	var counted, heldUp, lost time.Duration
	for counted < timeout {
		began := time.Now()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(timeout-counted, probeInterval)):
		}
		switch {
		case !c.clusterAnswers(ctx):
			lost += time.Since(began)
		case heldUp < timeout && isHeldUp(ctx):
			heldUp += time.Since(began)
		default:
			counted += time.Since(began)
		}
		if lost > max(timeout, lease.Lifetime) {
			c.outages.note(theCluster)
			return errLongOutage
		}
	}
	return context.DeadlineExceeded
}

// clusterAnswers reads a record that never exists, which takes the storage and needs no further permission.
func (c *kubeClient) clusterAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	secrets := c.checker.Core.CoreV1().Secrets(c.release.Target.StorageNamespace)
	_, err := secrets.Get(ctx, c.release.recordName(0), metav1.GetOptions{})
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return err == nil || answered && !apply.IsOutage(err)
}
