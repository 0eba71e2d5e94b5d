package helmrelease_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// noPolling leaves only watches to notice a change within a test's patience.
const noPolling = "--health-poll=1h"

// whileWell makes a release unready while its ConfigMap has the key sick.
const whileWell = `healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "!has(data.sick)"}]`

// edit merges a patch into an object, as a person called editor.
func edit(r *rig, ref, patch string) {
	r.T.Helper()
	r.Must(
		r.Client.Patch(r.T.Context(), r.Object(ref), client.RawPatch(types.MergePatchType, []byte(patch)),
			client.FieldOwner("editor")),
	)
}

func sicken(r *rig) { edit(r, "v1/ConfigMap/web", `{"data": {"sick": "yes"}}`) }
func heal(r *rig)   { edit(r, "v1/ConfigMap/web", `{"data": {"sick": null}}`) }

func healthEvents(r *rig) string {
	var reasons []string
	for line := range strings.Lines(r.Events("web")) {
		words := strings.Fields(line)
		if len(words) > 1 && strings.HasPrefix(words[1], "Health") && words[1] != "HealthChecking" {
			reasons = append(reasons, words[0]+" "+words[1])
		}
	}
	return strings.Join(reasons, ", ")
}

func TestHealthGoesThroughItsPhasesAndLeavesReadyAlone(t *testing.T) {
	r := newRig(t)
	stop := start(r, noPolling)
	r.Create("web", whileWell)
	r.Await("web", "Healthy=True/Running", "Revision 1: 1 of 1 objects are ready")
	ready := status.Ready(r.AwaitRevision("web", 1))

	sicken(r)
	r.Await("web", "Healthy=False/Unhealthy", "0 of 1 objects are ready. ConfigMap $NS/web is not ready")
	r.AwaitEvent("web", "HealthUnhealthy")
	// The clock is in the status, so it goes on through a restart.
	stop()
	start(r, noPolling, "--health-grace=2s")
	r.Await("web", "Healthy=False/Failed", "ConfigMap $NS/web")
	heal(r)
	r.Equal("Ready", status.Ready(r.Await("web", "Healthy=True/Running")), ready)

	testenv.Eventually(t, patience, func() error {
		return same(
			healthEvents(r),
			"Normal HealthRunning, Warning HealthUnhealthy, Warning HealthFailed, Normal HealthRunning",
		)
	})
	r.Equal("runs", r.Runs("web"), 1)
}

func TestANewRevisionIsCheckedAfresh(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Create("web", whileBad, "upgrade: {disableWait: true}")
	r.Await("web", "Healthy=True")
	r.Edit("web", "values: {message: bad}")
	// Whoever sees the new revision Ready must not see the old one's health beside it.
	r.Expect(r.AwaitRevision("web", 2), "Healthy=Unknown/Checking", "Revision 2: ")
	r.Await("web", "Healthy=Unknown/Checking", "Revision 2: 0 of 1 objects are ready")
	r.Edit("web", "values: {message: good}")
	r.Await("web", "Healthy=True/Running", "Revision 3")
}

func TestADeletedObjectOfAnAdoptedReleaseIsNoticed(t *testing.T) {
	r := newRig(t)
	r.CLI(toolbox.Helm4, "install", "web", "app", "--repo", r.Repo.URL)
	start(r, noPolling)
	r.Create("web")
	r.Await("web", "Healthy=True", "Revision 1")
	r.Remove("v1/ConfigMap/web")
	r.Await("web", "Healthy=False/Unhealthy", "ConfigMap $NS/web was not found")
}

func TestHealthIsReadAsTheReleasesIdentityAndHidesSecrets(t *testing.T) {
	r := newRig(t)
	start(r, "--health-poll=3s")
	r.Apply(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: all},
  rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: all},
   subjects: [{kind: ServiceAccount, name: deployer}]}`)
	r.Secret("hidden", map[string][]byte{"values.yaml": []byte("message: tulip-7c1f-canary")})
	// The error of a failed lookup quotes the key.
	r.Create("web", "{serviceAccountName: deployer, valuesFrom: [{kind: Secret, name: hidden}]}",
		`healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "!has(data.sick) || data[data.message] == ''"}]`)
	r.Await("web", "Healthy=True")
	sicken(r)
	told := status.HealthOf(r.Await("web", "Healthy=False", "no such key")).Message
	r.AwaitEvent("web", "HealthUnhealthy")
	if all := told + r.Events("web"); strings.Contains(all, "tulip") {
		t.Errorf("a Secret's value is in:\n%s", all)
	}

	r.Remove("rbac.authorization.k8s.io/v1/RoleBinding/deployer")
	hr := r.Await("web", "Healthy=False", "can't be read", "system:serviceaccount:$NS:deployer")
	r.Expect(hr, "Reachable=False/StateError", "system:serviceaccount:$NS:deployer")
}

func TestTheMonitorActsAsTheRunnerUnlessRunsAreLocal(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	r.Equal("problem", byHand(t.Context(), r, quiet, release(r, "web")), "")
	grant := func(account string) {
		r.Apply(
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS-` + account + `},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
   subjects: [{kind: ServiceAccount, namespace: $NS, name: ` + account + `}]}`,
		)
	}
	r.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: helmrun-controller}}")
	grant("helmrun-controller")
	core, err := corev1client.NewForConfig(r.Config)
	r.Must(err)
	token, err := core.ServiceAccounts(r.Namespace).
		CreateToken(t.Context(), "helmrun-controller", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	r.Must(err)
	inPod := *r
	inPod.Config = rest.AnonymousClientConfig(r.Config)
	inPod.Config.BearerToken = token.Status.Token
	testenv.Eventually(t, patience, func() error {
		key := client.ObjectKey{Namespace: r.Namespace, Name: "web"}
		return releasetest.Connect(t, inPod.Cluster).Client.Get(t.Context(), key, &helmv2.HelmRelease{})
	})

	stop := start(&inPod, "--engines=local")
	r.Await("web", "Healthy=True")
	stop()
	start(&inPod, "--engines=argo", "--health-poll=1s")
	r.Await("web", "Healthy=False", "can't be read", "system:serviceaccount:$NS:helmrun-runner")
	grant("helmrun-runner")
	r.Await("web", "Healthy=True")
}

// readCounter counts the requests for each path.
type readCounter struct {
	next   http.RoundTripper
	counts map[string]*atomic.Int64
}

func (c readCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	if count := c.counts[request.URL.Path]; count != nil {
		count.Add(1)
	}
	return c.next.RoundTrip(request)
}

func TestPollingAnUnreadyReleaseDoesNotReadItsValuesAgain(t *testing.T) {
	r := newRig(t)
	var polls, reads atomic.Int64
	configMaps := r.Expand("/api/v1/namespaces/$NS/configmaps/")
	counted := through(r, func(next http.RoundTripper) http.RoundTripper {
		return readCounter{next, map[string]*atomic.Int64{configMaps + "web": &polls, configMaps + "settings": &reads}}
	})
	start(counted, "--health-poll=300ms")
	setMessage(r, "hello")
	r.Create("web", whileWell, fromSettings)
	r.Await("web", "Healthy=True")
	sicken(r)
	r.Await("web", "Healthy=False/Unhealthy")

	const looks = 20
	pollsBefore, readsBefore := polls.Load(), reads.Load()
	testenv.Eventually(t, patience, func() error { return same(fmt.Sprint(polls.Load() >= pollsBefore+looks), "true") })
	// The controller reads them too, when the status changes.
	if got := reads.Load() - readsBefore; readsBefore == 0 || got >= looks/2 {
		t.Errorf("the values were read %d times at first, and %d times in %d looks", readsBefore, got, looks)
	}
}

func TestARemoteReleaseIsPolled(t *testing.T) {
	r := newRig(t)
	start(r, "--health-poll=1s")
	kubeconfig, err := os.ReadFile(r.Kubeconfig)
	r.Must(err)
	r.Secret("far", map[string][]byte{"value": kubeconfig})
	// No watch of this controller reaches another namespace's records.
	far := r.NewNamespace()
	r.Create(
		"web",
		whileWell,
		"{releaseName: web, kubeConfig: {secretRef: {name: far}}}",
		far.Expand("{targetNamespace: $NS, storageNamespace: $NS}"),
	)
	r.Await("web", "Healthy=True")
	sicken(far)
	r.Await("web", "Healthy=False/Unhealthy")
	heal(far)
	r.Await("web", "Healthy=True")

	far.CLI(toolbox.Helm4, "upgrade", "web", "app", "--repo", r.Repo.URL, "--set", "message=other",
		"--server-side=false")
	r.AwaitRevision("web", 3)
	r.Equal("message", far.Message("web"), "hello")
}

func TestASettledReleaseIsNotWrittenTo(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	r.Create("web", "driftDetection: {mode: enabled}")
	r.AwaitRevision("web", 1)
	r.Await("web", "Healthy=True")
	before := r.Await("web", "Drifted=False/NoDriftDetected")
	stop()

	start(r, "--health-resync=100ms")
	// By the time that another release has been through all its stages, this one has been looked at many times.
	r.Create("other", whileWell)
	r.Await("other", "Healthy=True")
	edit(r, "v1/ConfigMap/other", `{"data": {"sick": "yes"}}`)
	r.Await("other", "Healthy=False")
	r.Equal("resourceVersion", r.Get("web").ResourceVersion, before.ResourceVersion)
}

func TestAReleaseThatWasNeverInstalledHasNoHealth(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", "chart: {spec: {chart: absent}}")
	r.Await("web", "Ready=False")
	r.Create("other")
	r.Await("other", "Healthy=True")
	r.Until("web", "no Healthy condition", func(hr *helmv2.HelmRelease) bool { return status.HealthOf(hr).Phase == "" })
}
