package releasetest

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// LastRun returns the run that hr's LastRun condition tells a person of. No product code reads that message.
func LastRun(hr *helmv2.HelmRelease) status.Run {
	state := status.LastRun(hr)
	run := status.Run{Phase: state.Phase, Since: state.Since}
	if condition := meta.FindStatusCondition(hr.Status.Conditions, status.LastRunCondition); condition != nil {
		_, _ = fmt.Sscanf(condition.Message, "Attempt %d is run %s on engine %s", &run.Attempt, &run.Name, &run.Engine)
	}
	return run
}

// ReleaseRuns returns a HelmRelease's ReleaseRuns, oldest first.
func (r *Rig) ReleaseRuns(name string) []v1alpha1.ReleaseRun {
	r.T.Helper()
	runs, err := releaserun.List(r.T.Context(), r.Client, r.Get(name))
	r.Must(err)
	return runs
}

// AwaitReleaseRun waits until a HelmRelease has count ReleaseRuns, the newest of them in phase, and returns that one.
func (r *Rig) AwaitReleaseRun(name string, count int, phase v1alpha1.RunPhase) v1alpha1.ReleaseRun {
	r.T.Helper()
	var newest v1alpha1.ReleaseRun
	testenv.Eventually(r.T, Patience, func() error {
		runs := r.ReleaseRuns(name)
		if len(runs) != count {
			return fmt.Errorf("%s has %d ReleaseRuns, not %d", name, len(runs), count)
		}
		if newest = runs[count-1]; newest.Status.Phase != phase {
			return fmt.Errorf("%s is %s, not %s: %s", newest.Name, newest.Status.Phase, phase, newest.Status.Message)
		}
		return nil
	})
	return newest
}
