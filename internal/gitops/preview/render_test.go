package preview_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const widgets = `{apiVersion: apiextensions.k8s.io/v1,
  kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true}]}}`

func TestRenderPrintsWhatAnInstallWouldMake(t *testing.T) {
	full := app("1.0.0",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: role}}",
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: widget}}",
		"{apiVersion: v1, kind: Service, metadata: {name: away, namespace: other}}",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}}",
		"{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}")
	full.Files["crds/widgets.yaml"] = widgets
	r := newRig(t, full)
	r.write("web.yaml", release(
		"web",
		"targetNamespace: prod",
		"commonMetadata: {labels: {team: a}}",
		`postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, `+
			`patch: '[{"op": "add", "path": "/data/patched", "value": "x"}]'}]}}]`,
	))
	got := r.render().expect(0, "patched: x", "team: a", "# Source: app/templates/configmap.yaml").has(
		"CustomResourceDefinition /widgets.example.com", "ConfigMap prod/prod-web-app", "ClusterRole /role",
		"Service other/away", "Widget /widget", "Job prod/migrate")
	for _, o := range got.objects() {
		if labels := o.GetLabels(); labels["helm.toolkit.fluxcd.io/name"] != "web" ||
			labels["helm.toolkit.fluxcd.io/namespace"] != "shop" {
			t.Errorf("%s has the labels %v", o.GetName(), labels)
		}
	}
	r.write("web.yaml", release("web", "install: {crds: Skip, disableHooks: true}", "test: {enable: true}"))
	r.render().
		expect(0).
		has("ConfigMap shop/web-app", "ClusterRole /role", "Service other/away", "Widget /widget", "Pod shop/test")
}

func TestAFailureHidesNoOtherRelease(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.write(
		"all.yaml",
		release("z", "dependsOn: [{name: broken}]"),
		release("broken", "values: {fail: no database}"),
		release("a"),
		release(
			"lost",
			from("HelmRepository", "nowhere", "app"),
		),
		release("future", from("HelmRepository", "charts", "app", "version: 9.x")),
	)
	r.render().has("ConfigMap shop/a-app", "ConfigMap shop/z-app").
		expect(2, "all.yaml:3: HelmRelease shop/broken: ", "no database", "HelmRepository shop/nowhere", "9.x",
			"3 errors")
	r.render("a").expect(0)
	r.in("absent", "render").expect(2, "absent")
	r.render("--mirror", "nonsense").expect(2, "FROM=TO")
}

func TestFilters(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.write("a.yaml", release("a"), release("b"))
	r.write(
		"c.yaml",
		strings.Replace(
			release(
				"c",
				"chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts, namespace: shop}}}",
			),
			"$NS",
			"other",
			1,
		),
	)
	r.commit()
	r.render().expect(0).has("ConfigMap other/c-app", "ConfigMap shop/a-app", "ConfigMap shop/b-app")
	r.render("b", "--name", "other/c").expect(0).has("ConfigMap other/c-app", "ConfigMap shop/b-app")
	r.render("-n", "other").expect(0).has("ConfigMap other/c-app")
	r.render("-l", "is in (a)").expect(0).has("ConfigMap shop/a-app")
	r.render("-l", "is=none").expect(0, "no HelmRelease").has()
	r.render("typo").expect(2, "no HelmRelease named typo")
	r.render("-l", "a b").expect(2, "--selector")

	r.render("--changed-since", "HEAD").expect(0).has()
	r.write("a.yaml", "# A comment changes nothing.\n"+release("a"), release("b", "values: {message: new}"),
		release("new"))
	r.render("--changed-since", "HEAD").expect(0).has("ConfigMap shop/b-app", "ConfigMap shop/new-app")
	r.render("--changed-since", "nonesuch").expect(2, "nonesuch")
}

func TestChartsSeeTheGivenCluster(t *testing.T) {
	r := newRig(
		t,
		app(
			"1.0.0",
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, `+
				`data: {seen: "{{ .Capabilities.KubeVersion.Version }}
  {{- range list "apps/v1/Deployment" "apiextensions.k8s.io/v1" "policy/v1beta1" `+
				`"example.com/v1" "example.com/v1/Widget" }} {{ $.Capabilities.APIVersions.Has . }}{{ end }}"}}`,
		),
	)
	r.write("web.yaml", release("web"))
	r.render().expect(0, ".0 true true false false false")
	r.render("--kube-version", "1.22", "--api-versions", "example.com/v1/Widget").
		expect(0, "v1.22.0 true true true true true")
	r.render("--kube-version", "new").expect(2, "--kube-version")
}

func TestImagesAndOutputFolder(t *testing.T) {
	r := newRig(t, app("1.0.0",
		`{apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: {spec:
  {initContainers: [{name: a, image: "example.com/init:1"}],
    containers: [{name: a, image: "example.com/{{ .Release.Name }}:1"}]}}}}}}`,
		"{apiVersion: example.com/v1, kind: Database, metadata: {name: a}, spec: {image: 'example.com/db:1'}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {image: logo.png}}"))
	r.write("all.yaml", release("a"),
		release("b", "postRenderers: [{kustomize: {images: [{name: example.com/b, newTag: '2'}]}}]"))
	for range 2 { // The second comes from the cache.
		got := r.render("--images").expect(0).out
		if got != "example.com/a:1\nexample.com/b:2\nexample.com/db:1\nexample.com/init:1\n" {
			t.Errorf("the images are:\n%s", got)
		}
	}
	folder := filepath.Join(t.TempDir(), "new")
	r.render("--output-dir", folder).expect(0).has()
	got := string(must(os.ReadFile(folder+"/shop/a.yaml"))) + string(must(os.ReadFile(folder+"/shop/b.yaml")))
	if got != r.render().out {
		t.Errorf("the files hold:\n%s", got)
	}
}

func TestSchemaReferences(t *testing.T) {
	strict := app("1.0.0")
	strict.Files["values.schema.json"] = `{"$ref": "https://schemas.invalid/v1/app.json"}`
	r := newRig(t, strict)
	r.charts.Put("app.json", []byte(`{"properties": {"message": {"type": "string"}}}`))
	r.write("all.yaml", release("good"), release("bad", "values: {message: 1}"))
	mirror := []string{"--mirror", "https://schemas.invalid/v1=" + r.charts.URL, "--allow-remote-schemas"}
	refused := func() {
		r.render(mirror[:2]...).
			expect(2, "https://schemas.invalid/v1/app.json", "pass --allow-remote-schemas", "2 errors")
	}
	refused()
	r.render(append(mirror, "--skip-schema-validation")...).expect(0)
	r.render(append(mirror, "--offline")...).
		expect(2, "https://schemas.invalid/v1/app.json", "--skip-schema-validation")
	r.render(mirror...).expect(2, "shop/bad", "at .message", "1 error").has("ConfigMap shop/good-app")
	r.render(append(mirror, "--offline")...).expect(2, "at .message", "1 error")
	refused() // What is in the cache by now changes nothing.
	if got := r.charts.Requests("app.json"); got != 1 {
		t.Errorf("the schema was downloaded %d times", got)
	}
}

func TestTheCache(t *testing.T) {
	r := newRig(
		t,
		app("1.0.0", `{apiVersion: v1, kind: ConfigMap, metadata: {name: dice}, data: {roll: "{{ uuidv4 }}"}}`),
	)
	r.write("all.yaml", release("a"), release("b"))
	r.render("--offline").expect(2, "not in the cache", "without --offline")
	first := r.render().expect(0).out
	if r.render().out != first || r.charts.Requests(".tgz") != 1 || r.charts.Requests("index.yaml") != 2 {
		t.Errorf("two runs rendered twice, or made %d requests, where 3 would do", r.charts.Requests(""))
	}
	r.charts.Add(app("1.1.0"))
	if r.render("--offline").expect(0).out != first || r.charts.Requests("") != 3 {
		t.Error("--offline did not keep to the cache")
	}
	r.render().expect(0, "version: 1.1.0")
	r.write("all.yaml", release("a", "values: {message: edited}"))
	want := r.render("--offline").expect(0, "version: 1.1.0", "edited").out

	for _, name := range r.cached("") {
		check(os.WriteFile(name, []byte(strings.ToUpper(string(must(os.ReadFile(name))))), 0o600))
	}
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			if got := r.render(); got.out != want || got.err != "" {
				t.Errorf("on a damaged cache that is being filled:\n%s%s", got.out, got.err)
			}
		})
	}
	all.Wait()

	r.cache = filepath.Join(r.git.Dir, "all.yaml")
	r.render().expect(0, "without the cache", "edited")
}
