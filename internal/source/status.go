package source

import (
	"context"
	"errors"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/source/artifact"
)

const (
	// minLoginInterval spares a registry: a login finds no new chart, and a change of the Secret is polled at once.
	minLoginInterval = 10 * time.Minute
	// shedDelay is long enough for the releases of a controller that has just started to ask for their charts.
	shedDelay = time.Minute
)

// Health is what a Poller knows of a source object itself, whatever releases ask of it.
type Health struct {
	// Found is from the last good poll of the present spec, or nil.
	// For a HelmChart it is the chart. For any other kind it has only a Revision, a URL and Verified.
	Found *artifact.Chart
	// Err is that of the latest poll.
	Err error
	// Lacking says that Err is of a source that answers, and lacks the chart, version, tag or branch.
	Lacking bool
	// Missing is the kind of the object whose absence Err reports, or empty.
	Missing string
	// Pending says that the source has yet to be polled for its present spec and request to reconcile.
	Pending bool
	// Suspended says that the source is not polled, because it is suspended or, for a HelmChart, its own source is.
	Suspended bool
}

// LookAtSource is Look for a source object. It shares each poll with the releases that use the source.
// wake is called, from any goroutine, when the answer has changed or is no longer pending.
func (p *Poller) LookAtSource(
	ctx context.Context,
	kind string,
	key types.NamespacedName,
	opts Options,
	wake func(),
) Health {
	// A release may add the check that the policy asks for.
	opts.RequireVerified = false
	c := &consumer{key: sourceKey(kind, key), isSource: true, wake: wake}
	view := p.look(ctx, c, standIn(kind, key), opts, time.Time{})
	if errors.Is(view.Err, errSuspended) {
		return Health{Suspended: true}
	}
	health := Health{Found: view.Chart, Err: view.Err, Lacking: isLacking(view.Err), Pending: view.Pending}
	if missing, ok := errors.AsType[missingError](view.Err); ok {
		health.Missing = missing.Kind
	}
	return health
}

// ForgetSource ends what LookAtSource began.
func (p *Poller) ForgetSource(kind string, key types.NamespacedName) { p.Forget(sourceKey(kind, key)) }

// sourceKey can't be that of a release, as no object's name holds a slash.
func sourceKey(kind string, key types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{Namespace: key.Namespace, Name: kind + "/" + key.Name}
}

// standIn returns a release that uses a source from the source's own namespace, and asks for nothing of its own.
// Describing it holds the source to the same refusals and the same rules of trust as any release's.
func standIn(kind string, key types.NamespacedName) *helmv2.HelmRelease {
	hr := &helmv2.HelmRelease{}
	hr.Namespace = key.Namespace
	if kind == sourcev1.OCIRepositoryKind || kind == sourcev1.HelmChartKind {
		hr.Spec.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: kind, Name: key.Name}
		return hr
	}
	hr.Spec.Chart = &helmv2.HelmChartTemplate{}
	hr.Spec.Chart.Spec.SourceRef = &helmv2.CrossNamespaceObjectReference{Kind: kind, Name: key.Name}
	return hr
}

// forStatus turns what a stand-in asks for into what the source's status needs. A HelmChart's needs its chart.
func (w *want) forStatus() error {
	if w.suspended {
		return errSuspended
	}
	w.Probe = w.Via == (ref{})
	if w.Probe && w.Origin.isHelmRegistry() {
		w.interval = max(w.interval, minLoginInterval)
	}
	return nil
}

func (o origin) isHelmRegistry() bool {
	return o.Helm != nil && o.Helm.Type == sourcev1.HelmRepositoryTypeOCI
}

// The caller of each function below holds the Poller's lock.

// isUnused says that the source is polled only for its status.
func (w *watch) isUnused() bool { return w.probe != nil && len(w.entries) == 1 }

// shareWithProbe keeps a source's status as fresh as its releases, from the answers that they get anyway.
func (p *Poller) shareWithProbe(w *watch, s *session) {
	if e := w.probe; e != nil && e.since.Before(s.began) && !e.want.Origin.isHelmRegistry() {
		p.start(e, s.began)
	}
}

// shedIfUnused frees what only a release would need. The first release then gets a poll of its own, as it would if
// the source had no status.
func (p *Poller) shedIfUnused(w *watch) {
	if !w.isUnused() || w.probe.running {
		return
	}
	if w.session != nil {
		p.working.Go(w.session.release)
		w.session = nil
	}
	if w.shed != nil {
		return
	}
	w.shed = p.after(shedDelay, func() {
		if w.shed = nil; w.isUnused() && w.ctx.Err() == nil {
			w.jobs.Go(w.memory.shed)
		}
	})
}
