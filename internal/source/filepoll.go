package source

import (
	"cmp"
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LookWithFiles is Look for hr's chart and its values files, of which it returns a view each, in order.
//
// The chart's view is pending while any of them is, and while one of their sources is halfway through a poll.
// So one commit never shows as a new file beside an old chart, an old file, or a dependency that has not seen it.
// For the same reason, an outage of one of them counts for all that the release takes from that source.
// A mistake in the annotation is the chart's error, and a file's Refusal is the chart's.
func (p *Poller) LookWithFiles(
	ctx context.Context, hr *helmv2.HelmRelease, opts Options, notBefore time.Time,
) (View, []FileView) {
	chart := p.Look(ctx, hr, opts, notBefore)
	requests, mistake := fileRequests(hr, nil)
	parent, consumers := p.fileConsumers(client.ObjectKeyFromObject(hr), requests)
	switch {
	case mistake != nil:
		return View{Err: mistake}, nil
	case len(requests) == 0:
		return chart, nil
	case parent == nil:
		return View{Pending: true}, nil
	}
	for i, c := range consumers {
		if c != nil {
			p.lookAtFile(ctx, c, requests[i], opts, notBefore)
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	parent.told = parent.view()
	outages := outagesOf(append([]*consumer{parent}, consumers...))
	chart = parent.told
	chart.Err = outages.errorOf(parent)
	files := make([]FileView, len(requests))
	for i, c := range consumers {
		if c == nil {
			files[i] = requests[i].view(nil, nil)
			continue
		}
		c.told = c.view()
		var got *built
		if e := c.entry; e != nil {
			got = e.file
			if e.watch.isHalfway() {
				c.told.Pending = true
				e.watch.awaitEnd(c)
			}
		}
		chart.Refusal = cmp.Or(chart.Refusal, c.told.Refusal)
		files[i], chart.Pending = requests[i].view(got, outages.errorOf(c)), chart.Pending || c.told.Pending
	}
	return chart, files
}

// outages has the first outage that one release has met at each of its sources. Its user holds the Poller's lock.
type outages map[*watch]error

func outagesOf(consumers []*consumer) outages {
	found := outages{}
	for _, c := range consumers {
		if c != nil && c.entry != nil && IsOutage(c.entry.err) && found[c.entry.watch] == nil {
			found[c.entry.watch] = c.entry.err
		}
	}
	return found
}

// errorOf returns a consumer's own error, or else the outage of its source.
func (o outages) errorOf(c *consumer) error {
	if c.entry == nil {
		return c.err
	}
	return cmp.Or(c.entry.err, o[c.entry.watch])
}

// fileConsumers returns a release's consumer, and one for each request that needs a source. It drops all others.
func (p *Poller) fileConsumers(key client.ObjectKey, requests []*fileRequest) (*consumer, []*consumer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	parent := p.consumers[key]
	if parent == nil || len(requests)+len(parent.files) == 0 {
		return parent, nil
	}
	consumers, wanted := make([]*consumer, len(requests)), map[string]*consumer{}
	for i, request := range requests {
		if request.isPinnedAbsent() {
			continue
		}
		name := request.String()
		if wanted[name] == nil {
			wanted[name] = parent.files[name]
		}
		if wanted[name] == nil {
			wanted[name] = &consumer{key: key}
		}
		consumers[i] = wanted[name]
	}
	for name, c := range parent.files {
		if wanted[name] == nil {
			p.drop(c)
		}
	}
	parent.files = wanted
	return parent, consumers
}

func (p *Poller) lookAtFile(ctx context.Context, c *consumer, request *fileRequest, opts Options, notBefore time.Time) {
	c.turn.Lock()
	defer c.turn.Unlock()
	c.hr, c.opts, c.file = request.release, opts, request
	w, err := p.describe(ctx, c)

	p.mu.Lock()
	defer p.mu.Unlock()
	c.demand(notBefore)
	p.attach(c, w, err)
}

// isHalfway says whether a poll has answered for some entries, and has yet to for others. The caller holds the lock.
func (w *watch) isHalfway() bool {
	var newest, oldestRunning time.Time
	for _, e := range w.entries {
		if e == w.probe {
			// No release waits for the source's own status.
			continue
		}
		if e.polled.After(newest) {
			newest = e.polled
		}
		if e.running && !e.polled.IsZero() && (oldestRunning.IsZero() || e.polled.Before(oldestRunning)) {
			oldestRunning = e.polled
		}
	}
	return !oldestRunning.IsZero() && oldestRunning.Before(newest)
}

func (w *watch) awaitEnd(c *consumer) {
	if w.awaiting == nil {
		w.awaiting = map[*consumer]bool{}
	}
	w.awaiting[c] = true
}

// awaited returns the consumers that must hear that the poll is no longer halfway.
func (w *watch) awaited() (woken []*consumer) {
	if len(w.awaiting) == 0 || w.isHalfway() {
		return nil
	}
	for c := range w.awaiting {
		if c.news() {
			woken = append(woken, c)
		}
	}
	w.awaiting = nil
	return woken
}

// FetchFiles is the function FetchFiles, but does not download again what a poll has, with the same credentials.
func (p *Poller) FetchFiles(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, at FilesAt, opts Options,
) ([]FileView, error) {
	return fetchFiles(ctx, objects, hr, at, opts, p.commons)
}
