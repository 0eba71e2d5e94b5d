package helmrelease_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const valuesConfigMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {values.yaml: '%s'}}"

// newCountingRig is for a test that counts requests. The CRDs and windows of other tests would add some.
func newCountingRig(t *testing.T) *rig {
	t.Helper()
	testenv.Slow(t)
	return newSerialRig(t)
}

// budget is a number of requests.
type budget struct {
	// steps are those of the run's steps that don't depend on how long it takes.
	// Of them, lists of Secrets are the costliest reads.
	steps, secretLists int
	// all has the rest too: the controller's and the monitor's, and the run's on its Lease and its ReleaseRun.
	all int
}

// perSecond is what a slow run adds: renewals of its lock, writes of its ReleaseRun, and looks at it.
const perSecond = 6

func spentOn(requests []loggedRequest) (spent budget) {
	for _, request := range requests {
		spent.all++
		has := func(text string) bool { return strings.Contains(request.url, text) }
		isRead := request.method == http.MethodGet
		if request.inReconcile || has("/leases") || has("/releaseruns") || has("/helmreleases/") {
			continue
		}
		spent.steps++
		if isRead && has("/secrets?") {
			spent.secretLists++
		}
	}
	return spent
}

func TestARunKeepsToItsBudgetOfRequests(t *testing.T) {
	r := newCountingRig(t)
	log := warmController(r)
	judge := func(action string, revision int, allowed budget, change func()) {
		before, began := len(log.awaitQuiet(r)), time.Now()
		change()
		r.Await("web", "Healthy=True", fmt.Sprintf("Revision %d:", revision))
		took := time.Since(began)
		allowed.all += perSecond * int(took.Seconds())
		requests := log.awaitQuiet(r)[before:]
		spent := spentOn(requests)
		t.Logf("the %s has cost %+v in %s", action, spent, took)
		if spent.steps > allowed.steps || spent.secretLists > allowed.secretLists || spent.all > allowed.all {
			t.Errorf("the %s of one ConfigMap may cost %+v:\n%s", action, allowed, listRequests(requests))
		}
	}
	judge("install", 1, budget{steps: 36, secretLists: 4, all: 62}, func() { r.Create("web") })
	judge("upgrade", 2, budget{steps: 38, secretLists: 5, all: 64}, func() { r.Edit("web", "values: {message: two}") })
}

func TestAnIdleReleaseCostsLessThanARequestAnInterval(t *testing.T) {
	r := newCountingRig(t)
	log := startLoggingRequests(r)
	const interval, intervals = 250 * time.Millisecond, 24
	r.Apply(fmt.Sprintf(valuesConfigMap, "shared", "message: first"))
	r.Secret("private", map[string][]byte{"values.yaml": []byte("password: sesame-1234")})
	r.Create("base")
	r.Create("web", "interval: "+interval.String(), "driftDetection: {mode: enabled}", "dependsOn: [{name: base}]",
		"valuesFrom: [{kind: ConfigMap, name: shared}, {kind: Secret, name: private}, "+
			"{kind: ConfigMap, name: later, optional: true}]")
	r.Await("web", "Drifted=False")
	r.Await("web", "Healthy=True")

	before, began := len(log.awaitQuiet(r)), time.Now()
	time.Sleep(intervals * interval)
	idle, passed := log.awaitQuiet(r)[before:], int(time.Since(began)/interval)
	if t.Logf("%d requests in %d intervals", len(idle), passed); len(idle) > passed {
		t.Errorf("%d intervals have cost %d requests:\n%s", passed, len(idle), listRequests(idle))
	}
}

func TestAnIdleSourceCostsNoRequest(t *testing.T) {
	r := newCountingRig(t)
	log := startLoggingRequests(r)
	r.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, ` +
		`spec: {interval: 200ms, url: "` + r.Repo.URL + `"}}`)
	r.Create("web")
	r.Await("web", "Healthy=True")
	testenv.Eventually(t, releasetest.Patience, func() error {
		if r.Field("source.toolkit.fluxcd.io/v1/HelmRepository/charts", "status", "conditions") == nil {
			return fmt.Errorf("the source in %s has no status", r.Namespace)
		}
		return nil
	})

	before, polled := len(log.awaitQuiet(r)), r.Repo.Requests("index.yaml")
	testenv.Eventually(t, releasetest.Patience, func() error {
		if polls := r.Repo.Requests("index.yaml") - polled; polls < 3 {
			return fmt.Errorf("the source was polled %d times", polls)
		}
		return nil
	})
	r.Equal("the requests", listRequests(log.awaitQuiet(r)[before:]), "")
}

// Its interval is too long for a full check to come to the rescue.
func TestAnIdleReleaseTakesUpEveryChange(t *testing.T) {
	r := newCountingRig(t)
	log := startLoggingRequests(r)
	r.Apply(fmt.Sprintf(valuesConfigMap, "shared", "message: first"))
	r.Create("base")
	r.Create("web", "dependsOn: [{name: base}]", "driftDetection: {mode: enabled}",
		"valuesFrom: [{kind: ConfigMap, name: shared}, {kind: Secret, name: later, optional: true}]")
	awaitIdle := func(revision int, message string) {
		t.Helper()
		r.AwaitRevision("web", revision)
		r.Equal("the message", r.Message("web"), message)
		log.awaitQuiet(r)
	}
	awaitIdle(1, "first")

	// Each change of its dependency wakes it. On a busy machine, the first may find it not yet at rest.
	r.Request("base")
	log.awaitQuiet(r)
	before := len(log.matching("name%3Dweb"))
	r.Request("base")
	log.awaitQuiet(r)
	r.Equal("the lists of its records", len(log.matching("name%3Dweb")), before)

	r.Apply(fmt.Sprintf(valuesConfigMap, "shared", "message: second"))
	awaitIdle(2, "second")
	r.Secret("later", map[string][]byte{"values.yaml": []byte("message: the-third-one")})
	awaitIdle(3, "the-third-one")
	r.Remove("v1/Secret/later")
	awaitIdle(4, "second")

	r.Remove("v1/ConfigMap/web")
	r.AwaitObject("v1/ConfigMap/web")
	awaitIdle(4, "second")

	r.Remove("v1/Secret/sh.helm.release.v1.web.v4")
	r.AwaitObject("v1/Secret/sh.helm.release.v1.web.v4")
	awaitIdle(4, "second")

	r.Edit("base", "dependsOn: [{name: web}]")
	r.Await("web", "Stalled=True", "makes a cycle")
	r.Edit("base", "dependsOn: null")
	awaitIdle(4, "second")

	setPolicy(r, "misspelt: true")
	r.Await("web", "Ready=False", "nothing runs while the policy")
}

func TestAReleaseReadsNoValuesOfFarDependenciesUntilTheyChange(t *testing.T) {
	r := newCountingRig(t)
	log := startLoggingRequests(r)
	dependsOn := ""
	for _, name := range []string{"far", "near", "web"} {
		r.Apply(fmt.Sprintf(valuesConfigMap, name+"-values", "message: first"))
		r.Create(name, dependsOn, "valuesFrom: [{kind: ConfigMap, name: "+name+"-values}]")
		dependsOn = "dependsOn: [{name: " + name + "}]"
	}
	r.AwaitRevision("web", 1)
	before := len(log.awaitQuiet(r))
	r.Apply(fmt.Sprintf(valuesConfigMap, "web-values", "message: second"))
	r.AwaitRevision("web", 2)
	upgrade := log.awaitQuiet(r)[before:]
	if slices.ContainsFunc(upgrade, func(q loggedRequest) bool { return strings.HasSuffix(q.url, "/far-values") }) {
		t.Errorf("the upgrade has read the values of a dependency's dependency:\n%s", listRequests(upgrade))
	}

	r.Apply(fmt.Sprintf(valuesConfigMap, "far-values", "message: third"))
	r.Apply(fmt.Sprintf(valuesConfigMap, "web-values", "message: third"))
	r.AwaitRevision("web", 3)
	far, web := r.AwaitReleaseRun("far", 2, "Succeeded"), r.AwaitReleaseRun("web", 3, "Succeeded")
	if lastStep := far.Status.Steps[len(far.Status.Steps)-1]; web.Status.StartTime.Before(&lastStep.StartTime) {
		t.Errorf("web's run began at %s, before far's was done", web.Status.StartTime)
	}
}
