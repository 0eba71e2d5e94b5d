package preview

import (
	"context"
	"fmt"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
)

// warnOfUnreleasedEdits tells of charts in the checkout whose files differ while their version does not.
// The diff shows those edits, which is what their author wants to see, but no cluster would get them.
func (s *Session) warnOfUnreleasedEdits(ctx context.Context, base, head *side) {
	warnings := parallel.Map(head.repo.Releases, func(release *gitops.Release) string {
		return s.unreleasedEdits(ctx, base, head, release)
	})
	for _, warning := range warnings {
		if warning != "" {
			s.warnf("%s", head.say(warning))
		}
	}
}

// unreleasedEdits returns a release's warning, or "". It leaves every failure for the comparison to report.
func (s *Session) unreleasedEdits(ctx context.Context, base, head *side, release *gitops.Release) string {
	key := client.ObjectKeyFromObject(release)
	from, named := releaseref.SourceOf(release.HelmRelease)
	isPublished := !named || from.Kind == sourcev1.HelmRepositoryKind
	if isPublished || base.releases[key] == nil || !s.opts.Filter.Takes(release) {
		return ""
	}
	now, err := s.sources.Request(ctx, head.files, release.HelmRelease)
	if err != nil || !now.WaitsForVersion() {
		return ""
	}
	old, err := s.sources.Request(ctx, base.files, base.releases[key].HelmRelease)
	if err != nil {
		return ""
	}
	chart, edited := now.EditedSince(ctx, old)
	if !edited {
		return ""
	}
	return fmt.Sprintf("%s: HelmRelease %s: the files of chart %s have changed, and a release gets them only with "+
		"a new version. Raise the version in Chart.yaml", release.Origin.Position, key, chart)
}
