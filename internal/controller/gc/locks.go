package gc

import (
	"context"
	"fmt"

	"github.com/helmrun/helmrun/internal/kube"
)

// ObserveLocks takes a first look at the orphans' locks, and returns how many are held.
// The locks of dead runs then expire together, and not one after another as Inspect or Remove comes to them.
func (c Cleaner) ObserveLocks(ctx context.Context, orphans []Orphan) (held int) {
	for _, orphan := range orphans {
		if orphan.Doubt != "" {
			continue
		}
		// Inspect and Remove report an error.
		holder, _ := c.Locks.FindHolder(ctx, c.Home.Client, orphan.Target.StorageNamespace, orphan.Target.Name)
		if holder != nil {
			held++
		}
	}
	return held
}

// removeExpiredLock frees an orphan's lock if its holder has died, and returns a Doubt if it is alive.
func (c Cleaner) removeExpiredLock(ctx context.Context, orphan Orphan, as *kube.Cluster) error {
	namespace, name := orphan.Target.StorageNamespace, orphan.Target.Name
	held, err := c.Locks.ConfirmHolder(ctx, as.Client, namespace, name)
	if held == nil && err == nil {
		held, err = c.Locks.DeleteExpired(ctx, as.Client, namespace, name)
	}
	switch {
	case err != nil:
		return fmt.Errorf("reading its lock: %w", err)
	case held != nil:
		return locked(held.Name)
	}
	return nil
}
