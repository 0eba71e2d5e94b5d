package helmrelease_test

import (
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/release/suspension"
	"github.com/helmrun/helmrun/internal/ui/request"
)

func suspendUntil(r *rig, name string, until time.Time) (end string) {
	r.T.Helper()
	opts := request.SuspendOptions{Reason: "a migration", Until: until}
	r.Must(request.Suspend(r.T.Context(), r.Client, r.Get(name), opts))
	return until.UTC().Format(time.RFC3339)
}

func awaitNoSuspension(r *rig, name string) {
	r.T.Helper()
	r.Until(name, "the end of the suspension", func(hr *helmv2.HelmRelease) bool {
		return !hr.Spec.Suspend && !suspension.Annotated(hr.Annotations)
	})
}

func TestASuspensionEndsByItself(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	for _, name := range []string{"web", "overdue", "later", "mistaken"} {
		r.Create(name)
		r.AwaitRevision(name, 1)
	}
	end := suspendUntil(r, "later", time.Now().Add(time.Hour))
	r.AwaitEvent("later", "Normal Suspended Suspended until "+end+": a migration")
	r.Patch("mistaken", "{metadata: {annotations: {helmrun.dev/suspend-until: friday}}, spec: {suspend: true}}")
	r.AwaitEvent("mistaken", `Warning Suspended Suspended. The annotation helmrun.dev/suspend-until is "friday"`)

	// One time passes while there is no controller, and one once there is a new one.
	stop()
	r.Patch("overdue", "{metadata: {annotations: {helmrun.dev/suspend-until: '2020-01-01T01:00:00+01:00'}}, "+
		"spec: {suspend: true}}")
	until := time.Now().Add(3 * time.Second).Truncate(time.Second)
	end = suspendUntil(r, "web", until)
	r.Edit("web", "values: {message: afterwards}")
	start(r)
	awaitNoSuspension(r, "overdue")
	awaitNoSuspension(r, "web")
	r.AwaitEvent("web", "Normal Resumed Resumed, as it was suspended only until "+end+": a migration")
	r.AwaitRevision("web", 2)
	r.Equal("the run began early", r.ReleaseRuns("web")[1].CreationTimestamp.Time.Before(until), false)
	r.Equal("still suspended", []bool{r.Get("later").Spec.Suspend, r.Get("mistaken").Spec.Suspend}, "[true true]")

	// Whoever resumes with kubectl leaves an end behind, which must not apply to the next suspension.
	r.Edit("later", "suspend: false")
	awaitNoSuspension(r, "later")
	r.AwaitEvent("later", "Normal Resumed")
}

func TestADeletedReleaseIsNotResumed(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	r.CreateWith("web", "finalizers: [test.invalid/hold]")
	r.AwaitRevision("web", 1)
	stop()
	r.Patch("web", "{metadata: {annotations: {helmrun.dev/suspend-until: '2020-01-01T00:00:00Z'}}, "+
		"spec: {suspend: true}}")
	r.Must(r.Client.Delete(t.Context(), r.Get("web")))
	start(r)
	hr := r.Until("web", "helmrun's finalizer to go",
		func(hr *helmv2.HelmRelease) bool { return len(hr.Finalizers) == 1 })
	r.Equal("suspended", hr.Spec.Suspend, true)
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestASuspendedReleaseIsWatchedAndLeftAlone(t *testing.T) {
	r := newRig(t)
	served := metricsAddress(r)
	start(r, noPolling, "--health-grace=1s", "--metrics-addr="+served)
	r.Create("web", whileWell, "driftDetection: {mode: enabled}")
	r.Await("web", "Healthy=True")
	until := time.Now().Add(time.Hour)
	suspendUntil(r, "web", until)
	r.AwaitObserved("web")

	edit(r, "v1/ConfigMap/web", `{"data": {"sick": "yes", "message": "by hand"}}`)
	versions := func() string {
		return fmt.Sprint(r.Object("v1/ConfigMap/web").GetResourceVersion(), " ",
			r.Object("v1/Secret/sh.helm.release.v1.web.v1").GetResourceVersion())
	}
	before := versions()
	r.Await("web", "Drifted=True", "It is not corrected while the HelmRelease is suspended")
	r.Await("web", "Healthy=False/Failed")
	r.AwaitEvent("web", "Warning HealthFailed")
	awaitMetrics(r, served,
		`helmrun_release_condition{name="web",namespace="$NS",reason="Failed",status="False",type="Healthy"} 1`,
		`helmrun_release_waiting{for="Suspension",name="web",namespace="$NS",object=""} 1`,
		fmt.Sprintf(`helmrun_release_waiting_until_timestamp_seconds{for="Suspension",name="web",namespace="$NS"} %g`,
			float64(until.Unix())),
	)
	r.Equal("the versions of its object and its record", versions(), before)
	r.Equal("runs", len(r.ReleaseRuns("web")), 1)
}
