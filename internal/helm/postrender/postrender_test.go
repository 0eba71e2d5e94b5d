package postrender_test

import (
	"bytes"
	"strings"
	"sync"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/postrender"
	"github.com/helmrun/helmrun/internal/platform/names"
)

func renderer(t testing.TB, spec string) *postrender.Renderer {
	t.Helper()
	hr := &helmv2.HelmRelease{}
	hr.Name, hr.Namespace = "web", "shop"
	if err := yaml.UnmarshalStrict([]byte(spec), &hr.Spec); err != nil {
		t.Fatal(err)
	}
	return postrender.New(hr)
}

func run(t testing.TB, spec, in string) string {
	t.Helper()
	out, err := renderer(t, spec).Run(bytes.NewBufferString(in))
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// sent returns what Helm's client would send to the cluster, read by the library that it uses.
func sent(t *testing.T, manifest string) []map[string]any {
	t.Helper()
	infos, err := resource.NewLocalBuilder().
		Unstructured().
		Flatten().
		Stream(strings.NewReader(manifest), "").
		Do().
		Infos()
	if err != nil {
		t.Fatalf("%v in\n%s", err, manifest)
	}
	var objects []map[string]any
	for _, info := range infos {
		objects = append(objects, info.Object.(*unstructured.Unstructured).Object)
	}
	return objects
}

// expect checks that got is want with the origin labels.
func expect(t *testing.T, got, want string) {
	t.Helper()
	objects := sent(t, want)
	for _, content := range objects {
		object := unstructured.Unstructured{Object: content}
		labels := object.GetLabels()
		if labels == nil {
			labels = map[string]string{}
		}
		labels[names.OriginNameLabel], labels[names.OriginNamespaceLabel] = "web", "shop"
		content["metadata"].(map[string]any)["labels"] = map[string]any{}
		object.SetLabels(labels)
	}
	if d := cmp.Diff(objects, sent(t, got)); d != "" {
		t.Error(d)
	}
}

const head = "apiVersion: v1\nkind: ConfigMap\n"

func TestWhateverHelmAcceptsArrivesUnchanged(t *testing.T) {
	inputs := map[string]string{
		"repeated label": head + "metadata:\n  name: a\n  labels:\n    app: one\n    app: two\n",
		"repeated object": head + "metadata: {name: a}\ndata: {k: one}\n---\n" + head + "metadata: {name: b}\n---\n" +
			head + "metadata: {name: a}\ndata: {k: two}\n",
		"empty documents": "---\n# Source: a.yaml\n# only a comment\n---\n---\n" + head +
			"metadata: {name: a}\n---\n",
		"null labels":   head + "metadata:\n  name: a\n  labels:\n",
		"shared anchor": head + "metadata: {name: a, labels: &l {app: web}}\ndata: *l\nspec: {<<: *l}\n",
		"JSON": "---\n# Source: a.json\n" +
			`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}` + "\n",
		"List": "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n" +
			"- {apiVersion: v1, kind: Secret, metadata: {name: b}}\n",
		"generated names": head + "metadata: {generateName: a-}\n---\n" + head + "metadata: {generateName: b-}\n",
		"YAML 1.1": head +
			"metadata: {name: a}\nspec: {a: yes, b: 0755, c: 'yes', d: '0755', e: 2001-01-02, " +
			"f: 1_000, on: off, g: 1:30, h: '1e3', i: 0o17, j: 08}\n",
		"numbers": head +
			"metadata: {name: a}\nspec: {a: 9007199254740993, b: 1000000, c: 1.0, " +
			"d: 1e21, e: 0.1, f: -9223372036854775808, g: 123456789012345}\n",
		"block text": head +
			"metadata: {name: a}\ndata:\n  a: |\n    one\n    ---\n\n    two \n  b: |+\n    kept\n\n\n  c: |2\n\n" +
			"      indented\n  d: >\n    folded\n    text\n  z: |\n    ---\n\n    last\n",
		"awkward strings": head +
			"metadata: {name: a, annotations: {a: \"\\n x\\n\", b: 'true', c: ''}}\n" +
			"list: [\"\\n\", \"\\ta\\n\", \" a\\nb\", \"a\\r\\nb\", \"\\x7f\\x85\\u2028\"]\n",
		"empty collections": head + "metadata: {name: a}\nspec: {a: [], b: {}, c: ''}\n",
	}
	specs := map[string]string{
		"no post-renderer": "",
		"images":           "postRenderers: [{kustomize: {images: [{name: other, newTag: '2'}]}}]",
		"JSON patch": `postRenderers: [{kustomize: {patches: [{target: {version: v1}, ` +
			`patch: '[{"op":"test","path":"/apiVersion","value":"v1"}]'}]}}]`,
		"strategic merge": `postRenderers: [{kustomize: {patches: [{target: {version: v1}, ` +
			`patch: '{kind: Any, metadata: {name: any}}'}]}}]`,
	}
	for name, in := range inputs {
		for through, spec := range specs {
			t.Run(name+"/"+through, func(t *testing.T) { expect(t, run(t, spec, in), in) })
		}
	}
}

const chart = `---
# Source: web/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: config}
---
# Source: web/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata: {name: secret, annotations: {a: b}}
stringData: {password: canary}
---
# Source: web/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, labels: {tier: front}}
spec:
  strategy: {rollingUpdate: {maxSurge: "25%"}}
  template:
    spec:
      containers: [{name: app, image: "web:1"}, {name: proxy, image: "proxy:1"}]
      volumes: [{name: v, configMap: {name: config}}]
`

func patches(list string) string { return "postRenderers: [{kustomize: {patches: [" + list + "]}}]" }

func TestKustomize(t *testing.T) {
	for _, tc := range []struct {
		name, spec string
		edits      []string
	}{
		{"strategic merge with no target",
			patches(`{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop},
  spec: {strategy: {rollingUpdate: {maxSurge: 1}}, template: {spec: {containers: [{name: app, tty: true}]}}}}'}`),
			[]string{`"25%"`, "1", `"web:1"`, `"web:1", tty: true`}},
		{"two documents",
			patches(`{patch: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: config}\ndata: {a: b}\n---\n` +
				`apiVersion: v1\nkind: Secret\nmetadata: {name: secret}\ntype: x"}`),
			[]string{"metadata: {name: config}\n", "metadata: {name: config}\ndata: {a: b}\n", "stringData",
				"type: x\nstringData"}},
		{"JSON patch by label",
			patches(`{target: {labelSelector: tier=front}, patch: '[{op: add, path: /spec/replicas, value: 3}]'}`),
			[]string{"  strategy", "  replicas: 3\n  strategy"}},
		{"annotations replaced",
			patches(`{target: {kind: Secret}, patch: '[{op: replace, path: /metadata/annotations, value: {c: d}}]'}`),
			[]string{"{a: b}", "{c: d}"}},
		{"annotations removed",
			patches(`{patch: '{apiVersion: v1, kind: Secret, metadata: {name: secret, annotations: null}}'}`),
			[]string{", annotations: {a: b}", ""}},
		{"one annotation removed",
			patches(`{patch: '{apiVersion: v1, kind: Secret, ` +
				`metadata: {name: secret, annotations: {a: null, c: d}}}'}`),
			[]string{"{a: b}", "{c: d}"}},
		{"by a new name", patches(`{target: {kind: Secret}, patch: '[{op: replace, path: /metadata/name, value: new}]'},
  {patch: '{apiVersion: v1, kind: Secret, metadata: {name: new}, type: x}'}`),
			[]string{"name: secret", "name: new", "stringData", "type: x\nstringData"}},
		{"a rename reaches references",
			patches(`{target: {kind: ConfigMap}, patch: '[{op: add, path: /metadata/namespace, value: shop}, ` +
				`{op: replace, path: /metadata/name, value: new}]'}`),
			[]string{"metadata: {name: config}", "metadata: {name: new, namespace: shop}", "{name: config}",
				"{name: new}"}},
		{"in order",
			"postRenderers: [{}, {kustomize: {images: [{name: web, newName: mirror/web}]}}, " +
				"{kustomize: {images: [{name: mirror/web, newTag: '2'}]}}]",
			[]string{"web:1", "mirror/web:2"}},
		{"no match",
			patches(`{patch: '{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {a: 1}}'}, ` +
				`{target: {kind: Job}, patch: '[{op: remove, path: /x}]'}`),
			nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := run(t, tc.spec, chart)
			expect(t, got, strings.NewReplacer(tc.edits...).Replace(chart))
			for kind, file := range map[string]string{
				"ConfigMap":  "config",
				"Secret":     "secret",
				"Deployment": "deployment",
			} {
				_, rest, _ := strings.Cut(got, "# Source: web/templates/"+file+".yaml\n")
				if document, _, _ := strings.Cut(rest, "---"); !strings.Contains(document, "kind: "+kind) {
					t.Errorf("the %s lost its source in\n%s", kind, got)
				}
			}
		})
	}
}

func TestDeletion(t *testing.T) {
	spec := patches(`{target: {kind: Secret}, patch: '{$patch: delete, kind: Secret, metadata: {name: any}}'}`)
	const secret, other = "{apiVersion: v1, kind: Secret, metadata: {name: %}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"
	in := "---\n" + strings.Replace(
		secret,
		"%",
		"a",
		1,
	) + "\n---\napiVersion: v1\nkind: List\nitems: [" + strings.Replace(
		secret,
		"%",
		"b",
		1,
	) + ", " + other + "]\n"
	expect(t, run(t, spec, in), "---\n"+other)
}

func TestMetadata(t *testing.T) {
	spec := patches(`{target: {kind: Deployment}, patch: '[{op: add, path: /metadata/labels/team, value: patched}]'}`) +
		"\ncommonMetadata: {labels: {team: 'yes', helm.toolkit.fluxcd.io/name: other}, annotations: {note: '1'}}"
	const rest = "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}}}\n"
	expect(
		t,
		run(
			t,
			spec,
			"apiVersion: apps/v1\nkind: Deployment\n"+
				"metadata: {name: a, labels: {a: b}, annotations: {note: old}}\n"+rest,
		),
		"apiVersion: apps/v1\nkind: Deployment\n"+
			"metadata: {name: a, labels: {a: b, team: 'yes'}, annotations: {note: '1'}}\n"+rest,
	)
}

func TestLongName(t *testing.T) {
	hr := &helmv2.HelmRelease{}
	hr.Name = strings.Repeat("a", 100)
	out, err := postrender.New(hr).Run(bytes.NewBufferString(chart))
	if err != nil || strings.Count(out.String(), names.OriginNameLabel+": "+names.LabelValue(hr.Name)+"\n") != 3 {
		t.Errorf("got %v and\n%s", err, out)
	}
}

func TestBadPatches(t *testing.T) {
	const good = `{target: {kind: Secret}, patch: '[{op: add, path: /type, value: x}]'}, `
	secretPatch := func(stringData string) string {
		return `{target: {kind: Secret}, patch: '{kind: Secret, metadata: {name: a}, stringData: ` + stringData + `}'}`
	}
	for bad, want := range map[string]string{
		`{patch: 'a: [b'}`:                               "not valid YAML",
		`{patch: ''}`:                                    "must be an object",
		`{patch: 'spec: {}'}`:                            "must be an object",
		`{patch: '[{op: remove, path: /a}]'}`:            "needs a target",
		`{target: {kind: Secret}, patch: /etc/hostname}`: "must be a list",

		`{target: {kind: Secret}, patch: '[{op: remove, path: /a/b}]'}`:      "/a/b",
		`{target: {kind: '('}, patch: '[{op: remove, path: /a}]'}`:           "regexp",
		`{target: {kind: Secret}, patch: '[{op: remove, path: /metadata}]'}`: "metadata.name",
		`{target: {kind: Secret}, patch: '[{op: remove, path: /kind}]'}`:     "missing kind",

		`{target: {kind: Secret}, patch: '[{op: test, path: /stringData/password, value: x}]'}`: "/stringData/password",

		secretPatch("[x]"):                "kind",
		secretPatch("{password: {a: b}}"): "kind",
	} {
		_, err := renderer(
			t,
			"postRenderers: [{}, {kustomize: {patches: ["+good+bad+"]}}]",
		).Run(bytes.NewBufferString(chart))
		if err == nil || !strings.HasPrefix(err.Error(), "spec.postRenderers[1].kustomize.patches[1]: ") ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	spec := patches(
		`{target: {kind: Deployment}, patch: '{kind: A, metadata: {name: a}, ` +
			`spec: {template: {spec: {containers: [{name: app, tty: true}]}}}}'}`,
	)
	r, want := renderer(t, spec), run(t, spec, chart)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := r.Run(bytes.NewBufferString(chart)); err != nil || got.String() != want {
				t.Errorf("got %v and\n%s", err, got)
			}
		})
	}
	group.Wait()
}

func BenchmarkLabelsOnly(b *testing.B) {
	in := strings.Repeat(chart, 20)
	for b.Loop() {
		run(b, "", in)
	}
}
