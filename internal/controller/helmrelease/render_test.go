package helmrelease_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/procfs"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/kubernetes"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// serialRig is newRig for a test that sets variables.
func serialRig(t *testing.T) *rig {
	t.Helper()
	server := testenv.Shared(t)
	r := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
	setPolicy(r, "{}")
	return r
}

func TestRunawayChartsFailAlone(t *testing.T) {
	releasetest.LowerRenderLimits(t)
	r := serialRig(t)
	start(r)
	r.OutliveRunaways()
}

func TestAFixOrADeletionEndsARender(t *testing.T) {
	t.Setenv(render.TimeVariable, "1h")
	r := serialRig(t)
	// A release that loops on a lookup passes the render step, and runs away in Helm's action, which holds the lock.
	r.Repo.Add(r.App("2.0.0", map[string]string{"templates/loop.yaml": `
{{- $locked := (lookup "coordination.k8s.io/v1" "Lease" .Release.Namespace "").items }}
{{- if or (eq .Values.message "at once") (and (eq .Values.message "under the lock") $locked) }}
{{- range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}
{{- end }}`}))
	start(r)
	for i, when := range []string{"at once", "under the lock"} {
		name := fmt.Sprint("web", i)
		runAway := func() {
			r.Await(name, "Ready=Unknown")
			testenv.Eventually(t, releasetest.Patience, aWorkerSpins)
		}
		r.Create(name, "values: {message: "+when+"}")
		runAway()
		r.Edit(name, "values: {message: fixed}")
		r.AwaitRevision(name, 1)
		r.Edit(name, "values: {message: "+when+"}")
		runAway()
		r.Delete(name)
	}
}

// aWorkerSpins succeeds once a child of this process that is a worker has computed for a second.
func aWorkerSpins() error {
	processes, err := procfs.AllProcs()
	if err != nil {
		return err
	}
	for _, process := range processes {
		stat, _ := process.Stat()
		command, _ := process.CmdLine()
		if stat.PPID == os.Getpid() && slices.Contains(command, "helmrun-render-worker") && stat.CPUTime() > 1 {
			return nil
		}
	}
	return errors.New("no worker is busy")
}

func TestWhatLookupReadsFromASecretIsMasked(t *testing.T) {
	r := newRig(t)
	r.Secret("db", map[string][]byte{"password": []byte("canary-5d1e77")})
	r.Repo.Add(r.App("2.0.0", map[string]string{"templates/leak.yaml": `
{{- $found := lookup "v1" "Secret" .Release.Namespace (ternary "db" "" (eq .Release.Name "one")) }}
{{- fail (printf "the password is %s" (first ($found.items | default (list $found))).data.password) }}`}))
	start(r)
	for _, name := range []string{"one", "list"} {
		r.Create(name)
		r.Await(name, "Ready=False/InstallFailed", "the password is ***")
	}
}

func TestRemoteSchemasNeedThePolicy(t *testing.T) {
	r := newRig(t)
	r.Repo.Put("schema.json", []byte("{}"))
	r.Repo.Add(r.App("2.0.0", map[string]string{"values.schema.json": `{"$ref": "` + r.Repo.URL + `/schema.json"}`}))
	r.Create("web")
	start(r)
	r.Await("web", "Ready=False/InstallFailed",
		r.Repo.URL+"/schema.json", "policy.allowRemoteSchemas", "disableSchemaValidation")
	r.Equal("requests for the schema", r.Repo.Requests("schema.json"), 0)
	setPolicy(r, "allowRemoteSchemas: true")
	r.Request("web", "reset")
	r.AwaitRevision("web", 1)
}

// Helm's action never sees the real chart, so this shows that nothing of it is lost on the way to the record.
func TestRecordsAreThoseOfTheHelmCLI(t *testing.T) {
	r := newRig(t)
	const configMap = "apiVersion: v1\nkind: ConfigMap\n"
	chart := testserver.Chart{
		Name: "app", Version: "2.0.0",
		Metadata: `keywords: [a, b]
dependencies:
- {name: db, version: 1.0.0, alias: primary, import-values: [{child: exports, parent: imported}]}
- {name: db, version: 1.0.0, alias: replica, condition: replica.enabled}
`,
		Files: map[string]string{
			"values.yaml":         "{message: hello, big: 12345678, none: null, empty: [], replica: {enabled: false}}",
			"values.schema.json":  `{"type": "object"}`,
			"README.md":           "text\n",
			"templates/NOTES.txt": "Revision {{ .Release.Revision }}: {{ `{{ not a template }}` }}\n",
			"templates/facts.yaml": configMap + `metadata: {name: facts}
data: {values: {{ toJson .Values | quote }}, chart: {{ toJson .Chart | quote }}, upgrade: "{{ .Release.IsUpgrade }}"}`,
			"templates/hook.yaml": configMap +
				"metadata:\n  name: hook\n" +
				"  annotations: {helm.sh/hook: 'pre-install,post-upgrade', helm.sh/hook-weight: '2'}",
			"charts/db/Chart.yaml":          "apiVersion: v2\nname: db\nversion: 1.0.0\n",
			"charts/db/values.yaml":         "exports: {port: 5432}\n",
			"charts/db/templates/NOTES.txt": "not shown",
			"charts/db/templates/a.yaml":    configMap + "metadata: {name: {{ .Chart.Name }} }",
		},
	}
	r.Repo.Add(chart)
	start(r)
	byHand, dir := r.NewNamespace(), chart.Dir(t)

	r.Create("web", "{postRenderStrategy: nohooks, values: {first: one}}")
	r.AwaitRevision("web", 1)
	byHand.CLI(toolbox.Helm3, "install", "web", dir, "--set=first=one")
	r.Edit("web", "{upgrade: {preserveValues: true}, values: {first: null, replica: {enabled: true}}}")
	r.AwaitRevision("web", 2)
	byHand.CLI(toolbox.Helm3, "upgrade", "web", dir, "--reuse-values", "--set=replica.enabled=true")

	for revision := 1; revision <= 2; revision++ {
		if diff := cmp.Diff(comparableRecord(byHand, revision), comparableRecord(r, revision)); diff != "" {
			t.Errorf("revision %d (-helm +helmrun):\n%s", revision, diff)
		}
	}
}

// comparableRecord returns a record of the release web as JSON, without its times and helmrun's labels on objects.
func comparableRecord(r *rig, revision int) string {
	r.T.Helper()
	secrets := kubernetes.NewForConfigOrDie(r.Config).CoreV1().Secrets(r.Namespace)
	record, err := driver.NewSecrets(secrets).Get(fmt.Sprint("sh.helm.release.v1.web.v", revision))
	r.Must(err)
	documents, err := manifest.Documents(record.Manifest)
	r.Must(err)
	for _, document := range documents {
		document.Objects()[0].SetLabels(nil)
	}
	for _, hook := range record.Hooks {
		hook.LastRun = helmrelease.HookExecution{Phase: hook.LastRun.Phase}
	}
	parts := []any{record.Chart, record.Config, record.Hooks, record.Info.Notes, documents}
	text, err := json.MarshalIndent(parts, "", " ")
	r.Must(err)
	return strings.ReplaceAll(string(text), r.Namespace, "$NS")
}
