package gc

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/kube/protect"
)

// holder is what runs that wait for the lock are told.
const holder = "cleanup"

// Doubt is the error of a removal that was refused, and that changed nothing.
type Doubt string

func (d Doubt) Error() string { return string(d) }

func releaseOf(orphan Orphan, as *kube.Cluster) action.Release {
	return action.Release{Cluster: as, Object: orphan.Owner(), Target: orphan.Target, Log: silent{}}
}

// Inspect looks at an orphan's lock and objects through as, and returns a Doubt if Remove would refuse it.
func (c Cleaner) Inspect(ctx context.Context, orphan Orphan, as *kube.Cluster) error {
	switch held, err := c.Locks.ConfirmHolder(ctx, as.Client, orphan.Target.StorageNamespace, orphan.Target.Name); {
	case err != nil:
		return fmt.Errorf("reading its lock: %w", err)
	case held != nil:
		return locked(held.Name)
	}
	return checkRemovable(ctx, orphan, as)
}

func locked(by string) Doubt { return Doubt(by + " holds its lock") }

func checkRemovable(ctx context.Context, orphan Orphan, as *kube.Cluster) error {
	doubt, err := releaseOf(orphan, as).WhyNotRemovable(ctx, orphan.Last.Number, orphan.inUse)
	if doubt != "" {
		return Doubt(doubt)
	}
	return err
}

const lockTimeout = 10 * time.Second

// Remove takes an orphan's lock, judges it again, and uninstalls it through as. It never goes on without the lock.
// It returns the protected objects that it has kept.
func (c Cleaner) Remove(ctx context.Context, orphan Orphan, as *kube.Cluster) (kept []protect.Kept, err error) {
	err = c.whileLocked(ctx, orphan, as, func(held context.Context) error {
		helmRelease := releaseOf(orphan, as)
		helmRelease.Policy = c.Policy
		kept, err = helmRelease.UninstallOrphan(held)
		return err
	})
	return kept, err
}

// whileLocked calls remove if the release still is an orphan once its lock is held.
func (c Cleaner) whileLocked(
	ctx context.Context, orphan Orphan, as *kube.Cluster, remove func(context.Context) error,
) error {
	if err := c.removeExpiredLock(ctx, orphan, as); err != nil {
		return err
	}
	claim := lease.Lock{
		Namespace: orphan.Target.StorageNamespace,
		Release:   orphan.Target.Name,
		Token:     rand.Text(),
		Run:       holder,
	}
	held, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// A request that is cut short may take the lock all the same, and then nobody would free it.
	taking, giveUp := context.WithTimeout(context.WithoutCancel(ctx), lockTimeout)
	defer giveUp()
	var busy error
	if err := claim.Acquire(taking, as.Client, func(by string) { busy = locked(by); giveUp() }); busy != nil {
		return busy
	} else if err != nil {
		return err
	}
	// A lock that can't be freed dies by itself.
	defer func() { _ = claim.Free(context.WithoutCancel(ctx), as.Client) }()
	stop, err := claim.Keep(held, as.Client, cancel)
	if err != nil {
		return err
	}
	defer stop()

	switch now, err := c.Confirm(held, orphan.Target); {
	case err != nil:
		return err
	case now == nil:
		return Doubt("a HelmRelease names it again, or it has just been uninstalled")
	case now.Doubt != "":
		return Doubt(now.Doubt)
	case now.Last != orphan.Last:
		return Doubt("it has just changed")
	}
	if err := checkRemovable(held, orphan, as); err != nil {
		return err
	}
	return remove(held)
}

// silent drops an uninstall's remarks. With no hooks and no wait, its outcome says all.
type silent struct{}

func (silent) Infof(string, string, ...any) {}
func (silent) Progressf(string, ...any)     {}
func (silent) Warnf(string, ...any)         {}
