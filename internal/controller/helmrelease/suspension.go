package helmrelease

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmrun/helmrun/internal/controller/autoresume"
)

// addAutoResume has mgr end the suspensions of HelmReleases on time.
func (r *reconciler) addAutoResume(mgr manager.Manager) error {
	resumer := &autoresume.Controller[*helmv2.HelmRelease]{
		Writer:    r.home.Client,
		New:       func() *helmv2.HelmRelease { return &helmv2.HelmRelease{} },
		Suspended: func(hr *helmv2.HelmRelease) bool { return hr.Spec.Suspend },
		Ours:      r.ours,
		Record:    r.record,
	}
	return resumer.AddTo(mgr, "autoresume")
}
