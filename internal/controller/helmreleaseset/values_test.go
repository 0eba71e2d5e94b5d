package helmreleaseset_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const valuesFrom = ", valuesFrom: [{kind: ConfigMap, name: settings}, " +
	"{kind: Secret, name: login, valuesKey: password, targetPath: password}, " +
	"{kind: ConfigMap, name: extra, optional: true}]"

func (r rig) setMessage(configMap, message string) {
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + configMap + "}, " +
		"data: {values.yaml: 'message: " + message + "'}}")
}

func (r rig) setPassword(password string) {
	r.Secret("login", map[string][]byte{"password": []byte(password), "unread": []byte("not-for-the-set")})
}

// snapshots returns the content of the set's snapshots.
func (r rig) snapshots() string {
	r.T.Helper()
	options := []client.ListOption{client.InNamespace(r.Namespace), client.MatchingLabels{v1alpha1.SetLabel: "web"}}
	var configMaps corev1.ConfigMapList
	var secrets corev1.SecretList
	r.Must(r.Client.List(r.T.Context(), &configMaps, options...))
	r.Must(r.Client.List(r.T.Context(), &secrets, options...))
	var all []string
	for _, snapshot := range configMaps.Items {
		all = append(all, fmt.Sprintf("ConfigMap %s", snapshot.Data))
	}
	for _, snapshot := range secrets.Items {
		all = append(all, fmt.Sprintf("Secret %s", snapshot.Data))
	}
	slices.Sort(all)
	return "<" + strings.Join(all, ", ") + ">"
}

// awaitNewRevision waits for the condition on another revision than the given one, and returns that revision.
func (r rig) awaitNewRevision(old, condition string) string {
	r.T.Helper()
	r.eventually("a new revision", func() string { return fmt.Sprint(r.set().Status.Revision != old) }, "true")
	revision := r.set().Status.Revision
	r.await(condition, revision)
	return revision
}

// rerun forces an upgrade of a cluster's release, and waits for it.
func (r rig) rerun(cluster string) {
	r.T.Helper()
	next := len(strings.Fields(r.Records(cluster))) + 1
	r.Request("web-"+cluster, "force")
	r.AwaitRevision("web-"+cluster, next)
}

func (r rig) applied(release string) string {
	return fmt.Sprint(r.Message(release), " ", r.Field("v1/ConfigMap/"+release, "data", "values"))
}

func TestAChangeInValuesFromGoesThroughTheWaves(t *testing.T) {
	r := newRig(t)
	r.start()
	r.join("canary")
	r.join("prod")
	r.setMessage("settings", "first")
	r.setPassword("first-password")
	apply := func(canary, prod string) {
		r.Apply(setYAML(fromRepository+valuesFrom, wave("canary", canary), wave("prod", prod)))
	}
	apply("", "")
	first := r.awaitComplete()
	apply("soak: 1h", "requireApproval: true")
	r.await("Ready=True", first)
	old := r.applied("prod")

	r.setMessage("settings", "second")
	r.eventually("the canary", func() string { return r.applied("canary") }, "second")
	r.rerun("prod")
	r.Equal("prod during the canary's soak", r.applied("prod"), old)
	second := r.awaitNewRevision(first, "Ready=Unknown/Soaking")
	r.eventually("events", r.events, "NewValues Revision "+second+" has the new content of ConfigMap/settings")

	r.setPassword("second-password")
	apply("", "requireApproval: true")
	third := r.awaitNewRevision(second, "Ready=Unknown/AwaitingApproval")
	r.rerun("prod")
	r.Equal("prod before its approval", r.applied("prod"), old)
	r.helmrun(0, "approve web --yes")
	r.await("Ready=True", third)
	r.eventually("prod", func() string { return r.applied("prod") }, `"message":"second","password":"second-password"`)

	// Keys that nothing reads, and metadata, make no revision.
	r.Secret("login", map[string][]byte{"password": []byte("second-password")})
	r.CLI(toolbox.Kubectl, "label", "configmap", "settings", "team=a")
	r.helmrun(0, "reconcile web --wait", third)

	r.Equal("snapshots", r.snapshots(),
		"<ConfigMap map[values.yaml:message: first], ConfigMap map[values.yaml:message: second], "+
			"Secret map[password:first-password], Secret map[password:second-password]>")
	public := r.CLI(toolbox.Kubectl, "get", "helmreleasesets,helmreleases,controllerrevisions,events", "-o", "yaml")
	for _, password := range []string{"first-password", "second-password"} {
		if strings.Contains(public, password) ||
			strings.Contains(public, base64.RawStdEncoding.EncodeToString([]byte(password))) {
			t.Errorf("a Secret's value is in:\n%s", public)
		}
	}

	r.helmrun(0, "rollback web", first)
	r.Equal("values after a rollback", []string{r.applied("canary"), r.applied("prod")}, []string{old, old})

	r.Remove(theSet)
	r.AwaitGone(theSet)
	r.Equal("snapshots after the set is gone", r.snapshots(), "<>")

	// With a digest of the content, the same set would get the same revision.
	apply("", "")
	r.await("Polled=True")
	r.eventually("a revision", func() string { return fmt.Sprint(r.set().Status.Revision != "") }, "true")
	if again := r.set().Status.Revision; again == third {
		t.Errorf("revision %s follows from the Secret's content", again)
	}
}

func TestOnlyAChangeInWhatARollbackUndidLiftsASetsHold(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	r.join("prod")
	r.setMessage("settings", "good")
	r.setPassword("first-password")
	r.Apply(setYAML(fromRepository+valuesFrom, wave("prod")))
	good := r.awaitComplete()
	r.setMessage("settings", "bad")
	r.awaitNewRevision(good, "Ready=True")
	r.helmrun(0, "rollback web", good)

	r.setPassword("second-password")
	r.await("Ready=False/Held", good, "A change in a ConfigMap or Secret of valuesFrom waits")
	stop()
	r.start()
	r.setPassword("third-password")
	r.helmrun(1, "reconcile web --wait", "Held")
	r.eventually("prod", func() string { return r.applied("prod") }, `"message":"good","password":"first-password"`)

	r.setMessage("settings", "fixed")
	r.await("Ready=True")
	r.eventually("prod", func() string { return r.applied("prod") }, `"message":"fixed","password":"third-password"`)
	r.eventually("snapshots", r.snapshots,
		"<ConfigMap map[values.yaml:message: fixed], ConfigMap map[values.yaml:message: good], "+
			"Secret map[password:first-password], Secret map[password:third-password]>")
}

func TestASecretThatWasRotatedBesideTheBadChangeLiftsNoHold(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	r.join("prod")
	r.setMessage("settings", "good")
	r.setPassword("first-password")
	r.Apply(setYAML(fromRepository+valuesFrom, wave("prod")))
	good := r.awaitComplete()
	stop()
	r.setMessage("settings", "bad")
	r.setPassword("second-password")
	r.start()
	r.awaitNewRevision(good, "Ready=True")
	r.helmrun(0, "rollback web", good)

	r.setPassword("third-password")
	r.helmrun(1, "reconcile web --wait", "Held")
	r.eventually("prod", func() string { return r.applied("prod") }, `"message":"good","password":"first-password"`)
}

func TestMissingValuesChangeNoClusterOutOfTurn(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	r.start()
	r.join("canary")
	r.join("prod")
	own := func(wave, configMap string) string {
		return strings.Replace(wave, "overrides: {", "overrides: {valuesFrom: ["+configMap+"], ", 1)
	}
	prod := func(fields ...string) string {
		return own(wave("prod", fields...), "{kind: ConfigMap, name: prod-only, optional: true}")
	}
	// What only a wave with no clusters needs may be missing.
	later := own(wave("later"), "{kind: Secret, name: not-yet}")
	template := fromRepository + ", valuesFrom: [{kind: ConfigMap, name: settings}]"
	r.setMessage("prod-only", "mine")
	r.Apply(setYAML(template, wave("canary"), prod(), later))
	r.await("Ready=False/ValuesError", "ConfigMap $NS/settings, which was not found")
	r.Equal("what is made", r.children(pin)+r.snapshots(), "[]<>")
	r.setMessage("settings", "first")
	first := r.awaitComplete()
	r.Apply(setYAML(template, wave("canary"), prod("requireApproval: true"), later))

	// An object that is deleted and made anew is no change.
	r.Remove("v1/ConfigMap/settings")
	r.await("Ready=False/ValuesError", "ConfigMap $NS/settings, which was not found")
	r.rerun("canary")
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {values.yml: 'message: first'}}")
	r.await("Ready=False/ValuesError", `key "values.yaml" of ConfigMap $NS/settings`)
	r.setMessage("settings", "first")
	r.await("Ready=True", first)

	r.Remove("v1/ConfigMap/prod-only")
	second := r.awaitNewRevision(first, "Ready=Unknown/AwaitingApproval")
	r.rerun("prod")
	r.Equal("prod before its approval", r.Message("prod"), "mine")

	// Nor does a lost snapshot pass for an optional object that is absent.
	r.CLI(toolbox.Kubectl, "delete", "configmap", snapshotOf(r, "web-prod", "ConfigMap/prod-only"))
	r.Request("web-prod")
	r.Await("web-prod", "Ready=False/ValuesError", "its snapshot", "is gone")
	r.Equal("prod with no snapshot", r.Message("prod"), "mine")
	r.helmrun(0, "approve web --yes")
	r.await("Ready=True", second)
	r.Equal("prod after its approval", r.Message("prod"), "hello")

	r.setMessage("prod-only", "back")
	r.awaitNewRevision(second, "Ready=Unknown/AwaitingApproval")
	r.rerun("prod")
	r.Equal("prod when the optional object is back", r.Message("prod"), "hello")
	r.Equal("the canary's records", r.Records("canary"), "1:superseded 2:deployed")
}

func snapshotOf(r rig, release, source string) string {
	var snapshots map[string]string
	r.Must(json.Unmarshal([]byte(r.Get(release).Annotations["helmrun.dev/values-snapshots"]), &snapshots))
	return snapshots[source]
}

func TestValuesThatCannotBeCopiedStopTheRollout(t *testing.T) {
	r := newRig(t)
	r.start()
	r.setMessage("settings", "first")
	r.setPassword("first-password")
	r.Apply(setYAML(fromRepository+valuesFrom, "{name: here, local: true}"))
	first := r.awaitComplete()
	r.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {secrets: '0'}}}")
	r.CLI(toolbox.Kubectl, "patch", "quota", "none", "--subresource=status", "--type=merge", "-p",
		`{"status": {"hard": {"secrets": "0"}, "used": {"secrets": "0"}}}`)
	r.eventually("the quota", func() string {
		probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "probe"}}
		return fmt.Sprint(r.Client.Create(t.Context(), probe, client.DryRunAll))
	}, "exceeded quota")
	r.setPassword("second-password")
	set := r.await("Ready=False/ValuesError", "the snapshot of Secret $NS/login can't be created", "exceeded quota")
	r.Equal("the revision", set.Status.Revision, first)
	r.Remove("v1/ResourceQuota/none")
	r.awaitNewRevision(first, "Ready=True")
	r.eventually("the release", func() string { return r.applied("web") }, "second-password")
}

func TestSnapshotsAreWrittenAsTheChartsServiceAccount(t *testing.T) {
	r := newRig(t)
	r.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: helmrun-controller}}")
	r.CLI(toolbox.Kubectl, "create", "clusterrolebinding", r.Namespace, "--clusterrole=cluster-admin",
		"--serviceaccount="+r.Namespace+":helmrun-controller")
	inPod := *r.Rig
	inPod.Config = rest.AnonymousClientConfig(r.Config)
	inPod.Config.BearerToken = strings.TrimSpace(r.CLI(toolbox.Kubectl, "create", "token", "helmrun-controller"))
	rig{&inPod}.start()
	r.setMessage("settings", "first")
	r.setPassword("first-password")
	r.Apply(setYAML(fromRepository+valuesFrom, "{name: here, local: true}"))
	r.await("Ready=False/ValuesError", "system:serviceaccount:$NS:helmrun-snapshots", "forbidden")

	r.Apply(r.CLI(toolbox.Helm3, "template", r.Namespace, filepath.Join(testenv.Root(), "deploy", "helmrun"),
		"--set=controller.image=registry.invalid/controller", "--kube-version=1.30.0",
		"--show-only=templates/rbac-snapshots.yaml"))
	r.await("Ready=True")
	r.Equal("snapshots", r.snapshots(),
		"<ConfigMap map[values.yaml:message: first], Secret map[password:first-password]>")
	r.Remove(theSet)
	r.AwaitGone(theSet)
	r.Equal("snapshots after the set is gone", r.snapshots(), "<>")
}
