package cli_test

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/names"
)

func TestOwner(t *testing.T) {
	r := deployed(t, "")
	in := func(text string) string { return strings.ReplaceAll(text, "$NS", r.namespace) }
	r.helmrun("owner", "pod/web-1-a").
		want(0, in("HelmRelease $NS/web └─ Deployment $NS/web └─ ReplicaSet $NS/web-1 └─ Pod $NS/web-1-a"))
	r.helmrun("owner", "po", "web-1-a", "-o", "json").
		want(0, `"name": "web", "presence": "present", "releaseName": "web"`).
		wantColumn("chain", "kind", "Pod ReplicaSet Deployment")
	for _, kind := range []string{"Deployment", "deploy", "deployment.apps", "deployments.v1.apps"} {
		r.helmrun("owner", kind+"/web").want(0, in("HelmRelease $NS/web └─ Deployment $NS/web"))
	}

	labelled := func(name string) string {
		return in("labels: {helm.toolkit.fluxcd.io/namespace: $NS, helm.toolkit.fluxcd.io/name: " + name + "}")
	}
	long := strings.Repeat("long", 20)
	r.create(
		release(long),
		podOf("long", labelled(names.LabelValue(long))),
		podOf("stray", labelled("gone")),
		podOf("plain", "labels: {}"),
		podOf("copied", labelled("gone")+", "+ownedBy(r.object("apps/v1", "Deployment", "web"))),
		podOf("adopted", in("annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: $NS}")),
		podOf("helms", in("annotations: {meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: $NS}")),
	)
	r.helmrun("owner", "pod/long").want(0, in("HelmRelease $NS/"+long))
	r.helmrun("owner", "pod/stray").want(0, in("HelmRelease $NS/gone"), "is not in this cluster")
	r.helmrun("owner", "pod/copied").want(0, in("HelmRelease $NS/web"))
	r.helmrun("owner", "pod/adopted").want(0, in("HelmRelease $NS/web"))
	r.helmrun("owner", "pod/helms").want(1, in("comes from Helm release $NS/other, which no HelmRelease"))
	r.edit(
		"v1",
		"Pod",
		"plain",
		`{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "plain", "uid": "`+
			string(
				r.object("v1", "Pod", "plain").GetUID(),
			)+`"}, {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "an-earlier-one"}]}}`,
	)
	r.helmrun("owner", "pod/plain").want(1, "comes from no HelmRelease")
	r.helmrun("owner", "namespace/"+r.namespace).want(1, in("Namespace $NS comes from no HelmRelease"))

	r.helmrun("owner", "pod/nothing").want(2, "not found", "-n")
	r.helmrun("owner", "gadget/web").want(2, `no kind "gadget"`)
	r.helmrun("owner", "web").want(2, "is not KIND/NAME")
	r.as(`[{apiGroups: [helm.toolkit.fluxcd.io, ""], resources: [helmreleases, pods], verbs: [get, list]}]`).
		helmrun("owner", "pod/web-1-a").want(1, "can't be found", `cannot get resource "replicasets"`)
}
