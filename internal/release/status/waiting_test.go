package status_test

import (
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
)

func TestWaiting(t *testing.T) {
	type edit = func(*helmv2.HelmRelease)
	notReady := func(reason failure.Reason, stalled bool) edit {
		return func(hr *helmv2.HelmRelease) {
			status.MarkNotReady(hr, &failure.Error{Reason: reason, Stalled: stalled})
		}
	}
	monday := metav1.NewTime(time.Date(2027, 1, 4, 7, 0, 0, 0, time.UTC))
	const untilMonday = "Window shop/weekend, until 2027-01-04T07:00:00Z: Rest"
	var (
		closed     = notReady(status.WindowClosed, false)
		dependency = notReady(failure.DependencyNotReady, false)
		cycle      = notReady(failure.DependencyNotReady, true)
		approval   = func(hr *helmv2.HelmRelease) { status.AwaitApproval(hr, "") }
		suspended  = func(hr *helmv2.HelmRelease) { hr.Spec.Suspend = true }
		edited     = func(hr *helmv2.HelmRelease) { hr.Generation++ }
		damaged    = func(hr *helmv2.HelmRelease) { hr.Annotations[names.WaitingAnnotation] = `{"for": "Window` }
		noted      = func(hr *helmv2.HelmRelease) {
			wait := status.Wait{For: status.ForWindow, Name: "shop/weekend", Reason: "Rest", Until: &monday}
			status.NoteWait(hr, wait)
		}
	)
	for name, c := range map[string]struct {
		edits []edit
		want  string
		stale bool
	}{
		"nothing":                     {},
		"a window":                    {[]edit{closed, noted}, untilMonday, false},
		"a damaged note":              {[]edit{closed, noted, damaged}, "Window", true},
		"a note alone":                {[]edit{noted}, "", true},
		"the note of an earlier wait": {[]edit{noted, dependency}, "Dependency", true},
		"a plan":                      {[]edit{approval}, "Approval shop/web", false},
		"a stall":                     {[]edit{cycle}, "", false},
		"the wait of an earlier spec": {[]edit{closed, noted, edited}, "", false},
		"a suspension comes first":    {[]edit{closed, noted, suspended}, "Suspension", false},
	} {
		hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1}}
		for _, apply := range c.edits {
			apply(hr)
		}
		got := ""
		if wait := status.Waiting(hr); wait != nil {
			got = wait.String()
		}
		if stale := status.HasStaleWaitNote(hr); got != c.want || stale != c.stale {
			t.Errorf("%s: got %q and stale=%t, want %q and %t", name, got, stale, c.want, c.stale)
		}
	}
}
