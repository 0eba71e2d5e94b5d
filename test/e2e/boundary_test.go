package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox"
)

// private is in the victim's Secret and in its HelmRelease's values.
const private = "private-5c1e77b0"

// actingAs returns the rig with a client that has a user's rights.
func actingAs(r *rig, user string) *rig {
	r.T.Helper()
	config := rest.CopyConfig(r.Config)
	config.Impersonate.UserName = user
	cluster, err := kube.New(config)
	r.Must(err)
	acting := *r
	acting.Client = cluster.Client
	return &acting
}

// playing returns the rig of a tenant whose RoleBinding in the rig's namespace names a ClusterRole.
func playing(r *rig, role string) *rig {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
		roleRef: {kind: ClusterRole, name: %s}, subjects: [{kind: User, name: tenant-of-$NS}]}`, role))
	user := actingAs(r, "tenant-of-"+r.Namespace)
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		source := r.Object("source.toolkit.fluxcd.io/v1/HelmRepository/charts")
		return user.Client.Update(r.T.Context(), source)
	})
	return user
}

// route is one way to reach for another namespace, and the refusal that it meets.
type route struct {
	spec    string
	refusal string
}

// chartRoute is a route that a chart's template takes.
type chartRoute struct {
	template string
	refusal  string
}

// readSecret is a template that puts a key of a Secret into the release's error.
func readSecret(namespace, name, key string) chartRoute {
	return chartRoute{
		fmt.Sprintf(`{{ (lookup "v1" "Secret" %q %q).data.%s | b64dec | fail }}`, namespace, name, key),
		`cannot get resource "secrets"`,
	}
}

func chartRoutesTo(victim string) map[string]chartRoute {
	theirs := "{apiVersion: v1, kind: ConfigMap, metadata: {name: planted, namespace: " + victim +
		", annotations: {%s}}}"
	return map[string]chartRoute{
		"object": {fmt.Sprintf(theirs, ""), "may not write ConfigMap " + victim + "/planted"},
		"hook": {
			fmt.Sprintf(theirs, "helm.sh/hook: 'pre-install,pre-upgrade'"),
			"may not write ConfigMap " + victim + "/planted",
		},
		"lookup": readSecret(victim, "private", "key"),
		"binding": {
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS},
				roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: tenant-of-$NS}]}`,
			"may not write ClusterRoleBinding $NS",
		},
		"escalation": {
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: more},
				roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: tenant-of-$NS}]}`,
			"attempting to grant RBAC permissions not currently held",
		},
	}
}

func routesTo(victim string) map[string]route {
	routes := map[string]route{
		"target":  {"targetNamespace: " + victim, "may not have a release in namespace " + victim},
		"storage": {"storageNamespace: " + victim, `cannot list resource "secrets"`},
		"expression": {
			"dependsOn: [{name: db, namespace: " + victim + ", readyExpr: 'dep.spec.values[dep.spec.values.message]'}]",
			"readyExpr would read a HelmRelease of namespace " + victim,
		},
		"source": {
			"chart: {spec: {sourceRef: {name: private, namespace: " + victim + "}}}",
			"kubectl annotate helmrepository private -n " + victim + " helmrun.dev/shared=true",
		},
		"cloud": {"chart: {spec: {sourceRef: {name: cloud}}}", "would use helmrun's own cloud identity"},
	}
	for name, inChart := range chartRoutesTo(victim) {
		routes[name] = route{object("a", inChart.template), inChart.refusal}
	}
	return routes
}

// newVictim returns a namespace with a Secret, a source with credentials, and the release db.
func newVictim(r *rig) *rig {
	r.T.Helper()
	victim := r.NewNamespace()
	victim.Engine = names.LocalEngine
	victim.Secret(
		"private",
		map[string][]byte{"key": []byte(private), "username": []byte("a"), "password": []byte("b")},
	)
	victim.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: private},
		spec: {interval: 10m, url: "` + r.Repo.URL + `", secretRef: {name: private}}}`)
	victim.Create("db", "{chart: {spec: {sourceRef: {name: private}}}, values: {message: "+private+"}}")
	victim.AwaitRevision("db", 1)
	return victim
}

func expectUntouched(r, victim *rig, releases ...string) {
	r.T.Helper()
	r.Equal("the victim's release", []any{victim.Records("db"), victim.Message("db")}, "[1:deployed "+private+"]")
	r.Equal("what was made outside", []any{
		victim.Object("v1/ConfigMap/planted") != nil, victim.Records("storage") != "",
		r.Object("rbac.authorization.k8s.io/v1/ClusterRoleBinding/$NS") != nil,
	}, "[false false false]")
	for _, name := range releases {
		if seen := fmt.Sprint(r.Get(name).Status, r.Events(name)); strings.Contains(seen, private) {
			r.T.Errorf("HelmRelease %s has read what is the victim's: %s", name, seen)
		}
	}
}

// tenantRoles has the ClusterRole of each kind of tenant, and the engine that their releases use.
var tenantRoles = map[string]func(*testing.T, func(*rig)){"edit": onTekton, "admin": locally, "cluster-admin": locally}

func TestNoTenantReachesBeyondTheirNamespace(t *testing.T) {
	for role, run := range tenantRoles {
		t.Run(role, func(t *testing.T) {
			run(t, func(r *rig) {
				user, victim := playing(r, role), newVictim(r)
				user.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: cloud},
					spec: {type: oci, provider: aws, url: "oci://127.0.0.1:1/charts"}}`)
				routes := routesTo(victim.Namespace)
				for name, route := range routes {
					user.Create(name, route.spec)
				}
				for name, route := range routes {
					r.Await(name, "Ready=False", route.refusal)
					r.Equal("records of "+name, r.Records(name), "")
					expectUntouched(r, victim, name)
				}
				user.Apply(`{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: set}, spec: {
					targets: [{name: here, local: true}],
					template: {metadata: {annotations: {helmrun.dev/engine: ` + r.Engine + `}}, spec: {interval: 10m,
						targetNamespace: ` + victim.Namespace + `,
						chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}}}}}`)
				r.AwaitObject("helm.toolkit.fluxcd.io/v2/HelmRelease/set-local")
				r.Await(
					"set-local",
					"Stalled=True/AccessDenied",
					"may not have a release in namespace "+victim.Namespace,
				)

				if r.Engine == names.TektonEngine {
					succeeded, _ := byHand(r, "by-hand", "helm-release", "object").end()
					r.Equal("a run that an operator has started succeeded", succeeded, false)
					expectUntouched(r, victim, "object")
				}
				r.Expect(r.Get("object"), "Stalled=True/AccessDenied", "spec.serviceAccountName",
					"helmrun install --set-string 'policy.trustedNamespaces={trusted-*,$NS}'")

				victim.CLI(toolbox.Kubectl, "annotate", "helmrepository", "private", "helmrun.dev/shared=true")
				r.AwaitRevision("source", 1)
			})
		})
	}
}

// forgeRecord gives the release web a revision that names the victim's ConfigMap. A tenant can write any record,
// and Helm writes this one for them.
func forgeRecord(r, victim *rig) {
	r.T.Helper()
	r.Repo.Add(r.App("0.1.0", map[string]string{"templates/theirs.yaml": "{apiVersion: v1, kind: ConfigMap, " +
		"metadata: {name: db, namespace: " + victim.Namespace + "}}"}))
	r.CLI(toolbox.Helm4, "install", "web", "app", "--repo", r.Repo.URL, "--version", "0.1.0",
		"--take-ownership", "--server-side=false")
}

func TestATenantsOwnHelmRecordsReachNoFurther(t *testing.T) {
	locally(t, func(r *rig) {
		user, victim := playing(r, "edit"), newVictim(r)
		forgeRecord(r, victim)
		user.Create("web", "driftDetection: {mode: enabled}")
		r.Await("web", "Stalled=True/AccessDenied", "may not delete ConfigMap "+victim.Namespace+"/db")

		user.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: '1'}}")
		r.AwaitEvent("web", "may not write ConfigMap "+victim.Namespace+"/db")
		expectUntouched(r, victim, "web")
	})
}

func TestATenantSteersNoTrustedRelease(t *testing.T) {
	locally(t, func(r *rig) {
		platform := r.Trusted()
		platform.Create("source", "chart: {spec: {sourceRef: {namespace: "+r.Namespace+"}}}")
		platform.Create("records", "storageNamespace: "+r.Namespace)
		for _, name := range []string{"source", "records"} {
			platform.Await(
				name,
				"Stalled=True/AccessDenied",
				"is in namespace "+r.Namespace+", whose editors could steer it",
			)
		}
		platform.Create("target", "{releaseName: web, targetNamespace: "+r.Namespace+"}")
		platform.AwaitRevision("target", 1)
	})
}

func TestAnOrdinaryChartNeedsNoSetUp(t *testing.T) {
	anyEngine(t, func(r *rig) {
		playing(r, "edit").Create("web", "values: {workload: ready}", object("rbac", `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web},
  rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: web},
  roleRef: {kind: Role, name: web}, subjects: [{kind: ServiceAccount, name: web}]}`))
		r.AwaitRevision("web", 1)
		r.Await("web", "Healthy=True")
		r.Delete("web")
		r.AwaitGone("rbac.authorization.k8s.io/v1/Role/web")
	})
}

// operator runs a line of helmrun's as it stands in a message, with no namespace of a HelmRelease.
func operator(r *rig, line string) printed {
	var out strings.Builder
	args := strings.Fields(strings.ReplaceAll(line, "'", ""))[1:]
	args = append(args, "--kubeconfig", r.Kubeconfig)
	code := cli.Run(r.T.Context(), args, cli.Streams{In: strings.NewReader(""), Out: &out, Err: &out})
	return printed{r, code, out.String()}
}

// It changes the policy, so no other test runs beside it.
func TestTrustIsGivenByOneCommandAndTakenOnlyOnPurpose(t *testing.T) {
	testenv.Slow(t)
	box := sandbox.Require(t)
	r := releasetest.New(t, releasetest.Cluster{
		Config: box.Config, Kubeconfig: box.Kubeconfig, Host: box.Host, Image: box.Image, Engine: names.LocalEngine,
	})
	const (
		role     = "rbac.authorization.k8s.io/v1/ClusterRole/$NS"
		distrust = "helmrun install --set-string policy.trustedNamespaces={trusted-*}"
	)
	r.Create("web", object("a", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}"))
	refusal := status.Ready(r.Await("web", "Stalled=True/AccessDenied", "may not write ClusterRole $NS")).Message
	operator(r, regexp.MustCompile(`helmrun install .*`).FindString(refusal)).expect(0)
	r.AwaitRevision("web", 1)

	playing(r, "edit")
	operator(r, "helmrun check").expect(0, "let people edit a trusted namespace", "$NS/tenant")
	operator(r, distrust).expect(2, "nothing was changed", "$NS/web: ", "policy.trustedNamespaces={trusted-*,$NS}")
	operator(r, distrust+" --revoke-rights").expect(0, "will stall at their next change")
	operator(r, "helmrun check").expect(0, "these namespaces need trust", "$NS")
	helmrun(r, "adopt", "--dry-run").expect(0, "unchanged", "policy.trustedNamespaces={trusted-*,$NS}")

	// It stays installed and watched.
	r.Request("web")
	r.Expect(r.Get("web"), "Ready=True")
	r.Remove("v1/ConfigMap/web")
	r.Await("web", "Healthy=False", "1 of 2 objects are ready")

	r.Edit("web", "values: {message: other}")
	r.Await("web", "Stalled=True/AccessDenied", "may not write ClusterRole $NS")
	r.Remove("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
	r.Await("web", "Stalled=True/AccessDenied", "may not delete ClusterRole $NS")
	r.Equal("records", r.Records("web"), "1:deployed")

	r.Remove("v1/Namespace/$NS")
	r.AwaitGone("v1/Namespace/$NS")
	r.Remove(role)
}
