package cli_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const unhurried = "--timeout=1m"

// deployed returns a rig whose release web has a Deployment with one pod, a Secret, and these further objects.
func deployed(t *testing.T, further string) *rig {
	t.Helper()
	r := fluxRig(t)
	full := chart("1.1.0")
	full.Files["templates/more.yaml"] = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData: {password: " +
		canary + "}\n---\n" + further
	r.charts.Add(full)
	r.manage("web", "install: {disableWait: true}", "values: {stuck: true}")
	r.helmrun("reconcile", "web", "--wait").want(0)
	// As its controller does, the ReplicaSet copies the Deployment's annotations.
	deployment := r.object("apps/v1", "Deployment", "web")
	r.create(fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-1, %s,
		annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: %s}},
			spec: {selector: {matchLabels: {app: a}},
		template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}}`, ownedBy(deployment),
		r.namespace))
	r.create(podOf("web-1-a", ownedBy(r.object("apps/v1", "ReplicaSet", "web-1"))))
	return r
}

func podOf(name, metadata string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: " + name + ", " + metadata +
		"}, spec: {containers: [{name: a, image: a}]}}"
}

func ownedBy(owner *unstructured.Unstructured) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true}]",
		owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID())
}

func (r *rig) object(apiVersion, kind, name string) *unstructured.Unstructured {
	r.Helper()
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	if err := r.client.Get(r.Context(), client.ObjectKey{Namespace: r.namespace, Name: name}, object); err != nil {
		r.Fatal(err)
	}
	return object
}

func (r *rig) edit(apiVersion, kind, name, patch string) {
	r.Helper()
	merge := client.RawPatch(types.MergePatchType, []byte(patch))
	err := r.client.Patch(r.Context(), r.object(apiVersion, kind, name), merge, client.FieldOwner("editor"))
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) remove(apiVersion, kind, name string) {
	r.Helper()
	if err := r.client.Delete(r.Context(), r.object(apiVersion, kind, name)); err != nil {
		r.Fatal(err)
	}
}

func TestDrift(t *testing.T) {
	r := deployed(t, "")
	r.helmrun("drift", "web", "--exit-code").want(0, "has not drifted from revision 1")
	r.helmrun("drift", "web", "-o", "json").want(0, `"drifted": false`, `"objects": []`, `"unchecked": []`)

	r.edit("v1", "ConfigMap", "web-app", `{"data": {"message": "edited", "version": null}}`)
	r.edit("v1", "Secret", "web", `{"stringData": {"password": "`+canary+`!"}}`)
	r.remove("apps/v1", "Deployment", "web")
	r.helmrun("drift", "web").
		want(0, "has drifted from revision 1",
			"ConfigMap "+r.namespace+"/web-app is modified ~ data.message (by editor): hello -> edited",
			"- data.version (removed): 1.1.0", "Deployment "+r.namespace+"/web is missing",
			"~ data.password (by editor) (hidden)")
	r.helmrun("drift", "web", "-o", "json", "--exit-code").
		want(1, `"drifted": true`, `"want": "hello", "live": "edited"`, `"hidden": true, "want": null, "live": null`).
		wantColumn("objects", "state", "modified missing modified")

	r.create(release("idle"))
	r.helmrun("drift", "idle").want(0, "has no release to compare with")
	r.helmrun("drift", "nothing").want(2, "no HelmRelease nothing")
	r.as(`[{apiGroups: [helm.toolkit.fluxcd.io, ""], resources: [helmreleases, secrets], verbs: [get, list, patch]}]`).
		helmrun("drift", "web", "-o", "json").
		want(1, `cannot get resource "configmaps"`).
		wantColumn("unchecked", "kind", "ConfigMap Deployment").
		wantColumn("objects", "kind", "Secret")
}

func TestStatusDrawsTheObjects(t *testing.T) {
	r := deployed(t, join("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kept, annotations: {helm.sh/resource-policy: keep} }"))
	r.helmrun("status", "web", "-o", "json", unhurried).want(0, `"omissions": []`).wantColumn("deletions", "name", "")
	r.helmrun("suspend", "web").want(0)
	r.charts.Add(chart("1.2.0"))
	r.edit("v1", "ConfigMap", "web-app", `{"data": {"message": "edited"}}`)
	pod := r.object("v1", "Pod", "web-1-a")
	unscheduled := `{"status": {"conditions": [{"type": "PodScheduled", "status": "False", ` +
		`"reason": "Unschedulable", "message": "no room for ` + canary + `"}]}}`
	if err := r.client.Status().
		Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, []byte(unscheduled))); err != nil {
		t.Fatal(err)
	}

	in := func(text string) string { return strings.ReplaceAll(text, "$NS", r.namespace) }
	r.helmrun("status", "web", unhurried).
		want(0, in("├─ ConfigMap $NS/web-app Current modified data.message (by editor)"),
			in(
				"└─ Deployment $NS/web InProgress no drift has 0 of 1 pods ready "+
					"└─ ReplicaSet $NS/web-1 InProgress -",
			), in("└─ Pod $NS/web-1-a"), "no room for ***",
			in("The next upgrade would delete ConfigMap $NS/extra Secret $NS/web Events"))
	r.helmrun("status", "web", "-o", "json", unhurried).want(0, `"omissions": []`).
		wantColumn("objects", "name", "extra kept web-app web web").
		wantColumn("objects", "drift", "none none modified none none").
		wantColumn("objects", "health", "Current Current Current Current InProgress").
		wantColumn("deletions", "name", "extra web")

	extra := r.object("v1", "ConfigMap", "extra")
	r.edit(helmAPI, "HelmRelease", "web", `{"spec": {"upgrade": {"disableWait": true}}}`)
	r.helmrun("resume", "web", "--wait").want(0, "web.v2")
	extra.SetResourceVersion("")
	if err := r.client.Create(t.Context(), extra); err != nil {
		t.Fatal(err)
	}
	r.helmrun("status", "web", unhurried).want(0, in("Left from earlier revisions ConfigMap $NS/extra Events"))

	got := r.as(`[{apiGroups: [helm.toolkit.fluxcd.io, apps], `+
		`resources: [helmreleases, deployments], verbs: [get, list]}]`).
		helmrun("status", "web", "-o", "json", unhurried)
	got.want(0, "Drift and what the next upgrade would delete are left out", "Some objects' health is left out",
		"Why objects are unready is left out").
		wantColumn("objects", "health", " InProgress").
		wantColumn("objects", "message", " ")
}

const helmAPI = "helm.toolkit.fluxcd.io/v2"

func TestStatusWithoutTheSourceOrTheCluster(t *testing.T) {
	r := deployed(t, "")
	r.helmrun("suspend", "web").want(0)
	r.remove("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts")
	r.helmrun("status", "web", unhurried).
		want(0, "What the next upgrade would delete is left out", "web-app Current no drift")
	r.helmrun("status", "web", "--timeout=0").want(0, "as --timeout is 0", "web-app - -")

	silent := httptest.NewTLSServer(
		http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }),
	)
	defer silent.Close()
	defer silent.CloseClientConnections()
	r.edit(helmAPI, "HelmRelease", "web", `{"spec": {"kubeConfig": {"secretRef": {"name": "remote"}}}}`)
	r.helmrun("status", "web", unhurried).
		want(0, "Health, drift and what the next upgrade would delete are left out", "web-app - -")
	r.create(
		fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: remote}, stringData: {value: %q}}`, fmt.Sprintf(
			`{"apiVersion": "v1", "kind": "Config", "current-context": "a",
		"contexts": [{"name": "a", "context": {"cluster": "a"}}],
		"clusters": [{"name": "a", "cluster": {"server": %q, "certificate-authority-data": %q}}]}`,
			silent.URL,
			authorityOf(silent),
		)),
	)
	r.helmrun("status", "web", "--timeout=1s").want(0, "left out", "raise --timeout", "web-app - -")
}

func authorityOf(server *httptest.Server) string {
	return base64.StdEncoding.EncodeToString(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	)
}
