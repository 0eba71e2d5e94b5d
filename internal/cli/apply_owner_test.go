package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func (r *rig) applyOverOwner(documents ...string) outcome {
	return r.run(r.Context(), join(append(documents, r.source())...), "apply", "-f", "-", "--ignore-owner")
}

// awaitDescribed waits until the history and Ready of HelmRelease web tell of a revision.
func (r *rig) awaitDescribed(revision int, version string) {
	r.Helper()
	testenv.Eventually(r.T, patience, func() error {
		hr := r.web()
		latest, ready := hr.Status.History.Latest(), status.Ready(hr).Message
		if latest.Version != revision || latest.ChartVersion != version || !strings.Contains(ready, "app@"+version) {
			return fmt.Errorf("the status has revision %d of version %s: %s",
				latest.Version, latest.ChartVersion, ready)
		}
		return nil
	})
}

func TestApplyRefusesTheReleaseOfASuspendedHelmRelease(t *testing.T) {
	r := fluxRig(t)
	r.manage("web")
	r.helmrun("reconcile", "web", "--wait").want(0)
	r.helmrun("suspend", "web").want(0)
	r.charts.Add(chart("1.1.0"))

	renamed, refusal := release("other", "releaseName: web"), "belongs to HelmRelease "+r.namespace+"/web"
	r.apply(release("web")).want(1, refusal, "--ignore-owner")
	r.apply(renamed).want(1, refusal, "--ignore-owner")
	r.wantRevisions("web", "deployed")

	r.applyOverOwner(release("web")).want(0, "/web upgraded app@1.1.0 2")
	r.awaitDescribed(2, "1.1.0")
	r.charts.Add(chart("1.2.0"))
	r.applyOverOwner(renamed).want(0, "/other upgraded app@1.2.0 3")
	r.awaitDescribed(3, "1.2.0")
	// The newest record no longer names the HelmRelease, which owns the release all the same.
	r.apply(renamed).want(1, refusal)
}

func TestApplyRefusesAReleaseThatAHelmReleaseHasYetToInstall(t *testing.T) {
	r := fluxRig(t)
	r.create(release("waiting", "releaseName: web"))
	r.apply(release("web")).want(1, "belongs to HelmRelease "+r.namespace+"/waiting")
	r.wantRevisions("web", "")
	r.apply(release("waiting")).want(0, "/waiting installed")
}
