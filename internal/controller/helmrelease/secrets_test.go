package helmrelease_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/approve"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// leakyTemplate uses a value and a looked-up Secret, as they are and changed. failIn picks where they get quoted.
const leakyTemplate = `
{{- $found := (lookup "v1" "Secret" .Release.Namespace "found").data.token | b64dec }}
apiVersion: v1
kind: ConfigMap
metadata: {name: uses}
data:
  tag: {{ .Values.tag | quote }}
  password: {{ .Values.password }}
  token: {{ $found }}
  derived: {{ upper .Values.password }} {{ upper $found }} {{ sha256sum .Values.password }} {{ sha256sum $found }}
  {{ upper $found | trimPrefix "MARKER~" }}: key
{{- range .Values.failIn }}
{{- if eq . "render" }}
{{- fail (printf "%s %s %s" $.Values.password (upper $.Values.password) (upper $found)) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: refused-{{ . }}
  labels: {password: {{ $.Values.password }}, token: {{ $found }} }
  {{- if ne . "install" }}
  annotations: {helm.sh/hook: {{ . }} }
  {{- end }}
{{- end }}`

const fromPrivate = "valuesFrom: [{kind: Secret, name: private}]"

// rotate puts new markers into both Secrets, and returns them.
func (l *leakSearch) rotate() string {
	token, password := l.marker("a looked-up value"), l.marker("a value")
	l.r.Secret("found", map[string][]byte{"token": []byte(token)})
	l.r.Secret("private", map[string][]byte{"values.yaml": []byte("password: " + password)})
	return token + " and " + password
}

// quotingPolicy refuses the user refused-RESOURCE each write of that resource. It quotes what was sent, and the
// markers, as a policy engine may that reads the release's objects.
const quotingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE]}]
  validations:
    - expression: request.userInfo.username != 'refused-' + request.resource.resource
      messageExpression: >-
        ('found $MARKERS in ' + object.kind + ': ' +
        object.?spec.?change.?diff.orValue('') + object.?message.orValue('') +
        object.?status.?conditions.orValue([]).map(c, c.message).join(' ') +
        object.?status.?history.orValue([]).map(h, h.?configDigest.orValue('')).join(' ')).replace('\n', ' ')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec: {policyName: $NS, validationActions: [Deny]}`

// refusedUser may do anything that quotingPolicy does not refuse.
func refusedUser(r *rig, resource string) *rest.Config {
	config := rest.CopyConfig(r.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "refused-" + resource, Groups: []string{"system:masters"}}
	return config
}

// quoteMarkers returns once quotingPolicy is in force.
func quoteMarkers(r *rig, markers string) {
	r.T.Helper()
	objects, err := manifest.Objects(strings.ReplaceAll(r.Expand(quotingPolicy), "$MARKERS", markers))
	r.Must(err)
	r.Install(objects)
	user, err := kube.New(refusedUser(r, "configmaps"))
	r.Must(err)
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		err := user.Client.Update(r.T.Context(), r.Object("v1/ConfigMap/uses"), client.DryRunAll)
		if !strings.Contains(fmt.Sprint(err), markers) {
			return fmt.Errorf("the policy does not quote the markers: %w", err)
		}
		return nil
	})
}

// failAtTheGate fails each Task of a gated run before it lets that pass. Both sides of the plan's diff have markers.
func (l *leakSearch) failAtTheGate() {
	r := l.r
	planning := l.releaseSteps("web")[:3]
	planning[2] = run.Step{Name: "plan"}
	const refusedPlan = "found *** and *** in ReleasePlan: "
	says(r, l.byHandAs(refusedUser(r, "releaseplans"), planning), refusedPlan)
	r.Expect(r.Get("web"), "Ready=False", refusedPlan, "data.tag: v2 -> v3")
	planned := l.byHand(planning)
	for _, line := range []string{"~ data.tag: v2 -> v3", "~ data.derived (hidden)", "~ data.token (hidden)"} {
		says(r, planned, line)
	}

	id := planOf(r).ID()
	waiting := approve.Approval{Plan: id, Timeout: time.Millisecond}
	waiting.HelmRelease = r.Namespace + "/web"
	waitingSteps := []run.Step{{Name: "approval", Run: waiting.Run}}
	says(r, l.byHand(waitingSteps), "nobody decided on plan")
	decideOnPlan(r, v1alpha1.PlanRejected)
	says(r, l.byHand(waitingSteps), "was rejected")
	decideOnPlan(r, v1alpha1.PlanApproved)

	applying := l.releaseSteps("web")
	applying[2].Run = (&deploy.Planned{Plan: &id}).Run
	says(r, l.byHandAs(refusedUser(r, "releaseplans"), applying), refusedPlan)
	says(r, l.byHandAs(refusedUser(r, "helmreleases"), applying), "found *** and *** in HelmRelease: ")
	says(r, l.byHand(l.releaseSteps("web")), "Ready=True")
	l.forbidDigests(r.Get("web"))
}

// failToReport has a failed upgrade's status refused, and then another's events.
func (l *leakSearch) failToReport() {
	for _, refused := range []struct{ resource, kind string }{{"helmreleases", "HelmRelease"}, {"events", "Event"}} {
		l.r.Edit("web", "values: {failIn: [install, pre-delete], tag: "+refused.resource+"}")
		log := l.byHandAs(refusedUser(l.r, refused.resource), l.releaseSteps("web"))
		_, quoted, _ := strings.Cut(log, "found *** and *** in "+refused.kind+": ")
		says(l.r, quoted, `Invalid value: "***"`)
		l.forbidDigests(l.r.Get("web"))
	}
}

func TestNoMarkerLeavesItsSecret(t *testing.T) {
	r := newRig(t)
	l := newLeakSearch(r)
	l.watch("helm.toolkit.fluxcd.io/v2", "HelmRelease")
	l.watch("v1", "Event")
	l.watch("coordination.k8s.io/v1", "Lease")
	l.watch("helmrun.dev/v1alpha1", "ReleasePlan")
	l.watch("helmrun.dev/v1alpha1", "ReleaseRun")
	address := metricsAddress(r)
	stop := startLogging(r, l.controllerLog(), "--metrics-addr="+address)
	await := func(name, condition string, texts ...string) { l.forbidDigests(r.Await(name, condition, texts...)) }

	// The source's password and the kubeconfig's token are wrong.
	l.rotate()
	locked := testserver.NewHelmRepository(t, testserver.Options{Username: "robot", Password: "another"})
	r.Secret("login", map[string][]byte{"username": []byte("robot"), "password": []byte(l.marker("a password"))})
	r.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: locked},
  spec: {interval: 10m, url: "` + locked.URL + `", secretRef: {name: login}}}`)
	r.Create("locked", fromPrivate, "chart: {spec: {sourceRef: {name: locked}}}")
	cluster := &clientcmdapi.Cluster{Server: r.Config.Host, CertificateAuthorityData: r.Config.CAData}
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"a": cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"a": {Token: l.marker("a kubeconfig's token")}},
		Contexts:       map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}},
		CurrentContext: "a",
	})
	r.Must(err)
	r.Secret("remote", map[string][]byte{"value": kubeconfig})
	r.Create("remote", fromPrivate, "kubeConfig: {secretRef: {name: remote}}")
	await("locked", "Ready=False", "401")
	await("remote", "Ready=False", "credentials")
	says(r, l.byHand(l.releaseSteps("locked")), "401")
	says(r, l.byHand(l.releaseSteps("remote")), "credentials")

	r.Repo.Add(r.App("1.1.0", map[string]string{"templates/leaky.yaml": leakyTemplate}))
	r.Create("web", fromPrivate, "{chart: {spec: {version: 1.1.0}}, values: {tag: v1, failIn: [pre-rollback]}}")
	await("web", "Ready=True")
	l.rotate()
	await("web", "Ready=True", ".v2 ")
	r.Edit("web", "values: {failIn: [render]}")
	await("web", "Ready=False", "***")
	r.Edit("web", "values: {failIn: [install]}")
	await("web", refusedByPreflight, `Invalid value: "***"`)
	annotate(r, "preflight", "warn")
	await("web", "Released=False/UpgradeFailed", `Invalid value: "***"`)
	r.Edit("web", "{test: {enable: true}, values: {failIn: [test, pre-delete]}}")
	await("web", "TestSuccess=False", `Invalid value: "***"`)
	r.Patch("web", "metadata: {annotations: {"+names.RollbackAnnotation+": '2'}}")
	await("web", "Remediated=False", `Invalid value: "***"`)
	r.Edit("web", "{test: {enable: false}, values: {tag: v2, failIn: [pre-delete]}}")
	await("web", "Ready=True")
	l.note("metrics", awaitMetrics(r, address))
	stop()

	quoteMarkers(r, l.rotate())
	r.Edit("web", "values: {tag: v3}")
	l.failAtTheGate()
	l.failToReport()

	r.Edit("web", "suspend: true")
	removal := run.Uninstall(step.ReleaseRef{HelmRelease: r.Namespace + "/web", Run: "removal"})
	says(r, l.byHand(removal), `Invalid value: "***"`)

	l.expectEveryStepFailed()
	l.expectNone(map[string]string{
		"HelmRelease": helmv2.UninstallFailedReason, "Event": helmv2.UninstallFailedReason, "Lease": "removal",
		"ReleasePlan": "data.tag", "ReleaseRun": "data.derived",
		"controller": "data.derived", "run": "data.derived",
		"result": "values-digest=hmac-sha256:", "metrics": "helmrun_",
	})
}

func TestADiffHidesWhatTheOldSideTookFromSecrets(t *testing.T) {
	const subchart = `{apiVersion: v1, kind: ConfigMap, metadata: {name: sub},
  data: {tag: {{ .Values.tag }}, derived: {{ upper .Values.password }} {{ .Values.tag }} }}`
	const looksUp = `{apiVersion: v1, kind: ConfigMap, metadata: {name: uses},
  data: {token: {{ (lookup "v1" "Secret" .Release.Namespace "found").data.token | b64dec | upper }} }}`
	const plain = `{apiVersion: v1, kind: ConfigMap, metadata: {name: uses}, data: {token: none}}`
	r := newRig(t)
	l := newLeakSearch(r)
	publish := func(version, own, sub string) {
		r.Repo.Add(r.App(version, map[string]string{
			"templates/own.yaml": "#\n" + own, "charts/sub/templates/sub.yaml": "#\n" + sub,
			"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}",
		}))
	}
	publish("2.0.0", looksUp, subchart)
	publish("3.0.0", plain, strings.Replace(subchart, "tag: ", "tag: new-", 1))
	deploy := func(want ...string) {
		t.Helper()
		log := l.byHand(l.releaseSteps("web"))
		for _, text := range append(want, "Ready=True") {
			says(r, log, text)
		}
	}
	l.rotate()
	r.Secret("private", map[string][]byte{"values.yaml": []byte("sub: {password: " + l.marker("a value") + "}")})
	r.Create("web", fromPrivate, "{chart: {spec: {version: 2.0.0}}, values: {sub: {tag: v1}}}")
	deploy()
	r.Edit("web", "values: {sub: {tag: v2}}")
	deploy("~ data.tag: v1 -> v2", "~ data.derived (hidden)")

	// The new side takes nothing from a Secret, both Secrets are gone, and the old subchart can't be had.
	r.Remove("v1/Secret/found")
	r.Remove("v1/Secret/private")
	r.Edit("web", "{chart: {spec: {version: 3.0.0}}, valuesFrom: [], values: {sub: {password: public}}}")
	deploy("~ data.token: '***' -> none", "~ data.derived: '***' -> PUBLIC v2", "~ data.tag: '***' -> new-v2")
	l.expectNone(map[string]string{"run": "against revision 2"})
}

func TestAStalledReleaseStaysSoWhenItsDigestIsKeyed(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	secret := map[string][]byte{"values.yaml": []byte("password: not a label")}
	r.Secret("private", secret)
	r.CreateWith("web", pastThePreflight, fromPrivate, `values: {objects: {a: '{apiVersion: v1, kind: ConfigMap,
  metadata: {name: a, labels: {a: {{ .Values.password }} } } }'}}`)
	stalled := r.Await("web", "Stalled=True")
	runs, keyed := r.Runs("web"), stalled.Status.LastAttemptedConfigDigest
	staysStalled := func(what string) *helmv2.HelmRelease {
		t.Helper()
		stop = start(r)
		r.Equal("the runs "+what, r.Runs("web"), runs)
		hr := r.Await("web", "Stalled=True")
		r.Equal("the records and failures "+what, []any{r.Records("web"), hr.Status.InstallFailures}, "[1:failed 1]")
		return hr
	}

	stop()
	composed, err := values.Compose(t.Context(), r.Client, stalled, 0)
	r.Must(err)
	r.PatchStatus("web", "lastAttemptedConfigDigest: "+composed.Digest)
	r.Equal("the digest", staysStalled("after a plain digest").Status.LastAttemptedConfigDigest, keyed)

	stop()
	r.Remove("v1/Secret/private")
	r.Secret("private", secret)
	if staysStalled("after a new UID").Status.LastAttemptedConfigDigest == keyed {
		t.Error("the digest does not depend on the Secret's UID")
	}

	r.Secret("private", map[string][]byte{"values.yaml": []byte("password: a-label")})
	r.Await("web", "Ready=True")
}
