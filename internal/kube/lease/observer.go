package lease

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxRenewals bounds an Observer's memory. Forgetting a renewal only makes its Lease expire later.
const maxRenewals = 10_000

// Observer tells live Leases from expired ones by its own clock, as client-go's leader election does.
// A Lease has expired once this Observer has seen no renewal of it for the Lease's duration. The holder's clock
// may be wrong, so renewTime is only compared with its earlier values.
//
// An Observer is safe for concurrent use, and one can serve several clusters.
type Observer struct {
	// firstSeen maps a renewal to the time.Time at which it was first read.
	firstSeen *lru.Cache
	clock     clock.Clock
}

// renewal identifies one write by a Lease's holder. It leaves out the resourceVersion,
// which another run's request to preempt changes too.
type renewal struct {
	lease     types.UID
	holder    string
	renewTime int64
}

// NewObserver returns an Observer that has seen nothing, and so takes every held Lease to be live.
func NewObserver() *Observer { return newObserver(clock.RealClock{}) }

func newObserver(clock clock.Clock) *Observer {
	return &Observer{firstSeen: lru.New(maxRenewals), clock: clock}
}

func renewalOf(lease *coordinationv1.Lease) renewal {
	last := renewal{lease: lease.UID, holder: ptr.Deref(lease.Spec.HolderIdentity, "")}
	if lease.Spec.RenewTime != nil {
		last.renewTime = lease.Spec.RenewTime.UnixMicro()
	}
	return last
}

func durationOf(lease *coordinationv1.Lease) time.Duration {
	if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return Lifetime
}

// unrenewedFor records a Lease that has just been read, and returns how long it has been seen without a renewal.
func (o *Observer) unrenewedFor(lease *coordinationv1.Lease) time.Duration {
	last := renewalOf(lease)
	cached, _ := o.firstSeen.Get(last)
	if since, seen := cached.(time.Time); seen {
		return o.clock.Since(since)
	}
	o.firstSeen.Add(last, o.clock.Now())
	return 0
}

// holderOf returns nil for a Lease that has no holder, or has expired.
func (o *Observer) holderOf(lease *coordinationv1.Lease) *Holder {
	if ptr.Deref(lease.Spec.HolderIdentity, "") == "" || o.unrenewedFor(lease) > durationOf(lease) {
		return nil
	}
	return newHolder(lease)
}

// readLease returns a release's Lease, or nil if there is none or the client may not use Leases.
func readLease(ctx context.Context, c client.Reader, namespace, release string) (*coordinationv1.Lease, error) {
	lease := &coordinationv1.Lease{}
	switch err := c.Get(ctx, Lock{Namespace: namespace, Release: release}.key(), lease); {
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return lease, nil
}

// FindHolder returns the run that holds a release's lock, or nil if none does or none can.
// A run that has died counts as the holder until the Observer has seen its Lease expire.
func (o *Observer) FindHolder(ctx context.Context, c client.Reader, namespace, release string) (*Holder, error) {
	lease, err := readLease(ctx, c, namespace, release)
	if lease == nil {
		return nil, err
	}
	return o.holderOf(lease), nil
}

// ConfirmHolder is FindHolder for a caller that asks only once. If the lock is held, it waits until the Lease is
// renewed, is freed or expires. It waits no longer than Lifetime, whatever duration the Lease claims.
func (o *Observer) ConfirmHolder(ctx context.Context, c client.Reader, namespace, release string) (*Holder, error) {
	first, err := o.FindHolder(ctx, c, namespace, release)
	if first == nil {
		return nil, err
	}
	for {
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for %s to renew the release's lock: %w", first.Name, context.Cause(ctx))
		case <-o.clock.After(retryInterval):
		}
		lastLook := o.unrenewedFor(first.lease) > Lifetime
		holder, err := o.FindHolder(ctx, c, namespace, release)
		if holder == nil || renewalOf(holder.lease) != renewalOf(first.lease) || lastLook {
			return holder, err
		}
	}
}
