package source

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// consumer is one release, or the status of one source.
type consumer struct {
	key types.NamespacedName
	// isSource says that hr only stands in for a source. wake then takes the place of the Poller's.
	isSource bool
	wake     func()

	// turn is held from reading the source to attaching, so that an older reading never replaces a newer.
	// It guards hr, opts and file, and is taken before the Poller's lock.
	turn sync.Mutex
	hr   *helmv2.HelmRelease
	opts Options
	// file is set if the consumer is one of a release's values files. The release's own has those in files, by name.
	file  *fileRequest
	files map[string]*consumer

	// Either entry is set, or err says why there is none.
	entry    *entry
	err      error
	failures int
	retry    *time.Timer
	interval time.Duration
	// since is notBefore, brought back to this machine's present if it lay in the future.
	notBefore, since time.Time
	// told is the view that the release last saw or was woken for.
	told            View
	queued, dropped bool
}

// essence copies what describe reads, and leaves out values, which may be large.
func essence(hr *helmv2.HelmRelease) *helmv2.HelmRelease {
	annotations := maps.Clone(hr.Annotations)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: hr.Namespace, Name: hr.Name, Annotations: annotations},
		Spec: helmv2.HelmReleaseSpec{
			Chart:    hr.Spec.Chart.DeepCopy(),
			ChartRef: hr.Spec.ChartRef.DeepCopy(),
			Interval: hr.Spec.Interval,
			// They say whose permissions the source would steer.
			ServiceAccountName: hr.Spec.ServiceAccountName,
			KubeConfig:         hr.Spec.KubeConfig.DeepCopy(),
		},
		Status: helmv2.HelmReleaseStatus{
			History:               hr.Status.History.DeepCopy(),
			LastAttemptedRevision: hr.Status.LastAttemptedRevision,
		},
	}
}

func (c *consumer) demand(notBefore time.Time) {
	if notBefore.Equal(c.notBefore) {
		return
	}
	c.notBefore, c.since = notBefore, notBefore
	if now := time.Now(); notBefore.After(now) {
		c.since = now
	}
}

func (c *consumer) view() View {
	e := c.entry
	if e == nil {
		return View{Err: c.err, Pending: c.err == nil}
	}
	v := View{Err: e.err, Refusal: e.refusal}
	v.Pending = e.polled.IsZero() || !e.want.suspended && e.polled.Before(c.since)
	if e.chart != nil {
		v.Chart, v.Answer, v.Pin = new(*e.chart), e.answer, e.chart.Revision
		// A bucket's revision is gone as soon as any of its files changes.
		if e.want.Origin.Bucket != nil && !e.want.ByRevision {
			v.Pin = e.chart.Version
		}
	}
	return v
}

// news says whether the release must be woken, and takes it that it will be.
func (c *consumer) news() bool {
	v := c.view()
	if c.dropped || v.Pending || !c.told.Pending && v.equal(c.told) {
		return false
	}
	c.told = v
	return true
}

// tell wakes a consumer. The caller holds no lock.
func (p *Poller) tell(c *consumer) {
	if c.isSource {
		c.wake()
		return
	}
	p.wake(c.key)
}

// describe notes each object before it reads it, so that no change falls between the two. The caller holds c.turn.
func (p *Poller) describe(ctx context.Context, c *consumer) (*want, error) {
	p.mu.Lock()
	p.named.remove(c)
	p.mu.Unlock()
	get := func(ctx context.Context, r ref) (client.Object, error) {
		p.mu.Lock()
		if !c.dropped {
			p.named.add(c, r)
		}
		p.mu.Unlock()
		return reading(p.objects)(ctx, r)
	}
	if c.file != nil {
		return c.file.describe(ctx, get, c.opts)
	}
	w, err := describe(ctx, get, c.hr, "", c.opts)
	if err == nil && c.isSource {
		err = w.forStatus()
	}
	return w, err
}

// refresh reads a consumer's source again, in the background.
func (p *Poller) refresh(c *consumer) {
	if c.queued || c.dropped {
		return
	}
	c.queued = true
	p.working.Go(func() {
		c.turn.Lock()
		p.mu.Lock()
		c.queued = false
		p.mu.Unlock()
		w, err := p.describe(p.ctx, c)
		p.mu.Lock()
		p.attach(c, w, err)
		news := c.news()
		p.mu.Unlock()
		c.turn.Unlock()
		if news {
			p.tell(c)
		}
	})
}

// attach moves a consumer to the entry for what it now wants. The caller holds both locks.
func (p *Poller) attach(c *consumer, w *want, err error) {
	if c.dropped {
		return
	}
	if c.retry != nil {
		c.retry.Stop()
	}
	if err == nil && w.suspended {
		if e := p.entryFor(w); e == nil || e.chart == nil {
			err = w.holdIfSuspended(c.hr)
		}
	}
	wasSuspended := c.isSource && errors.Is(c.err, errSuspended)
	if c.err = err; err != nil {
		p.move(c, nil)
		isSuspended := c.isSource && errors.Is(err, errSuspended)
		if !isSuspended && !failure.Of(err, failure.SourceNotReady).Stalled {
			c.failures++
			c.retry = p.after(backOff(c.failures, longestReread), func() { p.refresh(c) })
		}
		return
	}
	c.failures, c.interval = 0, w.interval
	if wasSuspended {
		c.since = time.Now()
	}
	p.move(c, p.enter(w, c.entry))
	if c.isSource {
		// A source's status says which request has been handled.
		c.since = slices.MaxFunc([]time.Time{c.since, c.entry.requested, c.entry.watch.requested}, time.Time.Compare)
	}
	if e := c.entry; e.polled.IsZero() || !w.suspended && e.polled.Before(c.since) {
		p.demand(e, c.since)
	}
}

// move joins the new entry before it leaves the old, so that a source which both use is not forgotten.
func (p *Poller) move(c *consumer, to *entry) {
	from := c.entry
	if c.entry = to; to != nil {
		to.consumers[c] = true
	}
	if from != nil && from != to {
		if delete(from.consumers, c); len(from.consumers) == 0 {
			p.leave(from)
		}
	}
}

func (p *Poller) drop(c *consumer) {
	if c.dropped = true; c.retry != nil {
		c.retry.Stop()
	}
	p.move(c, nil)
	p.named.remove(c)
	for _, file := range c.files {
		p.drop(file)
	}
	if p.consumers[c.key] == c {
		delete(p.consumers, c.key)
	}
}
