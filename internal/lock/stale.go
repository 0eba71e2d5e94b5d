package lock

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StaleAfter is how long a Lease goes unrenewed before anyone may remove it. It is well above Lifetime,
// since a run whose next step is slow to start can still take up a Lease that nobody else has.
const StaleAfter = 10 * Lifetime

// SweepStale removes the locks that dead runs have left in a namespace, or in all for "". It returns those that it removed.
func SweepStale(ctx context.Context, c client.Client, namespace string) ([]client.ObjectKey, error) {
	var leases coordinationv1.LeaseList
	if err := c.List(ctx, &leases, client.InNamespace(namespace), client.MatchingLabels{managedByLabel: managedBy}); err != nil {
		return nil, fmt.Errorf("listing Leases: %w", err)
	}
	var (
		removed []client.ObjectKey
		errs    []error
	)
	for i := range leases.Items {
		lease := &leases.Items[i]
		if !strings.HasPrefix(lease.Name, namePrefix) || lease.Spec.RenewTime == nil || time.Since(lease.Spec.RenewTime.Time) < StaleAfter {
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
