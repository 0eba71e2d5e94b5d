package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// aviary hands out canaries, and gathers all that is told about the HelmRelease web.
type aviary struct {
	*rig
	canaries map[string]string
	told     strings.Builder
}

func (a *aviary) canary(name string) string {
	a.canaries[name] = "canary " + rand.Text()
	return a.canaries[name]
}

// gather is for what a later state overwrites.
func (a *aviary) gather() {
	a.told.WriteString(a.CLI(toolbox.Kubectl, "get", "helmreleases,helmrepositories,leases,releaseruns", "-o=json"))
	a.told.WriteString(helmrun(a.rig, "status", "web").expect(0).text)
}

func (a *aviary) expectSilence(byHand ...pipelineRun) {
	a.T.Helper()
	a.gather()
	home, ours := a.In(names.Namespace), "--selector=helmrun.dev/namespace="+a.Namespace
	places := map[string]string{
		"status and commands": a.told.String(),
		"events": a.Events(
			"web",
		) + home.CLI(
			toolbox.Kubectl,
			"get",
			"events",
			"-o=custom-columns=:message",
		),
		"runs and pods": home.CLI(toolbox.Kubectl, "get", "pipelineruns,taskruns,pods", ours, "-o=json"),
		"runs' logs":    home.CLI(toolbox.Kubectl, "logs", "--all-containers", "--tail=-1", ours),
		"the controller's log": home.CLI(
			toolbox.Kubectl,
			"logs",
			"--tail=-1",
			"--selector=app.kubernetes.io/component=controller",
		),
	}
	for _, run := range byHand {
		places[run.name] = fmt.Sprint(run.log(), run.Object(run.ref()),
			home.CLI(toolbox.Kubectl, "get", "taskruns,pods", "--selector=tekton.dev/pipelineRun="+run.name, "-o=json"))
	}
	// Silence proves nothing of a place that was not read.
	a.Must(lacking(a.rig, places["the controller's log"], "$NS/web"))
	if a.Engine == names.TektonEngine {
		a.Must(lacking(a.rig, places["runs' logs"], "$NS/web"))
		a.Must(lacking(a.rig, places["runs and pods"], `"kind": "PipelineRun"`, `"kind": "TaskRun"`, `"kind": "Pod"`))
	}
	if a.Engine == names.ArgoEngine {
		places["Workflows"] = home.CLI(toolbox.Kubectl, "get", "workflows", ours, "-o=json")
		a.Must(lacking(a.rig, places["runs' logs"], "$NS/web"))
		a.Must(lacking(a.rig, places["Workflows"]+places["runs and pods"], `"kind": "Workflow"`, `"kind": "Pod"`))
	}
	for name, canary := range a.canaries {
		// Its end is random, and no quoting changes it. In base64 it may stand at any of three offsets.
		end := canary[len(canary)-20:]
		forms := []string{end, fmt.Sprintf("%x", sha256.Sum256([]byte(canary)))[:32]}
		for offset := range 3 {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(end[offset:offset+18])))
		}
		for place, text := range places {
			for _, form := range forms {
				if i := strings.Index(text, form); i >= 0 {
					a.T.Errorf("%s appears in %s: %s", name, place, text[max(0, i-300):i+len(form)])
				}
			}
		}
	}
}

// useToken writes the Secret remote, a kubeconfig for this same cluster.
func useToken(r *rig, token string) {
	r.T.Helper()
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			"a": {Server: r.Config.Host, CertificateAuthorityData: r.Config.CAData},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"a": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}},
		CurrentContext: "a",
	})
	r.Must(err)
	r.Secret("remote", map[string][]byte{"value": data})
}

// leaky has a hook that prints the password, and on request a container that prints it and crashes, or a label that
// can't hold it.
var leaky = map[string]string{"templates/leaks.yaml": `
{{- $say := printf "%s and %s" .Values.password (b64enc .Values.password) }}
apiVersion: v1
kind: Pod
metadata:
  name: hook
  annotations: {helm.sh/hook: post-rollback}
spec:
  restartPolicy: Never
  {{- include "pod" (printf "echo the hook has %s" $say) | indent 2 }}
{{- if .Values.crash }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: crash}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      {{- include "pod" (printf "echo the container has %s; exit 3" $say) | indent 6 }}
{{- end }}
{{- if .Values.label }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: labelled, labels: {password: {{ .Values.password | quote }} } } }
{{- end }}`}

func TestACanaryAppearsNowhere(t *testing.T) {
	mainPath(t, func(r *rig) {
		a := &aviary{rig: r, canaries: map[string]string{}}
		login := func(password string) {
			r.Secret("login", map[string][]byte{"username": []byte("robot"), "password": []byte(password)})
		}
		private := func(values string) { r.Secret("private", map[string][]byte{"values.yaml": []byte(values)}) }
		repo := testserver.NewHelmRepository(
			r.T,
			testserver.Options{Host: r.Host, Username: "robot", Password: a.canary("the repository's password")},
			r.App("1.0.0", leaky),
		)
		tenant(r)
		a.canaries["the kubeconfig's token"] = strings.TrimSpace(r.CLI(toolbox.Kubectl, "create", "token", "deployer"))

		// The server quotes a wrong password.
		login(a.canary("a wrong password"))
		useToken(r, strings.ReplaceAll(a.canary("a wrong token"), " ", "-"))
		private("password: " + a.canary("the first value"))
		r.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts},
  spec: {interval: 10m, url: "` + repo.URL + `", secretRef: {name: login}}}`)
		// Every run is searched at the end, so none may be pruned.
		r.CreateWith(
			"web",
			`annotations: {helmrun.dev/keep-runs: "true"}`,
			`{valuesFrom: [{kind: Secret, name: private}], kubeConfig: {secretRef: {name: remote}}, `+
				`upgrade: {remediation: {remediateLastFailure: true}}}`,
		)
		r.Await("web", "Ready=False/SourceNotReady", "401")
		a.gather()
		login(a.canaries["the repository's password"])
		r.Await("web", "Ready=False", "provide credentials")
		a.gather()
		var denied []pipelineRun
		if r.Engine == names.TektonEngine {
			denied = append(denied, byHand(r, "denied", names.ReleasePipeline, "web"))
			denied[0].expect(false, "app@1.0.0")
		}
		useToken(r, a.canaries["the kubeconfig's token"])
		r.AwaitRevision("web", 1)
		a.gather()

		private("{crash: true, password: " + a.canary("the rotated value") + "}")
		r.Await("web", "Ready=False/RollbackSucceeded", "web.v3", "exit code 3")
		awaitLog(r, "the container has *** and ***", "the hook has *** and ***")
		r.AwaitEvent("web", "the container has *** and ***")
		a.gather()

		private("{label: true, password: " + a.canary("the value rotated again") + "}")
		r.Await("web", "Ready=False/PreflightFailed", `Invalid value: "***"`)
		a.gather()
		r.Patch("web", "metadata: {"+pastThePreflight+"}")
		r.Await("web", "Ready=False/RollbackSucceeded", "web.v5", `Invalid value: "***"`)
		a.gather()

		a.told.WriteString(helmrun(r, "rollback", "web", "1").expect(0, "is held at revision 6").text)
		awaitLog(r, "as that was asked for", "the hook has *** and ***", "Ready=False (Held)")
		a.expectSilence(denied...)
	})
}

func TestARollbackFarBackMasksThatRevisionsValues(t *testing.T) {
	locally(t, func(r *rig) {
		a := &aviary{rig: r, canaries: map[string]string{}}
		r.Repo.Add(r.App("1.1.0", leaky))
		for revision := 1; revision <= 8; revision++ {
			r.Secret(
				"private",
				map[string][]byte{
					"values.yaml": []byte("password: " + a.canary(fmt.Sprint("the value of revision ", revision))),
				},
			)
			if revision == 1 {
				r.Create("web", "{valuesFrom: [{kind: Secret, name: private}], maxHistory: 0}")
			}
			r.AwaitRevision("web", revision)
		}
		a.told.WriteString(helmrun(r, "rollback", "web", "1", "--local").expect(0, "the hook has *** and ***").text)
		a.expectSilence()
	})
}

// fromPodSecret has a hook that prints a Secret which is not the chart's, and a container that prints it and crashes.
var fromPodSecret = map[string]string{"templates/leaks.yaml": `
apiVersion: v1
kind: Pod
metadata:
  name: hook
  annotations: {helm.sh/hook: pre-install}
spec:
  restartPolicy: Never
  {{- include "pod" "echo the hook has $token" | indent 2 }}
      envFrom: [{secretRef: {name: for-hook}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: crash}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      {{- include "pod" "echo the container has $TOKEN | tee /dev/termination-log; exit 3" | indent 6 }}
          env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: for-container, key: token}}}]`}

func TestASecretThatAPodPrintsAppearsNowhere(t *testing.T) {
	anyEngine(t, func(r *rig) {
		a := &aviary{rig: r, canaries: map[string]string{}}
		r.Secret("for-hook", map[string][]byte{"token": []byte(a.canary("the hook's envFrom"))})
		r.Secret("for-container", map[string][]byte{"token": []byte(a.canary("the container's secretKeyRef"))})
		r.Repo.Add(r.App("1.1.0", fromPodSecret))
		r.CreateWith("web", `annotations: {helmrun.dev/keep-runs: "true"}`, "chart: {spec: {version: 1.1.0}}")
		r.Await("web", "Ready=False/InstallFailed", "exit code 3")
		awaitLog(r, "the hook has ***", "the container has ***")
		r.AwaitEvent("web", "the container has ***")
		r.Await("web", "Healthy=False", "exit code 3")
		a.expectSilence()
	})
}
