package helmrelease_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const (
	windowClosed    = "Ready=Unknown/WindowClosed"
	failedAndClosed = "Ready=False/WindowClosed"
)

// freeze applies a Deny window, and returns once the controller has seen it.
func freeze(r *rig, fields ...string) {
	r.T.Helper()
	r.Window("freeze", strings.Join(append(fields, "type: Deny, reason: Stocktaking"), ", "))
	r.Create("witness")
	r.Await("witness", windowClosed)
	r.Delete("witness")
}

func until(end time.Time) string { return "until: " + end.UTC().Format(time.RFC3339) }

func TestAChangeDuringAFreezeIsDeployedAtItsEndAndNotBefore(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	r.Create("web")
	r.Create("idle", "dependsOn: [{name: web}]")
	r.AwaitRevision("web", 1)
	r.AwaitRevision("idle", 1)
	far := time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	freeze(r, until(far))

	r.Edit("web", "values: {message: second}")
	hr := r.Await("web", windowClosed, "DeployWindow $NS/freeze", "Stocktaking", far.Format(time.RFC3339))
	r.Equal("the wait", status.Waiting(hr), "Window $NS/freeze, until "+far.Format(time.RFC3339)+": Stocktaking")
	r.AwaitEvent("web", "Normal WindowClosed")

	stop()
	start(r)
	r.Request("web", "force")
	r.Equal("runs", []int{r.Runs("idle"), releasetest.LastRun(r.Get("web")).Attempt}, "[1 1]")
	r.Expect(r.Get("idle"), "Ready=True")
	r.Expect(r.Get("web"), windowClosed)
	r.Equal("events of the wait", strings.Count(r.Events("web"), "WindowClosed"), 1)

	// A dependent stays Ready until it has work, and then its wait is as wanted as its dependency's.
	r.Edit("idle", "interval: 11m")
	r.Expect(r.Until("idle", "the edit", func(hr *helmv2.HelmRelease) bool {
		return status.Ready(hr).ObservedGeneration == hr.Generation
	}), "Ready=True")
	r.Window("freeze", "type: Deny, except: [idle, last], "+until(far))
	r.Edit("idle", "values: {message: second}")
	r.Create("last", "dependsOn: [{name: idle}]")
	r.Await("idle", "Ready=Unknown/DependencyNotReady", "'$NS/web' waits for a DeployWindow")
	r.Await("last", "Ready=Unknown/DependencyNotReady", "'$NS/idle' waits for a DeployWindow")

	end := time.Now().Add(3 * time.Second).Truncate(time.Second)
	r.Window("freeze", "type: Deny, "+until(end))
	hr = r.AwaitRevision("web", 2)
	if began := r.AwaitReleaseRun("web", 2, v1alpha1.RunSucceeded).CreationTimestamp; began.Time.Before(end) {
		t.Errorf("the run began at %s, and the freeze ended at %s", began, end)
	}
	r.ExpectPlain(hr)
	r.Equal("the wait's annotation", hr.Annotations[names.WaitingAnnotation], "")
	r.AwaitRevision("last", 1)
}

func TestWhatEndsAWaitForAWindow(t *testing.T) {
	home := newRig(t)
	r := releasetest.New(t, home.Cluster)
	start(home, "--watch-namespace="+r.Namespace)
	r.Create("web")
	r.AwaitRevision("web", 1)
	label := func(labels string) {
		r.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS, labels: {" + labels + "}}}")
	}
	label("stage: prod")
	revision := 1
	const ofProd = "type: Deny, namespaceSelector: {matchLabels: {stage: prod}}"
	const ofUnlabelled = "type: Deny, selector: {matchExpressions: [{key: urgent, operator: DoesNotExist}]}"
	for _, c := range []struct {
		in         *rig
		spec, says string
		lift       func()
	}{
		{home, ofProd, home.Namespace + "/w denies", func() {
			home.Window("w", ofProd+", except: ["+r.Namespace+"/web]")
		}},
		{home, ofProd, "No opening is scheduled", func() { label("") }},
		{r, "type: Allow, from: 2100-01-01T00:00:00Z", "2100-01-01", func() { r.Window("w", "type: Allow") }},
		{r, `type: Allow, schedule: "0 0 30 2 *", duration: 1h`, "can't be understood", func() {
			r.Window("w", "type: Allow")
		}},
		{r, ofUnlabelled, "$NS/w denies", func() { r.Patch("web", `metadata: {labels: {urgent: "yes"}}`) }},
	} {
		c.in.Window("w", c.spec)
		r.Create("witness")
		r.Await("witness", windowClosed, c.says)
		r.Delete("witness")

		revision++
		r.Edit("web", fmt.Sprintf("values: {message: m%d}", revision))
		r.Await("web", windowClosed, c.says)
		c.lift()
		r.AwaitRevision("web", revision)
		c.in.RemoveWindow("w")
	}
	r.AwaitEvent("web", "Warning WindowClosed DeployWindow $NS/w counts as closed")

	freeze(r)
	r.Edit("web", "values: {message: unwanted}")
	r.Await("web", windowClosed)
	r.Edit("web", fmt.Sprintf("values: {message: m%d}", revision))
	r.ExpectPlain(r.AwaitRevision("web", revision))
}

func TestRollbacksDriftCorrectionAndHealthChecksGoOnInAFreeze(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Create("web", "driftDetection: {mode: enabled}", "values: {message: first}")
	r.AwaitRevision("web", 1)
	r.Edit("web", "values: null")
	r.AwaitRevision("web", 2)
	freeze(r)
	tamper(r)
	awaitCorrected(r, 3)

	r.Edit("web", "values: {message: third}")
	r.Await("web", windowClosed)
	r.Await("web", "Healthy=True")
	tamper(r)
	r.Expect(awaitCorrected(r, 4), windowClosed)
	r.Equal("records", r.Records("web"), "1:superseded 2:deployed")
	r.Equal("events of the wait", strings.Count(r.Events("web"), "WindowClosed"), 1)

	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: previous}}")
	r.Await("web", "Stalled=True/Held")
	r.Equal("message", r.Message("web"), "first")
}

func TestAnActionUnderWayFinishesInAFreeze(t *testing.T) {
	r := newRig(t)
	served := metricsAddress(r)
	start(r, "--metrics-addr="+served)
	r.Create("web", gated)
	r.AwaitRecords("web", "1:pending-install")
	freeze(r, "until: 2100-01-01T00:00:00Z")
	r.Edit("web", "values: {message: second}")
	// By the time that another release has been seen to, the edit has been.
	freeze(r, "until: 2100-01-01T00:00:00Z")
	lock := r.Object("coordination.k8s.io/v1/Lease/helmrun.web")
	r.Equal("what the run is to give way to", lock.GetAnnotations()["helmrun.dev/overtaken-by"], "")
	open(r, "web")
	r.Await("web", windowClosed)
	r.Equal("records", r.Records("web"), "1:deployed")
	r.Window("typo", `type: Allow, schedule: "0 0 31 4 *", duration: 1h, except: [web]`)
	awaitMetrics(r, served, `helmrun_window_invalid{name="typo",namespace="$NS"} 1`,
		`helmrun_window_invalid{name="freeze",namespace="$NS"} 0`,
		`helmrun_release_waiting{for="Window",name="web",namespace="$NS",object="$NS/freeze"} 1`,
		`helmrun_release_waiting_until_timestamp_seconds{for="Window",name="web",namespace="$NS"} 4.1024448e+09`)
}

func TestAFailureIsRemediatedInAFreezeAndItsRetryWaits(t *testing.T) {
	r := newRig(t)
	r.Create("web", "upgrade: {remediation: {retries: 2}}")
	r.Equal("the install", byHand(t.Context(), r, quiet, release(r, "install")), "")
	r.Edit("web", gated, "values: {message: second}", "upgrade: {timeout: 1s}", "rollback: {disableWait: true}")
	steps := release(r, "upgrade")
	// After the install step, and before the remediation.
	steps = slices.Insert(steps, 3, run.Step{Name: "freeze", Run: func(context.Context, *step.Step) error {
		r.Window("freeze", "type: Deny")
		return nil
	}})
	r.Equal("the upgrade failed", strings.Contains(byHand(t.Context(), r, quiet, steps), "upgrade failed"), true)
	start(r)
	hr := r.Await("web", failedAndClosed, "Before that: Helm rollback succeeded", "Helm upgrade failed")
	r.Equal("the wait", status.Waiting(hr), "Window $NS/freeze")
	r.Equal("records", r.Records("web"), "1:superseded 2:failed 3:deployed")
}

func TestAReleaseThatARemediationUninstallsInAFreezeIsInstalledAgain(t *testing.T) {
	r := newRig(t)
	r.Create("web", "upgrade: {remediation: {retries: 1, strategy: uninstall}}")
	r.Equal("the install", byHand(t.Context(), r, quiet, release(r, "install")), "")
	r.Edit("web", gated, "values: {message: second}", "upgrade: {timeout: 1s}", "install: {disableWait: true}")
	steps := slices.Insert(release(r, "upgrade"), 3, run.Step{
		Name: "freeze",
		Run: func(context.Context, *step.Step) error {
			r.Window("freeze", "type: Deny")
			return nil
		},
	})
	r.Equal("the upgrade failed", strings.Contains(byHand(t.Context(), r, quiet, steps), "upgrade failed"), true)
	r.Equal("records", r.Records("web"), "")
	start(r)
	r.AwaitRecords("web", "1:deployed")
	r.Await("web", "Ready=True")
	r.Edit("web", "values: {message: third}")
	r.Await("web", windowClosed)
}

func TestAWindowThatClosesWhileARunWaitsForTheLockStopsIt(t *testing.T) {
	r := newRig(t)
	r.Create("web", gated)
	var runs sync.WaitGroup
	runs.Go(func() { r.Equal("the first run", byHand(t.Context(), r, quiet, release(r, "first")), "") })
	r.AwaitRecords("web", "1:pending-install")
	r.Edit("web", "values: {message: second}")
	closeWindow := sync.OnceFunc(func() {
		r.Window("freeze", "type: Deny")
		open(r, "web")
	})
	problem := byHand(t.Context(), r, func(entry step.Entry) {
		if strings.Contains(entry.Message, "holds the lock") {
			closeWindow()
		}
	}, release(r, "second"))
	runs.Wait()
	r.Equal("the second run", problem, "nothing was changed: DeployWindow $NS/freeze denies changes now. "+
		"No opening is scheduled. To deploy regardless, add $NS/web to the window's except list")
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestARunByHandWritesNothingUnlessItKnowsThatTheWindowIsOpen(t *testing.T) {
	r := newRig(t)
	r.Create("web", "targetNamespace: $NS-new", "install: {createNamespace: true}")
	r.Apply(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}, rules: [{verbs: ["*"],
  apiGroups: ["", coordination.k8s.io, helm.toolkit.fluxcd.io, source.toolkit.fluxcd.io], resources: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS},
  roleRef: {kind: ClusterRole, name: $NS}, subjects: [{kind: User, name: $NS}]}`)
	blind := *r
	blind.Config = rest.CopyConfig(r.Config)
	blind.Config.Impersonate.UserName = r.Namespace
	testenv.Eventually(t, releasetest.Patience, func() error {
		problem := byHand(t.Context(), &blind, quiet, release(r, "blind"))
		if !strings.Contains(problem, "the permission to list deploywindows.helmrun.dev") {
			return errors.New(problem)
		}
		return nil
	})

	r.Window("freeze", "type: Deny")
	problem := byHand(t.Context(), r, quiet, release(r, "frozen"))
	r.Equal("stopped by the window", strings.Contains(problem, "denies changes now"), true)
	r.Equal("the new namespace exists", r.Object("v1/Namespace/$NS-new") != nil, false)
}

func TestAnUninstallWaitsForAWindowUnlessItsNamespaceIsDeleted(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web")
	r.Create("db")
	r.AwaitRevision("web", 1)
	r.AwaitRevision("db", 1)
	freeze(r)
	for _, name := range []string{"web", "db"} {
		r.Remove("helm.toolkit.fluxcd.io/v2/HelmRelease/" + name)
		r.Await(name, windowClosed)
	}
	problem := byHand(t.Context(), r, quiet, run.Uninstall(subject(r, "by-hand")))
	r.Equal("stopped by the window", strings.Contains(problem, "denies changes now"), true)
	r.Equal("records", r.Records("web"), "1:deployed")

	r.Window("freeze", "type: Deny, except: [web]")
	r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
	r.Equal("records", r.Records("web")+r.Records("db"), "1:deployed")

	r.Remove("v1/Namespace/$NS")
	r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/db")
}

// approvalOutlastsAWindow is a scenario of TestTheControllerAndAGatedPipeline.
func approvalOutlastsAWindow(r *rig, first *gatedRun) {
	freeze(r)
	decideOnPlan(r, v1alpha1.PlanApproved)
	// A team's own Tasks come after the gate, so it is the gate that must stop the run.
	r.Equal("stopped at the gate", strings.Contains(first.approval(releasetest.Patience), "denies changes now"), true)
	r.Equal("stopped by the window", strings.Contains(first.finish(), "denies changes now"), true)
	r.Await("web", windowClosed)
	r.Equal("records and runs", fmt.Sprint(r.Records("web"), r.Runs("web")), 1)

	r.RemoveWindow("freeze")
	second := nextRun(r, 2)
	r.Equal("plan and problem", second.results["plan"]+second.finish(), first.results["plan"])
	r.AwaitRevision("web", 1)
}

// interruptionWaitsForAWindow is a scenario of TestTheControllerAndAGatedPipeline.
func interruptionWaitsForAWindow(r *rig, first *gatedRun) {
	decideOnPlan(r, v1alpha1.PlanApproved)
	r.Equal("problem", first.finish(), "")
	r.AwaitRevision("web", 1)
	freeze(r)
	r.Edit("web", "suspend: true")
	r.Until("web", "suspended", func(hr *helmv2.HelmRelease) bool {
		return hr.Status.ObservedGeneration == hr.Generation
	})
	records := driver.NewSecrets(kubernetes.NewForConfigOrDie(r.Config).CoreV1().Secrets(r.Namespace))
	const key = "sh.helm.release.v1.web.v1"
	record, err := records.Get(key)
	r.Must(err)
	record.Info.Status = "pending-install"
	r.Must(records.Update(key, record))
	r.Edit("web", "suspend: false")
	r.Await("web", failedAndClosed)
	r.Equal("runs", releasetest.LastRun(r.Get("web")).Attempt, 1)
}

// BenchmarkEndOfAFreeze measures from the end of a freeze until the change that has waited is deployed and Ready.
func BenchmarkEndOfAFreeze(b *testing.B) {
	server := testenv.Shared(b)
	r := releasetest.New(b, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
	setPolicy(r, trustAll)
	start(r)
	r.Create("web")
	r.AwaitRevision("web", 1)
	var delays []time.Duration
	for b.Loop() {
		end := time.Now().Add(4 * time.Second).Truncate(time.Second)
		freeze(r, until(end))
		r.Edit("web", fmt.Sprintf("values: {message: m%d}", len(delays)))
		r.Await("web", windowClosed)
		r.Until("web", "Ready", func(hr *helmv2.HelmRelease) bool { return r.Has(hr, "Ready=True") })
		delays = append(delays, time.Since(end))
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(delays[len(delays)/2].Seconds(), "median-s")
	b.ReportMetric(slices.Max(delays).Seconds(), "worst-s")
}
