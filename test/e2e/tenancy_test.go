package e2e

import (
	"fmt"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// tenant makes the account deployer, which may do anything in the rig's namespace and nothing outside it.
func tenant(r *rig) {
	r.T.Helper()
	r.Apply(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: deployer, namespace: $NS}]
`)
}

func TestImpersonation(t *testing.T) {
	anyEngine(t, func(r *rig) {
		tenant(r)
		r.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: nobody}}")
		r.Create("allowed", "{serviceAccountName: deployer, values: {workload: ready}}")
		r.Create("denied", "serviceAccountName: nobody")
		r.AwaitRevision("allowed", 1)
		r.Await("denied", "Ready=False", `"system:serviceaccount:$NS:nobody" cannot list resource "secrets"`)
		r.Delete("allowed", "denied")
		r.Equal("records", r.Records("allowed"), "")
	})
}

func TestATenantStaysInItsNamespace(t *testing.T) {
	testenv.Slow(t)
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: %s, annotations: {%s}}}"
	for name, spec := range map[string]func(r *rig, victim string) string{
		"targetNamespace": func(_ *rig,
			victim string) string {
			return "{releaseName: web, targetNamespace: " + victim + "}"
		},
		"storageNamespace": func(_ *rig, victim string) string { return "storageNamespace: " + victim },
		"createNamespace": func(_ *rig, victim string) string {
			return "{targetNamespace: " + victim + "-new, install: {createNamespace: true}}"
		},
		"an object": func(_ *rig, victim string) string { return object("a", fmt.Sprintf(configMap, victim, "")) },
		"a hook": func(_ *rig, victim string) string {
			return object("a", fmt.Sprintf(configMap, victim, "helm.sh/hook: pre-install"))
		},
		"lookup": func(_ *rig, victim string) string {
			return object("a", `{{ lookup "v1" "Secret" "`+victim+`" "private" | toJson | fail }}`)
		},
		"a CRD": func(r *rig, _ string) string { withCRD(r, "2.0.0"); return "" },
	} {
		t.Run(name, func(t *testing.T) {
			run := locally
			if name == "lookup" || name == "a hook" {
				// A pod's own account may do anything, so these show that the steps leave it behind.
				run = mainPath
			}
			run(t, func(r *rig) {
				tenant(r)
				victim := r.NewNamespace()
				victim.Secret("private", map[string][]byte{"key": []byte("not for tenants")})
				r.Create("web", "serviceAccountName: deployer", spec(r, victim.Namespace))
				r.Await("web", "Ready=False", "forbidden", "system:serviceaccount:$NS:deployer")
				r.Equal("what was made outside", []any{
					victim.Object("v1/ConfigMap/web") != nil, victim.Records("web") != "", r.Object(widgetCRD) != nil,
					r.Object("v1/Namespace/"+victim.Namespace+"-new") != nil,
				}, "[false false false false]")
			})
		})
	}
}

func TestDeletingANamespace(t *testing.T) {
	anyEngine(t, func(r *rig) {
		tenant(r)
		r.Create("own", "serviceAccountName: deployer")
		r.Create("plain", "dependsOn: [{name: own}]")
		r.AwaitRevision("plain", 1)
		r.Remove("v1/Namespace/$NS")
		r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/plain")
		r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/own")
		r.AwaitGone("v1/Namespace/$NS")
	})
}
