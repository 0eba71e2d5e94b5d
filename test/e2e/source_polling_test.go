package e2e

import (
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func patchSource(r *rig, kind, name, patch string) {
	r.T.Helper()
	source := r.Object("source.toolkit.fluxcd.io/v1/" + kind + "/" + name)
	r.Must(r.Client.Patch(r.T.Context(), source, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func TestAMovedTagUpgrades(t *testing.T) {
	locally(t, func(r *rig) {
		registry := openRegistry(r)
		registry.Push("charts", labelledApp(r, "1.2.0", "first"))
		applyOCIRepository(r, registry, "ref: {tag: 1.2.0}")
		patchSource(r, "OCIRepository", "main", `{"spec": {"interval": "1s"}}`)
		r.Create("web", fromChartRef("OCIRepository"))
		r.AwaitRevision("web", 1)

		digest := registry.Push("charts", labelledApp(r, "1.2.0", "second"))
		hr := r.AwaitRevision("web", 2)
		r.Equal("digest", hr.Status.History.Latest().OCIDigest, digest)
		r.Equal("message", r.Message("web-stamp"), "second")
		r.Equal("the version as a label", r.Object("v1/ConfigMap/web-stamp").GetLabels()["version"], "1.2.0")
		r.AwaitEvent("web", "NewChartVersion Found chart app@1.2.0 (revision 1.2.0@"+digest)
		r.Equal("runs", r.Runs("web"), 2)
	})
}

func TestAnUnrelatedCommitStartsARunOnlyUnderRevision(t *testing.T) {
	locally(t, func(r *rig) {
		repos, repo := gitWith(r, r.App("1.0.0"))
		url := testserver.GitHTTP(r.T, repos, testserver.GitOptions{Host: r.Host})
		applySource(r, "GitRepository", "interval: 10m, url: '%s/platform', ref: {branch: main}", url)
		r.Create("by-version", fromSource("GitRepository", "chart: charts/app"))
		r.Create("by-revision", fromSource("GitRepository", "chart: charts/app, reconcileStrategy: Revision"))
		r.AwaitRevision("by-version", 1)
		r.AwaitRevision("by-revision", 1)

		commit := repo.Commit(map[string]string{"README.md": "unrelated"})
		patchSource(
			r,
			"GitRepository",
			"main",
			`{"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": "1"}}}`,
		)
		r.Equal("version", r.AwaitRevision("by-revision", 2).Status.History.Latest().ChartVersion, "1.0.0+"+commit[:12])
		r.Equal("runs", []int{r.Runs("by-version"), r.Runs("by-revision")}, "[1 2]")

		repo.Commit(r.App("1.1.0").In("charts/app"))
		r.Request("by-version")
		r.Equal("version", r.AwaitRevision("by-version", 2).Status.History.Latest().ChartVersion, "1.1.0")
	})
}

func TestRequestingAndSuspendingASource(t *testing.T) {
	locally(t, func(r *rig) {
		awaitVersion := func(revision int, version string) {
			r.T.Helper()
			r.Equal("version", r.AwaitRevision("web", revision).Status.History.Latest().ChartVersion, version)
		}
		r.Create("web")
		awaitVersion(1, "1.0.0")
		r.Repo.Add(r.App("1.1.0"))
		patchSource(
			r,
			"HelmRepository",
			"charts",
			`{"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": "1"}}}`,
		)
		awaitVersion(2, "1.1.0")
		r.Repo.Add(r.App("1.2.0"))
		r.Request("web")
		awaitVersion(3, "1.2.0")

		// A release that arrives now has nothing to hold on to, and so shows that the suspension has been seen.
		patchSource(r, "HelmRepository", "charts", `{"spec": {"suspend": true, "interval": "100ms"}}`)
		r.Create("late", "chart: {spec: {version: 1.x}}")
		r.Await("late", "Ready=False/SourceNotReady", "suspended")
		polls := r.Repo.Requests("index.yaml")
		r.Repo.Add(r.App("1.3.0"))
		r.Equal("runs", r.Runs("web"), 3)
		awaitVersion(3, "1.2.0")
		r.Equal("polls", r.Repo.Requests("index.yaml"), polls)

		patchSource(r, "HelmRepository", "charts", `{"spec": {"suspend": false, "interval": "10m"}}`)
		awaitVersion(4, "1.3.0")
		r.AwaitRevision("late", 1)
	})
}

func TestAFailedPollIsShownWithoutCredentials(t *testing.T) {
	locally(t, func(r *rig) {
		repo := testserver.NewHelmRepository(r.T, lockedServer(r), r.App("1.0.0"))
		login := func(password string) {
			r.Secret("login", map[string][]byte{"username": []byte("robot"), "password": []byte(password)})
		}
		login("wrong-canary")
		applySource(r, "HelmRepository", "interval: 10m, url: '%s?token=query-canary', "+withLogin, repo.URL)
		r.Create("web", fromSource("HelmRepository", ""))
		hr := r.Await("web", "Ready=False/SourceNotReady", repo.URL+"/index.yaml", "401", "secretRef")
		r.AwaitEvent("web", "401")
		expectNoCredential(r, hr)

		login(sourcePassword)
		r.AwaitRevision("web", 1)
		login("revoked-canary")
		hr = r.Await("web", "SourceReady=False/SourceNotReady", "401")
		r.Expect(hr, "Ready=True", "401")
		expectNoCredential(r, hr)

		login(sourcePassword)
		hr = r.Until("web", "a good poll", func(hr *helmv2.HelmRelease) bool { return !status.PollFailing(hr) })
		r.Equal("runs", releasetest.LastRun(hr).Attempt, 1)
		r.Equal("records", r.Records("web"), "1:deployed")
	})
}

func TestARunThatIsDeniedLogsNoCredential(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		repos, _ := gitWith(r, r.App("1.0.0"))
		// This server quotes what it was sent.
		url := testserver.GitHTTP(
			r.T,
			repos,
			testserver.GitOptions{Host: r.Host, Username: "robot", Password: "another"},
		)
		r.Secret("login", map[string][]byte{"username": []byte("robot"), "password": []byte(sourcePassword)})
		applySource(
			r,
			"GitRepository",
			"interval: 10m, url: '%s/platform', secretRef: {name: login}",
			strings.Replace(url, "://", "://robot:url-canary@", 1),
		)
		r.Create("web", fromSource("GitRepository", "chart: charts/app"))
		run := byHand(r, "denied", names.ReleasePipeline, "web")
		run.expect(false, url+"/platform", "refused the credentials")
		expectNoCredential(r, r.Await("web", "Ready=False/SourceNotReady", "refused the credentials"), run)
	})
}
