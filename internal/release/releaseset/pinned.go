package releaseset

import (
	"strings"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// PinnedVersion returns the highest version that one of a set's HelmReleases is pinned to, or "".
// It stands in for the last poll of a set whose status was lost. releases are those of the set's namespace.
func PinnedVersion(set *v1alpha1.HelmReleaseSet, releases []helmv2.HelmRelease) string {
	var highest *semver.Version
	for i := range releases {
		hr := &releases[i]
		if hr.Labels[v1alpha1.SetLabel] != names.LabelValue(set.Name) {
			continue
		}
		pinned, _, _ := strings.Cut(hr.Annotations[names.SourceRevisionAnnotation], "@")
		if version, err := semver.NewVersion(pinned); err == nil && (highest == nil || version.GreaterThan(highest)) {
			highest = version
		}
	}
	if highest == nil {
		return ""
	}
	return highest.Original()
}
