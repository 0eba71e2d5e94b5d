package manual_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const webFile = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
spec:
  interval: 10m
  chart:
    spec:
      chart: app
      version: "1.10"
      sourceRef:
        kind: HelmRepository
        name: registry
  values: {}
`

func TestApplyingFiles(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 2)
	registry := testserver.NewRegistry(t, testserver.Options{})
	registry.Push("charts", w.App("1.10.0"))
	w.standIn("registry.example.com", registry.Address)
	write(w.sh, "source.yaml", `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: registry}
spec: {type: oci, url: "oci://registry.example.com/charts", insecure: true}`)

	write(w.sh, "web.yaml", strings.NewReplacer(`"1.10"`, "1.10", "values", "vaules").Replace(webFile))
	script, _ := examples[0].Split()
	refusal, _ := w.sh.Try(script)
	w.sh.Shows(examples[1], refusal)
	w.Equal("records", w.Records("web"), "")

	write(w.sh, "web.yaml", webFile)
	w.sh.Run(examples[0])
	w.Equal("records", w.Records("web"), "1:deployed")
}

func service(name string) string {
	return "apiVersion: v1\nkind: Service\nmetadata: {name: " + name + "}\nspec: {ports: [{port: 80}]}\n"
}

// runPod does for the Deployment web what Kubernetes' controllers would, with a pod that keeps crashing.
func (w *world) runPod() {
	w.T.Helper()
	child := func(name, kind, parent string) string {
		return fmt.Sprintf(
			"{name: %s, labels: {app: web}, "+
				"ownerReferences: [{apiVersion: apps/v1, kind: %s, name: %s, uid: %s, controller: true}]}",
			name,
			kind,
			parent,
			w.Object("apps/v1/"+kind+"/"+parent).GetUID(),
		)
	}
	const pod = "{containers: [{name: app, image: registry.invalid/app}]}"
	w.Apply(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: ` + child("web-7d9c", "Deployment", "web") +
		`, spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: ` + pod + `}}}`)
	w.Apply(
		`{apiVersion: v1, kind: Pod, metadata: ` + child(
			"web-7d9c-x2k",
			"ReplicaSet",
			"web-7d9c",
		) + `, spec: ` + pod + `}`,
	)
	w.setStatus(
		"pod/web-7d9c-x2k",
		`{phase: Running, containerStatuses: [{name: app, image: a, imageID: a, ready: false, restartCount: 2,
		state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3}}}]}`,
	)
	w.setReady(0)
}

func (w *world) setStatus(object, status string) {
	w.T.Helper()
	w.sh.Do(
		"kubectl patch " + object + " --subresource=status --type=merge -p 'status: " + strings.Join(
			strings.Fields(status),
			" ",
		) + "'",
	)
}

func (w *world) setReady(pods int) {
	w.T.Helper()
	w.setStatus(
		"deployment/web",
		fmt.Sprintf(
			`{observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: %d, availableReplicas: %[1]d,
		conditions: [{type: Available, status: "True"},
			{type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}`,
			pods,
		),
	)
}

func TestLookingAtARelease(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 5)
	status, healthy, owner, drift, drifted := examples[0], examples[1], examples[2], examples[3], examples[4]
	chart := map[string]string{
		"templates/secret.yaml": "apiVersion: v1\nkind: Secret\n" +
			"metadata: {name: web}\nstringData: {password: first-password}\n",
		"templates/service.yaml": service("web"),
	}
	w.Repo.Add(w.App("1.1.0", chart, map[string]string{"templates/metrics.yaml": service("web-metrics")}))
	w.Create("web", "{install: {disableWait: true}, driftDetection: {mode: warn}, values: {workload: ready}}")
	w.AwaitRevision("web", 1)
	w.setReady(1)
	w.Await("web", "Healthy=True")
	w.runPod()
	w.awaitShown(healthy,
		`kubectl get hr web -o jsonpath='{range .status.conditions[*]}{.type}={.status} {.reason}: {.message} {end}'`)
	w.sh.Run(owner)

	w.sh.Do(`kubectl patch configmap web --field-manager=kubectl-edit -p '{"data": {"message": "goodbye"}}'
		kubectl patch secret web -p '{"stringData": {"password": "second-password"}}'
		kubectl delete service web`)
	w.sh.Run(drift)
	w.awaitShown(drifted, "kubectl get helmrelease web -o jsonpath='{.status.conditions[*].message}'")

	w.Edit("web", "suspend: true")
	w.AwaitObserved("web")
	w.Repo.Add(w.App("1.2.0", chart))
	w.sh.Shows(status, w.sh.Do("helmrun status web --timeout=2m"))
}
