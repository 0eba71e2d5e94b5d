package helmrelease

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmrun/helmrun/internal/release/notify"
)

// pruneInterval can be short, as a look for runs to prune reads only caches.
const pruneInterval = 5 * time.Second

// GCOptions configures clean-up and alerts.
type GCOptions struct {
	KeepSucceededRuns int
	KeepFailedRuns    int
	CleanupInterval   time.Duration
	DeleteOrphans     bool
	OrphanGrace       time.Duration
	EventsAddr        string
}

func (o *GCOptions) addGCFlags(fs *pflag.FlagSet) {
	fs.IntVar(&o.KeepSucceededRuns, "keep-succeeded-runs", 3,
		"how many runs that succeeded are kept for each release, or -1 for all")
	fs.IntVar(&o.KeepFailedRuns, "keep-failed-runs", 2,
		"how many runs that failed are kept for each release, or -1 for all")
	fs.DurationVar(&o.CleanupInterval, "cleanup-interval", time.Minute,
		"how often to look for stale Leases and orphaned releases")
	fs.BoolVar(&o.DeleteOrphans, "delete-orphans", false,
		"uninstall the releases whose HelmRelease is gone, instead of only reporting them")
	fs.DurationVar(&o.OrphanGrace, "orphan-grace", 10*time.Minute,
		"how long a release must have been an orphan before --delete-orphans removes it")
	fs.StringVar(&o.EventsAddr, "events-addr", "",
		"`URL` to post every event to, as Flux's notification-controller takes them")
}

func (o *GCOptions) validateGC() error {
	switch {
	case o.KeepSucceededRuns < -1 || o.KeepFailedRuns < -1:
		return errors.New("--keep-succeeded-runs and --keep-failed-runs must be 0 or more, or -1 to keep all")
	case o.CleanupInterval <= 0 || o.OrphanGrace < 0:
		return errors.New("--cleanup-interval must be above zero, and --orphan-grace must not be below")
	case o.EventsAddr != "":
		return notify.CheckAddress(o.EventsAddr)
	}
	return nil
}

// addGC adds the periodic cleanups. Like every runnable, they begin once this controller leads and its cache is full.
func (r *reconciler) addGC(mgr manager.Manager) error {
	every := func(interval time.Duration, chore func(context.Context)) error {
		return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			wait.UntilWithContext(ctx, chore, interval)
			return nil
		}))
	}
	return errors.Join(
		every(min(pruneInterval, r.CleanupInterval), r.pruneRuns),
		every(r.CleanupInterval, r.deleteStaleLeases),
		every(r.CleanupInterval, (&orphanCollector{reconciler: r}).collect),
	)
}
