package flux

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/cli/adopt"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func fromOCIRepository(r *rig) string {
	registry := testserver.NewRegistry(r.T, testserver.Options{})
	registry.Push("charts", r.App("1.0.0"))
	r.Apply(
		sourceObject(
			"OCIRepository",
			"app",
			// Flux 2.9 needs the provider and the timeout, which later CRDs don't fill in.
			`provider: generic, timeout: 60s, insecure: true, ref: {tag: 1.0.0}, `+
				`url: "oci://`+registry.Address+`/charts/app"`,
		),
	)
	return "chart: null, chartRef: {kind: OCIRepository, name: app}"
}

func fromOCIHelmRepository(r *rig) string {
	registry := testserver.NewRegistry(r.T, testserver.Options{})
	registry.Push("charts", r.App("1.0.0"))
	r.Apply(
		sourceObject(
			"HelmRepository",
			"registry",
			`type: oci, insecure: true, url: "oci://`+registry.Address+`/charts"`,
		),
	)
	return "chart: {spec: {sourceRef: {name: registry}}}"
}

func fromGit(more string) func(*rig) string {
	return func(r *rig) string {
		repos := testserver.NewGitRepos(r.T)
		files := r.App("1.0.0").In("app")
		files["production.yaml"] = "limits: {cpu: 8}\n"
		repos.Init("charts").Commit(files)
		r.Apply(
			sourceObject(
				"GitRepository",
				"git",
				`ref: {branch: main}, url: "`+testserver.GitHTTP(r.T, repos, testserver.GitOptions{})+`/charts"`,
			),
		)
		return "chart: {spec: {sourceRef: {kind: GitRepository, name: git}, " + more + "}}"
	}
}

func fromHelmChart(r *rig) string {
	r.Apply(sourceObject("HelmChart", "app", "chart: app, sourceRef: {kind: HelmRepository, name: charts}"))
	return "chart: null, chartRef: {kind: HelmChart, name: app}"
}

func withValuesFrom(r *rig) string {
	r.Apply(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, ` +
			`data: {values.yaml: "{limits: {cpu: null, memory: 1.5}, big: 12345678901, on: yes}"}}`,
	)
	r.Secret("login", map[string][]byte{"password": []byte("hunter2-hunter2"), "port": []byte("5000000")})
	return `valuesFrom: [{kind: ConfigMap, name: shared},
		{kind: Secret, name: login, valuesKey: password, targetPath: db.password},
		{kind: Secret, name: login, valuesKey: port, targetPath: db.port},
		{kind: Secret, name: absent, optional: true}]`
}

func with(spec string) func(*rig) string { return func(*rig) string { return spec } }

const (
	valuesFiles   = "valuesFiles: [app/values.yaml, production.yaml]"
	postRendering = `commonMetadata: {labels: {team: shop}, annotations: {owner: "<ops>"}},
		postRenderers: [{kustomize: {patches: [
		{target: {kind: ConfigMap}, patch: '[{"op": "add", "path": "/data/patched", "value": "yes"}]'}]}}]`
)

// forecast is what helmrun adopt --dry-run says of web.
func forecast(r *rig) adopt.Verdict {
	r.T.Helper()
	cluster, err := kube.New(r.Config)
	r.Must(err)
	options := adopt.Options{Policy: policy.Default(), MaxValues: 1 << 20}
	return adopt.DryRun(r.T.Context(), cluster, []helmv2.HelmRelease{*r.Get("web")}, options)[0].Verdict
}

func TestFluxThereAndBack(t *testing.T) {
	startBoth(t)
	for name, c := range map[string]struct {
		spec func(*rig) string
		// suffixed says that Flux adds to the chart's version what helmrun does not, and so upgrades a revision of
		// helmrun's.
		suffixed bool
		// keyed says that a value comes from a Secret. Flux can't check helmrun's digest of it, and so upgrades.
		keyed bool
	}{
		"HTTP":                     {spec: with("")},
		"OCIRepository":            {spec: fromOCIRepository, suffixed: true},
		"OCI HelmRepository":       {spec: fromOCIHelmRepository},
		"HelmChart":                {spec: fromHelmChart},
		"Git":                      {spec: fromGit("")},
		"Git by revision":          {spec: fromGit("reconcileStrategy: Revision")},
		"Git with files":           {spec: fromGit(valuesFiles), suffixed: true},
		"Git by revision, files":   {spec: fromGit("reconcileStrategy: Revision, " + valuesFiles), suffixed: true},
		"post-renderers":           {spec: with(postRendering)},
		"drift detection":          {spec: with("driftDetection: {mode: enabled}")},
		"valuesFrom":               {spec: withValuesFrom, keyed: true},
		"tests":                    {spec: with("test: {enable: true}, values: {objects: {probe: " + testHook + "}}")},
		"tests, but no test hooks": {spec: with("test: {enable: true}")},
	} {
		scenario(t, name, func(r *rig) {
			revision := 1
			upgrade := func() {
				revision++
				r.Edit("web", fmt.Sprintf("{values: {message: number-%d}}", revision))
				r.AwaitRevision("web", revision)
				settle(r)
			}
			moveTo := func(labels string) { r.Expect(move(r, labels), "Ready=True", fmt.Sprintf(".v%d ", revision)) }
			moveBack := func(upgrades bool, texts ...string) {
				if !upgrades {
					moveTo(forFlux)
					return
				}
				revision++
				r.Expect(relabel(r, forFlux), "Ready=True", append(texts, fmt.Sprintf(".v%d ", revision))...)
			}

			r.Create("web", "{"+c.spec(r)+"}")
			r.AwaitRevision("web", revision)
			settle(r)
			r.Equal("the forecast", forecast(r), adopt.Unchanged)
			moveTo(forHelmrun)
			r.Equal("who wrote the history", r.Get("web").Status.History.Latest().APIVersion, decide.SnapshotFormat)
			moveBack(c.keyed)
			moveTo(forHelmrun)

			upgrade()
			if c.suffixed {
				moveBack(true, "app@1.0.0+")
			} else {
				moveBack(c.keyed)
			}
			// This revision inherits helmrun's labels from the one before.
			upgrade()
			moveTo(forHelmrun)
			remove(r)
		})
	}
	scenario(t, "installed by helmrun, deleted by Flux", func(r *rig) {
		r.CreateWith("web", forHelmrun, "")
		r.AwaitRevision("web", 1)
		r.Expect(move(r, forFlux), "Ready=True")
		remove(r)
	})
	scenario(t, "deleted as it is moved", func(r *rig) {
		r.Create("web", "")
		r.AwaitRevision("web", 1)
		settle(r)
		r.Patch("web", "{metadata: "+forHelmrun+"}")
		remove(r)
	})
	scenario(t, "without its HelmChart", func(r *rig) {
		r.Create("web", "")
		r.AwaitRevision("web", 1)
		settle(r)
		move(r, forHelmrun)
		r.Remove("source.toolkit.fluxcd.io/v1/HelmChart/$NS-web")
		r.AwaitGone("source.toolkit.fluxcd.io/v1/HelmChart/$NS-web")
		r.Expect(settle(r), "Ready=True")
		r.Expect(move(r, forFlux), "Ready=True")
	})
	scenario(t, "dependencies on the other's releases", func(r *rig) {
		r.Create("database", "")
		r.CreateWith("api", forHelmrun, "{dependsOn: [{name: database}]}")
		r.AwaitRevision("api", 1)
		r.Create("web", "{dependsOn: [{name: api}]}")
		r.AwaitRevision("web", 1)
	})
	scenario(t, "refused, and given back", func(r *rig) {
		// Flux ignores a provider outside a registry.
		r.Apply(
			`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, ` +
				`metadata: {name: charts}, spec: {provider: aws, url: "` + r.Repo.URL + `"}}`,
		)
		r.Create("web", "")
		r.AwaitRevision("web", 1)
		settle(r)
		r.Equal("the forecast", forecast(r), adopt.Unsupported)
		r.Expect(move(r, forHelmrun), "Stalled=True/Unsupported", "spec.provider")
		r.Expect(move(r, forFlux), "Ready=True")
	})
}

func TestFluxDroppedFields(t *testing.T) {
	startBoth(t)
	for _, mode := range []string{"auto", "enabled"} {
		scenario(t, mode, func(r *rig) {
			upgrade := func(revision int, keys ...string) any {
				r.Edit("web", "{values: "+settings(keys...)+"}")
				r.AwaitRevision("web", revision)
				settle(r)
				return r.Field("v1/ConfigMap/settings", "data")
			}
			r.Create("web", fmt.Sprintf("{upgrade: {serverSideApply: %s}, values: %s}", mode, settings("kept", "flux")))
			r.AwaitRevision("web", 1)
			settle(r)
			owner := r.Object("v1/ConfigMap/settings").GetManagedFields()[0]
			r.Equal("the owner of the fields", owner.Manager+" "+string(owner.Operation), "helm-controller Apply")

			move(r, forHelmrun)
			r.Equal("after helmrun's upgrade", upgrade(2, "kept", "helmrun"), "map[helmrun:set kept:set]")
			// As docs/guides/move-from-flux.md says: applying server-side, Flux would leave the fields that helmrun
			// owns.
			r.Edit("web", "{upgrade: {serverSideApply: disabled}}")
			settle(r)
			move(r, forFlux)
			r.Equal("after Flux's upgrade", upgrade(3, "kept"), "map[kept:set]")
		})
	}
}

func TestFluxStalledReleases(t *testing.T) {
	startBoth(t)
	// No pod runs here, so no Deployment is ever ready.
	const broken = "timeout: 2s, values: {workload: unready}"
	for name, c := range map[string]struct {
		source  func(*rig) string
		upgrade string
		ready   string
		records string
	}{
		"install":      {source: with(""), ready: "InstallFailed", records: "1:failed"},
		"install, OCI": {source: fromOCIRepository, ready: "InstallFailed", records: "1:failed"},
		"upgrade":      {source: with(""), upgrade: "{}", ready: "UpgradeFailed", records: "1:deployed 2:failed"},
		"after a rollback": {source: with(""), upgrade: "{remediation: {remediateLastFailure: true}}",
			ready: "RollbackSucceeded", records: "1:superseded 2:failed 3:deployed"},
	} {
		scenario(t, name, func(r *rig) {
			if c.upgrade == "" {
				r.Create("web", "{"+broken+", "+c.source(r)+"}")
			} else {
				r.Create("web", "{"+c.source(r)+"}")
				r.AwaitRevision("web", 1)
				r.Edit("web", "{"+broken+", upgrade: "+c.upgrade+"}")
			}
			r.Await("web", "Stalled=True/RetriesExceeded")
			r.Equal("the records", r.Records("web"), c.records)
			last := settle(r).Status.History.Latest().Version
			for _, labels := range []string{forHelmrun, forFlux, forHelmrun} {
				hr := move(r, labels)
				r.Expect(hr, "Stalled=True/RetriesExceeded")
				r.Expect(hr, "Ready=False/"+c.ready)
			}
			r.Edit("web", `{values: {workload: "", message: mended}}`)
			r.AwaitRevision("web", last+1)
			r.Equal("the message", r.Message("web"), "mended")
		})
	}
}
