package helmreleaseset_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

func pin(hr helmv2.HelmRelease) string {
	version, _, _ := strings.Cut(hr.Annotations[names.SourceRevisionAnnotation], "@")
	return version
}

func (r rig) storedRevisions() string {
	var list appsv1.ControllerRevisionList
	r.Must(r.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace)))
	return fmt.Sprint(len(list.Items), " revisions")
}

func TestApprovalsJoinersAndHolds(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	r.join("canary")
	message := func(text string) {
		r.Apply(
			setYAML(
				fromRepository+", values: {message: "+text+"}",
				wave("canary"),
				wave("prod", "requireApproval: true"),
			),
		)
	}
	message("first")
	r.eventually("an empty wave's approval", r.events, "Wave prod awaits the approval")
	r.helmrun(2, "rollback web", "no earlier revision")
	r.helmrun(0, "approve web --yes")
	r.eventually("the approval", func() string { return string(r.set().Status.Waves[1].Phase) }, "Done")
	first := r.await("Ready=True").Status.Revision

	// An approval is for one revision, and a joiner gets what its wave has, from the stored template.
	r.helmrun(0, "suspend web", "is suspended")
	r.helmrun(2, "reconcile web", "Resume it first")
	message("second")
	second := r.await("Ready=Unknown/Suspended").Status.Revision
	r.helmrun(0, "approve web --yes --wave prod --revision "+second)
	r.Equal("a suspended set's canary", r.Message("canary"), "first")
	message("third")
	r.await("Ready=Unknown/Suspended")
	r.helmrun(1, "approve web --wave prod --revision "+second, "not revision "+second)
	r.helmrun(0, "resume hrset/web")
	stop()
	r.join("prod")
	stop = r.start()
	r.AwaitObject(child + "web-prod")
	r.Await("web-prod", "Healthy=True")
	r.await("Ready=Unknown/AwaitingApproval")
	r.Equal("messages", []any{r.Message("canary"), r.Message("prod")}, "[third first]")
	r.eventually("pruning", r.storedRevisions, "2 revisions")

	// A hold outlasts a restart and the loss of the status, and ends with the next change.
	r.helmrun(0, "rollback web", "Rolled back", first)
	r.Equal("the canary after a rollback", r.Message("canary"), "first")
	stop()
	r.Must(
		r.Client.Status().
			Patch(t.Context(), r.set(),
				client.RawPatch(types.JSONPatchType, []byte(`[{"op": "replace", "path": "/status", "value": {}}]`))),
	)
	r.start()
	r.await("Ready=False/Held", "2 of 2 clusters", first)
	r.Equal("the canary's records", r.Records("canary"), "1:superseded 2:superseded 3:deployed")
	message("fourth")
	fourth := r.await("Ready=Unknown/AwaitingApproval").Status.Revision
	r.Equal("the hold", r.set().Annotations[v1alpha1.HoldAnnotation], "")

	var detail sets.Detail
	r.Must(json.Unmarshal([]byte(r.helmrun(0, "status web -o json")), &detail))
	r.Equal(
		"JSON",
		[]any{
			detail.Revision,
			detail.Waves[1].Phase,
			detail.Waves[1].Clusters[0].State,
			detail.Waves[1].Clusters[0].Revision,
		},
		[]any{fourth, "AwaitingApproval", "Outdated", first},
	)
	r.helmrun(0, "status", "web-canary", "SET", "1/2")

	// Written by hand, a hold takes nothing past a gate.
	r.patchSet("{metadata: {annotations: {helmrun.dev/hold: " + fourth + "@" + fourth + "}}}")
	r.await("Ready=False/Held", "1 of 2 clusters")
	r.helmrun(1, "reconcile web --wait", "Held")
	r.Equal("prod under a forged hold", r.Message("prod"), "first")
}

func TestAnEmptyWaveHoldsOrWarns(t *testing.T) {
	r := newRig(t)
	r.start()
	r.join("prod")
	for _, field := range []string{"", "requireClusters: true"} {
		r.Apply(setYAML(fromRepository, wave("canary", field), wave("prod")))
		r.await("Ready=False/NoClusters", "Wave canary has no clusters", "requireClusters: false")
		r.Equal("HelmReleases", r.children(pin), "[]")
	}
	const out = "{name: out, exclude: true, clusterSelector: {matchLabels: {wave: out}}, requireClusters: false}"
	r.Apply(setYAML(fromRepository, out, wave("canary", "requireClusters: false"), wave("prod")))
	r.await("Ready=True", "1 of 1")
	r.eventually("events", r.events, "Warning WaveEmpty No cluster of canary has tried version 1.0.0")
}

func TestATypoInTheCanarysSelectorSkipsNoSoak(t *testing.T) {
	r := newRig(t)
	r.start()
	r.cluster("canary", "labels: {helmrun.dev/cluster: canary, env: canary}")
	apply := func(env, message string) {
		r.Apply(setYAML(fromRepository+", values: {message: "+message+"}",
			"{name: canary, clusterSelector: {matchLabels: {env: "+env+"}}, soak: 1s}",
			"{name: prod, clusterSelector: {}}"))
	}
	apply("canary", "first")
	r.await("Ready=True")
	r.eventually("the last wave", func() string { return string(r.set().Status.Waves[1].Phase) }, "Done")
	apply("cnary", "second")
	r.await("Ready=False/NoClusters", "Wave canary has no clusters")
	r.Until("web-canary", "the next wave", func(hr *helmv2.HelmRelease) bool {
		return hr.Labels[v1alpha1.WaveLabel] == "prod"
	})
	r.Request("web-canary")
	r.Equal("the message", []any{r.Message("web"), r.Records("web")}, "[first 1:deployed]")
}

func TestResetRetriesOnlyTheFailedClusters(t *testing.T) {
	r := newRig(t)
	r.Repo.Add(
		r.App(
			"1.1.0",
			map[string]string{
				"templates/gate.yaml": `{{ if and (eq .Release.Name "prod") ` +
					`(not (lookup "v1" "ConfigMap" .Release.Namespace "cure")) }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid}}{{ end }}`,
			},
		),
	)
	r.start()
	r.join("canary")
	r.join("prod")
	// The action itself must fail, to use up the retries.
	const pastThePreflight = "template: {metadata: {annotations: {helmrun.dev/preflight: warn}}, "
	r.Apply(strings.Replace(setYAML(fromRepository, wave("canary"), wave("prod")), "template: {", pastThePreflight, 1))
	r.await("Ready=False/RolloutFailed", "Cluster prod")
	r.Await("web-prod", "Stalled=True")
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: cure}}")
	r.helmrun(0, "reconcile web --reset --force")
	r.await("Ready=True", "2 of 2")
	r.Equal("the canary's records", r.Records("canary"), "1:deployed")
}

func TestASoakStartsAgainAfterIllHealth(t *testing.T) {
	r := newRig(t)
	r.start()
	r.join("canary")
	r.join("prod")
	r.Apply(
		setYAML(
			fromRepository+`, healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "!has(data.sick)"}]`,
			wave("canary", "soak: 1h"),
			wave("prod"),
		),
	)
	before := r.await("Ready=Unknown/Soaking").Status.Waves[0].SoakUntil
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: canary}, data: {sick: now}}")
	set := r.await("Ready=False/RolloutFailed", "Cluster canary", "0 of 1 objects are ready")
	r.Equal("counts", []any{set.Status.Clusters, set.Status.Objects}, "[map[Pending:1 Unhealthy:1] {1 0 1 0 0}]")
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: canary}}")
	if after := r.await("Ready=Unknown/Soaking").Status.Waves[0].SoakUntil; !after.After(before.Time) {
		t.Errorf("the soak ended at %s, and after ill health ends at %s", before, after)
	}
	r.Equal("HelmReleases", r.children(pin), "[web-canary=1.0.0]")
}

// A new pin makes no new generation, so here the first wave's old Ready would be the only thing to let a bad chart
// through.
func TestEverySourceIsPinned(t *testing.T) {
	testenv.Slow(t)
	const source = "{apiVersion: source.toolkit.fluxcd.io/v1, metadata: {name: other}, kind: "
	for name, arrange := range map[string]func(r rig) (template string, publish func(testserver.Chart)){
		"HelmChart": func(r rig) (string, func(testserver.Chart)) {
			r.Apply(source +
				"HelmChart, spec: {interval: 1h, chart: app, sourceRef: {kind: HelmRepository, name: charts}}}")
			return "chartRef: {kind: HelmChart, name: other}", func(c testserver.Chart) {
				if c.Version != "1.0.0" {
					r.Repo.Add(c)
				}
			}
		},
		"OCIRepository with a moving tag": func(r rig) (string, func(testserver.Chart)) {
			registry := testserver.NewRegistry(r.T, testserver.Options{})
			r.Apply(source + "OCIRepository, spec: {interval: 1h, insecure: true, url: 'oci://" +
				strings.TrimPrefix(registry.URL, "http://") + "/app', ref: {tag: latest}}}")
			return "chartRef: {kind: OCIRepository, name: other}", func(c testserver.Chart) {
				c.Version = "1.0.0"
				registry.PushAs("app", "latest", c)
			}
		},
		"GitRepository": func(r rig) (string, func(testserver.Chart)) {
			repos := testserver.NewGitRepos(r.T)
			repo := repos.Init("charts")
			r.Apply(source + "GitRepository, spec: {interval: 1h, url: '" +
				testserver.GitHTTP(r.T, repos, testserver.GitOptions{}) + "/charts', ref: {branch: main}}}")
			return "chart: {spec: {chart: app, sourceRef: {kind: GitRepository, name: other}}}",
				func(c testserver.Chart) { repo.Commit(c.In("app")) }
		},
		"Bucket": func(r rig) (string, func(testserver.Chart)) {
			s3 := testserver.NewS3(r.T, testserver.S3Options{})
			r.Apply(source + "Bucket, spec: {interval: 1h, insecure: true, bucketName: charts, endpoint: '" +
				s3.Endpoint + "'}}")
			return "chart: {spec: {chart: app, sourceRef: {kind: Bucket, name: other}}}",
				func(c testserver.Chart) { s3.Put("charts", c.In("app")) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			template, publish := arrange(r)
			extra := func(text string) map[string]string { return map[string]string{"templates/extra.yaml": text} }
			publish(r.App("1.0.0"))
			r.start()
			r.join("canary")
			r.join("prod")
			r.Apply(setYAML(template, wave("canary"), wave("prod")))
			first := r.await("Ready=True").Status.Revision
			if name == "GitRepository" || name == "Bucket" {
				publish(r.App("1.0.0", map[string]string{"README.md": "no new version"}))
				r.helmrun(0, "reconcile web --wait", first)
			}

			publish(r.App("1.1.0", extra(`{{ fail "broken" }}`)))
			r.helmrun(0, "reconcile web")
			r.await("Ready=False/RolloutFailed", "Cluster canary", "broken")
			r.Request("web-prod")
			r.Equal("prod's revision", r.Get("web-prod").Labels[v1alpha1.RevisionLabel], first)
			r.Equal("prod's records", r.Records("prod"), "1:deployed")

			publish(
				r.App(
					"1.2.0",
					extra("{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}-fixed'}}"),
				),
			)
			// As a webhook would.
			r.Request("web-prod")
			r.AwaitObject("v1/ConfigMap/prod-fixed")
			r.await("Ready=True")
			r.Equal("prod's records", r.Records("prod"), "1:superseded 2:deployed")
		})
	}
}

func TestALostPinIsReplaced(t *testing.T) {
	r := newRig(t)
	r.start()
	r.join("canary")
	r.Apply(setYAML(fromRepository, wave("canary")))
	first, before := r.await(
		"Ready=True",
	).Status.Revision, r.Get("web-canary").Annotations[names.SourceRevisionAnnotation]
	// The same version, published again with other bytes.
	again := testserver.NewHelmRepository(t, testserver.Options{},
		r.App("1.0.0", map[string]string{"README.md": "again"}))
	r.Apply(
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, ` +
			`metadata: {name: charts}, spec: {interval: 10m, url: "` + again.URL + `"}}`,
	)
	r.Until("web-canary", "a new pin",
		func(hr *helmv2.HelmRelease) bool { return hr.Annotations[names.SourceRevisionAnnotation] != before })
	r.Await("web-canary", "Ready=True")
	r.await("Ready=True", first)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestASettledSetWritesNothingAndOutlastsItsSource(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	r.Apply(setYAML(fromRepository, "{name: here, local: true}"))
	r.await("Ready=True")
	r.helmrun(0, "reconcile web --wait")
	r.Source("HelmRepository", "charts").Await("Ready=True")
	stop()

	var mu sync.Mutex
	var writes []string
	reads := 0
	watched := *r.Rig
	watched.Config = rest.CopyConfig(r.Config)
	watched.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			mu.Lock()
			if request.Method != http.MethodGet {
				writes = append(writes, request.Method+" "+request.URL.Path)
			} else if strings.HasSuffix(request.URL.Path, "/helmreleasesets/web") {
				reads++
			}
			mu.Unlock()
			return next.RoundTrip(request)
		})
	})
	rig{&watched}.start()
	// Each cluster that no target has costs a reconcile of the rollout, and the last of them outlasts the status's
	// delay.
	passes := func() int { mu.Lock(); defer mu.Unlock(); return reads }
	for i := range 10 {
		before := passes()
		r.join(fmt.Sprint("other", i))
		r.eventually("passes", func() string { return fmt.Sprint(passes() > before) }, "true")
	}
	mu.Lock()
	r.Equal("writes", writes, "[]")
	mu.Unlock()

	r.Apply(
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, ` +
			`metadata: {name: charts}, spec: {interval: 10m, url: "` + r.Repo.URL + `/nowhere"}}`,
	)
	r.Equal("the version after a failed poll", r.await("Polled=False/SourceNotReady").Status.Version, "1.0.0")
	r.Equal("pins", r.children(pin), "[web-local=1.0.0]")
}
