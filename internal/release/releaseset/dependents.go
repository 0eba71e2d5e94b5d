package releaseset

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// HasChangeFor says whether one of a set's HelmReleases is still to get what the set asks for, or has yet to answer
// that. A suspended set has nothing on its way, as a suspended HelmRelease has not.
func HasChangeFor(set *v1alpha1.HelmReleaseSet, hr *helmv2.HelmRelease) bool {
	if set.Spec.Suspend {
		return false
	}
	behind := hr.Labels[v1alpha1.RevisionLabel] != set.Status.Revision
	return !caughtUp(set) || behind || indexRecords(set).of(hr).awaitsAnswer(hr)
}
