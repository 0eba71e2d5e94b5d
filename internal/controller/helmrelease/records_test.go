package helmrelease_test

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/ui/request"
)

func recordedLog(record v1alpha1.ReleaseRun) string {
	var log strings.Builder
	for _, entry := range record.Status.Log {
		fmt.Fprintln(&log, entry.Step, entry.Level, entry.Topic, entry.Message)
	}
	return log.String()
}

// withOutage returns the rig as it is for a controller whose requests fail where fails says so.
func withOutage(r *rig, fails func(*http.Request) bool) *rig {
	flaky := through(r, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(sent *http.Request) (*http.Response, error) {
			if fails(sent) {
				return nil, errors.New("the API server is away")
			}
			return next.RoundTrip(sent)
		})
	})
	return flaky
}

func stepsOf(record v1alpha1.ReleaseRun) []string {
	var steps []string
	for _, step := range record.Status.Steps {
		switch {
		case step.CompletionTime == nil:
			steps = append(steps, step.Name+"...")
		case step.Failed:
			steps = append(steps, step.Name+"!")
		case !step.CompletionTime.Before(&step.StartTime):
			steps = append(steps, step.Name)
		}
	}
	return steps
}

func TestAReleaseRunSaysWhyItWasStartedAndWhatItDid(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {values.yaml: 'other: one'}}")
	r.Create("web", "valuesFrom: [{kind: ConfigMap, name: shared}]")
	first := r.AwaitReleaseRun("web", 1, v1alpha1.RunSucceeded)
	hr, got := r.Get("web"), first.Status
	r.Equal("its name", first.Name, releasetest.LastRun(hr).Name)
	r.Equal("its owner", metav1.GetControllerOf(&first).UID, hr.UID)
	r.Equal("its run", []any{first.Spec.Attempt, first.Spec.Engine, first.Spec.Pipeline}, "[1 local helm-release]")
	r.Equal("its cause", []any{first.Spec.Cause.Reason, got.Action}, "[NotInstalled install]")
	r.Equal("its chart", []any{got.Chart.Version, got.Chart.SourceRevision != "", got.Revision}, "[1.0.0 true 1]")
	r.Equal("its steps", stepsOf(first), "[fetch render install health rollback status]")
	r.Equal("its pre-flight", got.Preflight.Writes > 0, true)
	says(r, got.Diff, "ConfigMap")
	for _, line := range []string{"fetch info chart app@1.0.0", "render diff", "install succeeded", "Ready=True"} {
		says(r, recordedLog(first), line)
	}

	count := 1
	expect := func(want string) v1alpha1.ReleaseRun {
		t.Helper()
		count++
		record := r.AwaitReleaseRun("web", count, v1alpha1.RunSucceeded)
		cause := record.Spec.Cause
		r.Equal("the cause", []any{record.Status.Action, cause.Reason, cause.Changed, cause.By}, want)
		return record
	}
	r.Edit("web", "values: {message: second}")
	says(r, expect("[upgrade Changed [spec.values] ]").Status.Diff, "second")
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {values.yaml: 'other: two'}}")
	expect("[upgrade Changed [ConfigMap/shared] ]")
	ask := func(request, user, annotations string) {
		r.Patch("web", fmt.Sprintf("metadata: {annotations: {%s: %q, %s}}",
			names.RequestedByAnnotation, releaserun.Requester(hr, request, user), annotations))
	}
	awaitNoRequest := func() {
		t.Helper()
		r.Until("web", "no request or requester", func(hr *helmv2.HelmRelease) bool {
			return hr.Annotations[names.RollbackAnnotation]+hr.Annotations[names.RequestedByAnnotation] == ""
		})
	}
	ask("now", "alice", forceNow)
	expect("[upgrade Forced [] alice]")
	awaitNoRequest()
	ask("previous", "carol", "helmrun.dev/rollback: previous")
	expect("[rollback RollbackRequested [] carol]")
	awaitNoRequest()
	// Alice's name is for another request than this.
	ask("previous", "alice", "helmrun.dev/rollback: 1@made-up")
	expect("[rollback RollbackRequested [] ]")
	awaitNoRequest()
	ask("2", "Bob Smith", "helmrun.dev/rollback: '2'")
	r.Equal("its chart", expect("[rollback RollbackRequested [] Bob Smith]").Status.Chart.Version, "1.0.0")
	awaitNoRequest()
}

const forceNow = "reconcile.fluxcd.io/requestedAt: now, reconcile.fluxcd.io/forceAt: now"

func TestANameThatAHelmReleaseWasCreatedWithIsNotBelieved(t *testing.T) {
	r := newRig(t)
	original := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{UID: "another"}}
	r.CreateWith("web", fmt.Sprintf("annotations: {%s: %q, %s}",
		names.RequestedByAnnotation, releaserun.Requester(original, "now", "alice"), forceNow))
	// Whoever may write its status can make it look as if the controller had seen it before.
	seen := client.RawPatch(types.MergePatchType, []byte(`{"status": {"observedGeneration": 1}}`))
	r.Must(r.Client.Status().Patch(t.Context(), r.Get("web"), seen))
	start(r)
	cause := r.AwaitReleaseRun("web", 1, v1alpha1.RunSucceeded).Spec.Cause
	r.Equal("the cause and the requester", []any{cause.Reason, cause.By}, "[Forced ]")
}

func TestAWithdrawnRequestLeavesNoNameForTheNext(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	r.Patch("web", fmt.Sprintf("metadata: {annotations: {helmrun.dev/rollback: previous, %s: %q}}",
		names.RequestedByAnnotation, releaserun.Requester(r.Get("web"), "previous", "alice")))
	r.Must(request.WithdrawRollback(t.Context(), r.Client, r.Get("web")))
	r.Equal("the requester", r.Get("web").Annotations[names.RequestedByAnnotation], "")
}

func TestAReleaseRunShowsALiveRunAndItsRemediation(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web")
	r.AwaitReleaseRun("web", 1, v1alpha1.RunSucceeded)
	r.Edit("web", gated, "timeout: 8s", "values: {message: second}",
		"upgrade: {remediation: {remediateLastFailure: true}}", "rollback: {disableWait: true}")
	testenv.Eventually(t, releasetest.Patience, func() error {
		live := r.AwaitReleaseRun("web", 2, v1alpha1.RunRunning)
		if steps := fmt.Sprint(stepsOf(live)); steps != "[fetch render install...]" || live.Status.Diff == "" {
			return fmt.Errorf("its steps are %s", steps)
		}
		return nil
	})
	failed := r.AwaitReleaseRun("web", 2, v1alpha1.RunFailed)
	r.Equal("its results", failed.Status.Results, "[{upgrade 2 app@1.0.0 true} {rollback 3 app@1.0.0 false}]")
	r.Equal("its action and revision", []any{failed.Status.Action, failed.Status.Revision}, "[upgrade 3]")
	r.Equal("its steps", stepsOf(failed), "[fetch render install! health rollback status!]")
	says(r, failed.Status.Message, "Helm upgrade failed")
}

func TestARunThatFailsBeforeItRendersHasItsAction(t *testing.T) {
	r := newRig(t)
	var started atomic.Bool
	start(withOutage(r, func(sent *http.Request) bool {
		if sent.Method == http.MethodPost && strings.HasSuffix(sent.URL.Path, "/releaseruns") {
			started.Store(true)
		}
		// Once there is a run, the controller reads it from its cache, and the run's first step from the API server.
		return started.Load() && sent.Method == http.MethodGet && strings.HasSuffix(sent.URL.Path, "/helmreleases/web")
	}))
	r.Create("web")
	testenv.Eventually(t, releasetest.Patience, func() error {
		runs := r.ReleaseRuns("web")
		if len(runs) == 0 || runs[0].Status.Phase.Open() {
			return errors.New("no run has ended")
		}
		r.Equal("its action", runs[0].Status.Action, "install")
		return nil
	})
}

func TestARunAfterAResetIsARetry(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", failing, broken)
	r.AwaitReleaseRun("web", 1, v1alpha1.RunFailed)
	r.Request("web", "reset")
	r.Equal("the cause", r.AwaitReleaseRun("web", 2, v1alpha1.RunFailed).Spec.Cause.Reason, v1alpha1.CauseRetry)
}

func TestAReleaseRunHasThePreflightsFindings(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", `postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap},
  patch: '[{"op": "add", "path": "/dtaa", "value": {}}]'}]}}]`)
	blocked := r.AwaitReleaseRun("web", 1, v1alpha1.RunBlocked).Status
	finding := blocked.Preflight.Findings[0]
	r.Equal("its action", []any{blocked.Action, blocked.Revision, finding.Type}, "[install 0 Problem]")
	says(r, finding.Object, "ConfigMap")
	says(r, finding.Field, "dtaa")
}

func TestTheLastTenReleaseRunsAreKeptAndTheirBodiesAreNotWatched(t *testing.T) {
	r := newRig(t)
	stop := start(spy(r, func(request *http.Request) {
		whole := !strings.Contains(request.Header.Get("Accept"), "PartialObjectMetadata")
		if request.Method == http.MethodGet && path.Base(request.URL.Path) == "releaseruns" && whole {
			t.Errorf("the controller lists or watches whole ReleaseRuns: %s", request.URL)
		}
	}))
	r.Create("web")
	r.AwaitReleaseRun("web", 1, v1alpha1.RunSucceeded)
	for i := range releaserun.Kept + 1 {
		r.Equal("problem", byHand(t.Context(), r, quiet, release(r, fmt.Sprint("by-hand-", i))), "")
	}
	testenv.Eventually(t, releasetest.Patience, func() error {
		if count := len(r.ReleaseRuns("web")); count != releaserun.Kept {
			return fmt.Errorf("%d are kept", count)
		}
		return nil
	})
	newest := r.AwaitReleaseRun("web", releaserun.Kept, v1alpha1.RunSucceeded)
	r.Equal("the newest", []any{newest.Spec.Run.Name, newest.Spec.Cause.Reason, newest.Status.Action},
		"[by-hand-10 Manual none]")

	// The controller's own is among them, so its count goes on after a restart.
	stop()
	start(r)
	r.Edit("web", "values: {message: second}")
	r.Equal("the attempt", releasetest.LastRun(r.AwaitRevision("web", 2)).Attempt, 2)
}

func TestARunByHandThatMayNotWriteAReleaseRunGetsOne(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web")
	r.AwaitRevision("web", 1)
	r.Edit("web", "values: {message: second}")
	r.AwaitReleaseRun("web", 2, v1alpha1.RunSucceeded)

	r.Apply(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: editor}, rules: [
  {apiGroups: ["", apps, coordination.k8s.io, helm.toolkit.fluxcd.io], resources: ["*"], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: editor},
  roleRef: {kind: Role, name: editor}, subjects: [{kind: User, name: erin}]}`)
	editor := *r
	editor.Config = rest.CopyConfig(r.Config)
	editor.Config.Impersonate.UserName = "erin"
	rollback := run.Rollback(deploy.Rollback{ReleaseRef: subject(r, "erins-rollback"), Revision: "1"})
	testenv.Eventually(t, releasetest.Patience, func() error {
		if problem := byHand(t.Context(), &editor, quiet, rollback); problem != "" {
			return errors.New(problem)
		}
		return nil
	})
	record := r.AwaitReleaseRun("web", 3, v1alpha1.RunSucceeded)
	r.Equal("its record", []any{record.Spec.Run.Name, record.Status.Action, record.Status.Revision},
		"[erins-rollback rollback 3]")
}

func TestARunByHandThatFallsSilentIsAborted(t *testing.T) {
	r := newRig(t)
	r.Create("web", "suspend: true")
	heardOf := func(ago time.Duration) {
		record := releaserun.New(r.Get("web"), v1alpha1.ReleaseRunSpec{}, v1alpha1.RunRunning)
		record.Status.LastUpdateTime = &metav1.MicroTime{Time: time.Now().Add(-ago)}
		r.Must(r.Client.Create(t.Context(), record))
	}
	heardOf(time.Minute)
	heardOf(time.Hour)
	start(r)
	says(r, r.AwaitReleaseRun("web", 2, v1alpha1.RunAborted).Status.Message, "has been silent for")
	r.Equal("the other", r.ReleaseRuns("web")[0].Status.Phase, v1alpha1.RunRunning)
}

func TestARunByHandThatDiesAfterItsPlanIsAborted(t *testing.T) {
	r := newRig(t)
	r.Create("web", "suspend: true")
	record := releaserun.New(r.Get("web"), v1alpha1.ReleaseRunSpec{}, v1alpha1.RunPlanned)
	r.Must(r.Client.Create(t.Context(), record))
	start(r)
	r.Until("web", "its finalizer", func(hr *helmv2.HelmRelease) bool { return len(hr.Finalizers) > 0 })

	record.Status.Phase, record.Labels[names.RunPhaseLabel] = v1alpha1.RunRunning, string(v1alpha1.RunRunning)
	record.Status.LastUpdateTime = &metav1.MicroTime{Time: time.Now().Add(-time.Hour)}
	r.Must(r.Client.Update(t.Context(), record))
	r.AwaitReleaseRun("web", 1, v1alpha1.RunAborted)
}

func TestAReleaseRunThatCouldNotBeClosedIsTriedAgain(t *testing.T) {
	r := newRig(t)
	r.Create("web", "suspend: true")
	hr := r.Get("web")
	spec := v1alpha1.ReleaseRunSpec{Attempt: 1, Run: v1alpha1.EngineRun{Name: engine.RunName(hr, 1)}}
	r.Must(r.Client.Create(t.Context(), releaserun.New(hr, spec, v1alpha1.RunRunning)))
	// More than the reconciles that its own first writes cause.
	const outages = 4
	var writes atomic.Int32
	start(withOutage(r, func(sent *http.Request) bool {
		return sent.Method == http.MethodPut && path.Base(sent.URL.Path) == spec.Run.Name && writes.Add(1) <= outages
	}))
	r.AwaitReleaseRun("web", 1, v1alpha1.RunAborted)
}

func TestAReleaseIsDeployedAndRemovedWhereNoReleaseRunCanBeCreated(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	r.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: none},
  spec: {hard: {count/releaseruns.helmrun.dev: "0"}}}`)
	quota := r.Object("v1/ResourceQuota/none")
	full := `{"status": {"hard": {"count/releaseruns.helmrun.dev": "0"}, ` +
		`"used": {"count/releaseruns.helmrun.dev": "0"}}}`
	r.Must(r.Client.Status().Patch(t.Context(), quota, client.RawPatch(types.MergePatchType, []byte(full))))
	testenv.Eventually(t, releasetest.Patience, func() error {
		probe := releaserun.New(r.Get("web"), v1alpha1.ReleaseRunSpec{}, v1alpha1.RunRunning)
		if r.Client.Create(t.Context(), probe, client.DryRunAll) == nil {
			return errors.New("the quota is not in force")
		}
		return nil
	})
	start(r)
	r.Expect(r.AwaitRevision("web", 1), "LastRun=True/Succeeded", "Attempt 1 ")
	r.Edit("web", "values: {message: second}")
	r.Expect(r.AwaitRevision("web", 2), "LastRun=True/Succeeded", "Attempt 2 ")
	r.Equal("ReleaseRuns", len(r.ReleaseRuns("web")), 0)
	r.Delete("web")
	r.AwaitGone("v1/ConfigMap/web")
}
