package lease

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	testingclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// manualClock moves only when a test moves it, and tells when the code under test has begun to wait.
type manualClock struct {
	*testingclock.FakeClock
	waiting chan struct{}
}

func newManualClock() manualClock {
	return manualClock{testingclock.NewFakeClock(time.Now()), make(chan struct{}, 1)}
}

func (c manualClock) After(d time.Duration) <-chan time.Time {
	defer func() { c.waiting <- struct{}{} }()
	return c.FakeClock.After(d)
}

// fixture is the release web, in a namespace of its own.
type fixture struct {
	*testing.T
	client    client.WithWatch
	namespace string
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	config := testenv.Shared(t).Config
	f := fixture{T: t, namespace: testenv.Namespace(t, config)}
	f.client = f.connect(config)
	return f
}

func (f fixture) connect(config *rest.Config) client.WithWatch {
	cluster, err := kube.New(config)
	f.must(err)
	return cluster.Client
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if got != want {
		f.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (f fixture) is(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Fatalf("got the error %v, want %v", err, want)
	}
}

func (f fixture) lock(run string) Lock {
	return Lock{Namespace: f.namespace, Release: "web", Token: "token of " + run, Run: run}
}

// hold takes a lock that must be free.
func (f fixture) hold(l Lock) Lock {
	f.Helper()
	f.must(l.Acquire(f.Context(), f.client, func(holder string) { f.Fatalf("%s has the lock", holder) }))
	return l
}

// lease returns nil if there is none.
func (f fixture) lease() *coordinationv1.Lease {
	f.Helper()
	lease, err := readLease(f.Context(), f.client, f.namespace, "web")
	f.must(err)
	return lease
}

func (f fixture) holder() string {
	f.Helper()
	if lease := f.lease(); lease != nil {
		return lease.Annotations[runAnnotation]
	}
	return "nobody"
}

// task is code that runs in the background, on a clock of its own.
type task struct {
	fixture
	clock manualClock
	ended chan error
}

func (f fixture) newTask() task { return task{f, newManualClock(), make(chan error, 1)} }

// waits returns once the task waits for its clock.
func (t task) waits() task {
	t.Helper()
	select {
	case <-t.clock.waiting:
	case err := <-t.ended:
		t.Fatalf("it has ended, with the error %v", err)
	}
	return t
}

// ends returns the task's error.
func (t task) ends() error {
	t.Helper()
	select {
	case <-t.clock.waiting:
		t.Fatal("it goes on waiting")
		return nil
	case err := <-t.ended:
		return err
	}
}

func (t task) after(d time.Duration) task {
	t.clock.Step(d)
	return t
}

func (f fixture) acquire(ctx context.Context, l Lock, waiting func(string)) task {
	t := f.newTask()
	l.clock = t.clock
	go func() { t.ended <- l.Acquire(ctx, f.client, waiting) }()
	return t
}

// keep renews a lock until the test ends. The task ends if the lock is lost.
func (f fixture) keep(ctx context.Context, l Lock, c client.Client) task {
	f.Helper()
	t := f.newTask()
	l.clock = t.clock
	stop, err := l.Keep(ctx, c, func(err error) { t.ended <- err })
	f.must(err)
	f.Cleanup(stop)
	return t.waits()
}

func ignore(string) {}

func TestAWaiterGetsTheLockWhenItIsFreed(t *testing.T) {
	f := newFixture(t)
	first, second := f.hold(f.lock("first")), f.lock("second")
	f.hold(first) // A later step of the same run.
	told := ""
	waiter := f.acquire(t.Context(), second, func(holder string) { told += holder })
	waiter.waits().after(retryInterval).waits()
	f.equal("whom it waits for", told, "run first")

	f.must(second.Free(t.Context(), f.client))
	f.equal("the holder, after a Free by another", f.holder(), "first")
	f.must(first.Free(t.Context(), f.client))
	f.must(waiter.after(retryInterval).ends())
	f.equal("the holder", f.holder(), "second")

	f.must(second.Free(t.Context(), f.client))
	f.must(second.Free(t.Context(), f.client))
	f.equal("the holder", f.holder(), "nobody")
}

func TestOneOfManyContendersWins(t *testing.T) {
	f := newFixture(t)
	var tasks []task
	for _, run := range []string{"a", "b", "c", "d", "e", "f"} {
		tasks = append(tasks, f.acquire(t.Context(), f.lock(run), ignore))
	}
	// In the second round they all find that the first winner's Lease has expired.
	for range 2 {
		var losers []task
		for _, contender := range tasks {
			select {
			case <-contender.clock.waiting:
				losers = append(losers, contender)
			case err := <-contender.ended:
				f.must(err)
			}
		}
		f.equal("the winners", len(tasks)-len(losers), 1)
		if tasks = losers; len(tasks) == 5 {
			for _, loser := range tasks {
				loser.after(Lifetime + time.Second)
			}
		}
	}
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	f := newFixture(t)
	f.hold(f.lock("first"))
	ctx, cancel := context.WithCancel(t.Context())
	waiter := f.acquire(ctx, f.lock("second"), ignore).waits()
	cancel()
	f.is(waiter.ends(), context.Canceled)
	f.equal("the holder", f.holder(), "first")
}

func TestALockThatCannotBeMade(t *testing.T) {
	f := newFixture(t)
	config := rest.CopyConfig(testenv.Shared(t).Config)
	config.Impersonate.UserName = "no-permissions"
	f.is(f.lock("first").Acquire(t.Context(), f.connect(config), ignore), ErrUnavailable)

	nowhere := f.lock("first")
	nowhere.Namespace += "-missing"
	f.is(nowhere.Acquire(t.Context(), f.client, ignore), ErrUnavailable)
}

func TestALockExpiresOnTheReadersClock(t *testing.T) {
	for name, skew := range map[string]time.Duration{"behind": -24 * time.Hour, "ahead": 24 * time.Hour} {
		t.Run("the holder's clock is "+name, func(t *testing.T) {
			f := newFixture(t)
			first, clock := f.lock("first"), newManualClock()
			clock.SetTime(time.Now().Add(skew))
			first.clock = clock
			f.hold(first)
			waiter := f.acquire(t.Context(), f.lock("second"), ignore).waits().after(Lifetime).waits()

			clock.Step(time.Second)
			f.must(first.renew(t.Context(), f.client))
			waiter.after(time.Second).waits().after(Lifetime).waits()
			f.equal("the holder, a lifetime after its renewal was seen", f.holder(), "first")

			f.must(waiter.after(time.Second).ends())
			f.equal("the holder", f.holder(), "second")
		})
	}
}

func TestRenewalOutlastsTheRunsContext(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	keeper := f.keep(ctx, f.hold(f.lock("first")), f.client)
	cancel()
	before := f.lease().Spec.RenewTime.Time
	keeper.after(renewInterval).waits()
	f.equal("the time between renewals", f.lease().Spec.RenewTime.Sub(before), renewInterval)
}

func TestALockIsLostToTheRunThatTookIt(t *testing.T) {
	f := newFixture(t)
	first := f.hold(f.lock("first"))
	keeper := f.keep(t.Context(), first, f.client)
	f.must(f.acquire(t.Context(), f.lock("second"), ignore).waits().after(Lifetime + time.Second).ends())
	f.is(keeper.after(renewInterval).ends(), ErrLost)

	_, err := first.Keep(t.Context(), f.client, func(error) {})
	f.is(err, ErrLost)
	f.must(first.Free(t.Context(), f.client))
	f.equal("the holder", f.holder(), "second")
}

func TestALockIsLostWithItsLease(t *testing.T) {
	f := newFixture(t)
	keeper := f.keep(t.Context(), f.hold(f.lock("first")), f.client)
	f.must(f.client.Delete(t.Context(), f.lease()))
	f.is(keeper.after(renewInterval).ends(), ErrLost)
	f.equal("the holder", f.holder(), "nobody")
}

func TestALockOutlivesItsLeaseInATerminatingNamespace(t *testing.T) {
	f := newFixture(t)
	keeper := f.keep(t.Context(), f.hold(f.lock("first")), f.client)
	f.must(f.client.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}}))
	// The API server's admission goes by a cache of namespaces.
	testenv.Eventually(t, time.Minute, func() error {
		probe := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "probe"}}
		if err := f.client.Create(t.Context(), probe, client.DryRunAll); !apierrors.IsForbidden(err) {
			return errors.New("the namespace still takes new objects")
		}
		return nil
	})
	f.must(f.client.Delete(t.Context(), f.lease()))
	keeper.after(renewInterval).waits()
}

func TestAHolderGivesUpInAnOutageBeforeItsLeaseExpires(t *testing.T) {
	f := newFixture(t)
	var down atomic.Bool
	errDown := errors.New("the API server is down")
	flaky := interceptor.NewClient(f.client, interceptor.Funcs{
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.UpdateOption) error {
			if down.Load() {
				return errDown
			}
			return c.Update(ctx, o)
		},
	})
	keeper := f.keep(t.Context(), f.hold(f.lock("first")), flaky)
	failFourRenewals := func() {
		down.Store(true)
		for range 4 {
			keeper.after(renewInterval).waits()
		}
	}
	failFourRenewals()
	down.Store(false)
	keeper.after(renewInterval).waits()

	renewed := keeper.clock.Now()
	failFourRenewals()
	err := keeper.after(renewInterval).ends()
	f.is(err, ErrLost)
	f.is(err, errDown)
	f.equal("whether that was within the Lease's lifetime", keeper.clock.Since(renewed) < Lifetime, true)
}

func TestARollbackAsksTheHolderToYield(t *testing.T) {
	f := newFixture(t)
	first, rollback := f.hold(f.lock("first")), f.lock("undo")
	rollback.RollbackTo = 3
	f.acquire(t.Context(), f.lock("patient"), ignore).waits()
	f.equal("the request of an ordinary waiter", first.PreemptedBy(t.Context(), f.client), "")

	waiter := f.acquire(t.Context(), rollback, ignore).waits()
	f.must(first.renew(t.Context(), f.client))
	f.equal("the request, after a renewal", first.PreemptedBy(t.Context(), f.client), "the rollback of run undo")
	f.equal("the request, to one that has no lock", rollback.PreemptedBy(t.Context(), f.client), "")

	f.must(waiter.after(retryInterval).waits().after(Lifetime + time.Second).ends())
	same := f.lock("undo again")
	same.RollbackTo = 3
	f.acquire(t.Context(), same, ignore).waits()
	f.equal("the request, to a rollback to the same revision", rollback.PreemptedBy(t.Context(), f.client), "")
}

func TestARequestToYieldIsNoRenewal(t *testing.T) {
	f := newFixture(t)
	first := f.lock("first")
	first.Wants = "a state"
	f.hold(first)
	clock := newManualClock()
	observer := newObserver(clock)
	holder, err := observer.DeleteExpired(t.Context(), f.client, f.namespace, "web")
	f.must(err)
	f.equal("the holder", holder.Name+" wants "+holder.Wants, "run first wants a state")

	clock.Step(Lifetime)
	f.must(holder.Preempt(t.Context(), f.client, "a new state"))
	f.equal("the request", first.PreemptedBy(t.Context(), f.client), "a new state")
	clock.Step(time.Second)
	holder, err = observer.DeleteExpired(t.Context(), f.client, f.namespace, "web")
	f.must(err)
	f.equal("whether it is free", holder == nil, true)
	f.equal("the holder", f.holder(), "nobody")
}

func TestALeaseThatIsRenewedAtTheLastMomentIsNotDeleted(t *testing.T) {
	f := newFixture(t)
	first, clock := f.hold(f.lock("first")), newManualClock()
	observer := newObserver(clock)
	racing := interceptor.NewClient(f.client, interceptor.Funcs{
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, opts ...client.DeleteOption) error {
			f.must(first.renew(ctx, c))
			return c.Delete(ctx, o, opts...)
		},
	})
	for range 2 {
		holder, err := observer.DeleteExpired(t.Context(), racing, f.namespace, "web")
		f.must(err)
		f.equal("whether it is held", holder != nil, true)
		clock.Step(Lifetime + time.Second)
	}
	f.equal("the holder", f.holder(), "first")
}

func TestAStaleLeaseIsDeletedAfterTenLifetimes(t *testing.T) {
	f := newFixture(t)
	f.hold(f.lock("first"))
	clock := newManualClock()
	observer := newObserver(clock)
	for _, step := range []struct {
		after  time.Duration
		holder string
	}{{0, "first"}, {staleFactor*Lifetime - time.Second, "first"}, {time.Second, "nobody"}} {
		clock.Step(step.after)
		_, err := observer.DeleteStale(t.Context(), f.client, f.namespace)
		f.must(err)
		f.equal("the holder", f.holder(), step.holder)
	}
}

func TestConfirmHolderTellsALiveRunFromADeadOne(t *testing.T) {
	f := newFixture(t)
	first := f.hold(f.lock("first"))
	var holder *Holder
	confirm := func() task {
		confirming := f.newTask()
		go func() {
			var err error
			holder, err = newObserver(confirming.clock).ConfirmHolder(t.Context(), f.client, f.namespace, "web")
			confirming.ended <- err
		}()
		return confirming.waits()
	}
	confirming := confirm()
	f.must(first.renew(t.Context(), f.client))
	f.must(confirming.after(retryInterval).ends())
	f.equal("whether a run that renews is alive", holder != nil, true)

	f.must(confirm().after(Lifetime).waits().after(time.Second).ends())
	f.equal("whether a run that does not is alive", holder != nil, false)
}
