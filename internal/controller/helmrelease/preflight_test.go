package helmrelease_test

import (
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	refusedByPreflight = "Ready=False/PreflightFailed"
	// pastThePreflight is the metadata of a release whose bad object is to fail the action itself.
	pastThePreflight = "annotations: {helmrun.dev/preflight: warn}"
)

func withSelector(app string) string {
	return strings.ReplaceAll(releasetest.Deployment("app", ""), "{app: app}", "{app: "+app+"}")
}

// limit makes a quota, with the status that its controller would give it.
func limit(r *rig, hard, used string) {
	r.T.Helper()
	r.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {" + hard + "}}}")
	r.CLI(toolbox.Kubectl, "patch", "quota/quota", "--subresource=status", "--type=merge", "-p",
		"status: {hard: {"+hard+"}, used: {"+used+"}}")
}

func TestThePreflightNamesEveryProblemBeforeTheHookRuns(t *testing.T) {
	r := deployed(t, "upgrade: {remediation: {retries: 0}}", having(withSelector("old")))
	migration := asHook(job("name: migrate", "app"), "pre-upgrade", "")
	r.Edit("web", "values: {message: new}", having(migration, withSelector("new"),
		service("selecter: {app: web}, ports: [{port: 80}]"), configMap("bad", `data: {"no spaces": a},`)))
	hr := r.Await("web", refusedByPreflight, "3 problems",
		"Deployment $NS/app, spec.selector: the field is immutable", "helmrun.dev/recreate to Deployment/app",
		"Service $NS/app, spec.selecter: unknown field",
		"ConfigMap $NS/bad, data[no spaces]: Invalid value",
		"The hook Job $NS/migrate would run first", "helmrun.dev/preflight to warn")
	r.Equal("the hook has run", r.Object("batch/v1/Job/migrate") != nil, false)
	r.Equal("records", r.Records("web"), "1:deployed")
	r.Equal("the good object", r.Message("web"), "hello")
	r.Equal("retries used", hr.Status.UpgradeFailures, 0)
	r.Equal("the run", status.LastRun(hr).Phase, v1alpha1.RunBlocked)

	r.Edit("web", having(migration, withSelector("old")))
	finishJob(r)
	r.AwaitRevision("web", 2)
}

func TestWhatThePreflightFinds(t *testing.T) {
	app := func(container string) string { return releasetest.Deployment("app", container) }
	for name, test := range map[string]struct {
		prepare func(r *rig)
		objects []string
		want    []string
	}{
		"a value of the wrong type": {
			objects: []string{configMap("web", "data: {port: 80},")},
			want:    []string{"ConfigMap $NS/web: ", "cannot unmarshal number", "data"},
		},
		"a kind that is not served": {
			objects: []string{widget("v1", "")},
			want:    []string{"Widget $NS/w: the cluster does not serve the kind Widget"},
		},
		"a version that is not served": {
			objects: []string{strings.Replace(app(""), "apps/v1", "apps/v1beta2", 1)},
			want:    []string{"serves this kind as apps/v1, and not as apps/v1beta2"},
		},
		"a missing namespace": {
			objects: []string{configMap("a, namespace: $NS-none", "")},
			want:    []string{`namespaces "$NS-none" not found`, "Create the namespace"},
		},
		"an object with no name": {
			objects: []string{job("generateName: once-", "a")},
			want:    []string{"Job $NS/once-, metadata.name: only a hook"},
		},
		"a bad hook": {
			objects: []string{asHook(job("name: migrate", `""`), "post-upgrade", "")},
			want:    []string{"Job $NS/migrate, spec.template.spec.containers[0].image: Required value"},
		},
		"an admission policy": {
			prepare: func(r *rig) {
				r.Forbid("CREATE", "configmaps", "object.metadata.name != 'taboo'", func() error {
					taboo := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "taboo"}}
					return r.Client.Create(r.T.Context(), taboo, client.DryRunAll)
				})
			},
			objects: []string{configMap("taboo", "")},
			want:    []string{"ConfigMap $NS/taboo: ", "the house rules forbid it"},
		},
		"a webhook": {
			prepare: func(r *rig) {
				r.Admit("CREATE", func(_ string, response *admissionv1.AdmissionResponse) {
					response.Allowed, response.Result = false, &metav1.Status{Message: "not today"}
				})
			},
			objects: []string{app("")},
			want:    []string{"Deployment $NS/app: ", `"test.example.com" denied the request: not today`},
		},
		"a quota with no room": {
			prepare: func(r *rig) { limit(r, "configmaps: 1", "configmaps: 1") },
			objects: []string{configMap("a", "")},
			want:    []string{"1 problem", "ConfigMap $NS/a: ", "exceeded quota", "Raise the quota"},
		},
		"a quota with room for only one": {
			prepare: func(r *rig) { limit(r, "configmaps: 2", "configmaps: 1") },
			objects: []string{configMap("a", ""), configMap("b", "")},
			want: []string{"ResourceQuota $NS/quota, spec.hard.configmaps: " +
				"the quota is 2, 1 is used, and the change needs 2 more"},
		},
		"a quota with no room for the pods": {
			prepare: func(r *rig) { limit(r, "requests.cpu: 1", "requests.cpu: 0") },
			objects: []string{strings.Replace(app("resources: {requests: {cpu: 400m}},"), "selector:",
				"replicas: 3, selector:", 1)},
			want: []string{"spec.hard.requests.cpu", "needs 1200m more"},
		},
		"a quota that demands requests": {
			prepare: func(r *rig) { limit(r, "requests.cpu: 1", "requests.cpu: 0") },
			objects: []string{app("")}, want: []string{"its pods would be refused", "must specify requests.cpu"},
		},
		"a LimitRange": {
			prepare: func(r *rig) {
				r.Apply("{apiVersion: v1, kind: LimitRange, metadata: {name: small}, " +
					"spec: {limits: [{type: Container, max: {cpu: 1}}]}}")
			},
			objects: []string{app("resources: {limits: {cpu: 2}},")},
			want:    []string{"its pods would be refused", "maximum cpu usage"},
		},
		"the Pod Security level": {
			prepare: func(r *rig) {
				r.CLI(toolbox.Kubectl, "label", "namespace", r.Namespace, "pod-security.kubernetes.io/enforce=baseline")
			},
			objects: []string{app("securityContext: {privileged: true},")},
			want: []string{"Deployment $NS/app, spec.template: its pods would be refused",
				`violates PodSecurity "baseline`, "privileged"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := deployed(t)
			if test.prepare != nil {
				test.prepare(r)
			}
			r.Edit("web", having(test.objects...))
			r.Await("web", refusedByPreflight, test.want...)
			r.Equal("records", r.Records("web"), "1:deployed")
		})
	}
}

// actAs gives the release a ServiceAccount that may keep Helm's records and write ConfigMaps, and has further rules.
func actAs(r *rig, rules string) (spec string) {
	r.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: deployer}, rules: [` + rules + `
	{apiGroups: ["", coordination.k8s.io], resources: [secrets, configmaps, leases], verbs: ["*"]}]}
---
` + binding("deployer", "deployer"))
	return "serviceAccountName: deployer"
}

func binding(role, account string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %s-%s},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s},
			subjects: [{kind: ServiceAccount, name: %[2]s}]}`, role, account)
}

func TestThePreflightFindsMissingPermissions(t *testing.T) {
	r := newRig(t)
	start(r, "--min-retry-delay=100ms", "--max-retry-delay=1s")
	r.Create("web", noWait, actAs(r, `{apiGroups: [""], resources: [services], verbs: [get, create]},`),
		having(service("ports: [{port: 80}]")))
	r.AwaitRevision("web", 1)
	r.Edit("web", having(releasetest.Deployment("app", "")))
	r.Await("web", refusedByPreflight, "2 problems", "Deployment $NS/app: ", "permission to create it",
		"Service $NS/app: ", "permission to delete it")
	// It is tried again with no edit.
	actAs(r, `{apiGroups: ["", apps], resources: [services, deployments], verbs: ["*"]},`)
	r.AwaitRevision("web", 2)
}

func TestThePreflightAsksForNothingThatTheReleaseMakesFirst(t *testing.T) {
	testenv.Slow(t)
	const rbac = `{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [%s]},`
	role := func(resource string) string {
		return `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: made},
			rules: [{apiGroups: [""], resources: [` + resource + `], verbs: ["*"]}]}`
	}
	for name, spec := range map[string]func(r *rig) []string{
		"a CRD": func(*rig) []string {
			return []string{having(widgetsCRD("Namespaced", sizeField, servedV1), widget("v1", "size: 1"))}
		},
		"a CRD of the folder crds, with a new field": func(r *rig) []string {
			defineWidgets(r, widgetsCRD("Namespaced", "", servedV1))
			r.Repo.Add(r.App("1.0.1",
				map[string]string{"crds/widgets.yaml": "#\n" + widgetsCRD("Namespaced", sizeField, servedV1)}))
			return []string{"install: {crds: CreateReplace}", having(widget("v1", "size: 1"))}
		},
		"a namespace": func(*rig) []string {
			return []string{having("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-made}}",
				configMap("a, namespace: $NS-made", ""))}
		},
		"the target namespace": func(*rig) []string {
			return []string{"{targetNamespace: $NS-made, install: {createNamespace: true}}"}
		},
		"a Role": func(r *rig) []string {
			return []string{actAs(r, fmt.Sprintf(rbac, "get, create, patch")),
				having(role("configmaps"), binding("made", "app"))}
		},
		"its own permissions": func(r *rig) []string {
			return []string{
				actAs(r, fmt.Sprintf(rbac, `"*"`)+`{apiGroups: [""], resources: [services], verbs: [get]},`),
				having(role("services"), binding("made", "deployer"), service("ports: [{port: 80}]")),
			}
		},
		"a PriorityClass": func(*rig) []string {
			return []string{having("{apiVersion: scheduling.k8s.io/v1, "+
				"kind: PriorityClass, metadata: {name: $NS}, value: 1}",
				"{apiVersion: v1, kind: Pod, metadata: {name: a}, "+
					"spec: {priorityClassName: $NS, containers: [{name: a, image: a}]}}")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			start(r)
			r.Create("web", append(spec(r), noWait, "install: {remediation: {retries: 3}}")...)
			r.Await("web", "Ready=True")
			r.Equal("a pre-flight has failed", strings.Contains(r.Events("web"), "PreflightFailed"), false)
		})
	}
	t.Run("nor a dry run of a webhook that takes none", func(t *testing.T) {
		r := deployed(t)
		calls := make(chan struct{}, 1)
		r.Admit("CREATE", func(object string, response *admissionv1.AdmissionResponse) {
			if strings.Contains(object, `"name":"probe"`) {
				return
			}
			select {
			case calls <- struct{}{}:
				response.Allowed, response.Result = false, &metav1.Status{Message: "it does not support dry run"}
			default:
			}
		})
		r.Edit("web", having(releasetest.Deployment("app", "")))
		r.AwaitRevision("web", 2)
		r.Equal("a pre-flight has failed", strings.Contains(r.Events("web"), "PreflightFailed"), false)
	})
}

func TestThePreflightFindsWhatMayNotBeDeleted(t *testing.T) {
	r := newRig(t)
	start(r)
	const accounts = `{apiGroups: [""], resources: [serviceaccounts], verbs: [get, create]},`
	r.Create("web", noWait, actAs(r, accounts+`{apiGroups: [""], resources: [services], verbs: ["*"]},`),
		having(service("ports: [{port: 80}]")))
	r.AwaitRevision("web", 1)
	actAs(r, accounts)
	r.Edit("web", having(hook("ServiceAccount", "passing", "pre-upgrade", "hook-succeeded")))
	r.Await("web", refusedByPreflight, "2 problems", "Service $NS/app: ", "get and delete",
		"ServiceAccount $NS/passing: ")
}

func TestThePreflightFindsThatNoRecordCanBeStored(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", "storageNamespace: $NS-none")
	r.Await("web", refusedByPreflight, "Secret $NS-none/sh.helm.release.v1.web", "not found")
}

func TestNobodyIsAskedToApproveWhatCannotWork(t *testing.T) {
	r := newRig(t)
	r.Create("web", noWait, having(withSelector("old")))
	r.Equal("problem", byHand(t.Context(), r, quiet, release(r, "web")), "")
	r.Edit("web", having(withSelector("new")))
	says(r, newGatedRun(r, "refused").plan(true), "spec.selector: the field is immutable")
	r.Equal("plans", get(r, "releaseplans", "{.items}"), "[]")

	annotate(r, "recreate", "Deployment/app")
	g := approved(r, "recreating")
	says(r, planOf(r).Spec.Change.Diff, r.Expand("Deployment $NS/app will be deleted and created again"))
	annotate(r, "recreate", "*")
	says(r, g.apply(), "the annotation helmrun.dev/recreate has changed")
}

func TestThePreflightFollowsARepair(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	r.Create("web", noWait)
	r.AwaitRevision("web", 1)
	stop()
	// As a killed run leaves it.
	edit(r, "v1/Secret/sh.helm.release.v1.web.v1", `{"metadata": {"labels": {"status": "pending-install"}}}`)
	r.Edit("web", having(hook("ConfigMap", "early", "pre-install,pre-upgrade", ""), service("ports: [{port: 80000}]")))
	start(r)
	r.Await("web", refusedByPreflight, "spec.ports[0].port")
	r.Equal("the hook has run", r.Object("v1/ConfigMap/early") != nil, false)
}

func TestThePreflightRefusesNothingThatWouldWork(t *testing.T) {
	testenv.Slow(t)
	for name, change := range map[string]func(r *rig, port string){
		"a node port that a renamed release frees": func(r *rig, port string) {
			r.Edit("web", "releaseName: renamed",
				having(strings.Replace(service(port), "name: app", "name: renamed", 1)))
			r.Await("web", "Ready=True", "renamed.v1")
		},
		"a node port that a hook's last run frees": func(r *rig, port string) {
			r.Edit("web", having(asHook(service(port), "pre-upgrade", "")))
			r.AwaitRevision("web", 3)
		},
		"a node port that a recreated Service frees": func(r *rig, port string) {
			annotate(r, "recreate", "Service/app")
			r.Edit("web", having(service("loadBalancerClass: example.com/other, "+port)))
			r.AwaitRevision("web", 3)
		},
		"a null for what the cluster has filled in": func(r *rig, _ string) {
			r.Provision()
			r.Edit("web", having(releasetest.Claim("data")))
			r.AwaitBound("data")
			r.AwaitRevision("web", 3)
			r.Edit("web",
				having(strings.Replace(releasetest.Claim("data"), "accessModes:", "volumeName: null, accessModes:", 1)))
			r.AwaitRevision("web", 4)
		},
		"an admission policy's parameter that a hook makes": func(r *rig, _ string) {
			r.Apply(`{apiVersion: admissionregistration.k8s.io/v1,
				kind: ValidatingAdmissionPolicy, metadata: {name: $NS}, spec: {
				paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "true"}], matchConstraints: {
				namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
				resourceRules: [{apiGroups: [apps], apiVersions: [v1],
					operations: [CREATE], resources: [deployments]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $NS}, spec: {
				policyName: $NS, validationActions: [Deny], paramRef: {name: rules, parameterNotFoundAction: Deny}}}`)
			testenv.Eventually(r.T, releasetest.Patience, func() error {
				probe, err := manifest.Objects("#\n" + releasetest.Deployment("probe", ""))
				r.Must(err)
				probe[0].SetNamespace(r.Namespace)
				if err := r.Client.Create(r.T.Context(), probe[0],
					client.DryRunAll); !apply.LacksPolicyParameters(err) {
					return fmt.Errorf("the policy is not in force: %w", err)
				}
				return nil
			})
			r.Edit("web",
				having(hook("ConfigMap", "rules", "pre-upgrade", ""),
					asHook(job("name: pause", "a"), "pre-upgrade", ""),
					releasetest.Deployment("app", "")))
			finishJob(r)
			r.AwaitRevision("web", 3)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := deployed(t, having(service("type: LoadBalancer, ports: [{port: 80}]")))
			port := "type: LoadBalancer, ports: [{port: 80, nodePort: " + get(r, "svc/app", "{..nodePort}") + "}]"
			r.Edit("web", having(service(port)))
			r.AwaitRevision("web", 2)
			change(r, port)
			r.Equal("a pre-flight has failed", strings.Contains(r.Events("web"), "PreflightFailed"), false)
		})
	}
}

func TestThePolicyCanMakeThePreflightWarn(t *testing.T) {
	r := deployed(t)
	setPolicy(r, "{trustedNamespaces: ['*'], namespaces: [{match: $NS, preflight: warn}]}")
	r.Edit("web", having(service("ports: [{port: 80000}]")))
	r.Await("web", "Ready=False/UpgradeFailed", "spec.ports[0].port")
	annotate(r, "preflight", "enforce")
	r.Edit("web", "values: {message: again}")
	r.Await("web", refusedByPreflight)
	annotate(r, "preflight", "off")
	r.Await("web", "Stalled=True", `the annotation helmrun.dev/preflight is "off", but must be warn or enforce`)
}

func TestARollbackHasNoPreflight(t *testing.T) {
	r := deployed(
		t,
		"install: {disableOpenAPIValidation: true}",
		having(service("selecter: {a: b}, ports: [{port: 80}]")),
	)
	r.Edit("web", having(service("ports: [{port: 81}]")))
	r.AwaitRevision("web", 2)
	annotate(r, "rollback", "1")
	r.AwaitRecords("web", "1:superseded 2:superseded 3:deployed")
	r.Equal("the port", get(r, "svc/app", "{..port}"), "80")
}

func TestRecreate(t *testing.T) {
	t.Run("deletes the named object only when an immutable field changes", func(t *testing.T) {
		r := deployed(t, having(withSelector("old"), service("clusterIP: None, ports: [{port: 80}]")))
		r.Edit("web", having(withSelector("new"), service("ports: [{port: 80}]")))
		r.Await("web", refusedByPreflight, "2 problems")
		annotate(r, "recreate", "Deployment/app")
		r.Await("web", refusedByPreflight, "1 problem:", "Service $NS/app, spec.clusterIP: the field is immutable")
		annotate(r, "recreate", "Deployment/app, Service/app")
		r.AwaitRevision("web", 2)
		r.Equal("the selector", get(r, "deploy/app", "{.spec.selector.matchLabels.app}"), "new")
		r.Equal("the Service is headless", get(r, "svc/app", "{.spec.clusterIP}") == "None", false)
		uid := r.Object("v1/Service/app").GetUID()
		r.Edit("web", having(withSelector("new"), service("ports: [{port: 81}]")))
		r.AwaitRevision("web", 3)
		r.Equal("the Service", r.Object("v1/Service/app").GetUID(), uid)
	})
	t.Run("deletes nothing that could not be created again", func(t *testing.T) {
		r := deployed(t, having(withSelector("old")))
		uid := r.Object("apps/v1/Deployment/app").GetUID()
		r.Patch("web", "metadata: {annotations: {helmrun.dev/recreate: '*', helmrun.dev/preflight: warn}}")
		r.Edit("web", having(strings.Replace(withSelector("new"), "image: app", `image: ""`, 1)))
		r.Await("web", "Ready=False/UpgradeFailed", "image: Required value")
		r.Equal("the Deployment", r.Object("apps/v1/Deployment/app").GetUID(), uid)
	})
	t.Run("needs allow-delete for a protected object", func(t *testing.T) {
		r := newRig(t)
		r.Provision()
		start(r)
		r.Create("web", noWait, having(releasetest.Claim("data")))
		claim := r.AwaitBound("data")
		annotate(r, "recreate", "*")
		r.Edit("web", having(strings.Replace(releasetest.Claim("data"), "ReadWriteOnce", "ReadWriteMany", 1)))
		r.Await("web", refusedByPreflight, "bound to a volume",
			"helmrun.dev/allow-delete to PersistentVolumeClaim/data")
		r.Equal("the claim is intact", claim.Intact(), true)
		annotate(r, "allow-delete", "PersistentVolumeClaim/data")
		r.AwaitRevision("web", 2)
		r.Equal("its mode", get(r, "pvc/data", "{.spec.accessModes[0]}"), "ReadWriteMany")
	})
}

func TestThePreflightQuotesNoValueThatComesOfASecret(t *testing.T) {
	r := deployed(t)
	r.Secret("values", map[string][]byte{"values.yaml": []byte("password: open-sesame")})
	r.Edit("web", "valuesFrom: [{kind: Secret, name: values}]", having(
		service(`ports: [{port: 80, name: "{{ .Values.password | upper }}"}]`),
		configMap("key", `data: {"{{ .Values.password | upper }} x": a},`),
		configMap("web", `data: {port: 80, password: "{{ .Values.password | upper }}"},`)))
	hr := r.Await("web", refusedByPreflight, "spec.ports[0].name", "ConfigMap $NS/web", "ConfigMap $NS/key")
	r.Equal("the value is quoted", strings.Contains(status.Ready(hr).Message, "SESAME"), false)
}
