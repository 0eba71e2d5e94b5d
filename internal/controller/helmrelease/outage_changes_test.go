package helmrelease_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestAHotfixOvertakesARolloutInAnOutage(t *testing.T) {
	r, down := newRig(t), &outage{}
	flakyRepository(r, down, r.App("1.0.0"))
	stop := start(r)
	upgraded(r, whileBad, "first")
	r.Edit("web", "values: {message: bad}")
	awaitBad(r)
	down.Store(true)
	r.Patch("web", "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	r.Await("web", "SourceReady=False", "403")
	r.Edit("web", "values: {message: fixed}")
	r.AwaitRevision("web", 3)

	// No poll of this controller has found a chart, and its first reconcile starts a run.
	stop()
	r.Edit("web", "values: {message: bad}")
	start(r)
	awaitBad(r)
	r.Expect(r.Get("web"), "SourceReady=False", "403")
	r.Edit("web", "values: {message: again}")
	r.AwaitRevision("web", 5)
	r.Equal("records", r.Records("web"), "1:superseded 2:failed 3:superseded 4:failed 5:deployed")
}

func TestAHotfixOvertakesTheRolloutOfANewChartInAnOutage(t *testing.T) {
	testenv.Slow(t)
	r, down := newRig(t), &outage{}
	repo := flakyRepository(r, down, r.App("1.0.0"))
	start(r)
	upgraded(r, whileBad, "first")
	repo.Add(r.App("2.0.0"))
	r.Edit("web", "chart: {spec: {version: 2.0.0}}", "values: {message: bad}")
	awaitBad(r)
	down.Store(true)
	r.Patch("web", "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	r.Await("web", "SourceReady=False", "403")
	r.Edit("web", "values: {message: fixed}")
	r.Expect(r.AwaitRevision("web", 3), "Ready=True", "app@2.0.0")
	r.Equal("records", r.Records("web"), "1:superseded 2:failed 3:deployed")
}

func TestTheRunThatStartsInAnOutageTellsOfIt(t *testing.T) {
	r, down := newRig(t), &outage{}
	flakyRepository(r, down, r.App("1.0.0"))
	stop := start(r)
	upgraded(r, whileBad, "first")
	stop()
	down.Store(true)
	r.Edit("web", "values: {message: bad}")
	start(r)
	hr := r.Until("web", "the run", func(hr *helmv2.HelmRelease) bool { return status.LastRun(hr).Phase.Open() })
	r.Expect(hr, "SourceReady=False", "403")
	r.AwaitEvent("web", "Warning SourceNotReady")
}

func TestDependenciesKeepTheirOrderAfterARestartInAnOutage(t *testing.T) {
	testenv.Slow(t)
	r, down := newRig(t), &outage{}
	flakyRepository(r, down, r.App("1.0.0"))
	// The dependency's own source holds its answer back, so the controller can't get to it first by chance.
	var slow atomic.Bool
	answer := make(chan struct{})
	own := testserver.NewHelmRepository(t, testserver.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if slow.Load() {
				select {
				case <-answer:
				case <-req.Context().Done():
				}
			}
			down.wrap(next).ServeHTTP(w, req)
		})
	}}, r.App("1.0.0"))
	r.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: own}, " +
		"spec: {interval: 1h, url: '" + own.URL + "'}}")
	setMessage := func(message string) {
		r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, " +
			"data: {values.yaml: 'message: " + message + "'}}")
	}
	const shared = "valuesFrom: [{kind: ConfigMap, name: values}]"
	setMessage("first")
	stop := start(r)
	r.Create("db", shared, "chart: {spec: {sourceRef: {name: own}}}")
	r.Create("web", shared, "dependsOn: [{name: db}]")
	r.AwaitRevision("web", 1)

	stop()
	down.Store(true)
	slow.Store(true)
	setMessage("second")
	start(r)
	r.Await("web", awaitsDependency, "has a change of its own to take up first")
	r.Equal("the dependent's message", r.Message("web"), "first")
	close(answer)
	r.AwaitRevision("web", 2)
	r.Equal("the dependency's message", r.Message("db"), "second")
}

func TestAHarmlessEditKeepsTheCopyInUse(t *testing.T) {
	testenv.Slow(t)
	r, down := newRig(t), &outage{}
	registry := testserver.NewRegistry(t, testserver.Options{Wrap: down.wrap})
	authority := signtest.NewNotationAuthority(t)
	chart, err := name.NewDigest(registry.Address + "/charts/app@" + registry.Push("charts", r.App("1.0.0")))
	r.Must(err)
	authority.Issue(t, "releases").Sign(t, signtest.JWS, chart, 0)
	source := "type: oci, url: 'oci://" + registry.Address + "/charts'"
	defineCharts(r, "HelmRepository", source)
	stop := start(r)
	r.Create("web")
	r.AwaitRevision("web", 1)
	version := func() string { return treeSource{rig: r}.chartCopies()[0].ResourceVersion }

	written := version()
	stop()
	stop = start(r)
	r.Request("web")
	r.Equal("the copy's version in a steady state", version(), written)

	trust := authority.Trust()
	r.Secret("trust", trust)
	r.Edit("web", "chart: {spec: {version: 1.x, verify: {provider: notation, secretRef: {name: trust}}}}")
	r.Await("web", "SourceVerified=True")
	written = version()
	trust["next.crt"] = signtest.NewNotationAuthority(t).PEM()
	r.Secret("trust", trust)
	r.Until("web", "the copy's refresh", func(*helmv2.HelmRelease) bool { return version() != written })
	r.Equal("runs", r.Runs("web"), 1)

	// Credentials may even change while the source is down.
	stop()
	down.Store(true)
	r.Secret("login", map[string][]byte{"username": []byte("robot"), "password": []byte("new")})
	defineCharts(r, "HelmRepository", source+", secretRef: {name: login}")
	r.Edit("web", "values: {message: hotfix}")
	start(r)
	r.Expect(r.AwaitRevision("web", 2), "SourceVerified=True", "CN=releases")

	r.Secret("trust", signtest.NewNotationAuthority(t).Trust())
	r.Edit("web", "values: {message: later}")
	r.Await("web", "Ready=False/SourceNotReady", "403")
	r.Equal("message", r.Message("web"), "hotfix")
}

func TestACopyEndsWithItsSignature(t *testing.T) {
	r, down := newRig(t), &outage{}
	flakyRepository(r, down, r.App("1.0.0"))
	stop := start(r)
	r.Create("web")
	r.AwaitRevision("web", 1)
	stop()
	first := treeSource{rig: r}.chartCopies()[0]
	first.Annotations["helmrun.dev/chart"] = `{"verifiedUntil": 1, ` + first.Annotations["helmrun.dev/chart"][1:]
	r.Must(r.Client.Update(t.Context(), &first))
	down.Store(true)
	r.Edit("web", "values: {message: hotfix}")
	start(r)
	r.Await("web", "Ready=False/SourceNotReady", "403")
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestALostStatusTakesNoReleaseBackFromAShortVersion(t *testing.T) {
	for name, lose := range map[string]func(*rig){
		"the controller": func(r *rig) {
			stop := start(r)
			r.Create("web")
			r.AwaitRevision("web", 1)
			stop()
			treeSource{rig: r}.loseStatus()
		},
		"the Helm CLI": func(r *rig) {
			r.CLI(toolbox.Helm3, "install", "web", r.App("2020.1").Dir(r.T))
			r.Create("web")
		},
	} {
		t.Run("installed by "+name, func(t *testing.T) {
			r := newRig(t)
			repo := flakyRepository(r, &outage{}, r.App("2020.1"))
			lose(r)
			repo.Add(r.App("0.9.0"))
			stop := start(r)
			r.Await("web", "Ready=True", "app@2020.1")
			r.Equal("records", r.Records("web"), "1:deployed")

			stop()
			treeSource{rig: r}.loseStatus()
			r.Equal("a run by hand", byHand(t.Context(), r, quiet, release(r, "by-hand")), "")
			r.Equal("records after a run by hand", r.Records("web"), "1:deployed")

			treeSource{rig: r}.loseStatus()
			repo.Add(r.App("2020.2"))
			start(r)
			r.Await("web", "Ready=True", "app@2020.2")
			r.Edit("web", "chart: {spec: {version: <1.0.0}}")
			r.Await("web", "Ready=True", "app@0.9.0")
			r.Edit("web", "chart: {spec: {version: '*'}}")
			r.Request("web")
			r.Await("web", "Ready=True", "app@0.9.0")
			r.Equal("records in the end", r.Records("web"), "1:superseded 2:superseded 3:deployed")
		})
	}
}
