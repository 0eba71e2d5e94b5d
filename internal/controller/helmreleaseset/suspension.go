package helmreleaseset

import (
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/controller/autoresume"
)

// addAutoResume has mgr end the suspensions of sets on time.
func (c *Controller) addAutoResume(mgr manager.Manager) error {
	resumer := &autoresume.Controller[*v1alpha1.HelmReleaseSet]{
		Writer:    c.Home.Client,
		New:       func() *v1alpha1.HelmReleaseSet { return &v1alpha1.HelmReleaseSet{} },
		Suspended: func(set *v1alpha1.HelmReleaseSet) bool { return set.Spec.Suspend },
		Ours:      func(set *v1alpha1.HelmReleaseSet) bool { return c.Selector.Matches(labels.Set(set.Labels)) },
		Record:    c.record,
	}
	return resumer.AddTo(mgr, "set-autoresume")
}
