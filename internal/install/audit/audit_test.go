package audit_test

import (
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/install/audit"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestWhatReleasesNeed(t *testing.T) {
	const trust = "helmrun install --set-string 'policy.trustedNamespaces={infra-*,"
	role := func(verb string) string {
		return `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web},
			rules: [{apiGroups: [""], resources: [configmaps], verbs: ["` + verb + `"]}]}`
	}
	for name, test := range map[string]struct{ spec, object, inventory, commands string }{
		"nothing":                 {inventory: "$NS_web__ConfigMap"},
		"a cluster-wide object":   {inventory: "_web_rbac.authorization.k8s.io_ClusterRole", commands: trust + "$NS}'"},
		"a kind outside the role": {inventory: "$NS_web__ResourceQuota", commands: trust + "$NS}'"},
		"a Role within the role":  {object: role("get"), inventory: "$NS_web_rbac.authorization.k8s.io_Role"},
		"a Role beyond the role": {
			object: role("*"), inventory: "$NS_web_rbac.authorization.k8s.io_Role", commands: trust + "$NS}'",
		},
		"records that need trust in turn": {spec: "storageNamespace: aaa", commands: trust + "aaa,$NS}'"},
		"a source with credentials": {
			spec: "chart: {spec: {sourceRef: {name: private, namespace: default}}}",
			object: `{apiVersion: source.toolkit.fluxcd.io/v1,
				kind: HelmRepository, metadata: {name: private, namespace: default},
				spec: {url: "https://charts.invalid", secretRef: {name: login}}}`,
			commands: "kubectl annotate helmrepository private -n default helmrun.dev/shared=true",
		},
		// A tenant writes these, and an operator would paste the command.
		"a glob for a namespace":    {spec: `storageNamespace: "*"`},
		"a bad glob":                {spec: `storageNamespace: "["`},
		"a command for a namespace": {spec: `storageNamespace: "x}';touch pwned;'"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := releasetest.New(t, releasetest.Cluster{Config: testenv.Shared(t).Config})
			r.Apply(
				`{apiVersion: rbac.authorization.k8s.io/v1,
				kind: ClusterRole, metadata: {name: helmrun-tenant}, rules: [
				{apiGroups: ["", rbac.authorization.k8s.io], resources: [configmaps, roles], verbs: [get, create]}]}`,
			)
			r.Apply(test.object)
			r.Create("web", test.spec)
			hr := r.Get("web")
			if test.inventory != "" {
				hr.Status.Inventory = &helmv2.ResourceInventory{
					Entries: []helmv2.ResourceRef{{ID: r.Expand(test.inventory), Version: "v1"}},
				}
			}
			rules := policy.Default()
			rules.Home, rules.TrustedNamespaces = names.Namespace, []string{"infra-*"}
			report, err := audit.Run(t.Context(), r.Client, []helmv2.HelmRelease{*hr}, rules)
			r.Must(err)
			r.Equal("commands", strings.Join(report.Commands, "\n"), test.commands)
		})
	}
}
