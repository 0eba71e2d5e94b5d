package gitops_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	var scenarios []scenario
	for name, save := range map[string]func(string) string{
		"clean": strings.Clone, "UTF-16": utf16,
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"byte-order mark":   func(text string) string { return "\ufeff" + text },
		"comment documents": func(text string) string { return "# Top.\n---\n# Nothing.\n---\n" + text + "...\n---\n" },
	} {
		files := layout{
			"cluster/ks.yml":         kustomization("apps", "apps"),
			"apps/kustomization.yml": "resources: [web.yml, list.yaml]\npatches: [{path: patch.yaml}]\n",
			"apps/web.yml": release(
				"web",
				"\n    a: &a {x: grüß}\n    b: {<<: *a}\n    text: |\n      one\n      two",
			),
			"apps/patch.yaml": release("web", "{a: {z: 1}}"),
			"apps/list.yaml":  "apiVersion: v1\nkind: List\nitems:\n-\n" + indent(are(release("db", "{}"))),
		}
		for file, text := range files {
			files[file] = save(text)
		}
		scenarios = append(scenarios, scenario{name: name, files: files, outcome: outcome{releases: are(
			"apps/db {} <apps", `apps/web {"a":{"x":"grüß","z":1},"b":{"x":"grüß"},"text":"one\ntwo\n"} <apps`)}})
	}
	around := layout{
		"cluster/web.yaml": release(
			"web",
			"{}",
		),
		"cluster/values.yaml":            "kind: DaemonSet\nmetadata: {labels: {}}\n",
		"cluster/stack.yaml":             "Bucket: !Ref Name\n",
		"cluster/chart/Chart.yaml":       "name: a\n",
		"cluster/chart/templates/a.yaml": "{{ end }}: [",
		"cluster/tsconfig.json":          "// Not JSON.\n{",
		"cluster/loose.yaml":             "{{- if .Values.on }}\nkind: Service\n{{- end }}\n",
		"cluster/templates/web.yaml":     release("{{ .Values.name }}", "{}"),
	}
	applied := layout{"ks.yaml": kustomization("apps", "cluster")}
	for file, text := range around {
		applied[file] = text
	}
	run(t, append(
		scenarios,
		scenario{name: "other files around", files: around, outcome: outcome{releases: are("apps/web {}")}},
		scenario{
			name:  "other files where Flux would read them",
			files: applied,
			path:  ".",
			outcome: outcome{releases: are("apps/web {} <apps"), warnings: are(
				"cluster/chart: skipped a Helm chart",
				"cluster/loose.yaml: skipped a template",
				"cluster/stack.yaml:1: skipped",
				"web.yaml: skipped a template",
				"values.yaml:1: skipped",
			)},
		},
	))
}

func TestMistakes(t *testing.T) {
	const byVersion = "chart:\n  spec:\n    chart: web\n" +
		"    sourceRef: {kind: HelmRepository, name: charts}\n    version: 1.10"
	web := release("web", "{}")
	var scenarios []scenario
	for _, c := range []struct {
		web, settings, patch, problem string
		survives                      bool
	}{
		{web: release("web", "\n    a: 1\n\tb: 2"), problem: "apps/web/web.yaml:13: this is not valid YAML"},
		{web: release("web", "{a: '{{ .Release.Name }}'}", "a: b: c"),
			problem: "apps/web/web.yaml:12: this is not valid YAML"},
		{web: "a: b: c\n---\n" + web, problem: "apps/web/web.yaml:1: this is not valid YAML", survives: true},
		{web: release("web", "{}", "interval: 1m"), problem: "apps/web/web.yaml:12: this key is already set on line 7"},
		{web: release("web", "&a {a: *a}"), problem: "apps/web/web.yaml:11: aliases repeat"},
		{web: release("web", "{}", "timeuot: 1m"),
			problem: "apps/web/web.yaml:12: HelmRelease web: there is no field spec.timeuot. Did you mean timeout?"},
		{web: release("web", "{}", byVersion),
			problem: `apps/web/web.yaml:16: HelmRelease web: spec.chart.spec.version must be text, ` +
				`which 1.10 is not without quotes. Write "1.10"`},
		{web: strings.Replace(web, "/v2", "/v2beta1", 1), survives: true,
			problem: "apps/web/web.yaml:1: HelmRelease web: Flux has removed the API version " +
				"helm.toolkit.fluxcd.io/v2beta1. Change it to helm.toolkit.fluxcd.io/v2"},
		{web: strings.Replace(web, "interval: 10m", "", 1),
			problem: "apps/web/web.yaml:6: HelmRelease web: spec.interval is required", survives: true},
		{web: strings.Replace(web, "HelmRelease", "Helmrelease", 1),
			problem: "apps/web/web.yaml:2: there is no kind Helmrelease"},
		{web: strings.Replace(web, "metadata", "metdata", 1),
			problem: "apps/web/web.yaml:1: this HelmRelease has no metadata.name"},
		{web: "replicas: 2\n",
			problem: "apps/web/web.yaml:1: this is listed among resources, but is not a Kubernetes object"},
		{web: kustomization("web", "web", "targetNamespce: a"),
			problem: "apps/web/web.yaml:9: Kustomization web: there is no field spec.targetNamespce. " +
				"Did you mean targetNamespace?"},
		{web: kustomization("web", "./nowhere"), problem: "apps/web/web.yaml:8: its path ./nowhere does not exist"},
		{web: web, settings: "- gone.yaml\n", problem: "apps/web/kustomization.yaml:3: gone.yaml does not exist",
			survives: true},
		{web: web, settings: "- ..\n", problem: "folders include one another: apps -> apps/web -> apps",
			survives: true},
		{web: web, settings: "namspace: a\n",
			problem: "apps/web/kustomization.yaml:3: kustomization: there is no field namspace. " +
				"Did you mean namespace?"},
		{web: web, settings: "images:\n- {name: a, newTag: 1.10}\n",
			problem: `apps/web/kustomization.yaml:4: kustomization: images[0].newTag must be text, which 1.10 is not`},
		{web: web, settings: "helmCharts: [{name: a}]\n",
			problem: "apps/web/kustomization.yaml:3: Flux does not let kustomize render charts"},
		{web: web, settings: "secretGenerator: [{name: a, literals: [" + canary + "]}]\n",
			problem: "apps/web/kustomization.yaml:3: secretGenerator[0] can't be generated"},
		{web: web, settings: "secretGenerator: [{name: a, behavior: merge, literals: [a=" + canary + "]}]\n",
			problem: "apps/web/kustomization.yaml:1: kustomize can't build this"},
		{web: web, settings: "patches: [{path: patch.yaml}]\n", patch: release("web", "{}", "timeuot: 1m"),
			problem: "apps/web/patch.yaml:12: HelmRelease web: there is no field spec.timeuot"},
		{web: web, settings: "patches: [{path: patch.yaml}]\n", patch: release("web", "{"),
			problem: "apps/web/patch.yaml:11: this is not valid YAML"},
		{web: web,
			settings: "patches:\n- patch: |\n" + indent(are(indent(are(release("web", "{}", "releaseName: 1.10"))))),
			problem:  "apps/web/kustomization.yaml:16: HelmRelease web: spec.releaseName must be text"},
		{web: web, settings: "patches: [{target: {name: web}, patch: '- {op: remove, path: /spec/no}'}]\n",
			problem: "apps/web/kustomization.yaml:3: this patch can't be applied to HelmRelease apps/web"},
	} {
		want := outcome{releases: are(`apps/db {"a":1} <apps`), problems: are(c.problem)}
		if c.survives {
			want.releases = append(want.releases, `apps/web {"b":1} <apps`)
		}
		patch := strings.Replace(release("web", "{b: 1}"), "/v2",
			"/v2"+map[bool]string{true: "beta1"}[strings.Contains(c.web, "beta1")], 1)
		patch = strings.Replace(patch, "interval: 10m", "", 1)
		if strings.Contains(c.web, "Helmrelease") || strings.Contains(c.web, "kind: Kustomization") {
			patch = ""
		}
		scenarios = append(scenarios, scenario{name: c.problem, outcome: want, files: layout{
			"cluster/ks.yaml": kustomization(
				"apps",
				"apps",
			),
			"apps/kustomization.yaml":     "resources: [db.yaml, web]\npatches: [{path: patch.yaml}]\n",
			"apps/db.yaml":                release("db", "{}"),
			"apps/patch.yaml":             join(release("db", "{a: 1}"), patch),
			"apps/web/kustomization.yaml": "resources:\n- web.yaml\n" + c.settings,
			"apps/web/web.yaml":           c.web,
			"apps/web/patch.yaml":         c.patch,
		}})
	}
	run(
		t,
		append(scenarios, scenario{
			name:  "removed and allowed",
			files: layout{"cluster/web.yaml": strings.Replace(web, "/v2", "/v2beta2", 1)},
			opts: gitops.Options{
				AllowRemovedAPIs: true,
			},
			outcome: outcome{releases: are("apps/web {}"), warnings: are("Flux has removed")},
		}),
	)
}

// TestNoValueOfAnyShapeDoesHarm gives each field in turn a value of another shape.
func TestNoValueOfAnyShapeDoesHarm(t *testing.T) {
	t.Parallel()
	sound := layout{
		"ks.yaml": join(
			from(
				"ExternalArtifact",
				"apps",
				kustomization("apps", "apps", "postBuild:\n  substituteFrom:\n  - kind: Secret\n    name: vars",
					giveTeam),
			),
			generator(
				"artifacts:\n- name: apps\n  copy:\n  - from: '@repo/apps/'\n    to: '@artifact/'",
			),
			core("Secret", "vars", "stringData:\n  a: "+canary),
			external,
		),
		"apps/web.yaml":   release("web", "\n    a: ${a}", "valuesFrom:\n- kind: Secret\n  name: made"),
		"apps/patch.yaml": release("web", "\n    b: 1") + "---\n" + core("Secret", "made", "stringData:\n  b: "+canary),
		"apps/kustomization.yaml": "resources:\n- web.yaml\npatches:\n- path: patch.yaml\n" +
			"labels:\n- pairs:\n    a: b\nconfigurations:\n- names.yaml\n" +
			"secretGenerator:\n- name: made\n  namespace: flux-system\n  literals:\n  - a=" + canary + "\n",
		"apps/names.yaml": "nameReference:\n- kind: Secret\n  fieldSpecs:\n  - path: spec/valuesFrom/name\n",
	}
	opts := gitops.Options{Cache: &gitops.Cache{}}
	with := func(file, text string) *gitops.Repository {
		files := fstest.MapFS{}
		for name, text := range sound {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		files[file] = &fstest.MapFile{Data: []byte(text)}
		return walk(t, repofs.FromFS(files), ".", opts)
	}
	outcome{releases: are(`apps/web {"a":"` + canary + `","b":1} <apps`)}.check(t, with("empty.yaml", ""))
	for file, text := range sound {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			key, _, _ := strings.Cut(line, ":")
			end := i + 1
			for end < len(lines) && strings.IndexFunc(lines[end], isWord) > strings.IndexFunc(line, isWord) {
				end++
			}
			for _, value := range []string{"null", "[null]", "{a: [1]}", "1", "'('"} {
				repo := with(file, strings.Join(slices.Concat(lines[:i], are(key+": "+value), lines[end:]), "\n"))
				said := fmt.Sprint(repo.Problems, repo.Warnings, repo.Mermaid(true))
				if strings.Contains(said, canary) {
					t.Errorf("%s:%d as %s gives %s", file, i+1, value, said)
				}
			}
		}
	}
}

func isWord(c rune) bool { return c != ' ' && c != '-' }

func TestAnnotationsThroughKustomize(t *testing.T) {
	with := func(annotations string, more ...string) string {
		return strings.Replace(release("web", "{}", more...), "metadata:", "metadata:\n  annotations:"+annotations, 1)
	}
	const list = "\n    helmrun.dev/allow-delete: [PersistentVolumeClaim/data]"
	const settings = "resources: [web.yaml]\npatches: [{path: patch.yaml}]\n"
	built := func(web, patch string) layout {
		return layout{"cluster/kustomization.yaml": settings, "cluster/web.yaml": web, "cluster/patch.yaml": patch}
	}
	const emptied = ":5: the annotation helmrun.dev/allow-delete is not text"
	run(t, []scenario{
		{name: "a list", files: built(with(list), ""),
			outcome: outcome{releases: are("apps/web {}"), warnings: are("cluster/web.yaml" + emptied)}},
		{name: "a list in a patch", files: built(release("web", "{}"), with(list)),
			outcome: outcome{releases: are("apps/web {}"), warnings: are("cluster/patch.yaml" + emptied)}},
		{name: "none after the key", files: built(with("", "timeuot: 1m"), ""),
			outcome: outcome{problems: are("cluster/web.yaml:13: HelmRelease web: there is no field spec.timeuot")}},
	})
}

func TestOnlyAReleaseWithABadNameMayHideAnother(t *testing.T) {
	for text, hides := range map[string]bool{
		release("Web", "{}"): true,
		strings.Replace(release("web", "{}"), "namespace: apps", "namespace: Apps", 1): true,
		release("web", "{}", "timeuot: 1m"):                                            false,
	} {
		repo := walk(t, open(t, layout{"web.yaml": text}.write(t, t.TempDir())), ".", gitops.Options{})
		if got := repo.MayHide(client.ObjectKey{Namespace: "apps", Name: "other"}); got != hides {
			t.Errorf("MayHide is %t, with the problems %v", got, repo.Problems)
		}
	}
}

func TestAnInvalidObjectIsNotAMissingOne(t *testing.T) {
	repo := walk(t, open(t, layout{"a.yaml": core("Secret", "a", "data: {key: "+canary+"}")}.write(t, t.TempDir())),
		".", gitops.Options{})
	outcome{problems: are("a.yaml:4: Secret a: data.key is not base64")}.check(t, repo)
	err := repo.Get(t.Context(), client.ObjectKey{Namespace: "flux-system", Name: "a"}, &corev1.Secret{})
	if err == nil || apierrors.IsNotFound(err) {
		t.Errorf("reading it gives %v", err)
	}
}

func TestNothingOutsideIsRead(t *testing.T) {
	server := httptest.NewServer(
		http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) }),
	)
	t.Cleanup(server.Close)
	const plugin = "transformers: ['{apiVersion: builtin, metadata: {name: a}, kind: "
	var scenarios []scenario
	for _, settings := range []string{
		"resources: [@]", "bases: [@]", "components: [@]", "crds: [@]", "configurations: [@]", "openapi: {path: @}",
		"patches: [{path: @}]",
		"patchesStrategicMerge: [@]", "patchesJson6902: [{path: @, target: {name: a}}]", "replacements: [{path: @}]",
		"generators: [@]", "validators: [@]",
		"configMapGenerator: [{name: a, files: [a=@]}]", "secretGenerator: [{name: a, envs: [@]}]",
		"secretGenerator: [{name: a, env: @}]",
		plugin + "PatchTransformer, PATH: @}']", plugin + "PatchStrategicMergeTransformer, paths: [@]}']",
		plugin + "ReplacementTransformer, replacements: [{path: @}]}']",
		plugin + "ValueAddTransformer, targetFilePath: @}']",
	} {
		for target, problem := range map[string]string{
			server.URL + "/a/b.git": "remote address", "../../outside.yaml": "outside the repository",
			"/etc/hostname": "outside the repository",
			"link.yaml":     "outside the repository", "linked/kustomization.yaml": "outside the repository",
		} {
			scenarios = append(
				scenarios,
				scenario{name: settings, outcome: outcome{problems: are(problem)}, files: layout{
					"cluster/kustomization.yaml": strings.Replace(settings, "@", target, 1),
					"cluster/link.yaml":          "-> ../../outside.yaml",
					"cluster/linked":             "-> ../../elsewhere",
				}},
			)
		}
	}
	run(t, append(
		scenarios,
		scenario{
			name:    "a path that climbs",
			files:   layout{"cluster/ks.yaml": kustomization("a", "../elsewhere")},
			outcome: outcome{problems: are("does not exist")},
		},
		scenario{
			name:    "a path through a link",
			files:   layout{"cluster/ks.yaml": kustomization("a", "link"), "link": "-> ../elsewhere"},
			outcome: outcome{problems: are("outside the repository")},
		},
		scenario{
			name: "links in a folder",
			files: layout{
				"cluster/out.yaml": "-> ../../outside.yaml",
				"cluster/in.yaml":  "-> ../web.yaml",
				"web.yaml":         release("web", "{}"),
			},
			outcome: outcome{
				releases: are("apps/web {}"),
				problems: are("cluster/out.yaml: this link can't be read: it leads outside the repository"),
			},
		},
		scenario{
			name: "Git's own files",
			files: layout{
				"cluster/kustomization.yaml": "configMapGenerator: [{name: a, files: [../.git/config]}]",
				".git/config":                "",
			},
			outcome: outcome{problems: are("does not exist")},
		},
		scenario{
			name: "a plugin that is a program",
			files: layout{
				"cluster/kustomization.yaml": "generators: ['{apiVersion: viaduct.ai/v1, " +
					"kind: ksops, metadata: {name: a}}']",
			},
			outcome: outcome{problems: are("only kustomize's built-in plugins")},
		},
	))
}

type memory map[string][]byte

func (m memory) Get(key string) ([]byte, bool) { return m[key], m[key] != nil }
func (m memory) Put(key string, data []byte)   { m[key] = data }

func TestOnlyWhatHasPassedIsRemembered(t *testing.T) {
	root, store := t.TempDir(), memory{}
	walk := func(files layout, remembered int) *gitops.Repository {
		t.Helper()
		repo, err := gitops.Walk(t.Context(), open(t, files.write(t, root)), ".", gitops.Options{Store: store})
		if err != nil || len(store) != 1 {
			t.Fatalf("the walk gives %v, and stores %v", err, store)
		}
		for _, data := range store {
			if len(data) != remembered*sha256.Size {
				t.Fatalf("%d bytes are stored, want %d digests", len(data), remembered)
			}
		}
		return repo
	}
	files := layout{
		"web.yaml": release("web", "{}"),
		"secret.yaml": "{apiVersion: v1, kind: Secret, " +
			"metadata: {name: vars, namespace: flux-system}, stringData: {v: hidden}}",
	}
	if diff := cmp.Diff(walk(files, 1).Releases[0].HelmRelease, walk(files, 1).Releases[0].HelmRelease); diff != "" {
		t.Errorf("a remembered release differs:\n%s", diff)
	}
	for _, mistake := range []string{"timeuot: 5m",
		"chart: {spec: {chart: both, sourceRef: {kind: HelmRepository, name: a}}}"} {
		for range 2 {
			if repo := walk(layout{"web.yaml": release("web", "{}", mistake)}, 0); len(repo.Problems) == 0 {
				t.Errorf("%s passes", mistake)
			}
		}
	}
	repo := walk(layout{
		"web.yaml":      kustomization("apps", "apps", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"),
		"apps/web.yaml": release("web", "{a: '${v}'}"),
	}, 0)
	if len(repo.Releases) != 1 || len(repo.Problems) > 0 {
		t.Errorf("with a Secret's value there are %d releases and the problems %v", len(repo.Releases), repo.Problems)
	}
}
