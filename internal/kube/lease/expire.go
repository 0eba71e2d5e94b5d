package lease

import (
	"context"
	"errors"
	"fmt"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// staleFactor is how many of its durations a Lease goes unrenewed before it is removed though nobody wants it.
// A run whose next step is slow to start can still take up an expired Lease that nobody else has.
const staleFactor = 10

// DeleteExpired removes a release's Lease if it has expired, and otherwise returns its holder, if it has one.
// A run that starts afterwards need not watch the Lease expire a second time.
func (o *Observer) DeleteExpired(ctx context.Context, c client.Client, namespace, release string) (*Holder, error) {
	lease, err := readLease(ctx, c, namespace, release)
	if lease == nil {
		return nil, err
	}
	if holder := o.holderOf(lease); holder != nil {
		return holder, nil
	}
	switch err := c.Delete(ctx, lease, client.Preconditions{ResourceVersion: &lease.ResourceVersion}); {
	case apierrors.IsConflict(err):
		// It may just have been renewed or taken.
		return o.DeleteExpired(ctx, c, namespace, release)
	case apierrors.IsForbidden(err):
		return nil, nil
	default:
		return nil, client.IgnoreNotFound(err)
	}
}

// DeleteStale removes the locks that dead runs have left in a namespace, or in all for "", and returns them.
// It has to be called repeatedly, as the first observation of a Lease tells nothing.
func (o *Observer) DeleteStale(ctx context.Context, c client.Client, namespace string) ([]client.ObjectKey, error) {
	var leases coordinationv1.LeaseList
	ours := client.MatchingLabels{managedByLabel: managedBy}
	if err := c.List(ctx, &leases, client.InNamespace(namespace), ours); err != nil {
		return nil, fmt.Errorf("listing Leases: %w", err)
	}
	var (
		removed []client.ObjectKey
		errs    []error
	)
	for i := range leases.Items {
		lease := &leases.Items[i]
		if !strings.HasPrefix(lease.Name, namePrefix) || o.unrenewedFor(lease)/staleFactor < durationOf(lease) {
			continue
		}
		// A conflict means that a run has just taken it.
		switch err := c.Delete(ctx, lease, client.Preconditions{ResourceVersion: &lease.ResourceVersion}); {
		case err == nil:
			removed = append(removed, client.ObjectKeyFromObject(lease))
		case !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
			errs = append(errs, fmt.Errorf("removing Lease %s: %w", client.ObjectKeyFromObject(lease), err))
		}
	}
	return removed, errors.Join(errs...)
}
