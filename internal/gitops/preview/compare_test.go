package preview_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      hostNetwork: false
      volumes: []
      containers:
      {{- with .Values.sidecar }}
      - {name: sidecar, image: {{ . }} }
      {{- end }}
      - name: app
        image: registry.invalid/app:{{ .Chart.Version }}
        ports: [{containerPort: 80}]
        resources: {limits: {cpu: 1000m, memory: 1024Mi}, requests: {cpu: 0.5}}`

func pinned(name, version string, fields ...string) string {
	return release(name, append(fields, from("HelmRepository", "charts", "app", "version: "+version))...)
}

func TestDiffFormats(t *testing.T) {
	r := newRig(t, app("1.0.0", deployment), app("1.1.0", deployment))
	// A release that the change can't affect is not even fetched.
	r.write("idle.yaml", pinned("idle", "9.9.9"))
	r.write("all.yaml", pinned("web", "1.0.0"), pinned("old", "1.0.0"))
	r.commit()
	r.diff().expect(0, "No changes.")
	if got := r.charts.Requests(""); got != 0 {
		t.Errorf("no change took %d requests", got)
	}
	r.write("all.yaml", pinned("web", "1.0.0", "values: {unused: 1}"), pinned("old", "1.0.0"))
	r.diff().expect(1, "though no object changes, as the values have changed", "0 added, 0 changed, 0 removed")

	r.write("all.yaml", pinned("web", "1.1.0", "values: {sidecar: proxy}"), pinned("new", "1.1.0"))
	want := `HelmRelease shop/new added (app@1.1.0)
+ ConfigMap shop/new-app
    + data.message: hello
    + data.version: 1.1.0
    + metadata.labels["helm.toolkit.fluxcd.io/name"]: new
    + metadata.labels["helm.toolkit.fluxcd.io/namespace"]: shop
+ Deployment shop/new
    + metadata.labels["helm.toolkit.fluxcd.io/name"]: new
    + metadata.labels["helm.toolkit.fluxcd.io/namespace"]: shop
    + spec.selector.matchLabels.app: a
    + spec.template.metadata.labels.app: a
    + spec.template.spec.containers:
        + - image: registry.invalid/app:1.1.0
        +   name: app
        +   ports:
        +   - containerPort: 80
        +   resources:
        +     limits:
        +       cpu: 1000m
        +       memory: 1024Mi
        +     requests:
        +       cpu: 0.5
    + spec.template.spec.hostNetwork: false
    + spec.template.spec.volumes: []

HelmRelease shop/old removed (app@1.0.0)
- ConfigMap shop/old-app
- Deployment shop/old

HelmRelease shop/web changed (app@1.0.0 -> app@1.1.0)
~ ConfigMap shop/web-app
    ~ data.version: 1.0.0 -> 1.1.0
~ Deployment shop/web
    + spec.template.spec.containers[sidecar]:
        + image: proxy
        + name: sidecar
    ~ spec.template.spec.containers[app].image: registry.invalid/app:1.0.0 -> registry.invalid/app:1.1.0

Changes in 3 HelmReleases. Objects: 2 added, 2 changed, 2 removed.
`
	if got := r.diff().expect(1); got.out+got.err != want {
		t.Error(cmp.Diff(want, got.out+got.err))
	}
	r.diff("--color", "always").expect(1, "\x1b[32m+ Deployment shop/new")
	r.diff("-o", "markdown").
		expect(1, "#### `HelmRelease shop/old removed (app@1.0.0)`\n\n```diff\n- ConfigMap",
			"\n+         image: proxy\n")

	var got, wanted any
	check(json.Unmarshal([]byte(r.diff("web", "-o", "json").expect(1).out), &got))
	check(json.Unmarshal([]byte(`{"errors": [], "warnings": [], "releases": [
	  {"namespace": "shop", "name": "web", "action": "changed", "chartBefore": "app@1.0.0", "chartAfter": "app@1.1.0",
	   "newRevision": true, "objects": [
	    {"action": "changed", "apiVersion": "v1", "kind": "ConfigMap",
	     "namespace": "shop", "name": "web-app", "fields": [
	      {"path": "data.version", "action": "changed", "before": "1.0.0", "after": "1.1.0"}]},
	    {"action": "changed", "apiVersion": "apps/v1", "kind": "Deployment",
	     "namespace": "shop", "name": "web", "fields": [
	      {"path": "spec.template.spec.containers[sidecar]", "action": "added",
	       "after": {"name": "sidecar", "image": "proxy"}},
	      {"path": "spec.template.spec.containers[app].image", "action": "changed",
	       "before": "registry.invalid/app:1.0.0", "after": "registry.invalid/app:1.1.0"}]}]}]}`), &wanted))
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Error(diff)
	}

	r.in(".", "diff").expect(2, "--base", "--live")
	r.diff("--live").expect(2, "--base", "--live")
	r.in(".", "diff", "--base", "nonesuch", "-o", "markdown").expect(2, "**Errors**", "nonesuch")
}

func TestMarkdownFitsACommentAndStaysInItsBlocks(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.write("all.yaml", release("a"), release("z"))
	r.commit()
	r.write(
		"all.yaml",
		release(
			"a",
			fmt.Sprintf("values: {message: %q}", "````\n@everyone\n"+strings.Repeat("a line of text\n", 10_000)),
		),
		release("z", "values: {message: small}"),
	)
	if got := r.diff("-o", "markdown").expect(1, "`````diff\n", "more lines", "hello -> small"); len(got.out) > 65_536 {
		t.Errorf("it has %d bytes", len(got.out))
	}
}

func TestASideThatFailsIsNoDeletion(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.write("a.yaml", release("a"))
	r.write("b.yaml", release("b"))
	r.commit()
	r.write("b.yaml", release("b", "values: {message: edited}"))
	for _, broken := range []string{release("a", "values: {fail: broken}"), pinned("a", "9.9.9"),
		release("a", fromSecret), release("a", "valeus: {}")} {
		r.write("a.yaml", broken)
		r.diff().expect(2, "a.yaml:1", "hello -> edited", "0 removed", "Incomplete")
	}
	r.write("a.yaml", "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a")
	r.diff().expect(2, "a.yaml", "!- ConfigMap")

	r.write("a.yaml", release("a", "values: {fail: broken}"))
	r.commit()
	r.write("a.yaml", release("a"))
	r.diff().expect(2, "at HEAD: a.yaml:1", "broken", "!+ ConfigMap")

	r.write("new/all.yaml", sourceOf("HelmRepository", "charts", "url: '"+r.charts.URL+"'"), release("c"))
	r.in("new", "diff", "--base", "HEAD").expect(1, "shop/c added")
}

const dice = `apiVersion: v1
kind: Secret
metadata: {name: dice}
data:
  password: {{ .Values.password | default (randAlphaNum 16) | b64enc }}
  url: {{ printf "postgres://app:%s@%s" (randAlphaNum 16) (.Values.host | default "db") | b64enc }}
  {{- $ca := genCAWithKey "ca" 1 (genPrivateKey "ecdsa") }}
  ca.crt: {{ b64enc $ca.Cert }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dice-{{ randAlphaNum 8 | lower }}
  annotations: {id: "{{ uuidv4 }}", time: "{{ now | date "2006-01-02 15:04:05" }}"}
data:
  file: |
    token={{ randAlphaNum 16 }}
    level={{ .Values.level | default "info" }}
    {{- $ca.Cert | nindent 4 }}`

func TestWhatAChartMakesAtRandomIsNoChange(t *testing.T) {
	r := newRig(t, app("1.0.0", dice))
	r.write("all.yaml", release("a"), release("b"), release("c"), release("d"))
	r.commit()
	r.write("all.yaml", release("a", "values: {unused: 1}"), release("b", "values: {level: debug}"),
		release("c", "values: {host: other}"), release("d", "values: {password: fixed}"))
	want := `HelmRelease shop/a changed (app@1.0.0)
~ a new revision is made, though no object changes, as the values have changed

HelmRelease shop/b changed (app@1.0.0)
~ ConfigMap shop/dice-(random)
    ~ data.file:
          token=(random)
        - level=info
        + level=debug
          (random)

HelmRelease shop/c changed (app@1.0.0)
~ Secret shop/dice
    ~ data.url (hidden)

HelmRelease shop/d changed (app@1.0.0)
~ Secret shop/dice
    ~ data.password (hidden)

Changes in 4 HelmReleases. Objects: 0 added, 3 changed, 0 removed.
`
	if got := r.diff().expect(1).out; got != want {
		t.Error(cmp.Diff(want, got))
	}
}

func TestCRDsChangeOnlyAsThePolicySays(t *testing.T) {
	old, bumped := app("1.0.0"), app("1.1.0")
	old.Files["crds/widgets.yaml"] = widgets
	bumped.Files["crds/widgets.yaml"] = strings.Replace(widgets, "plural:", "shortNames: [w], plural:", 1)
	r := newRig(t, old, bumped)
	r.write("web.yaml", pinned("web", "1.0.0"))
	r.commit()
	r.write("web.yaml", pinned("web", "1.1.0"))
	r.diff().expect(1, "!shortNames", "widgets.example.com differs", "spec.upgrade.crds")
	r.write("web.yaml", pinned("web", "1.1.0", "upgrade: {crds: CreateReplace}"))
	r.diff().expect(1, "+ spec.names.shortNames", "!warning")
	check(os.Remove(filepath.Join(r.git.Dir, "web.yaml")))
	r.diff().expect(1, "- ConfigMap", "!CustomResourceDefinition")
}
