package drift_test

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const optOut = "{helm.toolkit.fluxcd.io/driftDetection: disabled},"

func TestMissingObjectsAreCreatedWithNoHooks(t *testing.T) {
	r := newRig(t)
	r.deploy(
		`driftDetection: {ignore: [{paths: [""], target: {name: ignored}}]}, `+
			`values: {jobs: {brief: {script: a, ttl: 0}, lasting: {script: a}}}`,
		configMap("hook", `annotations: {helm.sh/hook: "post-install,post-upgrade"},`),
		configMap("ignored", ""),
		configMap(
			"labelled",
			"labels: "+optOut,
		),
		configMap("annotated", "annotations: "+optOut),
		configMap("paused", ""),
	)
	for _, name := range []string{"web", "hook", "ignored", "labelled", "annotated"} {
		r.Remove("v1/ConfigMap/" + name)
	}
	for _, name := range []string{"brief", "lasting"} {
		r.Must(
			r.Client.Delete(
				t.Context(),
				r.Object("batch/v1/Job/"+name),
				client.PropagationPolicy(metav1.DeletePropagationBackground),
			),
		)
	}
	r.edit("editor", "v1/ConfigMap/paused", "{metadata: {annotations: "+optOut+"}, data: {a: c}}")
	r.wantCorrected("ConfigMap web is missing", "Job lasting is missing")
	r.Equal("the message", r.Message("web"), "hello")
	r.Equal("the opted-out value", r.Field("v1/ConfigMap/paused", "data", "a"), "c")
	for _, ref := range []string{"v1/ConfigMap/hook", "v1/ConfigMap/ignored", "v1/ConfigMap/labelled",
		"batch/v1/Job/brief"} {
		if r.Object(ref) != nil {
			t.Errorf("%s was created", ref)
		}
	}
}

func TestOrphansAreReportedAndLeft(t *testing.T) {
	r := newRig(t)
	r.deploy(
		"",
		configMap("left", ""),
		configMap("gone", ""),
		configMap("taken", ""),
		configMap("kept", "annotations: {helm.sh/resource-policy: keep},"),
	)
	left, taken := r.Object("v1/ConfigMap/left"), r.Object("v1/ConfigMap/taken")
	r.deploy("")
	r.deploy("values: {message: third}")
	r.wantDrift()

	copied := left.DeepCopy()
	copied.SetName("copied-by-an-operator")
	taken.SetAnnotations(
		map[string]string{"meta.helm.sh/release-name": "other", "meta.helm.sh/release-namespace": r.Namespace},
	)
	for _, object := range []client.Object{left, taken, copied} {
		object.SetResourceVersion("")
		r.Must(r.Client.Create(t.Context(), object))
	}
	report := r.wantDrift("ConfigMap left is orphaned")
	r.Equal(
		"drifted, correctable and revision",
		[]any{report.Drifted(), report.Correctable(), report.Revision},
		"[true false 3]",
	)
	corrected, err := r.correct()
	r.Must(err)
	r.wantSummary(corrected)
	r.wantDrift("ConfigMap left is orphaned")
}

func TestUpgradesWorkAfterACorrection(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]string{
		"three-way": "upgrade: {disableWait: true, disableTakeOwnership: true}",
		"server-side": "install: {disableWait: true, serverSideApply: true}, " +
			"upgrade: {disableWait: true, disableTakeOwnership: true}",
		"to server-side": "upgrade: {disableWait: true, serverSideApply: enabled}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.deploy(
				spec,
				deployment("", "", "workingDir: /a, args: [a],"),
				configMap("extra", "labels: {old: label},"),
			)
			r.edit(
				"editor",
				web,
				`[{op: replace, path: `+container+`/workingDir, value: /b}, {op: remove, path: `+container+`/args}]`,
			)
			r.Remove("v1/ConfigMap/extra")
			r.wantCorrected(
				"ConfigMap extra is missing",
				"Deployment web is modified: "+inApp+".args (removed), "+inApp+".workingDir (by editor)",
			)

			r.deploy(spec, deployment("", "", "args: [b],"), configMap("extra", ""))
			r.wantDrift()
			r.wantIn(web, `"args":["b"]`)
			text := fmt.Sprint(r.Field(web, "spec"), r.Field("v1/ConfigMap/extra", "metadata", "labels"))
			if strings.Contains(text, "workingDir") || strings.Contains(text, "old:") {
				t.Errorf("the upgrade left a field that the chart has dropped: %s", text)
			}
		})
	}
}

func TestTheHelmCLIsReleaseAndKubectlsEdits(t *testing.T) {
	r := newRig(t)
	chart := r.App("1.0.0").Dir(t)
	r.CLI(toolbox.Helm4, "install", "web", chart, "--set", "workload=ready")
	r.hr = &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "web"}}
	r.wantDrift()
	r.CLI(toolbox.Kubectl, "set", "image", "deployment/web", "app=other")
	report := r.wantDrift("Deployment web is modified: " + inApp + ".image (by kubectl-set)")
	r.Equal(
		"the JSON",
		string(r.encode(report)),
		`{"revision":1,"objects":[{"apiVersion":"apps/v1","kind":"Deployment","namespace":"$NS","name":"web",`+
			`"state":"modified",`+
			`"fields":[{"path":"`+inApp+`.image","managers":["kubectl-set"],"removed":false,"hidden":false,`+
			`"want":"registry.invalid/none","live":"other"}],"obstacle":""}],"unchecked":[]}`,
	)
	_, err := r.correct()
	r.Must(err)
	r.wantDrift()
}

func TestValuesFromSecretsAreHidden(t *testing.T) {
	r := newRig(t)
	secret := `{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {password: ` + canary + `} }`
	r.deploy("", secret, deployment("", "", "args: [--password="+canary+"],"))
	r.edit(
		"editor",
		web,
		`[{op: replace, path: `+container+`/args/0, value: b}, {op: replace, path: `+container+`/image, value: other}]`,
	)
	fields := r.wantDrift("Deployment web is modified: " + inApp + ".args[0] (by editor), " + inApp +
		".image (by editor)").Objects[0].Fields
	r.Equal("what is hidden", []any{fields[0].Hidden, fields[1].Hidden}, "[true false]")

	r.Secret("values", map[string][]byte{"values.yaml": []byte("message: " + canary)})
	// The server quotes a selector that it refuses to change.
	selecting := strings.ReplaceAll(deployment("", "", ""), "app: web", `app: "{{ .Values.message | upper | lower }}"`)
	r.Remove(web)
	r.deploy("valuesFrom: [{kind: Secret, name: values}]", selecting)
	r.edit("editor", "v1/ConfigMap/web", "data: {message: other}")
	r.Remove(web)
	r.Apply(deployment("", "", ""))
	report, err := r.detect()
	r.Must(err)
	r.Equal("the message's values", report.Objects[0].Fields, "[data.message (by editor)]")
	_, err = r.correct()
	r.wantError(err, "spec.selector is immutable")
}

func TestASummaryIsCut(t *testing.T) {
	var report drift.Report
	for i := range 12 {
		report.Objects = append(
			report.Objects,
			drift.Object{Ref: drift.Ref{Kind: "Node", Name: fmt.Sprint(i)}, State: drift.Missing},
		)
	}
	report.Objects[0].State = drift.Modified
	for _, path := range strings.Fields("a b c d e f g") {
		report.Objects[0].Fields = append(report.Objects[0].Fields, drift.Field{Path: path, Want: canary, Live: canary})
	}
	lines := strings.Split(report.Summary(), "\n")
	if len(lines) != 11 || lines[0] != "Node 0 is modified: a, b, c, d, e, and 2 more" || lines[10] != "and 2 more" {
		t.Errorf("got %q", lines)
	}
}

func TestCheckRules(t *testing.T) {
	for rule, want := range map[string]string{
		`{paths: ["", /, /a/0/b~1c~0], target: {kind: "(A|B)", labelSelector: "a in (b)"}}`: "",
		`{paths: [/a, spec.replicas]}`: `ignore[1].paths[1]: "spec.replicas" ` +
			`is not a JSON Pointer`,
		`{paths: [/a~b]}`:                                    "is not a JSON Pointer",
		`{paths: [/a], target: {name: "*"}}`:                 `ignore[1].target.name: "*" is not a regular expression`,
		`{paths: [/a], target: {labelSelector: "a in b"}}`:   "ignore[1].target.labelSelector: ",
		`{paths: [/a], target: {annotationSelector: "= ="}}`: "ignore[1].target.annotationSelector: ",
	} {
		var hr helmv2.HelmRelease
		err := yaml.Unmarshal([]byte("spec: {driftDetection: {ignore: [{paths: [/a]}, "+rule+"]}}"), &hr)
		if err != nil {
			t.Fatal(err)
		}
		got := failure.Of(drift.CheckRules(&hr), "")
		if (got == nil) != (want == "") ||
			got != nil && (!got.Stalled || got.Reason != drift.InvalidRule || !strings.Contains(got.Message, want)) {
			t.Errorf("%s: got %+v, want %q", rule, got, want)
		}
	}
}
