// Package adopt foretells what helmrun's controller would do with HelmReleases. It only reads.
package adopt

import (
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/values/load"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/kube/unknownfields"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/tenant"
	"github.com/helmrun/helmrun/internal/release/validate"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

// atOnce overlaps the waits for sources without holding many charts in memory.
const atOnce = 4

// Options are the settings of the controller that would adopt.
type Options struct {
	Policy    policy.Policy
	Limits    source.Limits
	MaxValues int64
}

// DryRun returns a forecast for each release, in order.
func DryRun(ctx context.Context, home *kube.Cluster, releases []helmv2.HelmRelease, opts Options) []Forecast {
	forecasts := make([]Forecast, len(releases))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range releases {
		group.Go(func() error {
			forecasts[i] = (&forecaster{Options: opts, home: home, hr: &releases[i], mask: redact.New()}).run(ctx)
			return nil
		})
	}
	_ = group.Wait()
	return forecasts
}

// forecaster works out what would happen to one release.
type forecaster struct {
	Options
	home     *kube.Cluster
	hr       *helmv2.HelmRelease
	mask     *redact.Masker
	forecast Forecast
}

func (s *forecaster) run(ctx context.Context) Forecast {
	f := &s.forecast
	f.Namespace, f.Name = s.hr.Namespace, s.hr.Name
	switch {
	case s.hr.Spec.Suspend:
		f.Verdict, f.Message = Suspended, "nothing happens until it is resumed"
		if err := validate.Check(s.hr); err != nil {
			f.Message += ". Then: " + err.Error()
		}
	case !s.hr.DeletionTimestamp.IsZero():
		f.Verdict, f.Message = Uninstalling, "it is being deleted"
	default:
		if err := s.decide(ctx); err != nil {
			f.Verdict, f.Message = Error, err.Error()
			if failure.Of(err, "").Reason == failure.Unsupported {
				f.Verdict = Unsupported
			}
		}
	}
	f.Message, f.Diff = s.mask.String(f.Message), s.mask.String(f.Diff)
	return *f
}

// decide does what a run does before it takes the lock.
func (s *forecaster) decide(ctx context.Context) error {
	hr, objects := s.hr, s.home.Client
	if err := unknownfields.NewChecker(s.home).Check(ctx, hr); err != nil {
		return err
	}
	if err := validate.Check(hr); err != nil {
		return err
	}
	if _, err := s.Policy.Route(hr, []string{names.TektonEngine, names.ArgoEngine, names.LocalEngine}); err != nil {
		return err
	}
	in, err := s.input(ctx)
	if err != nil {
		return err
	}
	login := new(cloud.Cache).Login(s.home.Client)
	cluster, err := tenant.Connector{Home: s.home, Objects: objects, Policy: s.Policy, Login: login}.Connect(ctx, hr)
	if err != nil {
		return err
	}
	helm := action.Release{
		Cluster: cluster,
		Object:  hr,
		Target:  releaseref.TargetOf(hr),
		Policy:  s.Policy,
		Redact:  s.mask.Add,
	}
	history, err := helm.History(ctx, objects, &in)
	if err != nil {
		return err
	}
	if history.Installed() {
		s.forecast.Revision = history.Last().Number
	}
	report := status.Report{Chart: &in.Want.Chart, Values: in.Want.Values, Fingerprint: in.Want.Fingerprint}
	next := status.Decide(hr, report, history, false)
	if next.Type == decide.Refuse {
		return next.Failure
	}
	s.forecast.Verdict, s.forecast.Message = verdictOf(next)
	switch s.forecast.Verdict {
	case Installing, Reinstalling:
		history = nil
	case Remediating:
		return nil
	default:
	}
	if _, err := helm.KeepReleasedChart(ctx, &in, history); err != nil && s.forecast.Verdict == Upgrading {
		return err
	}
	// Even an adoption renders the chart, and fails if that does.
	preview, err := helm.Preview(ctx, in, history)
	if err != nil {
		return fmt.Errorf("rendering chart %s: %w", in.Want.Chart, err)
	}
	if s.forecast.Verdict != Upgrading {
		return nil
	}
	s.forecast.Message += "; " + diff.Summary(preview.Changes)
	var text strings.Builder
	err = diff.Write(&text, preview.Changes, diff.Options{})
	s.forecast.Diff = text.String()
	return err
}

func (s *forecaster) input(ctx context.Context) (in action.Input, err error) {
	sources := unknownfields.NewChecker(s.home).CheckingSources(s.home.Client)
	in.Want.Chart, in.Archive, err = source.Fetch(ctx, sources, s.hr, "", source.Under(s.Policy, s.Limits))
	if err != nil {
		return in, err
	}
	s.forecast.Chart, s.forecast.ChartVersion = in.Want.Chart.Name, in.Want.Chart.Version
	in.Values, err = load.Values(ctx, s.home.Client, s.hr, source.Under(s.Policy, s.Limits), s.MaxValues)
	if err != nil {
		return in, err
	}
	s.mask.Add(in.Values.Secrets...)
	in.Want = in.Values.Desired(in.Want.Chart)
	return in, nil
}
