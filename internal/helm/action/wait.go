package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmkube "helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/health"
)

// errSiblingFailed ends the waits that are left when one has failed.
var errSiblingFailed = errors.New("another object failed")

// watchJobs begins to watch the Jobs and hook pods that are about to be written.
// One may finish and be deleted before a later watch could see how it ended.
func (c *kubeClient) watchJobs(objects []*unstructured.Unstructured, hook bool) error {
	jobs := slices.DeleteFunc(refsOfObjects(objects), func(ref kube.Ref) bool { return !runsOnce(ref, hook) })
	if len(jobs) == 0 {
		return nil
	}
	watch, err := c.checker.Watch(c.ctx, jobs)
	if err != nil {
		return err
	}
	if c.watches == nil {
		c.watches = map[health.Ref]*health.Watch{}
	}
	for _, ref := range jobs {
		c.watches[ref] = watch
	}
	return nil
}

// runsOnce says whether an object is a Job, or a Pod that is a hook.
func runsOnce(object kube.Ref, hook bool) bool {
	kind := object.GroupVersionKind().GroupKind().String()
	return kind == "Job.batch" || kind == "Pod" && hook
}

func (c *kubeClient) stopWatching() {
	for _, watch := range c.watches {
		watch.Stop()
	}
}

func (c *kubeClient) Wait(_ helmkube.ResourceList, timeout time.Duration) error {
	return c.waitForRevision(timeout, c.Client.Wait, health.Options{})
}

func (c *kubeClient) WaitWithJobs(_ helmkube.ResourceList, timeout time.Duration) error {
	return c.waitForRevision(timeout, c.Client.WaitWithJobs, health.Options{Jobs: true})
}

func (c *kubeClient) waitForRevision(
	timeout time.Duration,
	asHelm func(helmkube.ResourceList, time.Duration) error,
	options health.Options,
) error {
	if c.release.BeforeWait != nil {
		c.release.BeforeWait(c.ctx)
	}
	if c.release.Object.GetWaitStrategy() == helmv2.WaitStrategyLegacy {
		return c.waitAsHelm(timeout, asHelm)
	}
	return c.wait(refsOfObjects(c.next.objects), timeout, options)
}

// WatchUntilReady is how Helm waits for a hook.
func (c *kubeClient) WatchUntilReady(resources helmkube.ResourceList, timeout time.Duration) error {
	refs := refsOfObjects(unwrap(resources).objects)
	stop := c.followHooks(refs)
	err := c.wait(refs, timeout, health.Options{Hook: true})
	if tail := stop(); err != nil {
		c.evidence += tail
	}
	return err
}

// WaitForDelete has nothing to do: whatever deletes an object also waits for it.
func (c *kubeClient) WaitForDelete(helmkube.ResourceList, time.Duration) error { return nil }

func (c *kubeClient) awaitGone(deletions []health.Deletion) error {
	ctx, cancel := c.withPausingTimeout(c.how.timeout, neverHeldUp)
	defer cancel()
	return c.checker.WaitDeleted(ctx, deletions)
}

// withTimeout follows Helm, for which a time-out of zero is none.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

func (c *kubeClient) wait(refs []kube.Ref, timeout time.Duration, options health.Options) error {
	reporter, stop := c.reportProgress(options)
	defer stop()
	ctx, cancel := c.withPausingTimeout(timeout, reporter.podsAreKeptOut)
	defer cancel()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	options.Progress = reporter.progress

	var unwatched []health.Ref
	watches := map[*health.Watch]bool{}
	for _, ref := range refs {
		if watch := c.watches[ref]; watch != nil {
			watches[watch] = true
			delete(c.watches, ref)
		} else {
			unwatched = append(unwatched, ref)
		}
	}
	var (
		group    sync.WaitGroup
		mu       sync.Mutex
		problems []string
		unready  []health.State
	)
	await := func(wait func() error) {
		group.Go(func() {
			if err := wait(); err != nil && !errors.Is(err, errSiblingFailed) {
				abandon(errSiblingFailed)
				mu.Lock()
				defer mu.Unlock()
				problems = append(problems, err.Error())
				if failed, ok := errors.AsType[*health.UnreadyError](err); ok {
					unready = append(unready, failed.Unready...)
				}
			}
		})
	}
	await(func() error { return c.checker.Wait(ctx, unwatched, options) })
	for watch := range watches {
		await(func() error { defer watch.Stop(); return watch.Wait(ctx, options) })
	}
	group.Wait()
	if len(problems) == 0 {
		c.outages.forget()
		return nil
	}
	if c.ctx.Err() == nil {
		_, unreadable := c.checker.Check(c.ctx, refs, options)
		c.evidence = c.checker.Evidence(c.ctx, unready, !options.Hook)
		// An outage that has passed excuses nothing: the wait has made up for it.
		clusterIsUp := unreadable == nil || c.ownsWebhook(apply.DownWebhook(unreadable))
		if clusterIsUp && !errors.Is(context.Cause(ctx), errLongOutage) {
			c.outages.forget()
		}
		c.noteRefusedPods(unready)
	}
	return errors.New(strings.Join(problems, "; "))
}

// waitAsHelm waits by Helm 3's rules. That wait can't be cancelled, but it only reads, so it may be left behind.
func (c *kubeClient) waitAsHelm(timeout time.Duration, wait func(helmkube.ResourceList, time.Duration) error) error {
	refs := refsOfObjects(c.next.objects)
	resources, err := c.Client.Build(strings.NewReader(c.store.created.Manifest), false)
	if err != nil {
		return err
	}
	reporter, stop := c.reportProgress(health.Options{Jobs: true})
	defer stop()
	reporter.watchAll(refs)
	done := make(chan error, 1)
	go func() { done <- wait(resources, timeout) }()
	select {
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	case err = <-done:
	}
	if err == nil {
		return nil
	}
	// Helm's error does not say what was unready.
	states, _ := c.checker.Check(c.ctx, refs, health.Options{Jobs: true})
	states = slices.DeleteFunc(states, func(state health.State) bool { return state.Ready })
	for _, state := range states {
		err = fmt.Errorf("%w; %s %s", err, state.Ref, state.Message)
	}
	c.evidence = c.checker.Evidence(c.ctx, states, true)
	c.noteRefusedPods(states)
	return err
}
