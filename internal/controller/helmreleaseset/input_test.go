package helmreleaseset_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func generation(hr helmv2.HelmRelease) string { return fmt.Sprint(hr.Generation) }

func TestAMistakeNamesItsFieldAndChangesNothing(t *testing.T) {
	r := newRig(t)
	r.start()
	r.join("canary")
	r.Apply(setYAML(fromRepository, wave("canary")))
	r.await("Ready=True")
	r.Create("web-taken", "suspend: true")
	r.join("taken")
	r.cluster("twin-a", "labels: {helmrun.dev/cluster: twin, wave: twins}")
	r.cluster("twin-b", "labels: {helmrun.dev/cluster: twin, wave: twins}")
	const all = "name: next, local: true, "
	for _, c := range []struct{ template, target, reason, message string }{
		{"", wave("canary"), "InvalidSpec", "spec.targets[1].name: an earlier target is called canary"},
		{"", "{name: next}", "InvalidSpec", "spec.targets[1]: target next matches nothing"},
		{"", "{name: next, clusterSelector: {matchExpressions: [{key: a, operator: Like}]}}", "InvalidSpec",
			`spec.targets[1].clusterSelector: "Like" is not`},
		{"", "{" + all + "overrides: {replicas: 2}}", "InvalidSpec",
			`spec.targets[1].overrides: unknown field "replicas"`},
		{"", "{" + all + "overrides: {maxHistory: many}}", "InvalidSpec",
			"spec.targets[1].overrides.maxHistory: it can't be a string"},
		{"", "{" + all + "overrides: [a]}", "InvalidSpec", "spec.targets[1].overrides: it must be a map"},
		{"", "{" + all + "overrides: {chart: {spec: {version: 2.x}}}}", "InvalidSpec",
			"spec.targets[1].overrides: all of a set's clusters get one chart"},
		{"", "{" + all + "overrides: {driftDetection: {mode: loud}}}", "InvalidSpec",
			`spec.targets[1].overrides: the API server would refuse its HelmReleases: spec.driftDetection.mode`},
		{"", "{" + all + "overrides: {kubeConfig: {secretRef: {name: a}}}}", "InvalidSpec",
			"spec.targets[1].overrides.kubeConfig"},
		{"", "{" + all + "valuesExpr: 'cluster.'}", "InvalidSpec", "spec.targets[1].valuesExpr: at 1:9"},
		{"", "{" + all + "valuesExpr: '1 + 1'}", "InvalidSpec", "must give a map"},
		{"", "{" + all + `valuesExpr: "{'a': cluster.labels.zone}"}`, "InvalidSpec",
			"spec.targets[1].valuesExpr: for cluster local: no such key: zone"},
		{", suspend: true", wave("next"), "InvalidSpec", "spec.template.spec.suspend"},
		{"", wave("twins"), "DuplicateCluster", "Secret twin-a and Secret twin-b both name the cluster twin"},
		{"", wave("taken"), "NameTaken",
			"kubectl label helmrelease web-taken -n $NS helmrun.dev/set=web helmrun.dev/cluster=taken"},
	} {
		r.Apply(setYAML(fromRepository+", values: {message: changed}"+c.template, wave("canary"), c.target))
		r.await("Accepted=False/"+c.reason, c.message)
		r.Equal("generations after "+c.message, r.children(generation), "[web-canary=1 web-taken=1]")
	}
	r.await("Ready=False/NameTaken")
	r.patchSet("{metadata: {annotations: {helmrun.dev/rollback: previous}}}")
	r.eventually("events", r.events, "RollbackRefused the set is not accepted")

	r.Patch(
		"web-taken",
		"{metadata: {labels: {helmrun.dev/set: web, helmrun.dev/cluster: taken}}, "+
			"spec: {suspend: false, releaseName: taken}}",
	)
	r.await("Ready=True", "2 of 2")
	r.Equal("the adopted release", r.Message("taken"), "changed")

	for target, message := range map[string]string{
		"maxUnavailable: 0": "from 1 to", "maxUnavailable: 99999999999": "from 1 to",
		"maxUnavailable: 150%": "maxUnavailable", "soak: 3d": "soak",
		"soak: 9999999999h": "soak",
	} {
		set := &unstructured.Unstructured{}
		r.Must(yaml.Unmarshal([]byte(setYAML(fromRepository, "{name: a, "+target+"}")), &set.Object))
		set.SetNamespace(r.Namespace)
		if err := r.Client.Create(t.Context(), set); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("the schema answers %s with: %v", target, err)
		}
	}
}

func TestASetIsNoWayRoundThePolicy(t *testing.T) {
	r := newRig(t)
	r.policy("{allowCrossNamespaceRefs: false, defaultServiceAccount: tenant}")
	r.start()
	r.Apply(
		setYAML(
			"chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts, namespace: default}}}",
			"{name: here, local: true}",
		),
	)
	r.await("Ready=False/AccessDenied", "forbids references across namespaces")
	r.Equal("HelmReleases", r.children(pin), "[]")

	r.Apply(setYAML(fromRepository, "{name: here, local: true}"))
	r.await("Ready=False", "system:serviceaccount:$NS:tenant", "forbidden")
	r.Equal("records", r.Records("web"), "")

	r.policy(`{namespaces: [{match: "*", engines: [tekton]}]}`)
	r.await("Accepted=False/AccessDenied", "does not allow engine local")
	r.policy("{misspelt: true}")
	r.await("Accepted=False/AccessDenied", "can't be read")
	r.policy("{}")
	r.await("Ready=True")
}

func TestSetsAndClusterAPIMayComeAfterTheController(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Shared(t)
	server, err := testenv.Start(t.Context(), testenv.Options{CRDs: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	r := rigOn(t, server)
	r.CLI(toolbox.Kubectl, "delete", "crd", "helmreleasesets.helmrun.dev")
	r.start()
	r.Create("plain")
	r.Await("plain", "Ready=True")
	r.helmrun(0, "status", "plain")

	r.Apply(
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: clusters.cluster.x-k8s.io, annotations: {api-approved.kubernetes.io: unapproved}},
		spec: {group: cluster.x-k8s.io, scope: Namespaced, names: {kind: Cluster, plural: clusters},
		versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
	)
	r.CLI(toolbox.Kubectl, "create", "-f",
		filepath.Join(testenv.Root(), "deploy", "helmrun", "own-crds", "helmrun.dev_helmreleasesets.yaml"))
	r.AwaitCRD("clusters.cluster.x-k8s.io")
	r.AwaitCRD("helmreleasesets.helmrun.dev")
	describe := func(zone string) {
		r.Apply(
			"{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, " +
				"metadata: {name: eu, labels: {env: prod}, annotations: {zone: " + zone + "}}}",
		)
	}
	describe("north")
	r.cluster("eu-kubeconfig", "labels: {cluster.x-k8s.io/cluster-name: eu}")
	r.cluster("eu-ca", "labels: {cluster.x-k8s.io/cluster-name: eu}")
	r.Apply(
		setYAML(
			fromRepository,
			`{name: prod, clusterSelector: {matchLabels: {env: prod}}, `+
				`valuesExpr: "{'message': cluster.annotations.zone}"}`,
		),
	)
	r.await("Ready=True", "1 of 1")
	describe("south")
	r.eventually("the computed value", func() string { return r.Message("web").(string) }, "south")

	// Without its Cluster it matches nothing, which is no reason to uninstall.
	r.Remove("cluster.x-k8s.io/v1beta2/Cluster/eu")
	r.AwaitGone(child + "web-eu")
	r.Equal("the release", r.Message("web"), "south")
	r.eventually("events", r.events, "UninstallSkipped the Cluster of Secret eu-kubeconfig is gone")
}
