package controller_test

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr/funcr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/releasetest"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/step"
	"github.com/helmrun/helmrun/internal/step/fetchstep"
	"github.com/helmrun/helmrun/internal/step/gatestep"
	"github.com/helmrun/helmrun/internal/step/helmstep"
	"github.com/helmrun/helmrun/internal/step/statusstep"
	"github.com/helmrun/helmrun/internal/testenv"
	"github.com/helmrun/helmrun/internal/testserver"
	"github.com/helmrun/helmrun/internal/values"
)

// leakSearch plants markers, and gathers all that someone without the right to read Secrets can see.
type leakSearch struct {
	r *rig
	// forbidden says what each text is that must appear nowhere.
	forbidden map[string]string

	mu   sync.Mutex
	seen map[string]string
}

func newLeakSearch(r *rig) *leakSearch {
	return &leakSearch{r: r, forbidden: map[string]string{}, seen: map[string]string{}}
}

func (l *leakSearch) note(place, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seen[place] += text + "\n"
}

func (l *leakSearch) text(place string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seen[place]
}

// marker returns a new secret value. It is no valid label, so that the API server can be made to quote it.
func (l *leakSearch) marker(what string) string {
	marker := "marker~" + strings.ToLower(rand.Text())
	end := marker[len(marker)-20:]
	l.forbidden[end], l.forbidden[strings.ToUpper(end)] = what, what+" in capitals"
	for offset := range 3 {
		l.forbidden[base64.StdEncoding.EncodeToString([]byte(end[offset:offset+18]))] = what + " in base64"
	}
	l.forbidden[fmt.Sprintf("%x", sha256.Sum256([]byte(marker)))[:32]] = "the digest of " + what
	return marker
}

// forbidDigests forbids the unkeyed digests of a HelmRelease's present values.
func (l *leakSearch) forbidDigests(hr *helmv2.HelmRelease) {
	composed, err := values.Compose(l.r.T.Context(), l.r.Client, hr, 0)
	l.r.Must(err)
	l.forbidden[strings.TrimPrefix(composed.Digest, "sha256:")[:32]] = "the digest of the values"
	l.forbidden[plan.ShortDigest(composed.Digest)] = "the short digest of the values"
	l.forbidden[plan.HoldKey(hr, composed.Digest)] = "the digest of the desired state"
	for _, ref := range composed.Sources.References() {
		l.forbidden[ref.Content] = "the digest of a Secret's values"
	}
	for _, snapshot := range hr.Status.History {
		if !plan.IsKeyed(snapshot.Digest) || !plan.IsKeyed(snapshot.ConfigDigest) {
			l.r.T.Errorf("revision %d has a plain digest: %+v", snapshot.Version, snapshot)
		}
	}
}

// watch notes every version of the objects of a kind.
func (l *leakSearch) watch(apiVersion, kind string) {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
	changes, err := l.r.Client.Watch(l.r.T.Context(), list, client.InNamespace(l.r.Namespace))
	l.r.Must(err)
	l.r.T.Cleanup(changes.Stop)
	go func() {
		for change := range changes.ResultChan() {
			data, _ := json.Marshal(change.Object)
			l.note(kind, string(data))
		}
	}()
}

// byHand runs steps as a Task would, and returns their log.
func (l *leakSearch) byHand(steps []run.Step) string {
	l.r.T.Helper()
	home, err := kube.New(l.r.Config)
	l.r.Must(err)
	var log strings.Builder
	_, err = run.Do(l.r.T.Context(), step.Env{Home: home, Objects: home.Client, Sink: step.TextSink(&log)}, steps)
	l.r.Must(err)
	l.note("run", log.String())
	return log.String()
}

func (l *leakSearch) releaseSteps(name string) []run.Step {
	subject := step.Subject{HelmRelease: l.r.Namespace + "/" + name, Run: "by-hand"}
	return run.Release(fetchstep.Options{Subject: subject}, helmstep.Render{})
}

// results returns where a step is to write results, and a function that notes them.
func (l *leakSearch) results(wanted ...string) (files step.ResultFiles, note func()) {
	dir := l.r.T.TempDir()
	for _, name := range wanted {
		files = append(files, name+"="+filepath.Join(dir, name))
	}
	return files, func() {
		for _, name := range wanted {
			data, err := os.ReadFile(filepath.Join(dir, name))
			l.r.Must(err)
			l.note("result", name+"="+string(data))
		}
	}
}

// expectNone waits for a text in each place, since a place that was not read proves nothing, and then searches them.
func (l *leakSearch) expectNone(places map[string]string) {
	l.r.T.Helper()
	for place, want := range places {
		testenv.Eventually(l.r.T, releasetest.Patience, func() error {
			if !strings.Contains(l.text(place), want) {
				return fmt.Errorf("%s lacks %q:\n%s", place, want, l.text(place))
			}
			return nil
		})
		text := l.text(place)
		for forbidden, what := range l.forbidden {
			if i := strings.Index(text, forbidden); i >= 0 {
				l.r.T.Errorf("%s appears in %s: %s", what, place, text[max(0, i-300):i+len(forbidden)])
			}
		}
	}
}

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

func (l *leakSearch) rotate() {
	l.r.Secret("found", map[string][]byte{"token": []byte(l.marker("a looked-up value"))})
	l.r.Secret("private", map[string][]byte{"values.yaml": []byte("password: " + l.marker("a value"))})
}

func TestNoMarkerLeavesItsSecret(t *testing.T) {
	r := newRig(t)
	l := newLeakSearch(r)
	l.watch("helm.toolkit.fluxcd.io/v2", "HelmRelease")
	l.watch("v1", "Event")
	l.watch("coordination.k8s.io/v1", "Lease")
	l.watch("helmrun.dev/v1alpha1", "ReleasePlan")
	address := metricsAddress(r)
	debug := funcr.Options{Verbosity: -int(slog.LevelDebug)} // The most that --log-level allows.
	log := funcr.New(func(_, line string) { l.note("controller", line) }, debug)
	stop := startLogging(r, log, "--metrics-addr="+address)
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
	await("web", "Released=False/UpgradeFailed", `Invalid value: "***"`)
	r.Edit("web", "{test: {enable: true}, values: {failIn: [test, pre-delete]}}")
	await("web", "TestSuccess=False", `Invalid value: "***"`)
	r.Patch("web", "metadata: {annotations: {"+names.RollbackAnnotation+": '2'}}")
	await("web", "Remediated=False", `Invalid value: "***"`)
	r.Edit("web", "{test: {enable: false}, values: {tag: v2, failIn: [pre-delete]}}")
	await("web", "Ready=True")
	l.note("metrics", awaitMetrics(r, address))
	stop()

	// Both sides of this plan's diff have markers.
	l.rotate()
	r.Edit("web", "values: {tag: v3}")
	files, noteResults := l.results("plan", "values-digest", "chart-digest")
	planning := gatestep.Plan{NeedsApproval: true, Results: files}
	planned := l.byHand(append(l.releaseSteps("web")[:2], run.Step{Name: "plan", Run: planning.Run}))
	noteResults()
	for _, line := range []string{"~ data.tag: v2 -> v3", "~ data.derived (hidden)", "~ data.token (hidden)"} {
		says(r, planned, line)
	}
	steps := l.releaseSteps("web")
	files, noteResults = l.results("action", "revision", "chart-digest", "chart_ARTIFACT_INPUTS")
	steps[len(steps)-1].Run = (&statusstep.Options{Results: files}).Run
	says(r, l.byHand(steps), "Ready=True")
	noteResults()
	l.forbidDigests(r.Get("web"))

	r.Edit("web", "suspend: true")
	removal := run.Uninstall(step.Subject{HelmRelease: r.Namespace + "/web", Run: "removal"})
	says(r, l.byHand(removal), `Invalid value: "***"`)

	l.expectNone(map[string]string{
		"HelmRelease": helmv2.UninstallFailedReason, "Event": helmv2.UninstallFailedReason, "Lease": "removal",
		"ReleasePlan": "data.tag", "controller": "data.derived", "run": "data.derived",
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
	r.Create("web", fromPrivate, `values: {objects: {a: '{apiVersion: v1, kind: ConfigMap,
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
