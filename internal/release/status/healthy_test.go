package status_test

import (
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

var webTarget = releaseref.Target{Name: "web", Namespace: "shop", StorageNamespace: "shop"}

func snapshotAt(version int, state decide.State, deployedAt int64) *helmv2.Snapshot {
	return &helmv2.Snapshot{
		APIVersion: decide.SnapshotFormat, Name: "web", Namespace: "shop",
		Version: version, Status: string(state), LastDeployed: metav1.Unix(deployedAt, 0),
	}
}

// healthyAtRevision2 has been so since the time 100.
func healthyAtRevision2() *helmv2.HelmRelease {
	hr := &helmv2.HelmRelease{}
	hr.Status.StorageNamespace = "shop"
	hr.Status.History = helmv2.Snapshots{snapshotAt(2, decide.Deployed, 20)}
	status.SetHealth(hr, status.Health{Phase: status.HealthRunning, Since: time.Unix(100, 0)})
	return hr
}

func TestANewRevisionInTheClusterResetsHealthy(t *testing.T) {
	second := decide.Revision{Number: 2, State: decide.Deployed}
	unwritten := decide.Revision{Number: 3, State: decide.Failed}
	unwritten.Labels.Revision, unwritten.Labels.Written = 3, decide.WrittenNot
	for name, c := range map[string]struct {
		history   decide.History
		snapshots helmv2.Snapshots
		want      status.HealthPhase
	}{
		"the same revision": {
			decide.History{second}, helmv2.Snapshots{snapshotAt(2, decide.Deployed, 20)}, status.HealthRunning,
		},
		"an upgrade": {
			decide.History{{Number: 3, State: decide.Deployed}},
			helmv2.Snapshots{snapshotAt(3, decide.Deployed, 30)}, status.HealthChecking,
		},
		"a new release that has come to the same number": {
			decide.History{second}, helmv2.Snapshots{snapshotAt(2, decide.Deployed, 30)}, status.HealthChecking,
		},
		"an upgrade that failed before it wrote an object": {
			decide.History{unwritten, second},
			helmv2.Snapshots{snapshotAt(3, decide.Failed, 30), snapshotAt(2, decide.Deployed, 20)},
			status.HealthRunning,
		},
	} {
		hr := healthyAtRevision2()
		status.Observe(hr, status.Observation{Target: webTarget, History: c.history, Snapshots: c.snapshots}, nil)
		got := status.HealthOf(hr)
		if keepsTime := got.Since.Unix() == 100; got.Phase != c.want || keepsTime != (c.want == status.HealthRunning) {
			t.Errorf("%s: Healthy is %+v, want %s", name, got, c.want)
		}
	}
}

func TestAnUninstallByAnotherToolIsReportedOnce(t *testing.T) {
	hr := healthyAtRevision2()
	if !status.ChangedOutOfBand(hr, webTarget, nil) {
		t.Fatal("the uninstall is not noticed")
	}
	status.ObserveOutOfBand(hr, status.Observation{Target: webTarget})
	hr.Status.Conditions = nil
	if status.ChangedOutOfBand(hr, webTarget, nil) {
		t.Errorf("the uninstall is noticed again, with the history %+v", hr.Status.History.Latest())
	}
}
