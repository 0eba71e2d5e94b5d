package render_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/helm/postrender"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type files = map[string]string

const chartYAML = "apiVersion: v2\nname: web\nversion: 1.0.0\n"

// load writes a chart, and returns it and its folder.
func load(t *testing.T, content files) (*chart.Chart, string) {
	t.Helper()
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	write("Chart.yaml", chartYAML)
	for name, text := range content {
		write(name, text)
	}
	ch, err := loader.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return ch, dir
}

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	values, err := chartutil.ReadValues([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func crd(kind string) string {
	plural := strings.ToLower(kind) + "s"
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + plural + `.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: ` + kind + `, plural: ` + plural + `}
  versions: [{name: v1, served: true}, {name: v0, served: false}]
`
}

const configMap = "apiVersion: v1\nkind: ConfigMap\n"

var umbrella = files{
	"Chart.yaml": chartYAML + `dependencies:
- {name: db, version: 1.0.0, alias: primary, import-values: [{child: exports, parent: imported}]}
- {name: db, version: 1.0.0, alias: replica, condition: replica.enabled}
- {name: cache, version: 1.0.0, tags: [extras]}
`,
	"values.yaml": "limits: {cpu: 1, memory: 1Gi}\nglobal: {team: shop}\n" +
		"replica: {enabled: true}\ntags: {extras: false}\n",
	"templates/NOTES.txt":    "not: [yaml",
	"templates/_helpers.tpl": `{{ define "name" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}`,
	"templates/empty.yaml":   "# nothing\n",
	"templates/a.yaml": `apiVersion: v1
kind: Service
metadata: {name: {{ include "name" . }}}
spec: {ports: [{port: 80}]}
---
` + configMap + `metadata:
  name: facts
  labels: {app: one, app: two}
data:
  values: {{ toJson .Values | quote }}
  release: {{ toJson .Release | quote }}
  kube: {{ .Capabilities.KubeVersion.Version }}
  apis: {{ .Capabilities.APIVersions | sortAlpha | uniq | join "," | quote }}
  password: {{ dig "data" "password" "none" (lookup "v1" "Secret" .Release.Namespace "kept") | quote }}
  text: |
    one
    ---

    two
`,
	"templates/hook.yaml": configMap +
		"metadata: {name: hook, annotations: {helm.sh/hook: 'post-install,post-upgrade', helm.sh/hook-weight: '2'}}\n",
	"charts/db/Chart.yaml":          "apiVersion: v2\nname: db\nversion: 1.0.0\n",
	"charts/db/values.yaml":         "exports: {port: 5432}\n",
	"charts/db/templates/NOTES.txt": "not: [yaml",
	"charts/db/templates/a.yaml": configMap +
		"metadata: {name: {{ include \"name\" . }}}\ndata: {team: {{ .Values.global.team }}}\n",
	"charts/cache/Chart.yaml":       "apiVersion: v2\nname: cache\nversion: 1.0.0\n",
	"charts/cache/templates/a.yaml": `{{ fail "it is disabled" }}`,
}

func TestSameAsTheHelmCLI(t *testing.T) {
	server, helm := testenv.Shared(t), testenv.Program(t, toolbox.Helm3)
	namespace := testenv.Namespace(t, server.Config)
	cluster := kubernetes.NewForConfigOrDie(server.Config)
	kept := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "kept"},
		Data:       map[string][]byte{"password": []byte("same")},
	}
	if _, err := cluster.CoreV1().Secrets(namespace).Create(t.Context(), kept, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	capabilities, err := render.Discover(cluster.Discovery())
	if err != nil {
		t.Fatal(err)
	}
	// One loaded chart serves both renders, which shows that the first leaves it as it was.
	ch, dir := load(t, umbrella)
	for i, values := range []string{"{limits: {cpu: null}, replica: {enabled: false}, big: 12345678}",
		"{global: {team: other}}"} {
		cmd := exec.CommandContext(
			t.Context(),
			helm,
			"upgrade",
			"--install",
			"site",
			dir,
			"-n",
			namespace,
			"-f",
			"-",
			"-o",
			"json",
			"--kubeconfig",
			server.Kubeconfig,
		)
		var stderr strings.Builder
		cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(values), &stderr, []string{"HOME=" + t.TempDir()}
		output, err := cmd.Output()
		var want release.Release
		if err != nil || json.Unmarshal(output, &want) != nil {
			t.Fatalf("helm: %v: %s", err, &stderr)
		}

		got, err := render.Render(t.Context(), render.Input{
			Chart: ch, Values: parse(t, values), Name: "site", Namespace: namespace, Revision: i + 1, IsUpgrade: i > 0,
			Capabilities: capabilities, Cluster: server.Config,
		})
		if err != nil {
			t.Fatal(err)
		}
		if d := cmp.Diff(want.Manifest, got.Manifest); d != "" {
			t.Errorf("revision %d: %s", i+1, d)
		}
		if !strings.Contains(got.Manifest, `password: "c2FtZQ=="`) ||
			strings.Contains(got.Manifest, `\"cpu\"`) != (i > 0) {
			t.Errorf("lookup or null had no effect:\n%s", got.Manifest)
		}
		if len(got.Hooks) != 1 || got.Hooks[0].Manifest != want.Hooks[0].Manifest || got.Hooks[0].Weight != 2 {
			t.Errorf("hooks: %+v", got.Hooks)
		}
	}
}

func TestErrors(t *testing.T) {
	for want, content := range map[string]files{
		"is a library chart":         {"Chart.yaml": chartYAML + "type: library"},
		"requires kubeVersion <1.0":  {"Chart.yaml": chartYAML + "kubeVersion: '<1.0'"},
		"depends on db, missing":     {"Chart.yaml": chartYAML + "dependencies: [{name: db, version: 1.0.0}]"},
		"a.yaml:1:3): set the image": {"templates/a.yaml": `{{ required "set the image" .Values.image }}`},
		"error on web/templates/b":   {"templates/b.yaml": "a: [b"},
		"reading web/crds/a.yaml":    {"crds/a.yaml": "a: [b"},
	} {
		ch, _ := load(t, content)
		_, err := render.Render(t.Context(), render.Input{Chart: ch})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPostRenderer(t *testing.T) {
	ch, _ := load(t, umbrella)
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: "site", Namespace: "shop"}}
	got, err := render.Render(t.Context(), render.Input{Chart: ch, Name: "site", PostRenderer: postrender.New(hr)})
	if err != nil {
		t.Fatal(err)
	}
	const label = names.OriginNameLabel + ": site"
	if strings.Count(got.Manifest, label) != 4 || !strings.Contains(got.Hooks[0].Manifest, label) {
		t.Errorf("labels are missing from\n%s%s", got.Manifest, got.Hooks[0].Manifest)
	}
}

func TestCRDs(t *testing.T) {
	ch, _ := load(t, files{
		"Chart.yaml":            chartYAML + "dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]",
		"crds/a.yaml":           "# comment\n---\n" + crd("Site") + "---\n" + configMap,
		"crds/README.md":        "not: [yaml",
		"charts/db/Chart.yaml":  "apiVersion: v2\nname: db\nversion: 1.0.0\n",
		"charts/db/crds/a.yaml": crd("Database"),
	})
	for _, tc := range [][2]string{
		{"db: {enabled: false}", "sites.example.com(CustomResourceDefinition) (ConfigMap) "},
		{"", "sites.example.com(CustomResourceDefinition) (ConfigMap) " +
			"databases.example.com(CustomResourceDefinition) "},
	} {
		crds, err := render.CRDs(t.Context(), ch, parse(t, tc[0]))
		var got string
		for _, object := range crds {
			got += object.GetName() + "(" + object.GetKind() + ") "
		}
		if err != nil || got != tc[1] {
			t.Errorf("with %q: got %q, %v", tc[0], got, err)
		}
	}
}

func TestKindsWhoseCRDIsYetToCome(t *testing.T) {
	ch, _ := load(t, files{"crds/a.yaml": crd("Site"), "templates/a.yaml": `{{ $apis := .Capabilities.APIVersions -}}
kind: Site
has: [{{ $apis.Has "example.com/v1" }}, {{ $apis.Has "example.com/v1/Site" }}, {{ $apis.Has "example.com/v0" }}]
{{ if $apis.Has "example.com/v1" }}found: {{ lookup "example.com/v1" "Site" "default" "a" | len }}{{ end }}`})
	for include, want := range map[bool]string{
		true:  "has: [true, true, false]\nfound: 0",
		false: "has: [false, false, false]",
	} {
		got, err := render.Render(
			t.Context(),
			render.Input{Chart: ch, IncludeCRDs: include, Cluster: testenv.Shared(t).Config},
		)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(got.Manifest, want) || len(got.CRDs) != 1 {
			t.Errorf("IncludeCRDs %t: got\n%s", include, got.Manifest)
		}
	}
}

func TestLookupHasTheGivenIdentityAndContext(t *testing.T) {
	ch, _ := load(t, files{"templates/a.yaml": `# {{ lookup "v1" "Secret" "kube-system" "" }}`})
	config := rest.CopyConfig(testenv.Shared(t).Config)
	config.Impersonate.UserName = "nobody"
	_, err := render.Render(t.Context(), render.Input{Chart: ch, Cluster: config})
	if err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = render.Render(ctx, render.Input{Chart: ch, Cluster: config})
	if err == nil || !strings.Contains(err.Error(), "context canceled") {
		t.Errorf("got %v", err)
	}
}

func TestCapabilitiesWithABrokenAPI(t *testing.T) {
	config := testenv.Shared(t).Config
	services := dynamic.NewForConfigOrDie(config).
		Resource(schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"})
	broken := &unstructured.Unstructured{
		Object: parse(
			t,
			`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.broken.example.com},
  spec: {group: broken.example.com, version: v1, groupPriorityMinimum: 1,
    versionPriority: 1, service: {namespace: default, name: missing}}}`,
		),
	}
	if _, err := services.Create(t.Context(), broken, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = services.Delete(t.Context(), broken.GetName(), metav1.DeleteOptions{}) }()
	cluster := discovery.NewDiscoveryClientForConfigOrDie(config)
	testenv.Eventually(t, 20*time.Second, func() error {
		if _, _, err := cluster.ServerGroupsAndResources(); !discovery.IsGroupDiscoveryFailedError(err) {
			return errors.New("discovery has not failed yet")
		}
		return nil
	})
	got, err := render.Discover(cluster)
	if err != nil || !got.APIVersions.Has("apps/v1/Deployment") {
		t.Errorf("got %v, %v", got, err)
	}
}
