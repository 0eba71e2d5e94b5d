package schedule

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

var (
	epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	web   = key("web")
)

func key(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: "shop", Name: name}
}

// rig is a Scheduler for three live runs, of which two may be busy.
type rig struct {
	*Scheduler
	clock *clocktesting.FakeClock
	woken []string
}

func newRig() *rig {
	r := &rig{clock: clocktesting.NewFakeClock(epoch)}
	limits := Limits{MaxRuns: 3, MaxBusyRuns: 2, MinRetryDelay: 15 * time.Second, MaxRetryDelay: 15 * time.Minute}
	r.Scheduler = New(limits, r.clock, func(key types.NamespacedName) { r.woken = append(r.woken, key.Name) })
	return r
}

// ask asks for a run of each release, and returns those that got one.
func (r *rig) ask(names ...string) (admitted []string) {
	for _, name := range names {
		if r.Admit(Request{Release: key(name)}) == nil {
			admitted = append(admitted, name)
		}
	}
	return admitted
}

// run takes a request through a whole run.
func (r *rig) run(request Request) *Wait {
	wait := r.Admit(request)
	if wait == nil {
		r.Started(request.Release, request.Inputs)
		r.SetRunState(request.Release, NoRun)
	}
	return wait
}

func delay(wait *Wait) time.Duration {
	if wait == nil {
		return 0
	}
	return wait.For
}

func TestBackoff(t *testing.T) {
	interval := new(5 * time.Minute)
	for name, test := range map[string]struct {
		last    LastRun
		elapsed time.Duration
		want    time.Duration
	}{
		"no run yet":          {LastRun{}, 0, 0},
		"a success":           {LastRun{Phase: v1alpha1.RunSucceeded, Failures: 2}, 0, 0},
		"failures were reset": {LastRun{Phase: v1alpha1.RunFailed, RetryInterval: interval}, 0, 0},
		"a failure in Helm":   {LastRun{Phase: v1alpha1.RunFailed, Failures: 1}, 0, time.Second},
		"the fourth":          {LastRun{Phase: v1alpha1.RunFailed, Failures: 4}, 0, 8 * time.Second},
		"nothing was changed": {LastRun{Phase: v1alpha1.RunBlocked, Failures: 1}, 0, 15 * time.Second},
		"three times":         {LastRun{Phase: v1alpha1.RunBlocked, Failures: 3}, 0, time.Minute},
		"partly served":       {LastRun{Phase: v1alpha1.RunBlocked, Failures: 3}, 50 * time.Second, 10 * time.Second},
		"served":              {LastRun{Phase: v1alpha1.RunBlocked, Failures: 3}, time.Minute, 0},
		"the limit":           {LastRun{Phase: v1alpha1.RunBlocked, Failures: 1 << 40}, 0, 15 * time.Minute},
		"a run died":          {LastRun{Phase: v1alpha1.RunAborted, Failures: 1}, 0, time.Second},
		"and died again":      {LastRun{Phase: v1alpha1.RunAborted, Failures: 2}, 0, 15 * time.Second},
		"RetryOnFailure": {LastRun{Phase: v1alpha1.RunFailed, Failures: 9, RetryInterval: interval}, 0,
			*interval},
		"is for Helm's faults": {LastRun{Phase: v1alpha1.RunAborted, Failures: 1, RetryInterval: interval}, 0,
			time.Second},
	} {
		r := newRig()
		r.clock.Step(test.elapsed)
		test.last.Ended = epoch
		if got := delay(r.Admit(Request{Release: web, Last: test.last})); got != test.want {
			t.Errorf("%s: waits %s, want %s", name, got, test.want)
		}
	}
}

func TestWhatEndsTheBackoff(t *testing.T) {
	obstruct := func(r *rig, next *Request) { r.Obstructed(web, next.Last.Phase) }
	newInputs := func(_ *rig, next *Request) { next.Inputs = "b" }
	restart := func(r *rig, _ *Request) { r.Forget(web) }
	for name, test := range map[string]struct {
		phase   v1alpha1.RunPhase
		stalled bool
		then    func(*rig, *Request)
		ends    bool
	}{
		"nothing": {phase: v1alpha1.RunBlocked, then: func(*rig, *Request) {}},
		"a user's request": {phase: v1alpha1.RunFailed, then: func(r *rig, _ *Request) { r.SkipBackoff(web) },
			ends: true},
		"a request that needed no run": {phase: v1alpha1.RunFailed, then: func(r *rig, _ *Request) {
			r.SkipBackoff(web)
			r.InSync(web)
		}},
		"another Pipeline": {phase: v1alpha1.RunFailed, then: func(_ *rig, n *Request) { n.Pipeline = "own" },
			ends: true},

		"new inputs, where nothing was changed":  {phase: v1alpha1.RunBlocked, then: newInputs, ends: true},
		"new inputs, after a failure in Helm":    {phase: v1alpha1.RunFailed, then: newInputs},
		"an obstacle, where nothing was changed": {phase: v1alpha1.RunBlocked, then: obstruct, ends: true},
		"an obstacle, after a failure in Helm":   {phase: v1alpha1.RunFailed, then: obstruct},
		"an obstacle during the run": {phase: v1alpha1.RunAborted, then: func(r *rig, _ *Request) {
			r.Obstructed(web, v1alpha1.RunRunning)
		}},
		"a restart":                {phase: v1alpha1.RunBlocked, then: restart},
		"a restart, after a stall": {phase: v1alpha1.RunBlocked, stalled: true, then: restart, ends: true},
	} {
		r := newRig()
		request := Request{Release: web, Pipeline: "helm-release", Inputs: "a"}
		r.run(request)
		request.Last = LastRun{Phase: test.phase, Ended: epoch, Failures: 1, Stalled: test.stalled}
		test.then(r, &request)
		if wait := r.run(request); (wait == nil) != test.ends {
			t.Errorf("%s: got %+v, want the back-off to end: %t", name, wait, test.ends)
		}
		if wait := r.run(request); wait == nil || wait.Reason != BackingOff {
			t.Errorf("%s: after one more failure got %+v, want a back-off", name, wait)
		}
	}
}

func TestObstaclesBackOffUntilTheyAreGone(t *testing.T) {
	r := newRig()
	r.run(Request{Release: web, Inputs: "a"})
	if !r.Tried(web, "a") || r.Tried(web, "b") {
		t.Error("the inputs of the run are not remembered")
	}
	for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 30, 30} {
		if got := r.Obstructed(web, v1alpha1.RunFailed); got != seconds*time.Second {
			t.Errorf("got %s, want %d s", got, seconds)
		}
	}
	if r.Tried(web, "a") {
		t.Error("the run's findings still count, though the status has lost them")
	}
	retry := Request{Release: web, Last: LastRun{Phase: v1alpha1.RunFailed, Ended: epoch, Failures: 1}}
	if first, second := r.Admit(retry), r.Admit(retry); first.Message == "" || second.Message != "" {
		t.Errorf("got %+v and %+v, want the obstacle's message to be replaced once", first, second)
	}
	if got := r.Obstructed(web, v1alpha1.RunFailed); got != time.Second {
		t.Errorf("a new obstacle is looked at again after %s", got)
	}
}

func TestHolds(t *testing.T) {
	window := Hold{Wait: Wait{Reason: "Window", For: time.Hour, Message: "closed"}}
	lock := Hold{Wait: Wait{Reason: "Lock", For: time.Second, Message: "locked"}, Minor: true}
	served := LastRun{Phase: v1alpha1.RunFailed, Ended: epoch.Add(-time.Hour), Failures: 1}
	fresh := LastRun{Phase: v1alpha1.RunFailed, Ended: epoch, Failures: 1}
	for name, test := range map[string]struct {
		holds []Hold
		last  LastRun
		want  Wait
	}{
		"the first counts":            {[]Hold{window, lock}, LastRun{}, window.Wait},
		"a minor one":                 {[]Hold{lock}, LastRun{}, lock.Wait},
		"a minor one, before a retry": {[]Hold{lock}, served, Wait{Reason: "Lock", For: time.Second}},
		"another, before a retry":     {[]Hold{window}, served, window.Wait},
		"the back-off comes first":    {[]Hold{window}, fresh, Wait{Reason: BackingOff, For: time.Second}},
	} {
		r := newRig()
		got := r.Admit(Request{Release: web, Holds: test.holds, Last: test.last})
		if live, queued := r.Count(); got == nil || *got != test.want || live+queued > 0 {
			t.Errorf("%s: got %+v with %d live and %d queued, want %+v", name, got, live, queued, test.want)
		}
	}
}

func TestAReleaseGetsABurstOfRunsAndThenOneEveryTenSeconds(t *testing.T) {
	r := newRig()
	for _, step := range []struct {
		pause time.Duration
		want  int
	}{{0, 20}, {9 * time.Second, 0}, {2 * time.Second, 1}, {time.Hour, 20}} {
		r.clock.Step(step.pause)
		runs := 0
		for runs < 100 && r.run(Request{Release: web}) == nil {
			runs++
		}
		if runs != step.want {
			t.Errorf("after %s: %d runs, want %d", step.pause, runs, step.want)
		}
	}
	if wait := r.run(Request{Release: key("other")}); wait != nil {
		t.Errorf("another release must wait too: %+v", wait)
	}
}

// In each case a and b are busy, and c and d are queued in that order.
func TestSlots(t *testing.T) {
	set := func(state RunState, names ...string) func(*rig) {
		return func(r *rig) {
			for _, name := range names {
				r.SetRunState(key(name), state)
			}
		}
	}
	rollback := func(r *rig) { r.Admit(Request{Release: key("e"), Urgent: true}) }
	fix := func(r *rig) { r.Prioritize(key("a")) }
	for name, test := range map[string]struct {
		steps []func(*rig)
		want  []string
		live  int
	}{
		"nothing ends":          {nil, nil, 2},
		"a run ends":            {steps(set(NoRun, "a")), []string{"c"}, 2},
		"a release is deleted":  {steps(func(r *rig) { r.Forget(key("a")) }), []string{"c"}, 2},
		"a run only waits":      {steps(set(Waiting, "a")), []string{"c"}, 3},
		"and is seen again":     {steps(set(Waiting, "a"), set(Busy, "a")), []string{"c"}, 3},
		"waiting runs fill up":  {steps(set(Waiting, "a", "b")), []string{"c"}, 3},
		"runs are parked":       {steps(set(Parked, "a", "b")), []string{"c", "d"}, 2},
		"a parked run goes on":  {steps(set(Parked, "x"), set(Busy, "x"), set(NoRun, "a")), nil, 2},
		"the first gives up":    {steps(set(NoRun, "a"), func(r *rig) { r.Dequeue(key("c")) }), []string{"d"}, 2},
		"a rollback goes first": {steps(rollback, set(NoRun, "a")), []string{"e"}, 2},
		"a fix keeps its slot":  {steps(fix, set(NoRun, "a")), []string{"a"}, 2},
		"and takes no second":   {steps(fix, set(NoRun, "b")), []string{"c"}, 2},
	} {
		r := newRig()
		r.ask("a", "b", "c", "d")
		for _, step := range test.steps {
			step(r)
		}
		if _, waits := r.AwaitsTurn(key("d")); waits == slices.Contains(test.want, "d") {
			t.Errorf("%s: d awaits its turn: %t", name, waits)
		}
		// The last asks first, which must not get it ahead.
		got := r.ask("e", "d", "c", "a")
		slices.Sort(got)
		if live, _ := r.Count(); !slices.Equal(got, test.want) || live != test.live {
			t.Errorf("%s: %v start and %d are live, want %v and %d", name, got, live, test.want, test.live)
		}
		for _, started := range got {
			if !slices.Contains(r.woken, started) {
				t.Errorf("%s: %s was not woken", name, started)
			}
		}
	}
}

func steps(all ...func(*rig)) []func(*rig) { return all }

func TestALongQueueIsLookedAtLessOften(t *testing.T) {
	r := newRig()
	r.ask("a", "b")
	for i, minutes := range []time.Duration{1, 2, 2, 3} {
		wait := r.Admit(Request{Release: key(string(rune('c' + i)))})
		if wait == nil || wait.Reason != Queued || wait.For != minutes*time.Minute {
			t.Errorf("number %d in the queue: got %+v, want %d min", i+1, wait, minutes)
		}
	}
}

func TestCorrectionsOfDriftBackOff(t *testing.T) {
	for n, want := range map[int]time.Duration{1: 15 * time.Second, 2: 30 * time.Second, 99: 15 * time.Minute} {
		if got := newRig().CorrectionDelay(n); got != want {
			t.Errorf("after %d: got %s, want %s", n, got, want)
		}
	}
}
