package kustomize

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// tidied drops empty labels and annotations, which mean the same as none.
func tidied(content map[string]any) map[string]any {
	metadata := content["metadata"].(map[string]any)
	for _, field := range []string{"labels", "annotations"} {
		if entries, _ := metadata[field].(map[string]any); len(entries) == 0 {
			delete(metadata, field)
		}
	}
	return content
}

func ours(t *testing.T, source fs.FS, dir string) (objects []map[string]any, problems []decode.Diagnostic) {
	t.Helper()
	r := &run{Builder: &Builder{
		Tree: repofs.FromFS(
			source,
		),
		Name:   func(path string) string { return path },
		Wanted: decode.Concerns,
		Cache:  &Cache{},
	}}
	top := r.loadForFlux(
		&kustomizev1.KustomizationSpec{Path: dir},
		decode.Locations{{File: "flux", Node: &yaml.Node{}}},
	)
	result := r.finish(top)
	for _, object := range result.Objects {
		value, err := decode.Kustomize.Value(object.Node)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, tidied(value.(map[string]any)))
	}
	return objects, result.Problems
}

// theirs runs kustomize on the files as they are, with none of this package in between.
func theirs(t *testing.T, disk filesys.FileSystem, dir string) (objects []map[string]any, err error) {
	t.Helper()
	if text, _ := disk.ReadFile(dir + "/kustomization.yaml"); strings.Contains(string(text), "openapi:") {
		defer openapi.ResetOpenAPI()
	}
	built, err := krusty.MakeKustomizer(&krusty.Options{
		Reorder:          krusty.ReorderOptionNone,
		LoadRestrictions: types.LoadRestrictionsNone,
		PluginConfig:     types.DisabledPluginConfig(),
	}).Run(disk, dir)
	if err != nil {
		return nil, err
	}
	for _, object := range built.Resources() {
		if !decode.Concerns(object.GetApiVersion(), object.GetKind()) {
			continue
		}
		text, err := object.MarshalJSON()
		if err != nil {
			return nil, err
		}
		var content map[string]any
		if err := utiljson.Unmarshal(text, &content); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, tidied(content))
	}
	return objects, nil
}

// agree holds a build to kustomize's own result, or to its failure.
func agree(t *testing.T, texts map[string]string) (built bool) {
	t.Helper()
	source, disk := fstest.MapFS{}, filesys.MakeFsInMemory()
	for name, text := range texts {
		source[name] = &fstest.MapFile{Data: []byte(text)}
		if err := disk.WriteFile("/"+name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	want, err := theirs(t, disk, "/top")
	got, problems := ours(t, source, "top")
	if (err != nil) != (len(problems) > 0) {
		t.Fatalf("kustomize says %v, and we say %v, of\n%v", err, problems, texts)
	}
	if diff := cmp.Diff(want, got); err == nil && diff != "" {
		t.Fatalf("(-kustomize +ours)\n%s\nof %v", diff, texts)
	}
	return err == nil
}

func release(name, values string) string {
	return fmt.Sprintf(
		"apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: %s\nspec:\n  values: %s\n",
		name,
		values,
	)
}

const (
	base = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  labels: {tier: front}
  annotations: {count: 3, flag: true}
spec:
  valuesFrom: [{kind: ConfigMap, name: values}, {kind: Secret, name: login}, {kind: ConfigMap, name: elsewhere}]
  values:
    shared: &shared {a: 1, b: [x, y]}
    again: {<<: *shared, a: 2}
    words: [yes, "no", on, 010, 0x1f, 1_000, 1.10, 2.0, 1e3, 2024-01-02]
    quoted: "1"
    removed: null
    empty:
    containers: [{name: app, image: "nginx:1"}]
    text: |
      one

      ---
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: puller}, imagePullSecrets: [{name: login}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: app, image: nginx}]}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: any}}
---
{apiVersion: v1, kind: ConfigMap,
  metadata: {name: local, annotations: {config.kubernetes.io/local-config: "true"}}, data: {to: shop}}
`
	references = `nameReference:
- {kind: ConfigMap, version: v1, fieldSpecs: [{path: spec/valuesFrom/name, kind: HelmRelease}]}
- {kind: Secret, fieldSpecs: [{path: spec/valuesFrom/name, kind: HelmRelease}]}
`
	generators = `configMapGenerator: [{name: values, files: [values.yaml=../values.yaml], options: {labels: {a: b}}}]
secretGenerator: [{name: login, literals: [user=admin], envs: [../login.env]}]
configurations: [../references.yaml]
`
)

func TestBuildsEqualKustomizes(t *testing.T) {
	const onWeb = "patches:\n- target: {kind: HelmRelease}\n  patch: |\n    "
	const head = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web"
	for name, c := range map[string]struct {
		base, top string
		fails     bool
	}{
		"nothing":    {"", "", false},
		"namespaces": {"namespace: a\n", "namespace: b\n", false},
		"prefixes":   {"namePrefix: a-\n", "namePrefix: b-\nnameSuffix: -c\n", false},
		"metadata": {"commonLabels: {a: '1'}\n",
			"labels: [{pairs: {a: 'true'}}]\ncommonAnnotations: {b: c}\n", false},
		"images":           {"", "images: [{name: nginx, newName: mirror/nginx, newTag: '2'}]\n", false},
		"generators":       {generators, "namespace: shop\nnamePrefix: x-\n", false},
		"generators above": {"", generators + "generatorOptions: {annotations: {a: b}}\n", false},
		"generators apart": {"namespace: shop\n", generators, false},
		"no hash": {generators + "generatorOptions: {disableNameSuffixHash: true}\n",
			"nameSuffix: -x\n", false},
		"patched generator": {generators,
			"patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {b: c}}'}]\n", false},
		"merged generator": {generators,
			"configMapGenerator: [{name: values, behavior: merge, literals: [b=c]}]\n", false},
		"component": {"", "components: [../component]\nnamespace: shop\n", false},
		"patch by old name": {"namePrefix: a-\nnamespace: shop\n",
			"patchesStrategicMerge: [../patch.yaml]\n", false},
		"patch with target": {"",
			onWeb + "{kind: Any, metadata: {name: any, namespace: any}, " +
				"spec: {values: {quoted: 2, shared: {a: null}, new: {a: null}}}}\n", false},
		"patch of metadata":       {"", onWeb + head + ", labels: {tier: null, n: 1}}}\n", false},
		"patch of no annotations": {"", onWeb + head + ", annotations: null}}\n", false},
		"patch that replaces":     {"", onWeb + head + "}, spec: {values: {$patch: replace, only: 1}}}\n", false},
		"patch that deletes":      {"", onWeb + head + "}, $patch: delete}\n", false},
		"JSON patch": {"",
			onWeb + "- {op: add, path: /metadata/annotations/a, value: b}\n" +
				"    - {op: replace, path: /metadata/name, value: other}\n", false},
		"JSON patch in YAML's brackets": {"", onWeb + "[{op: remove, path: /spec}]\n", true},
		"selectors": {"", `patches:
- {target: {labelSelector: tier=front, name: "w.*"}, patch: '[{"op": "add", "path": "/spec/suspend", "value": true}]'}
- {target: {annotationSelector: "flag!=true", kind: HelmRelease}, patch: '[{"op": "remove", "path": "/spec"}]'}
`, false},
		"replacements": {"",
			"replacements: [{source: {name: local, fieldPath: data.to}, targets: [{select: {kind: HelmRelease}, " +
				"fieldPaths: [spec.targetNamespace], options: {create: true}}]}]\n", false},
		"transformers": {"", "transformers: [../plugins, ../plugins/patch.yaml]\n", true},
		"older JSON patch": {"",
			"namePrefix: a-\npatchesJson6902: [{target: {kind: HelmRelease, name: web}, path: ../operations.yaml}]\n",
			false},
		"patch that renames": {"",
			"patches: [{target: {kind: HelmRelease}, options: {allowNameChange: true}, patch: '" + head + "-new}}'}]\n",
			false},
		"label fields": {"",
			"labels: [{pairs: {a: b}, fields: [{kind: HelmRelease, path: spec/values/labels, create: true}]}]\n",
			false},
		"replicas": {"", "replicas: [{name: web, count: 2}]\n", false},
		"vars": {"commonAnnotations: {to: $(TO)}\n",
			"vars: [{name: TO, objref: {apiVersion: apps/v1, kind: Deployment, name: web}}]\n", false},
		"schemas": {"", "crds: [../empty.json]\nopenapi: {path: ../empty.json}\n", false},
		"generator plugin": {"",
			"generators: ['{apiVersion: builtin, kind: ConfigMapGenerator, " +
				"metadata: {name: a}, files: [../values.yaml]}']\n", false},
		"plugin folder":     {"", "transformers: [../plugins]\n", false},
		"patch of nothing":  {"namespace: shop\n", "patches: [{patch: '" + head + "-gone}}'}]\n", true},
		"JSON patch astray": {"", onWeb + "- {op: replace, path: /spec/no/such, value: 1}\n", true},
		"patch of a shape":  {"", onWeb + head + "}, spec: {values: {shared: [1]}}}\n", true},
		"twice":             {"", "- ../patch.yaml\n", true},
	} {
		t.Run(name, func(t *testing.T) {
			built := agree(t, map[string]string{
				"base/kustomization.yaml": "resources: [all.yaml]\n" + c.base,
				"base/all.yaml":           base,
				"top/kustomization.yaml":  "resources:\n- ../base\n" + c.top,
				"component/kustomization.yaml": "kind: Component\n" +
					"resources: [more.yaml]\npatches: [{path: ../patch.yaml}]\n",
				"component/more.yaml":        release("more", "{}"),
				"plugins/kustomization.yaml": "resources: [patch.yaml]\n",
				"plugins/patch.yaml": "{apiVersion: builtin, " +
					"kind: PatchTransformer, metadata: {name: p}, path: ../patch.yaml}\n",
				"operations.yaml": "- {op: add, path: /spec/suspend, value: true}\n",
				"empty.json":      "{}",
				"patch.yaml":      release("web", "{shared: {b: [z]}, added: true}"),
				"values.yaml":     "replicas: 2\n",
				"login.env":       "password=secret\n",
				"references.yaml": references,
			})
			if built == c.fails {
				t.Errorf("built is %t", built)
			}
		})
	}
}

func randomValues(random *rand.Rand, depth int) string {
	var entries []string
	for _, key := range []string{"a", "b", "a.b", "m", "n", "l"} {
		choices := []string{"1", `"1"`, "true", "'true'", "word", "1.50", `""`}
		switch {
		case random.IntN(3) == 0:
			continue
		case random.IntN(5) == 0:
			choices = []string{"null", "~", " "}
		case key == "l":
			choices = []string{"[]", "[1, 2]", "[{name: x, a: null}]"}
		case key >= "m" && depth == 0:
			choices = []string{"{}"}
		case key >= "m":
			choices = []string{randomValues(random, depth-1)}
		}
		entries = append(
			entries,
			fmt.Sprintf("\n%s%s: %s", strings.Repeat("  ", 5-depth), key, choices[random.IntN(len(choices))]),
		)
	}
	if len(entries) == 0 {
		return "{}"
	}
	return strings.Join(entries, "")
}

func TestRandomPatchesEqualKustomizes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		built := agree(t, map[string]string{
			"top/kustomization.yaml": "resources: [web.yaml]\n" +
				"patches: [{path: one.yaml}, {path: two.yaml, target: {name: web}}]\n",
			"top/web.yaml": release("web", randomValues(random, 2)),
			"top/one.yaml": release("web", randomValues(random, 2)),
			"top/two.yaml": release("any", randomValues(random, 2)),
		})
		if !built {
			t.Fatal("kustomize refuses it")
		}
	}
}

// TestRealFoldersEqualKustomizes builds every kustomization in the repositories under HELMRUN_REPOSITORIES.
func TestRealFoldersEqualKustomizes(t *testing.T) {
	root := os.Getenv("HELMRUN_REPOSITORIES")
	if root == "" {
		t.Skip("set HELMRUN_REPOSITORIES to a folder of checkouts")
	}
	source, compared := os.DirFS(root), 0
	err := fs.WalkDir(source, ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Base(name) != "kustomization.yaml" {
			return err
		}
		// One with problems may name a remote base, which kustomize would download.
		got, problems := ours(t, source, path.Dir(name))
		if len(problems) > 0 {
			t.Logf("not compared: %s", problems[0])
			return nil
		}
		want, err := theirs(t, filesys.MakeFsOnDisk(), filepath.Join(root, path.Dir(name)))
		if err != nil {
			t.Logf("only kustomize refuses %s: %.200v", name, err)
			return nil
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-kustomize +ours)\n%s", name, diff)
		}
		compared++
		return nil
	})
	if t.Logf("compared %d folders", compared); err != nil || compared == 0 {
		t.Fatalf("nothing was compared: %v", err)
	}
}
