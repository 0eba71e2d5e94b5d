package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/source/semver"
)

const (
	defaultInterval = time.Minute
	defaultTimeout  = time.Minute
)

// origin is a source object. At most one spec is set, with its interval and suspension taken out:
// those say when to look, and change no chart.
type origin struct {
	Ref     ref
	Helm    *sourcev1.HelmRepositorySpec
	OCI     *sourcev1.OCIRepositorySpec
	Git     *sourcev1.GitRepositorySpec
	Bucket  *sourcev1.BucketSpec
	Timeout time.Duration
	Limits  Limits
	Mirrors mirror.List
	// GitRevision takes the place of Git's ref for an address, which doesn't say what kind of ref it has.
	GitRevision string `json:",omitempty"`
	// Untrusted says that the source's namespace may not use helmrun's own cloud identity.
	Untrusted bool `json:",omitempty"`
}

// recipe is all that turns one revision of a source into a chart.
type recipe struct {
	Origin          origin
	Chart           string
	ByRevision      bool
	ValuesFiles     []string
	IgnoreMissing   bool
	Checks          checks
	RequireVerified bool
	// AcceptedDigests are those of archives that may differ from their index's entry.
	AcceptedDigests []string `json:",omitempty"`
	// Guest says that the HelmRelease is of another namespace, and may use only the credentials that are shared.
	Guest bool `json:",omitempty"`
	// Whole asks for all the source's files, and no chart.
	Whole bool
	// File narrows Whole to the values file at this path.
	File string `json:",omitempty"`
}

// want is what one HelmRelease asks for.
type want struct {
	recipe
	// Via is the HelmChart between the release and its source, if any.
	Via     ref
	Version string
	Pin     string
	// From is the release's version, if that has fewer than three parts and so could lose to a lower one.
	From string `json:",omitempty"`
	// Held is set when a suspended source must yield the installed chart or nothing.
	Held *installed
	// Probe asks for the source's revision and signatures, and no chart.
	Probe bool `json:",omitempty"`

	interval  time.Duration
	suspended bool
	// isFilePinned says that only one content of File will do, though its source may take no Pin.
	isFilePinned bool
	// A change in one of these asks for a poll.
	sourceRequest, chartRequest string
}

type installed struct{ Name, Version string }

// describe reads hr's source from the cluster, and touches no network.
func describe(ctx context.Context, get getter, hr *helmv2.HelmRelease, pin string, opts Options) (*want, error) {
	w := opts.want(defaultTimeout)
	w.Pin = strings.TrimSpace(cmp.Or(pin, hr.Annotations[names.SourceRevisionAnnotation]))
	target, obj, err := firstSource(ctx, get, hr, opts)
	if err != nil {
		return nil, err
	}
	chart, verification := templateSpec(hr)
	viaShared := false
	if helmChart, ok := obj.(*sourcev1.HelmChart); ok {
		viaShared, verification = isShared(helmChart), chartVerification(helmChart.Spec.Verify)
		w.Via, w.chartRequest, chart = target, helmChart.Annotations[meta.ReconcileRequestAnnotation], helmChart.Spec
		target.Kind, target.Name = chart.SourceRef.Kind, chart.SourceRef.Name
		if !slices.Contains(templateKinds(), target.Kind) {
			return nil, unsupported(w.Via, "sourceRef.kind", target.Kind, "use "+strings.Join(templateKinds(), ", "))
		}
		if obj, err = get(ctx, target); err != nil {
			return nil, err
		}
	}
	w.Chart, w.Version, w.suspended = chart.Chart, chart.Version, chart.Suspend
	w.ByRevision = chart.ReconcileStrategy == sourcev1.ReconcileStrategyRevision
	w.ValuesFiles, w.IgnoreMissing = slices.Clone(chart.ValuesFiles), chart.IgnoreMissingValuesFiles
	if err := refuseUnsupported(target, obj); err != nil {
		return nil, err
	}
	w.setOrigin(target, obj, chart.Interval.Duration)
	if w.Origin.Helm != nil {
		w.From = shortVersionOf(hr, w.Chart)
	}
	if err := w.admit(hr, obj, viaShared, opts.Trust); err != nil {
		return nil, err
	}
	if w.AcceptedDigests, err = acceptedDigests(hr); err != nil {
		return nil, err
	}
	if w.Checks, err = describeChecks(hr, w, verification); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *want) setOrigin(target ref, obj client.Object, chartInterval time.Duration) {
	o := &w.Origin
	o.Ref, w.sourceRequest = target, obj.GetAnnotations()[meta.ReconcileRequestAnnotation]
	take := func(interval *metav1.Duration, suspend *bool, timeout *metav1.Duration) {
		w.interval, w.suspended = interval.Duration, w.suspended || *suspend
		*interval, *suspend = metav1.Duration{}, false
		if timeout != nil && timeout.Duration > 0 {
			o.Timeout = timeout.Duration
		}
	}
	switch source := obj.(type) {
	case *sourcev1.HelmRepository:
		o.Helm = source.Spec.DeepCopy()
		take(&o.Helm.Interval, &o.Helm.Suspend, o.Helm.Timeout)
		// A registry has no index, so Flux polls it at each chart's own interval.
		if o.Helm.Type == sourcev1.HelmRepositoryTypeOCI && chartInterval > 0 {
			w.interval = min(cmp.Or(w.interval, chartInterval), chartInterval)
		}
	case *sourcev1.OCIRepository:
		o.OCI = source.Spec.DeepCopy()
		take(cmp.Or(o.OCI.Interval, &metav1.Duration{}), &o.OCI.Suspend, o.OCI.Timeout)
		o.OCI.Interval = nil
	case *sourcev1.GitRepository:
		o.Git = source.Spec.DeepCopy()
		take(&o.Git.Interval, &o.Git.Suspend, o.Git.Timeout)
	case *sourcev1.Bucket:
		o.Bucket = source.Spec.DeepCopy()
		take(&o.Bucket.Interval, &o.Bucket.Suspend, o.Bucket.Timeout)
	case *sourcev1.ExternalArtifact:
		w.sourceRequest += substance(source)
	}
	if w.interval <= 0 {
		w.interval = defaultInterval
	}
}

var errSuspended = errors.New(
	"it is suspended, and the chart can't be had without moving on: set its spec.suspend to false",
)

// holdIfSuspended keeps a release where it is. helmrun stores no artifacts, so what is installed stands in
// for the last revision that was seen before the suspension.
func (w *want) holdIfSuspended(hr *helmv2.HelmRelease) error {
	if w.File != "" {
		return w.holdFileIfSuspended()
	}
	if !w.suspended || w.Pin != "" || w.Origin.Helm != nil && semver.IsFull(w.Version) {
		return nil
	}
	last := lastSnapshot(hr)
	if last == nil {
		return failure.New(failure.SourceNotReady, "%s: %w", w.subject(), errSuspended)
	}
	w.Held = &installed{last.ChartName, last.ChartVersion}
	switch {
	case w.Origin.Helm != nil && last.OCIDigest != "":
		w.Pin = last.ChartVersion + "@" + last.OCIDigest
	case w.Origin.Helm != nil:
		w.Pin = last.ChartVersion
	case w.Origin.OCI != nil:
		w.Pin = last.OCIDigest
	case w.Origin.Git != nil && w.ByRevision:
		_, w.Pin, _ = strings.Cut(last.ChartVersion, "+")
	}
	return nil
}

func lastSnapshot(hr *helmv2.HelmRelease) (last *helmv2.Snapshot) {
	for _, snapshot := range hr.Status.History {
		if snapshot != nil && (last == nil || snapshot.Version > last.Version) {
			last = snapshot
		}
	}
	return last
}

// shortVersionOf returns the version of chart that hr is on, unless that has three parts.
// Without a history, as for a set, it goes by the last attempt.
func shortVersionOf(hr *helmv2.HelmRelease, chart string) string {
	on := installed{chart, hr.Status.LastAttemptedRevision}
	if last := lastSnapshot(hr); last != nil {
		on = installed{last.ChartName, last.ChartVersion}
	}
	if on.Name != chart || semver.IsFull(on.Version) {
		return ""
	}
	return on.Version
}

// subject names the source in messages.
func (w *want) subject() failure.Object {
	if w.Via != (ref{}) {
		return failure.Object(w.Via.String() + ", from " + w.Origin.Ref.String())
	}
	return failure.Object(w.Origin.Ref.String())
}
