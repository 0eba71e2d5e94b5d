package helmrelease_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// objectLines returns the lines of a diff that are not indented.
func objectLines(diff string) []string {
	var lines []string
	for line := range strings.Lines(diff) {
		if !strings.HasPrefix(line, " ") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// publish adds a version of the chart that has only these templates and files.
func publish(r *rig, version string, files map[string]string, templates ...string) {
	all := map[string]string{"templates/configmap.yaml": "---\n" + strings.Join(templates, "\n---\n")}
	for name, text := range files {
		all[name] = r.Expand(text)
	}
	r.Repo.Add(testserver.Chart{Name: "app", Version: version, Files: all})
}

func templateOfConfigMap(name, hook, data string) string {
	if hook != "" {
		hook = ", annotations: {helm.sh/hook: '" + hook + "'}"
	}
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s%s}, data: {%s} }", name, hook, data)
}

// deployPlanned returns the change that it has planned, approved and applied.
func deployPlanned(r *rig, name string) v1alpha1.PlannedChange {
	r.T.Helper()
	g := approved(r, name)
	change := planOf(r).Spec.Change
	r.Equal("the problem of applying", g.apply(), "")
	return change
}

// logOf returns what steps log.
func logOf(r *rig, steps ...run.Step) string {
	r.T.Helper()
	var log strings.Builder
	sink := func(entry step.Entry) { log.WriteString(entry.Message + "\n") }
	r.Equal("problem", byHand(r.T.Context(), r, sink, steps), "")
	return log.String()
}

func TestAPlanShowsTheHooksThatWillRun(t *testing.T) {
	r := newRig(t)
	version := func(version, sql string) {
		publish(
			r,
			version,
			nil,
			templateOfConfigMap("constant", "", "a: b"),
			templateOfConfigMap("migrate-{{ randAlpha 5 | lower }}", "pre-install,pre-upgrade", "sql: "+sql),
			templateOfConfigMap("notify", "post-upgrade", "a: b"),
			templateOfConfigMap("undo", "pre-rollback", "sql: UNDO "+sql),
			templateOfConfigMap("drop", "pre-delete", "a: b"),
		)
	}
	version("2.0.0", "ADD COLUMN")
	r.Create("web")
	change := deployPlanned(r, "install")
	r.Equal("summary", change.Summary, "1 added, 0 changed, 0 removed; 1 hook will run (1 new or changed)")
	says(r, change.Diff, r.Expand("+ ConfigMap $NS/constant\n    + data.a: b\n"))
	says(r, change.Diff, r.Expand("+ ConfigMap $NS/migrate-(random) (pre-install hook)\n    + data.sql: ADD COLUMN\n"))

	version("2.1.0", "DROP COLUMN")
	change = deployPlanned(r, "upgrade")
	r.Equal("summary", change.Summary, "0 added, 0 changed, 0 removed; 2 hooks will run (1 new or changed)")
	r.Equal("diff", change.Diff, `~ a new revision is made, though no object changes
~ ConfigMap $NS/migrate-(random) (pre-upgrade hook)
    ~ data.sql: ADD COLUMN -> DROP COLUMN
> ConfigMap $NS/notify (post-upgrade hook, unchanged)
`)
	if log := logOf(r, release(r, "idle")...); strings.Contains(log, "hook") {
		t.Errorf("a run that makes no revision says:\n%s", log)
	}

	version("2.2.0", "DROP TABLE")
	r.Edit("web", "upgrade: {disableHooks: true}")
	r.Equal("diff", deployPlanned(r, "no-hooks").Diff, "~ a new revision is made, though no object changes\n")

	r.Edit("web", "releaseName: other")
	planned(r, "rename")
	says(r, planOf(r).Spec.Change.Diff, r.Expand("> ConfigMap $NS/drop (pre-delete hook, unchanged)\n"))
	r.Edit("web", "releaseName: null")

	rollback := &deploy.Rollback{ReleaseRef: subject(r, "back"), Revision: "1"}
	says(r, logOf(r, run.Step{Name: "rollback", Run: rollback.Run}),
		r.Expand("~ ConfigMap $NS/undo (pre-rollback hook)\n    ~ data.sql: UNDO DROP TABLE -> UNDO ADD COLUMN\n"))
}

func TestAPlanShowsCRDsAsThePolicyTreatsThem(t *testing.T) {
	r := newRig(t)
	version := func(version, names string) {
		publish(r, version, map[string]string{"crds/crd.yaml": `{apiVersion: apiextensions.k8s.io/v1,
  kind: CustomResourceDefinition, metadata: {name: gadgets.$NS.example.com},
  spec: {group: $NS.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets, ` + names + `},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
		}, templateOfConfigMap("constant", "", "a: b"))
	}
	const nothing = "0 added, 0 changed, 0 removed"
	version("2.0.0", "shortNames: [g]")
	r.Create("web", "install: {crds: Skip}")
	r.Equal("with Skip", deployPlanned(r, "skip").Summary, "1 added, 0 changed, 0 removed")
	version("2.1.0", "shortNames: [g]")
	says(r, deployPlanned(r, "create").Diff,
		r.Expand("+ CustomResourceDefinition gadgets.$NS.example.com (from crds/)"))
	version("2.2.0", "")
	r.Equal("with Create", deployPlanned(r, "leave").Summary, nothing)
	version("2.3.0", "")
	r.Edit("web", "upgrade: {crds: CreateReplace}")
	r.Equal("with CreateReplace", deployPlanned(r, "replace").Diff,
		"~ CustomResourceDefinition gadgets.$NS.example.com (from crds/)\n"+
			"    - spec.names.shortNames:\n        - - g\n")
	version("2.4.0", "")
	r.Equal("with the same CRD", deployPlanned(r, "same").Summary, nothing)
}

func TestAnApprovalIsBoundToWhatTheDiffShows(t *testing.T) {
	const looksUp = `sql: {{ (lookup "v1" "ConfigMap" .Release.Namespace "found").data.sql }}`
	for name, hook := range map[string]string{"a hook": "pre-install", "a new object": ""} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			publish(r, "2.0.0", nil, templateOfConfigMap("made", hook, looksUp))
			r.Apply(templateOfConfigMap("found", "", "sql: SELECT"))
			r.Create("web")
			g := approved(r, "gated")
			r.Apply(templateOfConfigMap("found", "", "sql: DROP"))
			says(r, g.apply(), "its diff is now another")
			r.Equal("records", r.Records("web"), "")
			says(r, deployPlanned(r, "again").Diff, "data.sql: DROP")
		})
	}
}

func TestAPlanIsTheSameEachTimeAndADeployIsStillRandom(t *testing.T) {
	r := newRig(t)
	publish(
		r,
		"2.0.0",
		nil,
		"{{ range keys .Values.m }}\n---\n"+templateOfConfigMap(
			"of-{{ . }}",
			"",
			`v: "{{ get $.Values.m . }}"`,
		)+"\n{{ end }}",
		templateOfConfigMap("order", "", `keys: {{ keys .Values.m | join " " }}`),
		templateOfConfigMap("dice", "", `token: "t={{ randAlpha 20 }}", at: "{{ now.UnixNano }}"`),
	)
	r.Create("web", "values: {m: {a: 1, b: 2, c: 3, d: 4}}")
	deployPlanned(r, "install")
	token, at := r.Field("v1/ConfigMap/dice", "data", "token"), r.Field("v1/ConfigMap/dice", "data", "at")

	r.Edit("web", "values: {m: {c: 9}}")
	first := planned(r, "first").results["plan"]
	r.Equal("diff", planOf(r).Spec.Change.Diff, fmt.Sprintf(`~ ConfigMap $NS/dice
    ~ data.at: %q -> (random)
    ~ data.token: %s -> t=(random)
~ ConfigMap $NS/of-c
    ~ data.v: "3" -> "9"
`, at, token))
	// A run with any other diff would replace the plan.
	for i := range 100 {
		r.Equal("the plan", planned(r, fmt.Sprint("run-", i)).results["plan"], first)
	}
	deployPlanned(r, "upgrade")
	if now := r.Field("v1/ConfigMap/dice", "data", "token"); now == token {
		t.Errorf("two deploys drew %s", now)
	}
}

func TestAChartThatRefusesStandInsStillDeploys(t *testing.T) {
	r := newRig(t)
	const wantsEC = `{{ if not (contains "EC PRIVATE" (genPrivateKey "ecdsa")) }}{{ fail "no" }}{{ end }}`
	publish(r, "2.0.0", nil, wantsEC, templateOfConfigMap("dice", "", "token: {{ randAlpha 20 }}"))
	r.Create("web")
	says(r, deployPlanned(r, "install").Diff, "data.token: (random)")
}

func TestAPlanOfNewObjectsHidesWhatCameFromASecret(t *testing.T) {
	r := newRig(t)
	l := newLeakSearch(r)
	const derived = `public: visible, upper: "{{ upper .Values.password }}", ` +
		`sum: "{{ sha256sum .Values.password }}", login: "{{ htpasswd "a" .Values.password }}", ` +
		`"{{ b64enc .Values.password | trimAll "=" | replace "+" "" }}": key`
	own := l.marker("the chart's Secret")
	publish(
		r,
		"2.0.0",
		nil,
		templateOfConfigMap("object", "", derived),
		templateOfConfigMap("hook", "pre-install", derived),
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {own: "`+own+`"} }`,
	)
	r.Secret("values", map[string][]byte{"values.yaml": []byte("password: " + l.marker("a value"))})
	r.Create("web", "valuesFrom: [{kind: Secret, name: values}]")
	planned(r, "install")
	diff := planOf(r).Spec.Change.Diff
	for text, what := range l.forbidden {
		if strings.Contains(diff, text) {
			t.Errorf("the plan has %s:\n%s", what, diff)
		}
	}
	for _, want := range []string{"+ data.public: visible", "+ data.login: '***'", "+ data.sum: '***'"} {
		r.Equal("how often the plan has "+want, strings.Count(diff, want), 2)
	}
}

func TestALargePlanStillShowsItsHook(t *testing.T) {
	r := newRig(t)
	large := `text: {{ repeat 30000 "a line of text\n" | quote }}`
	publish(
		r,
		"2.0.0",
		nil,
		templateOfConfigMap("a", "", large),
		templateOfConfigMap("b", "", large),
		templateOfConfigMap("z", "pre-install", "sql: DROP"),
	)
	r.Create("web")
	planned(r, "install")
	diff := planOf(r).Spec.Change.Diff
	if len(diff) > approval.MaxDiff+100 {
		t.Errorf("the plan's diff has %d bytes", len(diff))
	}
	says(r, fmt.Sprint(objectLines(diff)),
		r.Expand("+ ConfigMap $NS/a + ConfigMap $NS/b + ConfigMap $NS/z (pre-install hook)"))
	says(r, diff, "+ data.sql: DROP\n")
	says(r, diff, "cut off")
}
