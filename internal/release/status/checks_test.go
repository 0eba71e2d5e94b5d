package status_test

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// The run that made the revision was killed, so the status still tells of the action before.
func TestALateFailureCountsAgainstTheActionThatMadeTheRevision(t *testing.T) {
	for _, c := range []struct {
		failed, follows    decide.ActionType
		before             helmv2.ReleaseAction
		installs, upgrades int64
	}{
		{decide.CheckMetrics, decide.Upgrade, helmv2.ReleaseActionInstall, 0, 1},
		{decide.CheckMetrics, decide.Install, "", 1, 0},
		{decide.Test, decide.Upgrade, helmv2.ReleaseActionInstall, 0, 1},
		// Tests may be turned on for a release that was installed long ago, and whose status was lost.
		{decide.Test, decide.Install, "", 0, 1},
	} {
		hr := &helmv2.HelmRelease{Status: helmv2.HelmReleaseStatus{LastAttemptedReleaseAction: c.before}}
		result := status.ActionResult{Type: c.failed, Follows: c.follows, Stored: true, Error: "it failed"}
		got := status.WithReport(hr, status.Report{Results: []status.ActionResult{result}}).Status
		if got.InstallFailures != c.installs || got.UpgradeFailures != c.upgrades {
			t.Errorf("%+v: got %d failed installs and %d failed upgrades", c, got.InstallFailures, got.UpgradeFailures)
		}
	}
}
