package source

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/source/artifact"
)

const jitter = 0.05

// watch is one source with one spec. Unless a function says otherwise, its caller holds the Poller's lock.
type watch struct {
	key     string
	entries map[string]*entry
	// probe is the entry for the source's own status, or nil.
	probe   *entry
	memory  *memory
	session *session
	// request is the source's last request to reconcile, and requested is when it was seen to change.
	request   string
	requested time.Time
	// seen holds the substance of each Secret and other object that its polls have read.
	seen map[ref]string
	// awaiting are the consumers that have found a poll halfway.
	awaiting map[*consumer]bool

	ctx    context.Context
	cancel context.CancelFunc
	jobs   sync.WaitGroup

	interval       time.Duration
	ticked, redoAt time.Time
	tick, redo     *time.Timer
	shed           *time.Timer
}

// entry is one chart of a watch.
type entry struct {
	key       string
	watch     *watch
	want      *want
	consumers map[*consumer]bool

	chart    *artifact.Chart
	chartKey string
	answer   Answer
	// file is all that came with chart, if the entry is for a values file.
	file     *built
	err      error
	failures int
	// refusal is the last failure of a signature check, until a poll passes. An outage in between doesn't hide it.
	refusal error
	// recheck says that the chart's signatures are to be checked again, although it is known.
	recheck bool
	// retryAt ends the pause after a failure. failedKey is that of the chart, if only its download failed.
	retryAt   time.Time
	failedKey string
	// demanded says that the next poll does not wait for retryAt to download.
	demanded bool
	// polled is when the poll that gave chart or err began. since is the oldest that will do.
	created, polled, since time.Time
	running                bool
	// requested is when its HelmChart's request to reconcile was seen to change, or its suspension to end.
	requested time.Time
}

func (p *Poller) entryFor(w *want) *entry {
	if watch := p.watches[digestOf(w.Origin)]; watch != nil {
		return watch.entries[digestOf(w)]
	}
	return nil
}

// entryKeys returns the keys of w's watch and entry. last is the entry that its consumer has had so far, or nil.
// A release looks at the sources of all its ancestors, and nearly always finds that they want the same as before.
func entryKeys(w *want, last *entry) (sourceKey, key string) {
	if last != nil && reflect.DeepEqual(last.want, w) {
		return last.watch.key, last.key
	}
	return digestOf(w.Origin), digestOf(w)
}

// enter returns the entry for w, and acts on what has changed in its schedule.
func (p *Poller) enter(w *want, last *entry) *entry {
	now := time.Now()
	sourceKey, key := entryKeys(w, last)
	source := p.watches[sourceKey]
	if source == nil {
		source = &watch{
			key: sourceKey, entries: map[string]*entry{}, memory: newMemory(p.commons),
			request: w.sourceRequest, seen: map[ref]string{}, ticked: now,
		}
		source.ctx, source.cancel = context.WithCancel(p.ctx)
		p.watches[sourceKey] = source
	}
	e := source.entries[key]
	if e == nil {
		e = &entry{key: key, watch: source, want: w, consumers: map[*consumer]bool{}, created: now}
		source.entries[key] = e
	}
	if w.Probe {
		source.probe = e
	}
	before := e.want
	e.want = w
	switch {
	case source.request != w.sourceRequest:
		source.request, source.requested = w.sourceRequest, now
		p.poll(source)
	case !w.suspended && (before.suspended || before.chartRequest != w.chartRequest):
		e.requested = now
		p.demand(e, now)
	}
	if source.tick == nil || w.interval < source.interval {
		p.schedule(source, w.interval)
	}
	return e
}

func (p *Poller) leave(e *entry) {
	w := e.watch
	if w.probe == e {
		w.probe = nil
	}
	if delete(w.entries, e.key); len(w.entries) > 0 {
		p.shedIfUnused(w)
		return
	}
	delete(p.watches, w.key)
	p.read.remove(w)
	w.cancel()
	w.tick.Stop()
	if w.redo != nil {
		w.redo.Stop()
	}
	if w.shed != nil {
		w.shed.Stop()
	}
	last := w.session
	p.working.Go(func() {
		w.jobs.Wait()
		if last != nil {
			last.release()
		}
		w.memory.close()
	})
}

// after calls f under the Poller's lock.
func (p *Poller) after(d time.Duration, f func()) *time.Timer {
	return time.AfterFunc(d, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		f()
	})
}

func (p *Poller) schedule(w *watch, interval time.Duration) {
	if w.interval = interval; w.tick != nil {
		w.tick.Stop()
	}
	spread := time.Duration(float64(interval) * jitter * (2*rand.Float64() - 1))
	w.tick = p.after(time.Until(w.ticked.Add(interval+spread)), func() {
		now, shortest := time.Now(), time.Duration(0)
		for _, e := range w.entries {
			own := e.interval()
			if shortest == 0 || own < shortest {
				shortest = own
			}
			// The charts of one registry may have intervals of their own.
			isDue := own <= interval || now.Sub(e.polled)+interval/2 >= own
			if isDue && !e.want.suspended && !e.skipsInterval() {
				p.start(e, now)
			}
		}
		if w.ticked = now; shortest > 0 {
			p.schedule(w, shortest)
		}
	})
}

func (e *entry) interval() time.Duration {
	shortest := time.Duration(0)
	for c := range e.consumers {
		if shortest == 0 || c.interval < shortest {
			shortest = c.interval
		}
	}
	return shortest
}

func (p *Poller) poll(w *watch) {
	now := time.Now()
	for _, e := range w.entries {
		if !e.want.suspended || e.chart == nil {
			p.demand(e, now)
		}
	}
}

func (p *Poller) sessionSince(w *watch, since time.Time) *session {
	if old := w.session; old == nil || old.began.Before(since) {
		// A Fetch that has borrowed the session may outlive the watch.
		w.session = newSession(p.ctx, w.memory)
		if old != nil {
			p.working.Go(old.release)
		}
	}
	return w.session
}

// demand is start for a person's request or a changed object, which ends the pause after a failure.
func (p *Poller) demand(e *entry, since time.Time) {
	e.demanded = true
	p.start(e, since)
}

// start brings an entry up to date with a poll that began no earlier than since.
func (p *Poller) start(e *entry, since time.Time) {
	if since.After(e.since) {
		e.since = since
	}
	w := e.watch
	if e.running || w.entries[e.key] != e || w.ctx.Err() != nil {
		return
	}
	e.running = true
	if e.recheck || e.chart != nil && e.chart.NeedsCheck() {
		e.chartKey = ""
	}
	s, known := p.sessionSince(w, e.since).acquire(), e.chartKey
	// A chart that has failed is not downloaded again during the pause. If the source still offers it, that stands.
	var standing error
	if e.awaitsDownload() && !e.demanded {
		known, standing = e.failedKey, e.err
	}
	e.demanded = false
	j := &job{want: e.want, session: s, lister: p.objects, get: p.readFor(w, s), recheck: e.recheck}
	// A probe beside a release is part of that release's poll.
	isCounted := p.Polled != nil && (!e.want.Probe || w.isUnused())
	w.jobs.Go(func() {
		began := time.Now()
		got, err := j.poll(w.ctx, known)
		if err == nil {
			got.answer = j.answerOf(w.ctx, got)
		}
		postponed := standing != nil && err == nil && got.key == known
		if postponed {
			err = standing
		}
		if isCounted && w.ctx.Err() == nil && !errors.Is(err, errSuspended) {
			p.Polled(j.Origin.Ref.Kind, time.Since(began), err)
		}
		s.release()
		p.mu.Lock()
		if j.recheck && err == nil {
			e.recheck = false
		}
		woken := p.finish(e, s.began, got, err, postponed)
		p.mu.Unlock()
		for _, c := range woken {
			p.tell(c)
		}
	})
	p.shareWithProbe(w, s)
}

// finish records a job's outcome, and returns those who must hear of it.
// postponed says that err is an earlier job's, and that nothing was tried.
func (p *Poller) finish(e *entry, began time.Time, got built, err error, postponed bool) (woken []*consumer) {
	e.running = false
	// An index from before the release may only lack what it wants.
	if err != nil && began.Before(e.created) {
		p.start(e, e.created)
		return nil
	}
	e.polled, e.err = began, err
	if err == nil || isRefusal(err) {
		e.refusal = err
	}
	if err != nil {
		if !postponed {
			e.noteFailure(got.key)
		}
		p.scheduleRedo(e)
	} else if e.failures = 0; got.key != e.chartKey {
		e.chart, e.chartKey, e.answer = new(got.chart), got.key, got.answer
		if e.want.File != "" {
			e.file = &got
		}
	} else {
		// An included repository may have been edited, and lead to the same chart.
		e.answer.Query = got.answer.Query
	}
	if began.Before(e.since) {
		p.start(e, e.since)
	}
	p.shedIfUnused(e.watch)
	for c := range e.consumers {
		if c.news() {
			woken = append(woken, c)
		}
	}
	return append(woken, e.watch.awaited()...)
}

// readFor reads each object once in a poll, and notes that the watch depends on it.
func (p *Poller) readFor(w *watch, s *session) getter {
	return func(ctx context.Context, r ref) (client.Object, error) {
		return once(ctx, s, "object "+r.String(), func(ctx context.Context) (client.Object, error) {
			p.mu.Lock()
			if p.watches[w.key] == w {
				p.read.add(w, r)
			}
			p.mu.Unlock()
			return p.observe(ctx, r)
		})
	}
}

// observe reads an object, and polls the sources that last saw it otherwise. It takes the lock itself.
func (p *Poller) observe(ctx context.Context, r ref) (client.Object, error) {
	obj, err := reading(p.objects)(ctx, r)
	if _, missing := errors.AsType[missingError](err); err != nil && !missing {
		return nil, err
	}
	now := substance(obj)
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := range p.read.byRef[r] {
		before, ok := w.seen[r]
		if w.seen[r] = now; ok && before != now {
			p.poll(w)
		}
	}
	return obj, err
}
