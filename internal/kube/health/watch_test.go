package health_test

import (
	"net/http"
	"testing"

	"github.com/helmrun/helmrun/internal/kube/health"
)

func (c *cluster) watch(checker *health.Checker, ref health.Ref) *health.Watch {
	c.t.Helper()
	w, err := checker.Watch(c.t.Context(), refs{ref})
	c.must(err)
	c.t.Cleanup(w.Stop)
	return w
}

// lagging returns a Checker whose watches deliver nothing until catchUp is called.
func (c *cluster) lagging() (checker *health.Checker, catchUp func([]health.State)) {
	gate := make(chan struct{})
	return c.through(func(next http.RoundTripper, r *http.Request) (*http.Response, error) {
		if isWatch(r) {
			select {
			case <-gate:
			case <-r.Context().Done():
			}
		}
		return next.RoundTrip(r)
	}), func([]health.State) { close(gate) }
}

var outcomes = []struct{ name, earlier, status, want string }{
	{"success", jobFailed, jobComplete, ""},
	{"failure", jobComplete, jobFailed, "Job NS/migrate failed (BackoffLimitExceeded)"},
	{"unfinished", jobComplete, "{active: 1}", "Job NS/migrate was deleted before it finished"},
}

// The Job is gone before the wait begins, and an earlier one of its name had another outcome.
func TestTheOutcomeOfAJobThatIsGone(t *testing.T) {
	for _, tc := range outcomes {
		for _, opts := range []health.Options{{Jobs: true}, {Hook: true}} {
			t.Run(tc.name, func(t *testing.T) {
				c := newCluster(t)
				checker, catchUp := c.lagging()
				ref := c.add(job, tc.earlier)
				w := c.watch(checker, ref)
				c.remove(ref)
				_, uid := c.create(job)
				w.Expect(ref, uid, 1)
				c.status(ref, tc.status)
				c.remove(ref)
				opts.Progress = c.steps(catchUp)
				c.expect(w.Wait(c.context(), opts), tc.want)
			})
		}
	}
}

func TestAJobThatGoesDuringTheWait(t *testing.T) {
	for _, tc := range outcomes {
		t.Run(tc.name, func(t *testing.T) {
			c := newCluster(t)
			ref := c.add(job, "")
			c.expect(c.Wait(c.context(), refs{ref}, health.Options{Jobs: true, Progress: c.steps(func([]health.State) {
				c.status(ref, tc.status)
				c.remove(ref)
			})}), tc.want)
		})
	}
}

func TestAFinishedJobThatIsBeingRemoved(t *testing.T) {
	for _, tc := range outcomes[:2] {
		c := newCluster(t)
		ref := c.add(job, tc.status)
		c.patch(ref, "{metadata: {finalizers: [example.com/hold]}}")
		c.remove(ref)
		c.expect(c.Wait(c.context(), refs{ref}, health.Options{Jobs: true}), tc.want)
	}
}

func TestAnUnseenOutcomeIsNoSuccess(t *testing.T) {
	const want = "Job NS/migrate was deleted before its outcome could be read"
	c := newCluster(t)
	ref := c.ref(job)
	c.expect(c.Wait(c.context(), refs{ref}, health.Options{Hook: true}), want)

	w := c.watch(c.as("get"), ref)
	_, uid := c.create(job)
	c.remove(ref)
	w.Expect(ref, uid, 1)
	c.expect(w.Wait(c.context(), health.Options{Jobs: true}), want)
	c.expect(w.Wait(c.context(), health.Options{}), "")
}

func TestAnEarlierGenerationIsNotTakenForTheNew(t *testing.T) {
	for _, told := range []bool{true, false} {
		c := newCluster(t)
		checker, catchUp := c.lagging()
		web, uid := c.create(deployment)
		c.status(web, available)
		w := c.watch(checker, web)
		c.patch(web, "{spec: {minReadySeconds: 1}}")
		if told {
			w.Expect(web, uid, 2)
		}
		c.must(
			w.Wait(
				c.context(),
				health.Options{
					Progress: c.steps(catchUp, func([]health.State) { c.status(web, "{observedGeneration: 2}") }),
				},
			),
		)
	}
}
