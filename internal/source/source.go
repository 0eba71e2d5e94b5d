// Package source finds, downloads, verifies and builds the chart that a HelmRelease asks for.
//
// Fetch does so once. A Poller does the same for many releases at each source's interval, by the same code,
// so the two never disagree about what a chart is. A Client does it for a repository of files, with no cluster.
// FetchChart and FetchFolder do it for a Task, which has parameters and no objects.
package source

import (
	"cmp"
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/limit"
)

const (
	indexFlag    = "max-index-size"
	chartFlag    = "max-chart-size"
	checkoutFlag = "max-checkout-size"
)

// Limits are numbers of bytes. Zero means the default.
type Limits struct{ Index, Chart, Checkout int64 }

// DefaultLimits returns the limits that apply when no flag is given.
func DefaultLimits() Limits { return Limits{Index: 256 << 20, Chart: 100 << 20, Checkout: 1 << 30} }

// AddFlags defines a flag for each limit.
func (l *Limits) AddFlags(fs *pflag.FlagSet) {
	defaults := l.orDefaults()
	bytesize.Var(fs, &l.Index, indexFlag, defaults.Index, "largest index of a Helm repository")
	bytesize.Var(fs, &l.Chart, chartFlag, defaults.Chart, "largest chart, unpacked and with its dependencies")
	bytesize.Var(fs, &l.Checkout, checkoutFlag, defaults.Checkout, "largest checkout of a Git repository or bucket")
}

func (l Limits) orDefaults() Limits {
	d := DefaultLimits()
	return Limits{cmp.Or(l.Index, d.Index), cmp.Or(l.Chart, d.Chart), cmp.Or(l.Checkout, d.Checkout)}
}

func (l Limits) index() limit.Limit { return limit.Limit{Bytes: l.Index, Flag: indexFlag} }
func (l Limits) chart() limit.Limit { return limit.Limit{Bytes: l.Chart, Flag: chartFlag} }

// Options are the operator's settings.
type Options struct {
	Limits Limits
	// AllowCrossNamespace lets a HelmRelease name a source in another namespace.
	AllowCrossNamespace bool
	// RequireVerified refuses every chart, and every part of one, whose signature was not checked.
	RequireVerified bool
	// Mirrors rewrite the URLs of sources, of the charts in an index, and of dependencies.
	Mirrors mirror.List
	// Trust says which namespaces are trusted. Its zero value trusts all.
	Trust policy.Policy
}

// Under returns the options that obey a policy.
func Under(rules policy.Policy, limits Limits) Options {
	return Options{
		Limits:              limits,
		AllowCrossNamespace: rules.AllowCrossNamespaceRefs,
		RequireVerified:     rules.RequireVerifiedCharts,
		Mirrors:             rules.Mirrors,
		Trust:               rules,
	}
}

// want returns one that has the options, and no source yet.
func (o Options) want(timeout time.Duration) *want {
	from := origin{Timeout: timeout, Limits: o.Limits.orDefaults(), Mirrors: o.Mirrors}
	return &want{recipe: recipe{Origin: from, RequireVerified: o.RequireVerified}}
}

// Fetch resolves, downloads, verifies and builds the chart of hr, and returns it as an archive that Helm's loader
// reads.
//
// pin is a chart's Revision, or a version, tag, digest or commit. It must satisfy the source's range and verification.
// If it is empty, the pin is hr's annotation, if any. Errors are failures, and hold no credentials.
func Fetch(
	ctx context.Context,
	objects client.Reader,
	hr *helmv2.HelmRelease,
	pin string,
	opts Options,
) (artifact.Chart, []byte, error) {
	w, err := describe(ctx, reading(objects), hr, pin, opts)
	if err == nil {
		err = w.holdIfSuspended(hr)
	}
	if err != nil {
		return artifact.Chart{}, nil, err
	}
	return fetchAlone(ctx, objects, w, newCommons())
}

func fetchAlone(ctx context.Context, objects client.Reader, w *want, shared *commons) (artifact.Chart, []byte, error) {
	j, done := newSoleJob(ctx, w, shared)
	defer done()
	j.get, j.lister = reading(objects), objects
	got, err := j.run(ctx, "")
	return got.chart, got.archive, err
}

// newSoleJob returns a job with a session of its own, which done ends.
func newSoleJob(ctx context.Context, w *want, shared *commons) (_ *job, done func()) {
	memory := newMemory(shared)
	s := newSession(ctx, memory)
	return &job{want: w, session: s}, func() {
		s.release()
		memory.close()
	}
}
