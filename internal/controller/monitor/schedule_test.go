package monitor

import (
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/status"
)

func TestWhenAResyncIsDue(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for name, test := range map[string]struct {
		objects  int
		interval time.Duration
		change   func(*check)
		want     time.Duration
	}{
		"a small release":  {4, time.Minute, nil, 16 * time.Minute},
		"a large release":  {2000, time.Minute, nil, 4008 * time.Minute},
		"a short interval": {4, time.Second, nil, 10 * time.Minute},
		"a long interval":  {2000, 100 * year, nil, year},
		"drift detection": {4, time.Minute, func(c *check) {
			c.hr.Spec.DriftDetection = &helmv2.DriftDetection{Mode: helmv2.DriftDetectionWarn}
		}, 24 * time.Minute},
		"the flag": {2000, time.Hour, func(c *check) { c.Resync = time.Second }, time.Second},
		"a remote release": {2000, time.Hour, func(c *check) {
			c.hr.Spec.KubeConfig = &fluxmeta.KubeConfigReference{}
		}, 10 * time.Minute},
		"admission that can't be watched": {2000, time.Hour, func(c *check) {
			c.compared.relatedUnwatched = true
		}, 10 * time.Minute},
		"drift that can't be corrected": {2000, time.Hour, func(c *check) {
			c.compared.report.Objects = []drift.Object{{Obstacle: "it may not be patched"}}
		}, 10 * time.Minute},
	} {
		began := time.Now()
		c := &check{Monitor: &Monitor{}, hr: &helmv2.HelmRelease{}, releaseState: &releaseState{
			states:   make([]health.State, test.objects),
			schedule: schedule{resynced: began, stretch: 1},
		}}
		c.hr.Spec.Interval.Duration = test.interval
		if test.change != nil {
			test.change(c)
		}
		if got := c.resyncAt().Sub(began); got != test.want {
			t.Errorf("%s: the resync is after %s, want %s", name, got, test.want)
		}
	}
}

func TestOnlyAFirstInstallIsLeftAloneAtFirst(t *testing.T) {
	created := time.Now().Add(-time.Hour)
	for name, test := range map[string]struct {
		change func(*helmv2.HelmRelease)
		want   func(*helmv2.HelmRelease) time.Time
	}{
		"new": {func(*helmv2.HelmRelease) {}, func(*helmv2.HelmRelease) time.Time { return created }},
		"running": {func(hr *helmv2.HelmRelease) {
			status.SetLastRun(hr, status.Run{Attempt: 1, Name: "web-1", Engine: "local", Phase: v1alpha1.RunRunning})
		}, func(hr *helmv2.HelmRelease) time.Time { return status.LastRun(hr).Since }},
		"failed": {change: func(hr *helmv2.HelmRelease) {
			status.MarkNotReady(hr, &failure.Error{Reason: failure.StateError, Message: "broken"})
		}},
		"installed": {change: func(hr *helmv2.HelmRelease) {
			hr.Status.StorageNamespace = "apps"
			hr.Status.History = helmv2.Snapshots{{Name: "web", Namespace: "apps", Version: 1}}
		}},
		"watched before": {change: func(hr *helmv2.HelmRelease) {
			status.SetHealth(hr, status.Health{Phase: status.HealthChecking})
		}},
	} {
		hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)}}
		test.change(hr)
		var want time.Time
		if test.want != nil {
			want = test.want(hr).Add(firstInstallGrace)
		}
		if got := firstLookAt(hr); !got.Equal(want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
