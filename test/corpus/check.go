package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
)

const (
	maxReleaseName = 53
	// maxRenders bounds the further dry runs. One is not enough where a chart draws from few values.
	maxRenders = 5
)

// checker checks charts. It is safe for concurrent use.
type checker struct {
	home     *kube.Cluster
	registry string
	helm     *cli
	// empty serves the dry runs that need no CRD, and so never changes.
	empty *target
}

// subject is a chart under check.
type subject struct {
	path, release string
	chart         *chart.Chart
	// crds are those of crds/, which are in no manifest.
	crds []object
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func (c *checker) check(ctx context.Context, f folder) outcome {
	s := subject{path: f.path, release: "unreadable"}
	var err error
	if s.chart, err = loader.LoadDir(f.path); err != nil {
		if _, cliErr := c.helm.dryRun(ctx, c.empty, s); refused(cliErr) {
			return outcome{
				verdict: bothRefuse,
				summary: cliErr.Error(),
				details: []string{"helmrun was not tried: the chart can't be packed"},
			}
		}
		return outcome{verdict: unchecked, summary: err.Error()}
	}
	if err := action.CheckDependencies(s.chart, s.chart.Metadata.Dependencies); err != nil {
		return outcome{verdict: skipped, summary: "needs downloads: " + err.Error()}
	}
	s.release = names.Shorten(
		strings.Trim(notInName.ReplaceAllString(strings.ToLower(s.chart.Name()), "-"), "-"),
		maxReleaseName,
	)
	s.crds = enabledCRDs(f.path)
	result, err := c.judge(ctx, s)
	if err != nil {
		return outcome{verdict: unchecked, summary: err.Error()}
	}
	return result
}

// enabledCRDs leaves out what it can't read: it is for the CLI and helmrun to refuse that.
func enabledCRDs(path string) []object {
	// Dropping disabled subcharts changes a chart, so this has its own copy.
	loaded, err := loader.LoadDir(path)
	if err != nil || chartutil.ProcessDependenciesWithMerge(loaded, chartutil.Values{}) != nil {
		return nil
	}
	var crds []object
	for _, file := range loaded.CRDObjects() {
		objects, _ := parse(string(file.File.Data), false)
		crds = append(crds, objects...)
	}
	return crds
}

func (c *checker) judge(ctx context.Context, s subject) (outcome, error) {
	server := c.empty
	var cliErr error
	if len(s.crds) > 0 {
		var err error
		if server, err = startTarget(ctx); err != nil {
			return outcome{}, err
		}
		defer server.stop()
		cliErr = server.createCRDs(ctx, s.crds)
	}
	render := func() ([]object, error) { return withCRDs(ctx, c.helm.dryRun, server, s) }
	var want []object
	if cliErr == nil {
		want, cliErr = render()
	}
	if cliErr != nil && !refused(cliErr) {
		return outcome{}, cliErr
	}
	got, ourErr := c.throughPipeline(ctx, s)
	if ourErr != nil && !refused(ourErr) {
		return outcome{}, ourErr
	}

	// A dry run sends no object to the API server, so where the two disagree, a real install has the last word.
	var note string
	if (cliErr == nil) != (ourErr == nil) {
		note = " (by the CLI's real install; its dry run passes)"
		if cliErr != nil {
			note = " (by the CLI's real install; its dry run fails)"
		}
		render = func() ([]object, error) { return c.realInstall(ctx, s) }
		if want, cliErr = render(); cliErr != nil && !refused(cliErr) {
			return outcome{}, cliErr
		}
	}
	switch {
	case cliErr != nil && ourErr != nil:
		return outcome{
			verdict: bothRefuse,
			summary: cliErr.Error() + note,
			details: []string{"helmrun: " + ourErr.Error()},
		}, nil
	case cliErr != nil:
		return outcome{verdict: mismatch, summary: "only the CLI refuses it: " + cliErr.Error()}, nil
	case ourErr != nil:
		return outcome{verdict: mismatch, summary: "only helmrun refuses it: " + ourErr.Error()}, nil
	}
	result, err := explain(want, got.stored, got.uncreated, render)
	if result.summary += note; len(got.uncreated) == 0 {
		result = got.drift.addTo(result)
	}
	if got.mistake != "" {
		result.details = append(result.details, "helmrun: "+got.mistake)
		if result.verdict == match || result.verdict == matchVarying {
			result.verdict = mistaken
		}
	}
	return result, err
}

func (c *checker) realInstall(ctx context.Context, s subject) ([]object, error) {
	server, err := startTarget(ctx)
	if err != nil {
		return nil, err
	}
	defer server.stop()
	return withCRDs(ctx, c.helm.install, server, s)
}

// withCRDs returns a release's objects and hooks, and then its CRDs as the server has them.
func withCRDs(
	ctx context.Context,
	read func(context.Context, *target, subject) ([]object, error),
	t *target,
	s subject,
) ([]object, error) {
	objects, err := read(ctx, t, s)
	if err != nil {
		return nil, err
	}
	crds, _, err := t.live(ctx, s.crds)
	return append(objects, crds...), err
}

// explain compares, and renders again for as long as that might show a difference to be the chart's own doing.
// want was rendered before helmrun's install and these come after it, so a clock that ticked in between shows here too.
func explain(want, got, uncreated []object, render func() ([]object, error)) (outcome, error) {
	unexplained := compare(want, got)
	var varying []difference
	for range maxRenders {
		if !slices.ContainsFunc(unexplained, func(d difference) bool { return d.change == altered }) {
			break
		}
		again, err := render()
		if err != nil {
			return outcome{}, fmt.Errorf("the CLI took the chart once, but not again: %w", err)
		}
		var more []difference
		unexplained, more = excuse(unexplained, compare(want, again))
		varying = append(varying, more...)
	}

	result := outcome{verdict: match, summary: count(want)}
	if len(varying) > 0 {
		result.verdict = matchVarying
	}
	for _, d := range unexplained {
		result.verdict, result.details = mismatch, append(result.details, d.String())
	}
	for _, o := range uncreated {
		result.verdict = mismatch
		result.details = append(result.details, o.String()+" is in the release's record, but not in the cluster")
	}
	for _, d := range varying {
		result.details = append(result.details, "varies: "+d.place())
	}
	return result, nil
}

func count(objects []object) string {
	plain := len(withoutHooks(objects))
	return fmt.Sprintf("objects: %d, hooks: %d", plain, len(objects)-plain)
}

func withoutHooks(objects []object) []object {
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return o.hook })
}
