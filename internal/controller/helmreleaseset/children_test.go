package helmreleaseset_test

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	theSet = "helmrun.dev/v1alpha1/HelmReleaseSet/web"
	child  = "helm.toolkit.fluxcd.io/v2/HelmRelease/"
)

func TestEditsArePutBackAndShardsPassOn(t *testing.T) {
	r := newRig(t)
	r.start("--watch-label-selector=team=a")
	r.start("--watch-label-selector=team=b")
	r.join("canary")
	r.Apply(
		strings.Replace(setYAML(fromRepository, wave("canary")), "name: web",
			"name: web, labels: {team: a, other: x, sharding.fluxcd.io/key: one}", 1),
	)
	r.await("Ready=True")
	labels := func() string {
		return r.children(func(hr helmv2.HelmRelease) string {
			return hr.Labels["team"] + hr.Labels["other"] + hr.Labels["sharding.fluxcd.io/key"] + hr.Labels["mine"]
		})
	}
	r.Equal("labels", labels(), "[web-canary=aone]")

	r.Patch("web-canary", "{metadata: {labels: {mine: '1'}}, spec: {maxHistory: 77}}")
	r.Until("web-canary", "the edit to go", func(hr *helmv2.HelmRelease) bool { return hr.Spec.MaxHistory == nil })
	r.eventually("events", r.events, "EditReverted HelmRelease web-canary")
	r.Patch("web-canary", "{metadata: {annotations: {helmrun.dev/source-revision: null}}}")
	r.eventually("the pin", func() string { return r.children(pin) }, "=1.0.0")

	r.patchSet("{metadata: {labels: {team: b, sharding.fluxcd.io/key: null}}}")
	r.eventually("labels", labels, "[web-canary=b1]")

	r.Edit("web-canary", "suspend: true")
	r.patchSet("{spec: {template: {spec: {values: {message: later}}}}}")
	r.await("Ready=Unknown/Suspended", "helmrun resume web-canary")
	r.Equal("a suspended child's values", r.Get("web-canary").Spec.Values == nil, true)
	r.Edit("web-canary", "suspend: false")
	r.await("Ready=True")
	r.Equal("message", r.Message("canary"), "later")
}

func TestClustersLeave(t *testing.T) {
	r := newRig(t)
	r.start()
	var targets []string
	for _, name := range []string{"plain", "kept", "lost", "broken", "replaced", "renamed"} {
		r.join(name)
		targets = append(targets, wave(name))
	}
	r.Apply(setYAML(fromRepository, targets...))
	// The waves go one after another, which takes long on a busy machine.
	r.AwaitObject(child + "web-broken")
	r.await("Ready=True", "6 of 6")
	before := r.Get("web-replaced").UID
	r.Remove("v1/Secret/replaced")
	r.cluster("replaced", "labels: {}")
	r.eventually(
		"a cluster that is leaving",
		func() string { return fmt.Sprint(r.set().Status.Clusters) },
		"Removing:1",
	)
	r.join("replaced")

	const secret = "s3cr3t-that-is-no-kubeconfig"
	r.Apply(
		"{apiVersion: v1, kind: Secret, metadata: {name: broken, " +
			"labels: {helmrun.dev/cluster: broken, wave: broken}}, stringData: {value: " + secret + "}}",
	)
	status, err := yaml.Marshal(
		r.await("Ready=False/ClusterUnreachable", "cluster broken", "does not hold a kubeconfig").Status,
	)
	r.Must(err)

	r.CLI(toolbox.Kubectl, "label", "secret", "plain", "wave-")
	r.Remove("v1/Secret/lost")
	r.cluster("renamed", "labels: {helmrun.dev/cluster: other}")
	r.helmrun(0, "approve web --yes --removal "+r.awaitRemoval("cluster plain"))
	r.AwaitGone(child + "web-plain")
	r.AwaitGone(child + "web-renamed")
	r.Equal("the HelmRelease of a Secret that was replaced", r.Get("web-replaced").UID, before)
	r.AwaitGone(child + "web-lost")
	r.patchSet("{spec: {keepResources: true, targets: [" +
		"{name: out, exclude: true, clusterSelector: {matchLabels: {helmrun.dev/cluster: kept}}}, " +
		strings.Join(targets, ", ") + "]}}")
	r.AwaitGone(child + "web-kept")
	r.patchSet("{spec: {keepResources: false, abandonAfter: 1s}}")
	r.Until("web-broken", "the annotation to go",
		func(hr *helmv2.HelmRelease) bool { return hr.Annotations["helmrun.dev/keep-resources"] == "" })
	r.Remove(theSet)
	r.AwaitGone(theSet)

	for release, want := range map[string]string{
		"plain": "", "kept": "1:deployed", "lost": "1:deployed",
		"broken": "1:deployed", "renamed": "1:deployed", "replaced": "",
	} {
		r.Equal("records of "+release, r.Records(release), want)
	}
	r.Equal("what is left", r.children(pin)+r.storedRevisions(), "[]0 revisions")
	r.eventually("events", r.events, "Warning UninstallSkipped Secret lost is gone")
	r.eventually("events", r.events, "is left as it is in cluster broken")
	if all := string(status) + r.events(); strings.Contains(all, secret) {
		t.Errorf("a Secret's value is in:\n%s", all)
	}
}

func TestASuspendedSetThatIsDeletedInTheForegroundLeavesItsReleases(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	r.join("prod")
	r.Apply(setYAML(fromRepository, wave("prod")))
	r.await("Ready=True")
	stop()
	r.patchSet("{spec: {suspend: true}}")
	r.Must(r.Client.Delete(t.Context(), r.set(), client.PropagationPolicy(metav1.DeletePropagationForeground)))
	// What the garbage collector would do.
	r.Must(r.Client.Delete(t.Context(), r.Get("web-prod")))
	r.start()
	r.AwaitGone(child + "web-prod")
	r.Equal("records", r.Records("prod"), "1:deployed")
}

func TestOrphansAreLeftAndAdoptedAgain(t *testing.T) {
	r := newRig(t)
	r.start()
	r.cluster("odd", "labels: {helmrun.dev/cluster: EU_West}")
	r.Apply(setYAML(fromRepository, "{name: all, clusterSelector: {}}"))
	r.await("Ready=True")
	name, _, _ := strings.Cut(r.children(pin)[1:], "=")

	r.Must(r.Client.Delete(t.Context(), r.set(), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	r.eventually("finalizers", func() string { return "[" + strings.Join(r.set().Finalizers, " ") + "]" }, "[orphan]")
	// What the garbage collector would do.
	r.Patch(name, "{metadata: {ownerReferences: null}}")
	r.patchSet("{metadata: {finalizers: null}}")
	r.AwaitGone(theSet)

	r.Apply(setYAML(fromRepository, "{name: all, clusterSelector: {}}"))
	set := r.await("Ready=True")
	r.Equal(
		"owned, with one record",
		[]any{metav1.IsControlledBy(r.Get(name), set), r.Records("web")},
		"[true 1:deployed]",
	)
}

func TestAHelmRecordIsNoCluster(t *testing.T) {
	r := newRig(t)
	r.start()
	r.Apply(setYAML(fromRepository, "{name: all, local: true, clusterSelector: {}}"))
	r.await("Ready=True", "1 of 1")
	if r.Field("v1/Secret/sh.helm.release.v1.web.v1", "metadata", "labels", "helmrun.dev/cluster") == nil {
		t.Error("the record lacks the label that could mislead a set")
	}
}

func TestARefusedWriteIsReported(t *testing.T) {
	r := newRig(t)
	r.start()
	r.Apply(
		"{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, " +
			"spec: {hard: {count/helmreleases.helm.toolkit.fluxcd.io: '0'}}}",
	)
	r.CLI(
		toolbox.Kubectl,
		"patch",
		"quota",
		"none",
		"--subresource=status",
		"--type=merge",
		"-p",
		`{"status": {"hard": {"count/helmreleases.helm.toolkit.fluxcd.io": "0"}, `+
			`"used": {"count/helmreleases.helm.toolkit.fluxcd.io": "0"}}}`,
	)
	r.Apply(setYAML(fromRepository, "{name: here, local: true}"))
	r.await("Ready=False/WriteFailed", "HelmRelease web-local can't be written", "exceeded quota")
	r.Remove("v1/ResourceQuota/none")
	r.Equal("conditions", len(r.await("Ready=True").Status.Conditions), 3)
}
