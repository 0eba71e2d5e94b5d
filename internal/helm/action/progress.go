package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/helmrun/helmrun/internal/kube/health"
)

const (
	// preemptInterval is how often a wait looks whether another run wants its turn.
	preemptInterval = 500 * time.Millisecond
	// explainInterval is how often a wait looks for the causes, which costs a few requests for each unready object.
	explainInterval = 5 * time.Second
)

// errPreempted is in the cause of an action that gave way.
var errPreempted = errors.New("overtaken")

// progressReporter keeps a wait company: it logs what is unready and why, and gives way if it may and is asked to.
type progressReporter struct {
	client  *kubeClient
	options health.Options

	mu      sync.Mutex
	unready []health.Ref
	said    string
	// explained are the unready objects as explain last found them, or nil if it has not yet looked.
	explained []health.State
}

// reportProgress starts a progressReporter, which stop ends. A hook never gives way.
func (c *kubeClient) reportProgress(options health.Options) (a *progressReporter, stop func()) {
	a = &progressReporter{client: c, options: options}
	ctx, cancel := context.WithCancel(c.ctx)
	var group sync.WaitGroup
	group.Go(func() { every(ctx, explainInterval, a.explain) })
	if preemptor := c.release.PreemptedBy; preemptor != nil && !options.Hook {
		group.Go(func() {
			every(ctx, preemptInterval, func(ctx context.Context) {
				if by := preemptor(ctx); by != "" && ctx.Err() == nil {
					c.interrupt(fmt.Errorf("%w by %s", errPreempted, by))
				}
			})
		})
	}
	return a, func() { cancel(); group.Wait() }
}

// preemptibly calls do with a context that ends if another run wants its turn.
func (r Release) preemptibly(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	if r.PreemptedBy != nil {
		watcher.Go(func() {
			every(ctx, preemptInterval, func(ctx context.Context) {
				if by := r.PreemptedBy(ctx); by != "" {
					cancel(fmt.Errorf("%w by %s", errPreempted, by))
				}
			})
		})
	}
	return do(ctx)
}

func every(ctx context.Context, interval time.Duration, do func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			do(ctx)
		}
	}
}

// watchAll is for a wait that reports no progress of its own.
func (p *progressReporter) watchAll(refs []health.Ref) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unready = refs
}

func (p *progressReporter) explain(ctx context.Context) {
	p.mu.Lock()
	refs := slices.Clone(p.unready)
	p.mu.Unlock()
	if states, err := p.client.checker.Check(ctx, refs, p.options); err == nil && ctx.Err() == nil {
		p.progress(states)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.explained = slices.DeleteFunc(states, func(state health.State) bool { return state.Ready })
	}
}

// podsAreKeptOut says whether the wait lacks nothing but pods that others' webhooks keep out, by not answering.
func (p *progressReporter) podsAreKeptOut(ctx context.Context) bool {
	if p.lastExplained() == nil {
		p.explain(ctx)
	}
	webhooks := webhooksKeepingOut(p.lastExplained())
	return len(webhooks) > 0 && !slices.ContainsFunc(webhooks, p.client.ownsWebhook)
}

func (p *progressReporter) lastExplained() []health.State {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.explained
}

func (p *progressReporter) progress(states []health.State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var lines []string
	// Jobs are awaited apart from the rest, so states may speak of only some of the objects.
	for _, state := range states {
		p.unready = slices.DeleteFunc(p.unready, func(ref health.Ref) bool { return ref == state.Ref })
		if !state.Ready {
			p.unready = append(p.unready, state.Ref)
			lines = append(lines, state.String()+" "+state.Message)
		}
	}
	if text := strings.Join(lines, "\n"); text != p.said && text != "" {
		p.said = text
		p.client.release.Log.Progressf("%s", text)
	}
}

// followHooks streams the logs of hook pods, so that they outlive the pods. stop returns their last lines.
func (c *kubeClient) followHooks(refs []health.Ref) (stop func() string) {
	var (
		mu    sync.Mutex
		tail  []string
		stops []func()
	)
	for _, ref := range refs {
		c.release.Log.Infof("hook", "%s", ref)
		stops = append(stops, c.checker.FollowLogs(c.ctx, ref, c.hooksRun[ref.ID()], func(source, text string) {
			c.release.Log.Infof("log", "%s: %s", source, text)
			mu.Lock()
			defer mu.Unlock()
			tail = append(tail[max(0, len(tail)-health.LogLines+1):], source+": "+text)
		}))
	}
	return func() string {
		for _, stop := range stops {
			stop()
		}
		if len(tail) == 0 {
			return ""
		}
		return "Log of the hook:\n  " + strings.Join(tail, "\n  ") + "\n"
	}
}
