package preview_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// canary is in every value of a Secret here, and may be in no output or file of the cache.
const canary = "canary7f3a91c2"

type (
	files   = map[string]string
	chart   = testserver.Chart
	serving = testserver.Options
)

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	// The logins of whoever runs the tests stay out of them.
	for _, name := range []string{"DOCKER_CONFIG", "HELM_REGISTRY_CONFIG", "HELM_REPOSITORY_CONFIG"} {
		_ = os.Setenv(name, filepath.Join(os.TempDir(), "helmrun-absent"))
	}
	testenv.Main(m)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// app has a ConfigMap RELEASE-app with the keys version and message, and any further templates.
func app(version string, templates ...string) chart {
	return chart{Name: "app", Version: version, Files: files{
		"templates/more.yaml": "{{- with .Values.fail }}{{ fail . }}{{ end }}\n" + strings.Join(templates, "\n---\n"),
	}}
}

// rig is a Git repository of manifests, a Helm repository that it calls charts, and an empty cache.
type rig struct {
	*testing.T
	repos     *testserver.GitRepos
	git       *testserver.GitRepo
	charts    *testserver.HelmRepository
	cache     string
	namespace string
}

func newRig(t *testing.T, charts ...chart) *rig {
	t.Helper()
	t.Parallel()
	return serialRig(t, "shop", charts...)
}

func serialRig(t *testing.T, namespace string, charts ...chart) *rig {
	t.Helper()
	r := &rig{
		T:         t,
		repos:     testserver.NewGitRepos(t),
		charts:    testserver.NewHelmRepository(t, serving{}, charts...),
		cache:     t.TempDir(),
		namespace: namespace,
	}
	r.git = r.repos.Init("fleet")
	r.write("charts.yaml", sourceOf("HelmRepository", "charts", "url: '"+r.charts.URL+"'"))
	return r
}

// write puts documents in a file of the work tree, with the rig's namespace for $NS.
func (r *rig) write(name string, documents ...string) {
	r.Helper()
	r.place(files{name: strings.ReplaceAll(strings.Join(documents, "\n---\n"), "$NS", r.namespace) + "\n"})
}

func (r *rig) place(all files) {
	r.Helper()
	for name, text := range all {
		name = filepath.Join(r.git.Dir, name)
		check(os.MkdirAll(filepath.Dir(name), 0o750))
		check(os.WriteFile(name, []byte(text), 0o600))
	}
}

func (r *rig) commit() string { return r.git.Commit(nil) }

func sourceOf(kind, name, fields string) string {
	return fmt.Sprintf(
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, "+
			"metadata: {name: %s, namespace: $NS}, spec: {interval: 1h, %s}}",
		kind,
		name,
		fields,
	)
}

// release is of the chart app in charts, unless its fields say otherwise.
func release(name string, fields ...string) string {
	spec := strings.Join(append(fields, "interval: 1h"), ", ")
	if !strings.Contains(spec, "chart: {") && !strings.Contains(spec, "chartRef: {") {
		spec += ", " + from("HelmRepository", "charts", "app")
	}
	return fmt.Sprintf(
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, "+
			"metadata: {name: %s, namespace: $NS, labels: {is: %[1]s}}, spec: {%s}}",
		name,
		spec,
	)
}

func from(kind, name, chart string, fields ...string) string {
	return fmt.Sprintf("chart: {spec: {chart: %s, sourceRef: {kind: %s, name: %s}, %s}}",
		chart, kind, name, strings.Join(fields, ", "))
}

func secret(name string, data files) string {
	var entries []string
	for key, value := range maps.All(data) {
		entries = append(entries, fmt.Sprintf("%q: %q", key, value))
	}
	return fmt.Sprintf(
		"{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: $NS}, stringData: {%s}}",
		name,
		strings.Join(entries, ", "),
	)
}

func externalSecret(name string) string {
	return "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: " + name +
		", namespace: $NS}, spec: {dataFrom: [{extract: {key: a}}]}}"
}

func encrypted(name, key, data string) string {
	return fmt.Sprintf(
		"{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: $NS}, "+
			"stringData: {%s: 'ENC[AES256_GCM,data:%s,iv:aQ==,tag:dA==,type:str]'}, "+
			"sops: {mac: 'ENC[AES256_GCM,data:bQ==,iv:aQ==,tag:dA==,type:str]', version: 3.9.0}}",
		name,
		key,
		data,
	)
}

func kustomization(name, path string, fields ...string) string {
	spec := strings.Join(append(fields, "interval: 1h, prune: true, path: "+path), ", ")
	if !strings.Contains(spec, "sourceRef") {
		spec += ", sourceRef: {kind: GitRepository, name: fleet}"
	}
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name +
		", namespace: $NS}, spec: {" + spec + "}}"
}

type result struct {
	*rig
	code     int
	out, err string
}

// in runs a command on a folder of the repository.
func (r *rig) in(folder, command string, args ...string) result {
	var out, complaints strings.Builder
	args = append([]string{command, filepath.Join(r.git.Dir, folder), "--cache-dir", r.cache}, args...)
	code := cli.Run(r.Context(), args, cli.Streams{In: strings.NewReader(""), Out: &out, Err: &complaints})
	return result{r, code, out.String(), complaints.String()}
}

func (r *rig) render(args ...string) result { return r.in(".", "render", args...) }

func (r *rig) diff(args ...string) result {
	return r.in(".", "diff", append(args, "--base", "HEAD")...)
}

// expect checks the exit code, and that each text is printed, or with ! before it, is not.
func (got result) expect(code int, texts ...string) result {
	got.Helper()
	all := got.out + got.err
	if got.code != code {
		got.Fatalf("exit code %d, want %d:\n%s", got.code, code, all)
	}
	for _, text := range texts {
		if text, banned := strings.CutPrefix(text, "!"); strings.Contains(all, text) == banned {
			got.Fatalf("%q is printed: %t, in:\n%s", text, banned, all)
		}
	}
	return got
}

func (got result) objects() []*unstructured.Unstructured { return must(manifest.Objects(got.out)) }

// has checks the objects that were printed, in order, each as KIND NAMESPACE/NAME.
func (got result) has(want ...string) result {
	got.Helper()
	var all []string
	for _, o := range got.objects() {
		all = append(all, o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName())
	}
	if strings.Join(all, "\n") != strings.Join(want, "\n") {
		got.Fatalf("the objects are %q, want %q\n%s", all, want, got.err)
	}
	return got
}

// cached returns the files of the cache that hold a text.
func (r *rig) cached(text string) (names []string) {
	check(filepath.WalkDir(r.cache, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(string(must(os.ReadFile(name))), text) {
			names = append(names, name)
		}
		return err
	}))
	return names
}
