package preview_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func hook(name, events, sql string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {helm.sh/hook: '%s'}}, "+
		"data: {sql: %s}}", name, events, sql)
}

// withHooks renders the same objects in each version, and a hook for each kind of action.
func withHooks(version, migration string) chart {
	c := app(version,
		hook("seed", "post-install", "INSERT"),
		"{{ if .Release.IsUpgrade }}\n"+hook("backup", "pre-upgrade", "DUMP")+"\n{{ end }}",
		hook("migrate", "pre-install,pre-upgrade", migration),
		hook("check", "test", "SELECT"), hook("undo", "pre-rollback", "UNDO"), hook("drop", "pre-delete", "DROP TABLE"))
	c.Files["templates/configmap.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: constant}}"
	return c
}

func TestHooksThatWillRunAreShown(t *testing.T) {
	r := newLiveRig(t,
		withHooks("1.0.0", "ADD COLUMN"), withHooks("1.1.0", "DROP COLUMN"), withHooks("1.0.1", "ADD COLUMN"))
	both := func(code int, texts ...string) {
		t.Helper()
		for i, text := range texts {
			texts[i] = strings.ReplaceAll(text, "$NS", r.namespace)
		}
		r.diff().expect(code, texts...)
		r.live(".").expect(code, texts...)
	}
	r.commit()
	r.write("web.yaml", pinned("web", "1.0.0"))
	both(1, "+ ConfigMap $NS/migrate (pre-install hook)\n    + data.sql: ADD COLUMN", "seed (post-install hook)",
		"1 added, 0 changed, 0 removed; 2 hooks will run (2 new or changed)", "!backup", "!check", "!undo", "!drop")
	r.commit()
	r.apply()
	both(0, "No changes.")

	r.write("web.yaml", pinned("web", "1.1.0"))
	both(1, "~ ConfigMap $NS/migrate (pre-upgrade hook)\n    ~ data.sql: ADD COLUMN -> DROP COLUMN",
		"backup (pre-upgrade hook", "2 hooks will run", "!seed", "!check", "!undo", "!drop")
	r.diff("-o", "markdown").expect(1, "~     data.sql: ADD COLUMN -> DROP COLUMN")

	r.write("web.yaml", pinned("web", "1.0.1", "test: {enable: true}"))
	both(1, "a new revision is made, though no object changes, as the chart has changed",
		"> ConfigMap $NS/migrate (pre-upgrade hook, unchanged)", "check (test hook")
	r.write("web.yaml", pinned("web", "1.0.1", "test: {enable: true, filters: [{name: check, exclude: true}]}"))
	both(1, "migrate", "!check")
	r.write("web.yaml", pinned("web", "1.1.0", "upgrade: {disableHooks: true}"))
	both(1, "a new revision is made", "!migrate", "!will run")

	r.write("web.yaml", pinned("web", "1.0.0", "timeout: 1m"))
	both(0, "No changes.")
	r.write("web.yaml", pinned("web", "1.0.0", "test: {enable: true}"))
	both(1, "check (test hook", "1 hook will run", "!revision")

	r.write("web.yaml", pinned("web", "1.0.0", "releaseName: other"))
	r.diff().expect(1, "drop (pre-delete hook", "seed (post-install hook", "!backup")
	check(os.Remove(filepath.Join(r.git.Dir, "web.yaml")))
	r.diff().expect(1, "drop (pre-delete hook, unchanged)",
		"0 added, 0 changed, 1 removed; 1 hook will run.", "!migrate")
}

func TestJSONTellsHooksAndANewRevision(t *testing.T) {
	r := newRig(t, withHooks("1.0.0", "ADD COLUMN"), withHooks("1.1.0", "DROP COLUMN"))
	r.write("web.yaml", pinned("web", "1.0.0"))
	r.commit()
	r.write("web.yaml", pinned("web", "1.1.0"))
	var report struct {
		Releases []struct {
			NewRevision bool
			Objects     []struct {
				Name, Action, Role string
				Events             []string
			}
		}
	}
	check(json.Unmarshal([]byte(r.diff("-o", "json").expect(1).out), &report))
	const want = "[{true [{backup unchanged hook [pre-upgrade]} {migrate changed hook [pre-upgrade]}]}]"
	if got := fmt.Sprint(report.Releases); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAChartThatRefusesAnUpgradeWithoutAClusterIsStillCompared(t *testing.T) {
	r := newRig(t, app("1.0.0", `{{ if .Release.IsUpgrade }}{{ fail "give the current password" }}{{ end }}`))
	r.write("web.yaml", release("web"))
	r.commit()
	r.write("web.yaml", release("web", "values: {message: edited}"))
	r.diff().expect(1, "hello -> edited", "compared as a first install")
}

func TestAnEditedChartAwaitsItsVersion(t *testing.T) {
	r := newRig(t)
	r.git.Git("remote", "add", "origin", "https://git.invalid/team/fleet.git")
	r.place(withHooks("1.0.0", "ADD COLUMN").In("app"))
	r.write("all.yaml", sourceOf("GitRepository", "self", "url: 'https://git.invalid/team/fleet.git'"),
		release("by-version", from("GitRepository", "self", "app")),
		release("by-commit", from("GitRepository", "self", "app", "reconcileStrategy: Revision")))
	r.commit()
	r.place(withHooks("1.0.0", "DROP COLUMN").In("app"))
	r.diff("by-version").expect(1, "DROP COLUMN", "awaits its next version", "!new revision")
	r.diff("by-commit").expect(1, "DROP COLUMN", "a new revision is made", "!awaits")
}

func withCRD(version, group, names string) chart {
	c := app(version)
	c.Files["crds/crd.yaml"] = fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: gadgets.%s}, spec: {group: %[1]s, scope: Namespaced, names: {kind: Gadget, plural: gadgets, %s},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, group, names)
	return c
}

func TestCRDsAreShownAsThePolicyTreatsThem(t *testing.T) {
	r := newLiveRig(t)
	group := r.namespace + ".example.com"
	r.charts.Add(withCRD("1.0.0", group, "shortNames: [g]"), withCRD("1.0.1", group, "shortNames: [g]"),
		withCRD("1.1.0", group, ""))
	const skip, replace = "install: {crds: Skip}", "upgrade: {crds: CreateReplace}"
	both := func(fields string, version string, texts ...string) {
		t.Helper()
		r.write("web.yaml", pinned("web", version, fields))
		r.diff().expect(1, texts...)
		r.live(".").expect(1, texts...)
	}
	r.commit()
	both(skip, "1.0.0", "!CustomResourceDefinition", "!warning")
	both(noWait, "1.0.0", "+ CustomResourceDefinition gadgets."+group+" (from crds/)", "+ spec.names.kind: Gadget")
	r.commit()
	r.apply()
	both(replace, "1.0.1", "!CustomResourceDefinition", "!warning")
	both(noWait, "1.1.0", "!CustomResourceDefinition", "an upgrade leaves it as it is")
	both("upgrade: {crds: Skip}", "1.1.0", "!CustomResourceDefinition")
	both(skip+", "+replace, "1.1.0", "~ CustomResourceDefinition", "- spec.names.shortNames", "!warning")

	r.write("web.yaml", pinned("second", "1.0.0"))
	r.live(".").expect(1, "second added", "!CustomResourceDefinition", "!warning")
}

func TestANewObjectShowsNothingFromASecret(t *testing.T) {
	const derives = `{{- if .Values.extra }}
{{- $token := dig "data" "token" "" (lookup "v1" "Secret" .Release.Namespace "found") | b64dec }}
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
data:
  public: visible
  derived: x{{ upper .Values.message }}{{ upper $token }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
data: {derived: x{{ upper .Values.message }}{{ upper $token }} }
---
{apiVersion: v1, kind: Secret, metadata: {name: extra}, stringData: {own: ` + canary + `} }
{{- end }}`
	for name, fields := range map[string]string{"from values": fromSecret, "from lookup": noWait} {
		t.Run(name, func(t *testing.T) {
			r := newLiveRig(t, app("1.0.0", "\n#\n"+derives))
			found := &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: "found"}, StringData: files{"token": "t" + canary},
			}
			must(r.kube.CoreV1().Secrets(r.namespace).Create(t.Context(), found, metav1.CreateOptions{}))
			r.write("values.yaml", secret("values", files{"values.yaml": "message: m" + canary}))
			shows := []string{
				"+ data.public: visible", "+ data.own (hidden)", "!" + canary, "!" + strings.ToUpper(canary),
			}
			r.commit()
			for _, installed := range []bool{false, true} {
				if installed {
					r.write("web.yaml", release("web", fields))
					r.commit()
					r.apply()
				}
				r.write("web.yaml", release("web", fields, "values: {extra: true}"))
				r.diff().expect(1, shows...)
				r.live(".").expect(1, shows...)
			}
		})
	}
}

func TestLiveKnowsWhenARevisionIsDue(t *testing.T) {
	r := newLiveRig(t)
	registry := testserver.NewRegistry(t, serving{})
	registry.Push("charts", app("1.0.0"))
	r.write("oci.yaml", sourceOf("OCIRepository", "oci",
		"url: 'oci://"+registry.Address+"/charts/app', insecure: true, ref: {tag: 1.0.0}"))
	web := func(values string) {
		r.write("web.yaml", release("web", "chartRef: {kind: OCIRepository, name: oci}", "values: {"+values+"}"))
	}
	web("")
	r.apply()
	// The second time, the chart comes from the cache.
	for _, labelled := range []bool{true, true, false} {
		if !labelled {
			// Flux and Helm write none of helmrun's labels.
			secrets := r.kube.CoreV1().Secrets(r.namespace)
			record := must(secrets.Get(t.Context(), "sh.helm.release.v1.web.v1", metav1.GetOptions{}))
			maps.DeleteFunc(record.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "helmrun.dev/") })
			must(secrets.Update(t.Context(), record, metav1.UpdateOptions{}))
		}
		web("")
		r.live(".").expect(0, "No changes.")
		web("unused: 1")
		r.live(".").expect(1, "a new revision is made, though no object changes, as the values have changed")
	}
}

func TestALiveDiffShowsNoTemplateThatAwaitsItsVersion(t *testing.T) {
	r := newLiveRig(t)
	charts := r.repos.Init("apps")
	url := testserver.GitHTTP(t, r.repos, testserver.GitOptions{}) + "/apps"
	commit := func(statement string) { charts.Commit(withHooks("1.0.0", statement).In("app")) }
	write := func(message string) {
		r.write("all.yaml", sourceOf("GitRepository", "apps", "url: '"+url+"', ref: {branch: main}"),
			release("web", noWait, from("GitRepository", "apps", "app"), "values: {message: "+message+"}"))
	}
	commit("ADD COLUMN")
	write("first")
	r.apply()
	commit("DROP COLUMN")
	write("second")
	r.live(".").
		expect(1, "as the values have changed", "not deployed until the chart's version changes", "!DROP COLUMN")
}
