// Package fetch is the first step of a release: it reads the HelmRelease, or makes one of a Task's parameters,
// and downloads and verifies its chart and its values files.
package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/validate"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// Fetcher is source.Fetch, or a Poller's Fetch.
type Fetcher func(ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, pin string,
	opts source.Options) (artifact.Chart, []byte, error)

// Options configures the step.
type Options struct {
	step.ReleaseRef
	// Pin is the revision of the source to use.
	Pin    string
	Limits source.Limits
	// Fetch is source.Fetch if nil.
	Fetch Fetcher
	// FetchFiles is source.FetchFiles if nil.
	FetchFiles source.FileFetcher
	// IgnoreOwner lets a run from files or parameters deploy a release that a HelmRelease in the cluster owns.
	IgnoreOwner bool
}

// AddFlags defines the step's flags.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	o.ReleaseRef.AddFlags(fs)
	fs.StringVar(&o.Pin, "source-revision", "",
		"`revision` to fetch: a version, tag, digest or commit that the source's range admits")
	fs.BoolVar(&o.AllowRemoteSchemas, "allow-remote-schemas", false,
		"let the chart's schema download what its $ref names; where a policy binds the run, that decides")
	o.Limits.AddFlags(fs)
}

// Run is the step.
func (o *Options) Run(ctx context.Context, s *step.Step) error {
	if err := o.Load(ctx, s); err != nil {
		return err
	}
	if s.Standalone {
		s.OwnerCheck = &workdir.OwnerCheck{IgnoreAll: o.IgnoreOwner}
		if err := s.CheckOwner(ctx); err != nil {
			return err
		}
	}
	pin, err := o.admit(ctx, s)
	if err != nil {
		return err
	}
	if err := validate.Check(s.Release); err != nil {
		return err
	}
	chart, archive, err := o.chart(ctx, s, pin)
	if err != nil && pin != "" && !s.StartedByController() {
		return s.Decline("%w", err)
	} else if err != nil {
		return err
	}
	if err := keep(s, chart, archive); err != nil {
		return err
	}
	if pin != "" && !s.StartedByController() {
		// A person's pin is about the chart alone.
		return o.valuesFiles(ctx, s, "")
	}
	return o.valuesFiles(ctx, s, chart.Revision)
}

// keep leaves a chart for the later steps.
func keep(s *step.Step, chart artifact.Chart, archive []byte) error {
	s.Report.Chart = &chart
	s.Report.ChartDigest = cmp.Or(chart.OCIDigest, fmt.Sprintf("sha256:%x", sha256.Sum256(archive)))
	s.Recorder.Add(v1alpha1.ReleaseRunStatus{Chart: &v1alpha1.RunChart{
		Name:           chart.Name,
		Version:        chart.Version,
		Digest:         s.Report.ChartDigest,
		SourceRevision: chart.Revision,
	}})
	s.Log.Infof("chart", "%s from %s", chart, chart.URL)
	s.Log.Infof("digest", "%s", s.Report.ChartDigest)
	if chart.Verified != "" {
		s.Log.Infof("verified", "%s", chart.Verified)
	}
	return s.Work.Write(workdir.Chart, archive)
}

// admit holds a run to what the controller checks before it starts one, and returns the pin to use.
func (o *Options) admit(ctx context.Context, s *step.Step) (string, error) {
	hr, key := s.Release, client.ObjectKeyFromObject(s.Release)
	pinned := hr.Annotations[names.SourceRevisionAnnotation]
	pin, checked := o.Pin, s.StartedByController()
	if checked && hr.Status.LastAttemptedGeneration != hr.Generation {
		if status.LastRun(hr).Phase != v1alpha1.RunRunning {
			return "", s.Decline(
				"HelmRelease %s has changed since this run began, "+
					"and the Tasks before this one have not seen the change",
				key,
			)
		}
		// The controller's pin and checks were for a spec that has been replaced since.
		pin, checked = "", false
	}
	switch {
	case !hr.DeletionTimestamp.IsZero():
		return "", s.Decline("HelmRelease %s is being deleted", key)
	case checked:
		return pin, nil
	case hr.Spec.Suspend:
		return "", s.Decline(
			"HelmRelease %s is suspended. Resume it first: helmrun resume %s -n %s",
			key, key.Name, key.Namespace,
		)
	case pin != "" && pinned != "" && pin != pinned:
		return "", s.Decline(
			"HelmRelease %s is pinned to %s by its annotation %s. Change that, or leave source-revision empty",
			key, pinned, names.SourceRevisionAnnotation,
		)
	case s.Standalone:
		// Whoever holds the files has put them in order.
		return pin, nil
	}
	if err := dependson.Check(ctx, s.Objects, hr, s.Policy); err != nil {
		return "", s.Decline("%w", err)
	}
	if err := dependson.CheckObjects(ctx, hr, func() (*kube.Cluster, error) { return s.Target(ctx) }); err != nil {
		return "", s.Decline("%w", err)
	}
	return pin, nil
}
