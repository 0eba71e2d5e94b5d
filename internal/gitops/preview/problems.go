package preview

import (
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/gitops/decode"
)

// report passes on the walk's diagnostics, less those about releases that the filter leaves out.
// A problem that can't matter to the releases which were asked for is only a warning.
func (s *Session) report(d *side) {
	concerns := func(p gitops.Problem) bool {
		if p.Hides || p.Object.Kind != helmv2.HelmReleaseKind {
			return true
		}
		release := d.releases[p.Object.Key()]
		return s.opts.Filter.takesKey(p.Object.Key()) && (release == nil || s.opts.Filter.Takes(release))
	}
	matters, isBase := s.mattersToFilter(d), d.Name != ""
	for _, problem := range d.repo.Problems {
		// A base's missing dependency stops no render, and the change that mends it must be able to pass.
		isRendered := problem.Object.Kind == helmv2.HelmReleaseKind && d.releases[problem.Object.Key()] != nil
		switch {
		case !concerns(problem), isBase && isRendered && !problem.Hides:
		case matters(problem):
			s.errorf("%s", d.say(problem.String()))
		case !isBase || !d.repo.Shares(problem):
			s.warnf("%s (this does not change the releases asked for)", d.say(problem.String()))
		}
	}
	for _, warning := range d.repo.Warnings {
		if concerns(warning) && !isBase {
			s.warnf("%s", d.say(warning.String()))
		}
	}
}

// mattersToFilter returns a test of whether a problem could change what is said of the releases that pass the filter.
func (s *Session) mattersToFilter(d *side) func(gitops.Problem) bool {
	filter := &s.opts.Filter
	if len(d.repo.Problems) == 0 || len(filter.Names) == 0 && filter.Namespace == "" && filter.Selector == "" {
		return func(gitops.Problem) bool { return true }
	}
	var chosen []client.ObjectKey
	for _, release := range slices.Concat(d.repo.Releases, d.otherReleases) {
		if filter.Takes(release) {
			chosen = append(chosen, client.ObjectKeyFromObject(release))
		}
	}
	bearing := map[decode.Diagnostic]bool{}
	for _, key := range chosen {
		maps.Copy(bearing, d.repo.Bearing(key))
	}
	// Only names say how many releases are asked for. Any other filter may take one that is hidden.
	allFound := len(filter.Names) > 0 && len(filter.unmatched(chosen)) == 0
	return func(p gitops.Problem) bool {
		isAskedFor := p.Object.Kind == helmv2.HelmReleaseKind && filter.takesKey(p.Object.Key())
		return bearing[p.Diagnostic] || isAskedFor || p.Hides && !allFound
	}
}
