package e2e

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// deployment is the part of a spec that makes a Deployment, with fields of its container and of its pod.
func deployment(container, pod string) string {
	return object(
		"deployment",
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}},
    spec: {terminationGracePeriodSeconds: 0, containers: [{name: app, `+container+`}], `+pod+`}}}}`,
	)
}

// sandboxRegistry is where the rig's image is.
func sandboxRegistry(r *rig) string {
	registry, _, _ := strings.Cut(r.Image, "/")
	return registry
}

// forbidWidgets makes a quota that binds only the pods that ask for that resource, and waits until it is in force.
func forbidWidgets(r *rig, name, resource string) {
	r.T.Helper()
	r.Apply(
		fmt.Sprintf(
			`{apiVersion: v1, kind: ResourceQuota, metadata: {name: %s}, spec: {hard: {requests.%s: "0"}}}`,
			name,
			resource,
		),
	)
	awaitText(r, func() string { return fmt.Sprint(r.Field("v1/ResourceQuota/"+name, "status", "used")) }, resource)
}

func TestEachCauseOfAFailureIsNamed(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const sleeps = "image: $IMAGE, command: [sleep, '600']"
	for name, cause := range map[string]struct {
		engine string
		spec   func(*rig) string
		// certain is in the namespace's pods or events once the cause can be seen.
		certain []string
		// message is in the condition, the event and the log; evidence in the last two.
		message, evidence []string
	}{
		"crash": {
			engine: names.TektonEngine,
			spec: func(*rig) string {
				return deployment(`image: $IMAGE, `+
					`command: [sh, -c, 'echo starting; echo lost $((6*7)) keys; exit 3'], `+
					`readinessProbe: {tcpSocket: {port: 1}}`, "")
			},
			certain: []string{"BackOff", "restarted twice"},
			message: []string{"container app of pod web-", "CrashLoopBackOff (exit code 3)"},
			evidence: []string{"Events of pod web-", "Warning BackOff: Back-off restarting failed container",
				"Log of container app of pod web-", "starting lost 42 keys"},
		},
		"image": {
			spec:     func(r *rig) string { return deployment("image: '"+sandboxRegistry(r)+"/absent:1'", "") },
			certain:  []string{"Failed to pull image", "waiting ImagePullBackOff"},
			message:  []string{"container app of pod web-", "is in ImagePullBackOff (image", "/absent:1"},
			evidence: []string{"Events of pod web-", "Warning Failed: Failed to pull image"},
		},
		"unschedulable": {
			spec:     func(*rig) string { return deployment(sleeps, "nodeSelector: {no-such: node}") },
			certain:  []string{"FailedScheduling", "Unschedulable"},
			message:  []string{"pod web-", "is unschedulable", "didn't match Pod's node affinity/selector"},
			evidence: []string{"Events of pod web-", "Warning FailedScheduling"},
		},
		"probe": {
			spec: func(*rig) string {
				return deployment(`image: $IMAGE, command: [sh, -c, 'echo listening on $((80*101)); sleep 600'], `+
					`readinessProbe: {tcpSocket: {port: 80}}`, "")
			},
			certain: []string{"Readiness probe failed", "running map"},
			message: []string{"container app of pod web-", "fails its probe: Readiness probe failed",
				"connection refused"},
			evidence: []string{"Warning Unhealthy: Readiness probe failed", "Log of container app of pod web-",
				"listening on 8080"},
		},
		"quota": {
			spec: func(r *rig) string {
				forbidWidgets(r, "widgets", "example.com/widget")
				return deployment(sleeps+", resources: {limits: {example.com/widget: 1}}", "")
			},
			certain:  []string{"ReplicaFailure", "Warning FailedCreate"},
			message:  []string{`pods "web-`, "exceeded quota: widgets"},
			evidence: []string{"Events of Deployment $NS/web"},
		},
		"volume": {
			spec: func(r *rig) string {
				r.Apply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: " +
					"{storageClassName: absent, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}")
				return deployment(sleeps, "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
			},
			certain: []string{"FailedScheduling", "Unschedulable", "ProvisioningFailed"},
			message: []string{"pod web-", "its PersistentVolumeClaim data is not bound to a volume",
				`"absent" not found`},
			evidence: []string{"Events of pod web-", "unbound immediate PersistentVolumeClaims"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			locally(t, func(r *rig) {
				// The wait begins only once the cause is there, so that a slow machine can't put another in its place.
				// The pre-flight would see the quota coming.
				r.CreateWith("web", pastThePreflight, cause.spec(r), "install: {disableWait: true}")
				r.AwaitRevision("web", 1)
				awaitText(r, func() string {
					return r.CLI(toolbox.Kubectl, "get", "pods,deployments,events", "-o=go-template="+symptoms)
				}, cause.certain...)
				r.Patch(
					"web",
					`{metadata: {annotations: {helmrun.dev/engine: `+cmp.Or(
						cause.engine,
						r.Engine,
					)+`}}, spec: {timeout: 5s, values: {message: again}}}`,
				)

				message := append([]string{"Deployment $NS/web has 0 of 1 pods ready"}, cause.message...)
				r.Await("web", "Ready=False/UpgradeFailed", message...)
				awaitText(r, func() string { return r.Events("web") }, append(message, cause.evidence...)...)
				awaitLog(r, append(message, cause.evidence...)...)
			})
		})
	}
}

// symptoms prints what Kubernetes itself says of some objects.
const symptoms = `{{range .items}}` +
	`{{if eq .kind "Event"}}{{.type}} {{.reason}} {{.message}}{{else}}{{.status.conditions}}
{{range .status.containerStatuses}}{{range $state, $about := .state}}{{$state}} {{or $about.reason $about}}{{end}}
{{if ge .restartCount 2}}restarted twice{{end}}{{end}}{{end}}
{{end}}`

func TestAReleaseTooLargeForHelmSaysSo(t *testing.T) {
	testenv.Slow(t)
	locally(t, func(r *rig) {
		var noise strings.Builder
		for noise.Len() < 1500_000 {
			noise.WriteString(rand.Text())
		}
		r.Repo.Add(r.App("1.1.0", map[string]string{"noise.txt": noise.String()}))
		r.Create("web", "")
		const message = "too large for Helm's record of 1 MiB"
		r.Await("web", "Ready=False/InstallFailed", message, ".helmignore")
		r.AwaitEvent("web", message)
		awaitLog(r, message)
		r.Equal("records", r.Records("web"), "")
	})
}

func TestTheLogSaysWhatIsAwaitedAndWhy(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create(
			"web",
			"{timeout: 1h, values: {workload: unready}}",
			object("job", `{apiVersion: batch/v1, kind: Job, metadata: {name: task},
  spec: {template: {spec: {restartPolicy: Never, nodeSelector: {no-such: node},
    containers: [{name: app, image: '$IMAGE'}]}}}}`),
		)
		awaitLog(
			r,
			"waiting",
			"Deployment $NS/web has 0 of 1 pods ready: pod web-",
			"failed): pod task-",
			"is unschedulable",
			"is under way",
		)
		r.Expect(r.Get("web"), "Ready=Unknown/Progressing")
		r.Delete("web")
	})
}

func TestLogsOfHooksAndTestsAreStreamed(t *testing.T) {
	anyEngine(t, func(r *rig) {
		gate := make(chan struct{})
		open := sync.OnceFunc(func() { close(gate) })
		defer open()
		server := testserver.Serve(
			r.T,
			testserver.Options{Host: r.Host},
			http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-gate }),
		)
		const (
			policy = "helm.sh/hook-delete-policy: 'hook-succeeded,hook-failed'"
			pod    = "{restartPolicy: Never, containers: [{name: app, image: '$IMAGE', command: [sh, -c, '%s']}]}"
		)
		r.Secret("private", map[string][]byte{"values.yaml": []byte("password: hook-canary")})
		r.Create(
			"web",
			"{valuesFrom: [{kind: Secret, name: private}], test: {enable: true}}",
			object(
				"hook",
				fmt.Sprintf(
					"{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, "+
						"annotations: {helm.sh/hook: pre-install, %s}}, spec: {template: {spec: "+pod+"}}}",
					policy,
					"echo begun with {{ .Values.password }}; busybox wget -qO- "+server.URL+"; echo ended",
				),
			),
			object(
				"test",
				fmt.Sprintf(
					"{apiVersion: v1, kind: Pod, "+
						"metadata: {name: smoke, annotations: {helm.sh/hook: test, %s}}, spec: "+pod+"}",
					policy,
					"echo refused {{ .Values.password | b64enc }}; exit 5",
				),
			),
		)
		followed := make(chan printed, 1)
		go func() { followed <- helmrun(r, "logs", "web", "--follow") }()

		awaitLog(r, "hook Job $NS/migrate", ": begun with ***", "is under way")
		open()
		r.Await("web", "Ready=False/TestFailed", "Pod $NS/smoke failed", "exit code 5")
		r.AwaitEvent("web", "smoke: refused ***")
		r.AwaitGone("batch/v1/Job/migrate")
		r.AwaitGone("v1/Pod/smoke")
		whole := []string{
			"fetch chart app@1.0.0",
			": begun with ***",
			": ended",
			"smoke: refused ***",
			"Ready=False (TestFailed)",
		}
		(<-followed).expect(0, whole...)
		awaitLog(r, whole...)
	})
}
