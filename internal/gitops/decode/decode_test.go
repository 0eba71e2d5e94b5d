package decode_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

const (
	repository = `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: charts
spec:
  url: https://charts.example.com/stable
`
	release = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
spec:
  interval: 10m
  chart:
    spec:
      chart: web
      version: "1.10"
      sourceRef:
        kind: HelmRepository
        name: charts
  values:
    greeting: grüß 😀
    motd: |
      one
      two
`
	canary = "hunter2-canary"
	secret = `apiVersion: v1
kind: Secret
metadata:
  name: login
data:
  user: YWRtaW4=
stringData:
  password: ` + canary + "\n"
	clean = repository + "---\n" + release + "---\n" + secret
)

func read(text string) (*decode.Set, error) {
	return decode.Read([]string{"-"}, decode.Options{Namespace: "shop", Stdin: strings.NewReader(text)})
}

type trio struct {
	Repository sourcev1.HelmRepository
	Release    helmv2.HelmRelease
	Secret     corev1.Secret
}

func trioOf(t *testing.T, set *decode.Set, err error) (got trio) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	objects := map[string]client.Object{"charts": &got.Repository, "web": &got.Release, "login": &got.Secret}
	for name, into := range objects {
		if err := set.Reader(nil).Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: name}, into); err != nil {
			t.Fatal(err)
		}
	}
	return got
}

func asJSON(t *testing.T, documents ...string) []string {
	t.Helper()
	var texts []string
	for _, document := range documents {
		data, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		if data, err = json.MarshalIndent(json.RawMessage(data), "", "\t"); err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(data))
	}
	return texts
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	set, err := read(clean)
	want := trioOf(t, set, err)
	if got := string(want.Release.Spec.Values.Raw); got != `{"greeting":"grüß 😀","motd":"one\ntwo\n"}` {
		t.Fatalf("values are %s", got)
	}
	wantData := map[string][]byte{"user": []byte("admin"), "password": []byte(canary)}
	if diff := cmp.Diff(wantData, want.Secret.Data); diff != "" {
		t.Fatal(diff)
	}
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	item := func(document string) string {
		return "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n"
	}
	objects := asJSON(t, repository, release, secret)
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order marks": "\ufeff" + repository + "\ufeff---\n" + release + "---\n\ufeff" + secret,
		"UTF-16 LE":        utf16(unicode.LittleEndian),
		"UTF-16 BE":        utf16(unicode.BigEndian),
		"no final newline": strings.TrimSpace(clean),
		"empty documents":  "%YAML 1.1\n---\n# nothing\n--- # web\n" + clean + "...\n---\n---\n",
		"anchors": strings.NewReplacer("  name: web", "  name: &app web", "chart: web", "chart: *app",
			"kind: HelmRepository\n        name", "<<: {kind: HelmRepository}\n        name").Replace(clean),
		"List": "apiVersion: v1\nkind: List\nitems:\n" + item(repository) + item(release) + item(secret),
		"typed list": repository + "---\n" + release + "---\napiVersion: v1\nkind: SecretList\nitems:\n" +
			item(strings.TrimPrefix(secret, "apiVersion: v1\nkind: Secret\n")),
		"JSON stream":  strings.Join(objects, "\n"),
		"JSON array":   "[" + strings.Join(objects, ",") + "]",
		"JSON escapes": strings.NewReplacer("/", `\/`, "😀", `\ud83d\ude00`).Replace(strings.Join(objects, "\n")),
		"from kubectl get": strings.Replace(clean, "  name: web\nspec:",
			"  name: web\n  uid: abc\n  generation: 7\n  resourceVersion: \"9\"\n"+
				"  creationTimestamp: null\nstatus:\n  observedGeneration: 7\n  gone: 1\nspec:\n  timeout:", 1),
	} {
		t.Run(name, func(t *testing.T) {
			set, err := read(text)
			if diff := cmp.Diff(want, trioOf(t, set, err)); diff != "" {
				t.Error(diff)
			}
			if len(set.Notes) > 0 {
				t.Errorf("notes: %v", set.Notes)
			}
		})
	}
}

func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	const values = `
    words: [yes, "no", On, n, ~, null, 2024-01-02, 2024-01-02T03:04:05Z, 1:30, !!str 1, !!binary aGk=]
    numbers: [010, 0o10, 0x1f, 1_000, 1.10, 2.0, 1e3, +1, 09, 9007199254740993]
    keys: {on: a, "off": b, 0x10: c, 1.50: d, 80: e, 2024-01-02: f}
    base: &base {a: 1, b: 2}
    merged: {<<: *base, a: 3}
`
	head, _, _ := strings.Cut(release, "\n    greeting")
	text := head + values
	set, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	var want helmv2.HelmRelease
	if err := json.Unmarshal([]byte(asJSON(t, text)[0]), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want.GetValues(), set.Releases[0].GetValues()); diff != "" {
		t.Errorf("(-kubectl +ours)\n%s", diff)
	}
}

func TestMistakes(t *testing.T) {
	edit := func(text, old, replacement string) string { return strings.Replace(text, old, replacement, 1) }
	for name, test := range map[string]struct{ text, want string }{
		"tab": {edit(release, "      chart: web", "\tchart: web"),
			":9: this is not valid YAML: found character that cannot start any token. Indent with spaces"},
		"indentation": {edit(release, "  values:", " values:"),
			":14: this is not valid YAML: did not find expected key. Check the indentation"},
		"open quote": {edit(release, `"1.10"`, `"1.10`),
			":10: this is not valid YAML: found unexpected end of stream. Look here and below"},
		"later document": {repository + "---\n" + edit(release, "name: web", "name: a: b"),
			":11: this is not valid YAML"},
		"no-break space": {edit(release, "kind: ", "kind:\u00a0"), "Replace the no-break spaces"},
		"fence": {"```yaml\n" + release,
			":1: this is not valid YAML: found character that cannot start any token. Remove the Markdown fence"},
		"comment in JSON": {"{\n  // web\n  \"kind\": \"List\"\n}", "Nor is it JSON: look for a comment"},
		"Latin-1":         {edit(release, "ü", "\xfc"), ":15: this is not UTF-8 text"},
		"misspelt": {edit(release, "  values:", "  vaules:"),
			":14: HelmRelease web: there is no field spec.vaules. Did you mean values?"},
		"misspelt in list": {release + "  dependsOn:\n  - name: a\n  - name: b\n    namspace: c\n",
			":22: HelmRelease web: there is no field spec.dependsOn[1].namspace. Did you mean namespace?"},
		"misspelt in JSON": {edit(asJSON(t, repository)[0], `"url"`, `"URL"`),
			":8: HelmRepository charts: there is no field spec.URL. Did you mean url?"},
		"misplaced": {release + "  createNamespace: true\n",
			":19: HelmRelease web: there is no field spec.createNamespace. Did you mean spec.install.createNamespace?"},
		"metadata": {edit(release, "name: web", "name: web\n  namepsace: a"),
			":5: HelmRelease web: there is no field metadata.namepsace. Did you mean namespace?"},
		"unquoted version": {edit(release, `"1.10"`, "1.10"),
			`:10: HelmRelease web: spec.chart.spec.version must be text, ` +
				`which 1.10 is not without quotes. Write "1.10"`},
		"unquoted label": {edit(release, "name: web", "name: web\n  labels:\n    a.io/on: yes"),
			`:6: HelmRelease web: metadata.labels.a.io/on must be text, which yes is not`},
		"quoted boolean": {release + "  suspend: \"true\"\n",
			":19: HelmRelease web: spec.suspend must be true or false, without quotes"},
		"map for a list": {release + "  dependsOn:\n    name: db\n",
			":19: HelmRelease web: spec.dependsOn must be a list, with - before each item"},
		"list for a map": {release + "  install:\n  - crds: Skip\n",
			":19: HelmRelease web: spec.install must be a map of fields"},
		"days":          {edit(release, "10m", "1d"), ":6: HelmRelease web: spec.interval must be a duration"},
		"bare duration": {edit(release, "10m", "10"), ":6: HelmRelease web: spec.interval must be a duration"},
		"required":      {edit(release, "  interval: 10m\n", ""), ":5: HelmRelease web: spec.interval is required"},
		"enum": {edit(release, "kind: HelmRepository", "kind: OCIRepository"),
			`:12: HelmRelease web: spec.chart.spec.sourceRef.kind must be one of: "HelmRepository", `},
		"rule": {release + "  chartRef: {kind: OCIRepository, name: a}\n",
			":5: HelmRelease web: spec: either chart or chartRef must be set"},
		"pattern": {edit(repository, "https://", "u:"+canary+"@"),
			":6: HelmRepository charts: spec.url should match"},
		"bad name": {edit(release, "name: web", "name: Web"),
			":4: HelmRelease Web: metadata.name: a lowercase RFC 1123"},
		"no name": {edit(release, "name: web", "namespace: a"), ":3: HelmRelease: metadata.name is required"},
		"removed version": {edit(release, "/v2", "/v2beta1"),
			":1: HelmRelease web: Flux has removed the API version helm.toolkit.fluxcd.io/v2beta1. " +
				"Change it to helm.toolkit.fluxcd.io/v2"},
		"removed source": {edit(repository, "/v1", "/v1beta2"), "Change it to source.toolkit.fluxcd.io/v1"},
		"wrong group":    {edit(release, "helm.toolkit", "source.toolkit"), "Change it to helm.toolkit.fluxcd.io/v2"},
		"no apiVersion": {edit(release, "apiVersion: helm.toolkit.fluxcd.io/v2\n", ""),
			`:1: HelmRelease web: apiVersion is "". Change it to`},
		"misspelt kind": {edit(release, "HelmRelease", "HelmRelase"),
			":2: helm.toolkit.fluxcd.io has no kind HelmRelase. Use one of: HelmRelease"},
		"no kind": {edit(release, "kind: HelmRelease\n", ""), ":1: this object has no kind"},
		"duplicate object": {release + "---\n" + edit(release, "name: web", "name: web\n  namespace: shop"),
			":20: HelmRelease shop/web is already defined at standard input:1"},
		"missing ---": {repository + release, ":7: this key is already set on line 1"},
		"alias bomb":  {bomb(), ":2: aliases repeat this without end"},
		"alias loop":  {"a: &a [*a]\n", ":1: aliases repeat this without end"},
		"huge number": {`{"a": 1e999}`, ":1: the document that begins here can't be turned into JSON"},

		"Secret not base64": {edit(secret, "YWRtaW4=", canary),
			":6: Secret login: data.user is not base64. Encode it, or move it to stringData"},
		"Secret number": {edit(secret, canary, "8675309"),
			":8: Secret login: stringData.password must be text. Put its value in quotes"},
		"Secret alias":     {edit(secret, canary, "*"+canary), ":8: a value begins with *"},
		"Secret tag":       {edit(secret, canary, "!"+canary), ":8: a value begins with !"},
		"Secret wrong tag": {edit(secret, canary, "!!int "+canary), ":1: the document that begins here"},
		"Secret braces":    {edit(secret, canary, "{{"+canary+"}}"), ":8: a key is not text"},
		"Secret map": {edit(secret, canary, "{"+canary+"}"),
			":8: Secret login: stringData.password must be text"},
		"Secret no space": {edit(secret, "password: ", "password:"),
			":7: Secret login: stringData must be a map of fields"},
		"Secret in key": {edit(secret, "password: "+canary, "{password:"+canary+"}"),
			":8: Secret login: a key of stringData may hold only"},
		"Secret dedented": {secret + canary + ": x\n", ":9: Secret login: a Secret has no such field"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(test.text)
			problems, _ := errors.AsType[decode.Problems](err)
			if len(problems) != 1 || !strings.Contains(err.Error(), test.want) ||
				!strings.HasPrefix(err.Error(), "standard input:") {
				t.Fatalf("got  %v\nwant one problem with %s", err, test.want)
			}
			if strings.Contains(err.Error(), canary) || strings.Contains(err.Error(), "8675309") {
				t.Errorf("the error quotes a secret: %v", err)
			}
		})
	}
}

func bomb() string {
	text := "a: &a [x, x]\n"
	for name := 'b'; name <= 'z'; name++ {
		text += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 8) + "x]\n"
	}
	return text
}

func tree(t *testing.T, contents map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range contents {
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestFolders(t *testing.T) {
	tree(t, map[string]string{
		"apps/a.yml":                  repository + "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n",
		"apps/chart/Chart.yaml":       "name: chart",
		"apps/chart/templates/a.yaml": "{{ if }}: [",
		"apps/deep/b.YAML":            release,
		"apps/login.json":             asJSON(t, secret)[0],
		"apps/sealed.yaml":            strings.Replace(secret, "login", "sealed", 1) + "sops: {version: 3.9.0}\n",
		"apps/stack.yaml":             "Bucket: !Ref Name\n",
		"apps/template.yaml":          "{{- if .Values.on }}\nkind: Service\n{{- end }}\n",
		"apps/values.yaml":            "replicas: 2\nmetadata: {labels: {}}\n",
		"apps/README.md":              "a: b: c",
		"apps/.git/config.yaml":       "a: b: c",
	})
	set, err := decode.Read([]string{"apps", "./apps/deep/b.YAML"}, decode.Options{Namespace: "shop"})
	got := trioOf(t, set, err)
	if at := set.Position(&got.Release).String(); at != "apps/deep/b.YAML:1" || len(set.Releases) != 1 {
		t.Errorf("%d releases, at %s", len(set.Releases), at)
	}
	var notes []string
	for _, note := range set.Notes {
		notes = append(notes, note.String())
	}
	if diff := cmp.Diff([]string{
		"apps/a.yml:8: skipped Namespace shop: it is not a HelmRelease, a source, a ConfigMap or a Secret",
		"apps/chart: skipped a Helm chart's folder",
		"apps/sealed.yaml:1: skipped Secret sealed, which is encrypted with SOPS. The cluster's is used in its place",
		"apps/stack.yaml:1: skipped a document that is not a Kubernetes object",
		"apps/template.yaml: skipped a template",
		"apps/values.yaml:1: skipped a document that is not a Kubernetes object",
	}, notes); diff != "" {
		t.Error(diff)
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	tree(t, map[string]string{"a.yaml": release + "  valeus: {}\n  timout: 1m\n", "b.yaml": "a: b: c"})
	_, err := decode.Read([]string{"a.yaml", "b.yaml", "c.yaml"}, decode.Options{Namespace: "shop"})
	problems, _ := errors.AsType[decode.Problems](err)
	var places []string
	for _, problem := range problems {
		places = append(places, problem.Position.String())
	}
	if diff := cmp.Diff([]string{"a.yaml:19", "a.yaml:20", "b.yaml:1", "c.yaml"}, places); diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, `{"kind":"List","items":[{"kind":1}]}`, "a: &a {<<: *a}",
		"kind: List\nitems: [[{kind: x}]]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, node := range decode.Parse([]byte(text)).Objects {
			if value, err := decode.Kustomize.Value(node); err == nil {
				decode.Draft{Content: value.(map[string]any), Places: decode.Locations{{Node: node}}}.Admit("shop")
			}
		}
		set, err := read(text)
		if _, explained := errors.AsType[decode.Problems](err); set == nil && !explained {
			t.Errorf("neither objects nor problems: %v", err)
		}
	})
}
