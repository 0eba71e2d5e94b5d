package helmrelease_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const (
	leases   = "coordination.k8s.io/v1/Lease/"
	webLease = leases + "helmrun.web"

	// A Lease's duration is shorter here than a run's, but leaves a busy machine time to renew it.
	leaseSeconds      = 10
	renewalsPerSecond = 5

	slowClock = -40 * time.Second
	fastClock = time.Hour
)

func clockReading(skew time.Duration) string {
	return time.Now().Add(skew).UTC().Format(metav1.RFC3339Micro)
}

// lease writes the Lease of a run named by-hand, whose clock is off by skew.
func lease(r *rig, name string, seconds int, skew time.Duration) {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease,
  metadata: {name: %s, labels: {app.kubernetes.io/managed-by: helmrun}, annotations: {helmrun.dev/run: by-hand}},
  spec: {holderIdentity: a, leaseDurationSeconds: %d, renewTime: %q}}`, name, seconds, clockReading(skew)))
}

// leaseWriter patches a Lease again and again, until it is stopped or the test ends.
type leaseWriter struct {
	*rig
	writes atomic.Int64
	stop   func()
}

func keepPatching(r *rig, name string, patch func() string) *leaseWriter {
	r.T.Helper()
	ctx, cancel := context.WithCancel(r.T.Context())
	var running sync.WaitGroup
	w := &leaseWriter{rig: r, stop: func() { cancel(); running.Wait() }}
	object := r.Object(leases + name)
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			// A test notices a Lease that has gone or changed hands by looking at it.
			_ = r.Client.Patch(ctx, object, client.RawPatch(types.JSONPatchType, []byte(patch())))
			w.writes.Add(1)
		}, time.Second/renewalsPerSecond)
	})
	r.T.Cleanup(w.stop)
	return w
}

const whileHeldByHand = `{"op": "test", "path": "/spec/holderIdentity", "value": "a"}`

// liveHolder takes a Lease and renews it with a clock that is off by skew.
func liveHolder(r *rig, name string, seconds int, skew time.Duration) *leaseWriter {
	r.T.Helper()
	lease(r, name, seconds, skew)
	return keepPatching(r, name, func() string {
		return fmt.Sprintf(`[%s, {"op": "add", "path": "/spec/renewTime", "value": %q}]`,
			whileHeldByHand, clockReading(skew))
	})
}

// keepOnFor returns after enough further writes to fill that many seconds.
func (w *leaseWriter) keepOnFor(seconds int64) {
	w.T.Helper()
	want := w.writes.Load() + seconds*renewalsPerSecond
	testenv.Eventually(w.T, releasetest.Patience, func() error {
		if got := w.writes.Load(); got < want {
			return fmt.Errorf("%d of %d writes of the Lease are done", got, want)
		}
		return nil
	})
}

func TestALiveHolderWithASlowClockKeepsTheLock(t *testing.T) {
	t.Parallel()
	for name, contend := range map[string]func(*rig){
		"from the controller": func(r *rig) { start(r) },
		"from a run": func(r *rig) {
			var run sync.WaitGroup
			run.Go(func() { byHand(r.T.Context(), r, quiet, release(r, "waiter")) })
			r.T.Cleanup(run.Wait)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			holder := liveHolder(r, "helmrun.web", leaseSeconds, slowClock)
			r.Create("web")
			contend(r)
			holder.keepOnFor(leaseSeconds + 5)
			r.Equal("the records while the lock is held", r.Records("web"), "")
			r.Equal("the holder", r.Field(webLease, "spec", "holderIdentity"), "a")

			holder.stop()
			r.AwaitRecords("web", "1:deployed")
		})
	}
}

func TestADeadHolderWithAFastClockLosesTheLock(t *testing.T) {
	t.Parallel()
	deadHolder := func(r *rig) {
		lease(r, "helmrun.web", 2, fastClock)
		// Requests to preempt change the Lease, but are no renewals.
		keepPatching(r, "helmrun.web", func() string {
			const path = "/metadata/annotations/helmrun.dev~1overtaken-by"
			return fmt.Sprintf(`[%s, {"op": "add", "path": %q, "value": %q}]`, whileHeldByHand, path, clockReading(0))
		})
	}
	t.Run("to a run", func(t *testing.T) {
		r := newRig(t)
		deadHolder(r)
		r.Create("web")
		ctx, cancel := context.WithTimeout(t.Context(), releasetest.Patience)
		defer cancel()
		r.Equal("the run's problem", byHand(ctx, r, quiet, release(r, "heir")), "")
		r.Equal("records", r.Records("web"), "1:deployed")
	})
	t.Run("to the controller, whose run does not wait again", func(t *testing.T) {
		r := newRig(t)
		deadHolder(r)
		dead := r.Object(webLease).GetUID()
		start(r)
		r.Create("web", gated)
		r.AwaitRecords("web", "1:pending-install")
		// A run that has to watch a Lease expire takes it over in place.
		r.Equal("whether the run found the dead Lease", r.Object(webLease).GetUID() == dead, false)
	})
	t.Run("to the deletion of its HelmRelease", func(t *testing.T) {
		r := newRig(t)
		start(r)
		r.Create("web")
		r.AwaitRevision("web", 1)
		r.AwaitGone(webLease)
		deadHolder(r)
		r.Delete("web")
		r.Equal("records", r.Records("web"), "")
	})
	t.Run("to helmrun cleanup", func(t *testing.T) {
		r := newRig(t)
		stop := start(r)
		r.Create("web")
		r.AwaitRevision("web", 1)
		stop()
		orphan(r, "web")
		deadHolder(r)
		typed(r, "cleanup", 0, "Waiting up to 30s", "$NS/web orphaned")
		r.Equal("the holder after a listing", r.Field(webLease, "spec", "holderIdentity"), "a")
		typed(r, "cleanup --delete", 0, "$NS/web removed")
		r.Equal("records", r.Records("web"), "")
	})
}

func TestStaleLeasesAreRemoved(t *testing.T) {
	r := newRig(t)
	outside := r.NewNamespace()
	// A Lease is stale after ten durations. This one has expired by the end, but its run may take it up again.
	lease(r, "helmrun.between-steps", 9, -time.Hour)
	liveHolder(r, "helmrun.live", 1, -time.Hour)
	lease(r, "helmrun-leader", 1, -time.Hour)
	lease(outside, "helmrun.web", 1, -time.Hour)
	r.Apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: helmrun.unlabelled},
  spec: {leaseDurationSeconds: 1, renewTime: "2020-01-01T00:00:00.000000Z"}}`)
	lease(r, "helmrun.zz", 1, fastClock)
	stop := start(r, "--cleanup-interval=200ms")
	r.AwaitGone(leases + "helmrun.zz")
	stop()
	r.Field(leases + "helmrun.between-steps")
	r.Field(leases + "helmrun.live")
	r.Field(leases + "helmrun-leader")
	r.Field(leases + "helmrun.unlabelled")
	outside.Field(webLease)
}
