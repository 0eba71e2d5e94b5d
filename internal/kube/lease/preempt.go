package lease

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Holder is the run that has a release's lock.
type Holder struct {
	// Name is for people, as in "run web-1".
	Name string
	// Wants is the Wants of its Lock.
	Wants string

	lease *coordinationv1.Lease
}

func newHolder(lease *coordinationv1.Lease) *Holder {
	return &Holder{
		Name:  runName(lease.Annotations[runAnnotation]),
		Wants: lease.Annotations[wantsAnnotation],
		lease: lease,
	}
}

// Preempt asks the holder to yield, which it does if it is only waiting for readiness. by completes "overtaken by".
// A conflict means that the Lease has changed since it was read: look again.
func (h *Holder) Preempt(ctx context.Context, c client.Client, by string) error {
	if h.lease.Annotations[preemptAnnotation] != "" {
		return nil
	}
	lease := h.lease.DeepCopy()
	if lease.Annotations == nil {
		lease.Annotations = map[string]string{}
	}
	lease.Annotations[preemptAnnotation] = by
	return client.IgnoreNotFound(c.Update(ctx, lease))
}

// PreemptedBy returns who asks this run to yield, or "".
func (l Lock) PreemptedBy(ctx context.Context, c client.Reader) string {
	var lease coordinationv1.Lease
	if c.Get(ctx, l.key(), &lease) != nil || !l.holds(&lease) {
		return ""
	}
	return lease.Annotations[preemptAnnotation]
}
