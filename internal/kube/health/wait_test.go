package health_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

type refs = []health.Ref

func TestWaitForWhatIsReadyCostsOneReadEach(t *testing.T) {
	c := newCluster(t)
	all := refs{c.add(configMap, ""), c.add(deployment, available), c.ref(job)}
	var requests atomic.Int32
	counted := c.through(func(next http.RoundTripper, r *http.Request) (*http.Response, error) {
		requests.Add(1)
		return next.RoundTrip(r)
	})
	c.must(counted.Wait(c.context(), append(all, all[0]), health.Options{Jobs: true}))
	if got := requests.Load(); got != 3 {
		t.Errorf("%d requests", got)
	}
}

func TestWaitFollowsChangesWithoutPolling(t *testing.T) {
	c := newCluster(t)
	web, config := c.add(deployment, ""), c.ref(configMap)
	var gets atomic.Int32
	counted := c.through(func(next http.RoundTripper, r *http.Request) (*http.Response, error) {
		if r.URL.RawQuery == "" {
			gets.Add(1)
		}
		return next.RoundTrip(r)
	})
	step := func(want string, do func()) func([]health.State) {
		return func(unready []health.State) {
			if got := unready[0].Message; got != want {
				t.Errorf("progress %q, want %q", got, want)
			}
			do()
		}
	}
	c.must(counted.Wait(c.context(), refs{web, config}, health.Options{Progress: c.steps(
		step("has 0 of 2 pods ready", func() { c.status(web, "{replicas: 2, readyReplicas: 1}") }),
		step("has 1 of 2 pods ready", func() { c.status(web, available) }),
		step("was not found", func() { c.add(configMap, "") }),
	)}))
	if got := gets.Load(); got != 2 {
		t.Errorf("%d gets", got)
	}
}

func TestWaitNeedsAllReadyAtOnce(t *testing.T) {
	c := newCluster(t)
	web, data := c.add(deployment, available), c.add(claim, "")
	c.must(c.Wait(c.context(), refs{web, data}, health.Options{Progress: c.steps(
		func([]health.State) { c.status(web, "{readyReplicas: 1, availableReplicas: 1}") },
		func([]health.State) { c.status(data, "{phase: Bound}") },
		func([]health.State) { c.status(web, available) },
	)}))
}

func TestWaitFailsEarly(t *testing.T) {
	c := newCluster(t)
	web := c.add(deployment, "")
	c.add(pod, crashing)
	err := c.Wait(c.context(), refs{c.add(claim, ""), web}, health.Options{Progress: c.steps(func([]health.State) {
		c.status(web, `{conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`)
	})})
	c.expect(
		err,
		"Deployment NS/web failed (Progress deadline exceeded) with 0 of 2 pods ready: "+
			"container app of pod web-1 is in CrashLoopBackOff",
	)
}

func TestWaitEndsWithItsContext(t *testing.T) {
	c := newCluster(t)
	web := c.add(deployment, "")
	c.add(pod, crashing)
	for cause, want := range map[error]string{
		context.DeadlineExceeded: "timed out: Deployment NS/web has 0 of 2 pods ready: " +
			"container app of pod web-1 is in CrashLoopBackOff (exit code 3)",
		errors.New("overtaken"): "overtaken: Deployment NS/web has 0 of 2 pods ready",
	} {
		ctx, cancel := context.WithCancelCause(c.context())
		err := c.Wait(ctx, refs{web}, health.Options{Progress: func([]health.State) { cancel(cause) }})
		cancel(nil)
		c.expect(err, want)
		unready, ok := errors.AsType[*health.UnreadyError](err)
		if !ok || !errors.Is(err, cause) || unready.Unready[0].Ref != web {
			t.Errorf("%v doesn't wrap its cause and states", err)
		}
	}
	ctx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	c.expect(c.Wait(ctx, refs{web}, health.Options{}), "timed out: Deployment NS/web")
}

func TestWaitSurvivesBrokenWatches(t *testing.T) {
	answer := func(body string) (*http.Response, error) {
		return &http.Response{
			StatusCode: http.StatusOK,
			Header:     http.Header{"Content-Type": {"application/json"}},
			Body:       io.NopCloser(strings.NewReader(body)),
		}, nil
	}
	for name, broken := range map[string]func() (*http.Response, error){
		"dropped":     func() (*http.Response, error) { return answer("") },
		"unreachable": func() (*http.Response, error) { return nil, errors.New("connection refused") },
		"expired": func() (*http.Response, error) {
			return answer(`{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status",` +
				`"status":"Failure","reason":"Expired","code":410}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			web := c.add(deployment, "")
			var watches atomic.Int32
			mended := make(chan struct{})
			flaky := c.through(func(next http.RoundTripper, r *http.Request) (*http.Response, error) {
				if !isWatch(r) {
					return next.RoundTrip(r)
				}
				switch watches.Add(1) {
				case 1, 2:
					return broken()
				case 3:
					close(mended)
				}
				return next.RoundTrip(r)
			})
			c.must(flaky.Wait(c.context(), refs{web}, health.Options{Progress: c.steps(func([]health.State) {
				<-mended
				c.status(web, available)
			})}))
		})
	}
}

func TestWaitAsATenant(t *testing.T) {
	for _, verbs := range []string{"get, list, watch", "get, watch", "get, list", "get"} {
		t.Run(verbs, func(t *testing.T) {
			c := newCluster(t)
			tenant, web := c.as(verbs), c.ref(deployment)
			c.must(tenant.Wait(c.context(), refs{web}, health.Options{Progress: c.steps(
				func([]health.State) { c.add(deployment, "") },
				func([]health.State) { c.status(web, available) },
			)}))
			c.expect(
				tenant.Wait(c.context(), refs{c.ref(configMap)}, health.Options{}),
				`reading ConfigMap NS/config: configmaps "config" is forbidden`,
			)
		})
	}
}

func TestWaitForANewKind(t *testing.T) {
	c := newCluster(t)
	object, site := c.parse("{apiVersion: example.com/v1, kind: Site, metadata: {name: a}}")
	crd := c.add(
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: sites.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Site, plural: sites},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
		"",
	)
	c.must(c.Wait(c.context(), refs{crd}, health.Options{}))
	testenv.Eventually(t, patience, func() error {
		_, err := c.Dynamic.Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1",
			Resource: "sites"}).
			Namespace(c.namespace).
			Create(t.Context(), object, metav1.CreateOptions{})
		return err
	})
	c.must(c.Wait(c.context(), refs{site}, health.Options{}))
	going := []health.Deletion{c.deletionOf(crd), c.deletionOf(site)}
	c.remove(crd)
	c.must(c.WaitDeleted(c.context(), going))
}

func TestHookPods(t *testing.T) {
	for status, want := range map[string]string{
		"{phase: Succeeded}": "",
		strings.Replace(container("state: {terminated: {exitCode: 7}}"), "Running", "Failed",
			1): "Pod NS/web-1 failed: container app of pod web-1 failed (exit code 7)",
	} {
		c := newCluster(t)
		hook := c.add(pod, "")
		c.expect(c.Wait(c.context(), refs{hook, c.ref(deployment)}, health.Options{Hook: true, Progress: c.steps(
			func([]health.State) { c.status(hook, `{phase: Running, conditions: [{type: Ready, status: "True"}]}`) },
			func([]health.State) { c.status(hook, status) },
		)}), want)
	}
}

func (c *cluster) deletionOf(ref health.Ref) health.Deletion {
	live, err := c.resource(ref).Get(c.context(), ref.Name, metav1.GetOptions{})
	c.must(err)
	return health.Deletion{Ref: ref, UID: live.GetUID()}
}

func TestWaitDeleted(t *testing.T) {
	c := newCluster(t)
	held := c.add("{apiVersion: v1, kind: ConfigMap, metadata: {name: config, finalizers: [example.com/hold]}}", "")
	going := c.deletionOf(held)
	c.remove(held)
	watching := make(chan struct{}, 1)
	observed := c.through(func(next http.RoundTripper, r *http.Request) (*http.Response, error) {
		if isWatch(r) {
			watching <- struct{}{}
		}
		return next.RoundTrip(r)
	})
	done := make(chan error)
	ctx, cancel := context.WithCancelCause(c.context())
	go func() { done <- observed.WaitDeleted(ctx, []health.Deletion{going, {Ref: c.ref(job), UID: "gone"}}) }()
	<-watching
	cancel(context.DeadlineExceeded)
	c.expect(<-done, "timed out: ConfigMap NS/config is being deleted, and waits for its finalizers: example.com/hold")

	ctx = c.context()
	go func() { done <- observed.WaitDeleted(ctx, []health.Deletion{going}) }()
	<-watching
	c.patch(held, "{metadata: {finalizers: null}}")
	c.add(configMap, "") // A successor is not waited for.
	c.must(<-done)

	// Nor is one that has taken the name before the wait begins.
	c.must(c.WaitDeleted(c.context(), []health.Deletion{going}))
}
