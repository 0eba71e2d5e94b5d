package releaserun

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/decide"
)

func TestARevisionTellsHowItsRunEnded(t *testing.T) {
	type labels = decide.ReleaseLabels
	const succeeded, failed = v1alpha1.RunSucceeded, v1alpha1.RunFailed
	for name, c := range map[string]struct {
		state  decide.State
		labels labels
		want   v1alpha1.RunPhase
	}{
		"an upgrade":            {decide.Deployed, labels{Action: decide.Upgrade}, succeeded},
		"a failed upgrade":      {decide.Failed, labels{Action: decide.Upgrade}, failed},
		"failed tests":          {decide.Deployed, labels{Action: decide.Upgrade, Tests: decide.TestsFailed}, failed},
		"a remediation":         {decide.Deployed, labels{Action: decide.Rollback}, failed},
		"a rollback on request": {decide.Deployed, labels{Action: decide.Rollback, Hold: "key"}, succeeded},
	} {
		c.labels.Revision = 2
		last := decide.Revision{Number: 2, State: c.state, Labels: c.labels}
		got := FromRevision(&helmv2.HelmRelease{}, "web-manual-1", last).Status
		if got.Phase != c.want || (got.Message == "") != (c.want == succeeded) {
			t.Errorf("after %s it is %s (%q), want %s", name, got.Phase, got.Message, c.want)
		}
	}
}
