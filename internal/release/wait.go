package release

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
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmrun/helmrun/internal/health"
)

// errMoot ends the waits that are left when one has failed.
var errMoot = errors.New("another object failed")

// watching runs write. Jobs and hook pods are watched from before it,
// because one may finish and be deleted before a later watch could see how it ended.
func (c *kubeClient) watching(resources helmkube.ResourceList, write func() (*helmkube.Result, error)) (*helmkube.Result, error) {
	hook := isHook(resources)
	if hook && c.ctx.Err() != nil {
		return nil, context.Cause(c.ctx)
	}
	fleeting := resources.Filter(func(info *resource.Info) bool { return (hook || c.how.waits) && runsOnce(info, hook) })
	if len(fleeting) == 0 {
		return write()
	}
	watch, err := c.checker.Watch(c.ctx, refsOf(fleeting))
	if err != nil {
		// Helm reads the result of a failed update.
		return &helmkube.Result{}, err
	}
	if c.watches == nil {
		c.watches = map[health.Ref]*health.Watch{}
	}
	for _, ref := range refsOf(fleeting) {
		c.watches[ref] = watch
	}
	result, err := write()
	for _, info := range fleeting {
		if written, accessErr := meta.Accessor(info.Object); accessErr == nil && written.GetUID() != "" {
			watch.Expect(refOf(info), written.GetUID(), written.GetGeneration())
		}
	}
	return result, err
}

// runsOnce says whether an object is a Job, or a Pod that is a hook.
func runsOnce(info *resource.Info, hook bool) bool {
	kind := info.Mapping.GroupVersionKind.GroupKind().String()
	return kind == "Job.batch" || kind == "Pod" && hook
}

func (c *kubeClient) stopWatching() {
	for _, watch := range c.watches {
		watch.Stop()
	}
}

func (c *kubeClient) Wait(resources helmkube.ResourceList, timeout time.Duration) error {
	if c.release.Object.GetWaitStrategy() == helmv2.WaitStrategyLegacy {
		return c.waitAsHelm(resources, timeout, c.Client.Wait)
	}
	return c.wait(resources, timeout, health.Options{})
}

func (c *kubeClient) WaitWithJobs(resources helmkube.ResourceList, timeout time.Duration) error {
	if c.release.Object.GetWaitStrategy() == helmv2.WaitStrategyLegacy {
		return c.waitAsHelm(resources, timeout, c.Client.WaitWithJobs)
	}
	return c.wait(resources, timeout, health.Options{Jobs: true})
}

// WatchUntilReady is how Helm waits for a hook.
func (c *kubeClient) WatchUntilReady(resources helmkube.ResourceList, timeout time.Duration) error {
	stop := c.followHooks(resources)
	err := c.wait(resources, timeout, health.Options{Hook: true})
	if tail := stop(); err != nil {
		c.evidence += tail
	}
	return err
}

func (c *kubeClient) WaitForDelete(resources helmkube.ResourceList, timeout time.Duration) error {
	ctx, cancel := withTimeout(c.ctx, timeout)
	defer cancel()
	going := slices.DeleteFunc(refsOf(resources), func(ref health.Ref) bool { return c.staying[ref.ID()] })
	return c.checker.WaitDeleted(ctx, going)
}

// withTimeout follows Helm, for which a time-out of zero is none.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

func (c *kubeClient) wait(resources helmkube.ResourceList, timeout time.Duration, options health.Options) error {
	ctx, cancel := withTimeout(c.ctx, timeout)
	defer cancel()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	attendant, stop := c.attend(options)
	defer stop()
	options.Progress = attendant.progress

	var unwatched []health.Ref
	watches := map[*health.Watch]bool{}
	for _, ref := range refsOf(resources) {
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
			if err := wait(); err != nil && !errors.Is(err, errMoot) {
				abandon(errMoot)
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
		return nil
	}
	if c.ctx.Err() == nil {
		// An outage that has passed excuses nothing: what is unready is so for all to see.
		if _, err := c.checker.Check(c.ctx, refsOf(resources), options); err == nil {
			c.cutOff.Store(false)
		}
		c.evidence = c.checker.Evidence(c.ctx, unready, !options.Hook)
	}
	return errors.New(strings.Join(problems, "; "))
}

// waitAsHelm waits by Helm 3's rules. That wait can't be cancelled, but it only reads, so it may be left behind.
func (c *kubeClient) waitAsHelm(resources helmkube.ResourceList, timeout time.Duration, wait func(helmkube.ResourceList, time.Duration) error) error {
	attendant, stop := c.attend(health.Options{Jobs: true})
	defer stop()
	attendant.watchAll(refsOf(resources))
	done := make(chan error, 1)
	go func() { done <- wait(resources, timeout) }()
	var err error
	select {
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	case err = <-done:
	}
	if err == nil {
		return nil
	}
	// Helm's error does not say what was unready.
	states, _ := c.checker.Check(c.ctx, refsOf(resources), health.Options{Jobs: true})
	states = slices.DeleteFunc(states, func(state health.State) bool { return state.Ready })
	for _, state := range states {
		err = fmt.Errorf("%w; %s %s", err, state.Ref, state.Message)
	}
	c.evidence = c.checker.Evidence(c.ctx, states, true)
	return err
}

func refOf(info *resource.Info) health.Ref {
	apiVersion, kind := info.Mapping.GroupVersionKind.ToAPIVersionAndKind()
	ref := health.Ref{APIVersion: apiVersion, Kind: kind, Name: info.Name}
	if info.Namespaced() {
		ref.Namespace = info.Namespace
	}
	return ref
}

func refsOf(resources helmkube.ResourceList) []health.Ref {
	refs := make([]health.Ref, len(resources))
	for i, info := range resources {
		refs[i] = refOf(info)
	}
	return refs
}
