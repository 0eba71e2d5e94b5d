package source

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// View is what a Poller knows of a release's chart.
type View struct {
	// Chart is the last good one for the present spec, or nil.
	Chart *artifact.Chart
	// Answer says what Chart was found for.
	Answer Answer
	// Pin holds a release at Chart for as long as the source allows.
	Pin string
	// Err is that of the latest poll.
	Err error
	// Refusal is the last failure of a signature check, if no poll has passed since.
	Refusal error
	// Pending says that the answer is on its way, and that the rest may be out of date.
	Pending bool
}

func (v View) equal(other View) bool {
	if (v.Chart == nil) != (other.Chart == nil) || v.Chart != nil && *v.Chart != *other.Chart {
		return false
	}
	if v.Answer != other.Answer {
		return false
	}
	if v.Err == nil || other.Err == nil {
		return v.Err == nil && other.Err == nil
	}
	// A release shows the message, so any change in it is news.
	return v.Err.Error() == other.Err.Error()
}

// Poller polls each source once for all the releases that use it.
//
// A consumer is a release, or the status of a source. Those that ask for the same thing share an entry, and entries of
// one source share a watch.
type Poller struct {
	// Polled, if set before the first Look, is told of each poll, from any goroutine.
	Polled func(kind string, took time.Duration, err error)

	objects client.Reader
	wake    func(types.NamespacedName)
	commons *commons

	ctx     context.Context
	cancel  context.CancelFunc
	working sync.WaitGroup

	// mu guards these and everything they lead to. It is never held while waiting on a source or calling wake.
	mu        sync.Mutex
	consumers map[types.NamespacedName]*consumer
	watches   map[string]*watch
	named     interest[*consumer]
	read      interest[*watch]
}

// NewPoller returns a Poller that calls wake, from any goroutine, for a release whose view has changed or is no longer
// pending.
func NewPoller(objects client.Reader, wake func(types.NamespacedName)) *Poller {
	p := &Poller{
		objects: objects, wake: wake, commons: newCommons(),
		consumers: map[types.NamespacedName]*consumer{}, watches: map[string]*watch{},
		named: newInterest[*consumer](), read: newInterest[*watch](),
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Start returns when ctx ends, once polling has stopped and its temporary files are gone.
func (p *Poller) Start(ctx context.Context) error {
	<-ctx.Done()
	p.mu.Lock()
	p.cancel()
	for _, c := range p.consumers {
		p.drop(c)
	}
	p.mu.Unlock()
	p.working.Wait()
	return nil
}

// Look registers hr as a consumer and returns its view, without waiting on any source.
// If the last poll began before notBefore, it polls now, and the view is pending until that ends.
func (p *Poller) Look(ctx context.Context, hr *helmv2.HelmRelease, opts Options, notBefore time.Time) View {
	return p.look(ctx, &consumer{key: client.ObjectKeyFromObject(hr)}, hr, opts, notBefore)
}

// look registers c, unless there is a consumer with its key.
func (p *Poller) look(
	ctx context.Context,
	c *consumer,
	hr *helmv2.HelmRelease,
	opts Options,
	notBefore time.Time,
) View {
	p.mu.Lock()
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return View{Pending: true}
	}
	if known := p.consumers[c.key]; known != nil {
		c = known
	}
	p.consumers[c.key] = c
	p.mu.Unlock()

	c.turn.Lock()
	defer c.turn.Unlock()
	c.hr, c.opts = essence(hr), opts
	w, err := p.describe(ctx, c)

	p.mu.Lock()
	defer p.mu.Unlock()
	c.demand(notBefore)
	p.attach(c, w, err)
	c.told = c.view()
	return c.told
}

// Changed says that an object was created, changed or deleted. It returns at once.
func (p *Poller) Changed(kind string, key types.NamespacedName) {
	r := ref{kind, key.Namespace, key.Name}
	p.mu.Lock()
	defer p.mu.Unlock()
	for c := range p.named.byRef[r] {
		p.refresh(c)
	}
	if len(p.read.byRef[r]) > 0 {
		p.working.Go(func() { _, _ = p.observe(p.ctx, r) })
	}
}

// Recheck has the next poll verify a release's chart and values files again. A signature in a registry can be revoked
// or deleted while the chart stays the same.
func (p *Poller) Recheck(hr types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	release := p.consumers[hr]
	if release == nil {
		return
	}
	for _, c := range append(slices.Collect(maps.Values(release.files)), release) {
		if e := c.entry; e != nil && e.chart != nil && e.chart.Verified != "" {
			e.recheck = true
		}
	}
}

// Forget ends a release's interest. A source with no consumer left is no longer polled.
func (p *Poller) Forget(hr types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.consumers[hr]; c != nil {
		p.drop(c)
	}
}

// Fetch is the function Fetch, but takes from the latest poll what that has found. It reads Secrets anew,
// and shares nothing between different credentials or keys.
func (p *Poller) Fetch(
	ctx context.Context,
	objects client.Reader,
	hr *helmv2.HelmRelease,
	pin string,
	opts Options,
) (artifact.Chart, []byte, error) {
	w, err := describe(ctx, reading(objects), hr, pin, opts)
	if err != nil {
		return artifact.Chart{}, nil, err
	}
	p.mu.Lock()
	if e := p.entryFor(w); w.suspended && e != nil && e.chart != nil {
		w.Pin = e.chart.Revision
	}
	p.mu.Unlock()
	if err := w.holdIfSuspended(hr); err != nil {
		return artifact.Chart{}, nil, err
	}
	// The latest poll may predate the pin, or have failed, so a failure is checked against the source.
	asked := time.Now()
	for since := (time.Time{}); ; since = asked {
		s := p.borrow(w.Origin, since)
		if s == nil {
			chart, archive, err := fetchAlone(ctx, objects, w, p.commons)
			return chart, bytes.Clone(archive), err
		}
		got, err := (&job{want: w, session: s, get: reading(objects), lister: objects}).run(ctx, "")
		s.release()
		if err == nil || ctx.Err() != nil || !s.began.Before(asked) || failure.Of(err, failure.SourceNotReady).Stalled {
			return got.chart, bytes.Clone(got.archive), err
		}
	}
}

// borrow returns a session of a source that is polled for a chart, or nil. The caller must release it.
func (p *Poller) borrow(o origin, since time.Time) *session {
	key := digestOf(o)
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.watches[key]; w != nil && !w.isUnused() {
		return p.sessionSince(w, since).acquire()
	}
	return nil
}

// interest relates objects to those who must hear of their changes.
type interest[T comparable] struct {
	byRef map[ref]map[T]bool
	refs  map[T][]ref
}

func newInterest[T comparable]() interest[T] {
	return interest[T]{map[ref]map[T]bool{}, map[T][]ref{}}
}

func (i interest[T]) add(who T, r ref) {
	if i.byRef[r] == nil {
		i.byRef[r] = map[T]bool{}
	}
	if !i.byRef[r][who] {
		i.byRef[r][who], i.refs[who] = true, append(i.refs[who], r)
	}
}

func (i interest[T]) remove(who T) {
	for _, r := range i.refs[who] {
		if delete(i.byRef[r], who); len(i.byRef[r]) == 0 {
			delete(i.byRef, r)
		}
	}
	delete(i.refs, who)
}
