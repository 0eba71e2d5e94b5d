package helmrelease_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const clientSide = "install: {serverSideApply: false}"

// deployed returns a rig whose release web is at revision 1.
func deployed(t *testing.T, spec ...string) *rig {
	t.Helper()
	r := newRig(t)
	start(r)
	r.Create("web", append([]string{noWait}, spec...)...)
	r.AwaitRevision("web", 1)
	return r
}

func configMap(name, fields string) string {
	return "{" + fields + " apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

func service(spec string) string {
	return "{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {" + spec + "}}"
}

// widgetsCRD is a CRD in a group of the rig's own.
func widgetsCRD(scope, properties string, versions ...string) string {
	for i, version := range versions {
		versions[i] = fmt.Sprintf(`{name: %s, storage: %t, schema: {openAPIV3Schema: {type: object,
			properties: {spec: {type: object, properties: {%s}}}}}}`, version, i == 0, properties)
	}
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$NS.test},
		spec: {group: $NS.test, scope: ` + scope + `, names: {kind: Widget, plural: widgets},
		versions: [` + strings.Join(versions, ", ") + `]}}`
}

const (
	servedV1  = "v1, served: true"
	sizeField = "size: {type: integer}"
	widgetCRD = "apiextensions.k8s.io/v1/CustomResourceDefinition/widgets.$NS.test"
)

func widget(version, spec string) string {
	return "{apiVersion: $NS.test/" + version + ", kind: Widget, metadata: {name: w}, spec: {" + spec + "}}"
}

func defineWidgets(r *rig, crd string) {
	r.T.Helper()
	r.Apply(crd)
	r.AwaitCRD("widgets.$NS.test")
}

func get(r *rig, object, path string) string {
	r.T.Helper()
	return r.CLI(toolbox.Kubectl, "get", r.Expand(object), "-o", "jsonpath="+path)
}

func TestAnUpgradeLeavesWhatTheManifestSays(t *testing.T) {
	const (
		env      = "{range .spec.template.spec.containers[0].env[*]}{.name}={.value} {end}"
		ports    = "{range .spec.ports[*]}{.port}/{.protocol} {end}"
		repeated = `env: [{name: MODE, value: a}, {name: PORT, value: "1"}, {name: MODE, value: b}],`
		single   = `env: [{name: MODE, value: a}, {name: PORT, value: "1"}],`
		tcp, udp = "{name: tcp, port: 53}", "{name: udp, port: 53, protocol: UDP}"
	)
	app := func(container string) string { return releasetest.Deployment("app", container) }
	inPod := func(fields string) string { return strings.Replace(app(""), "containers:", fields+", containers:", 1) }
	secret := func(keys string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {" + keys + "}}"
	}
	cases := []struct{ name, before, after, object, path, want string }{
		{"a repeated variable goes", app(repeated), app(single), "deploy", env, "MODE=a PORT=1 "},
		{"a repeated variable comes", app(single), app(repeated), "deploy", env, "MODE=a PORT=1 MODE=b "},
		{
			"the UDP port goes",
			service("ports: [" + tcp + "," + udp + "]"),
			service("ports: [" + tcp + "]"),
			"svc",
			ports,
			"53/TCP ",
		},
		{
			"the TCP port goes",
			service("ports: [" + tcp + "," + udp + "]"),
			service("ports: [" + udp + "]"),
			"svc",
			ports,
			"53/UDP ",
		},
		{
			"a UDP port comes",
			service("ports: [" + tcp + "]"),
			service("ports: [" + tcp + "," + udp + "]"),
			"svc",
			ports,
			"53/TCP 53/UDP ",
		},
		{"a key of stringData goes", secret("a: x, b: z"), secret("a: x"), "secret", "{.data}", `{"a":"eA=="}`},
		{
			"the ServiceAccount goes",
			inPod("serviceAccountName: admin"),
			app(""),
			"deploy",
			"{..serviceAccountName}{..serviceAccount}",
			"",
		},
		{
			"its older field changes",
			inPod("serviceAccount: admin"),
			inPod("serviceAccount: app"),
			"deploy",
			"{..serviceAccountName}",
			"app",
		},
		{
			"the strategy leaves its default",
			app(""),
			strings.Replace(app(""), "selector:", "strategy: {type: Recreate}, selector:", 1),
			"deploy",
			"{.spec.strategy}",
			`{"type":"Recreate"}`,
		},
		{
			"a volume changes its source",
			inPod("volumes: [{name: v, configMap: {name: c}}]"),
			inPod("volumes: [{name: v, emptyDir: {}}]"),
			"deploy",
			"{..volumes}",
			`[{"emptyDir":{},"name":"v"}]`,
		},
		{
			"one address has two lists of names",
			app(""),
			inPod("hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}]"),
			"deploy",
			"{..hostnames}",
			`["a"] ["b"]`,
		},
		{
			"a limit becomes null",
			app("resources: {limits: {cpu: 1, memory: 1Gi}},"),
			app("resources: {limits: {cpu: null, memory: 1Gi}},"),
			"deploy",
			"{..limits}",
			`{"memory":"1Gi"}`,
		},
	}
	for method, spec := range map[string]string{"server-side": "{}", "client-side": clientSide} {
		t.Run(method, func(t *testing.T) {
			r := deployed(t, spec, "driftDetection: {mode: warn}")
			for i, c := range cases {
				r.Edit("web", having(c.before), fmt.Sprintf("values: {message: before%d}", i))
				r.AwaitRevision("web", 2*i+2)
				r.Edit("web", having(c.after))
				r.AwaitRevision("web", 2*i+3)
				r.Equal(c.name, get(r, c.object+"/app", c.path), c.want)
				r.Await("web", "Drifted=False", fmt.Sprintf("revision %d", 2*i+3))
			}
		})
	}
}

func TestAnUpgradeLeavesWhatOthersHaveAdded(t *testing.T) {
	for method, spec := range map[string]string{"server-side": "{}", "client-side": clientSide} {
		t.Run(method, func(t *testing.T) {
			r := deployed(t, spec, having(releasetest.Deployment("app", "env: [{name: OURS, value: a}],")))
			r.CLI(toolbox.Kubectl, "set", "env", "deploy/app", "THEIRS=b")
			r.CLI(toolbox.Kubectl, "scale", "deploy/app", "--replicas=3")
			r.Edit("web", having(releasetest.Deployment("app", "")))
			r.AwaitRevision("web", 2)
			r.Equal("variables and replicas", get(r, "deploy/app", "{..env[*].name} {.spec.replicas}"), "THEIRS 3")
		})
	}
}

func applyMethod(r *rig, revision int) string {
	r.T.Helper()
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: r.Namespace, Name: fmt.Sprint("sh.helm.release.v1.web.v", revision)}
	r.Must(r.Client.Get(r.T.Context(), key, &secret))
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	r.Must(err)
	var record map[string]any
	r.Must(json.NewDecoder(text).Decode(&record))
	return fmt.Sprint(record["apply_method"])
}

func TestAReleaseOfTheHelmCLIKeepsItsMethod(t *testing.T) {
	for name, test := range map[string]struct {
		helm    toolbox.Program
		methods string
		writers string
	}{
		"Helm 4": {toolbox.Helm4, "ssa ssa", "[helm:Apply]"},
		"Helm 3": {toolbox.Helm3, "<nil> csa", "[helm:Update helmrun:Update]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			secret := `{apiVersion: v1, kind: Secret, metadata: {name: app}, ` +
				`stringData: {a: x{{ if eq .Values.message "hello" }}, b: z{{ end }} }}`
			r.Repo.Add(r.App("1.0.1", map[string]string{"templates/secret.yaml": secret}))
			r.CLI(test.helm, "install", "web", "app", "--repo", r.Repo.URL)
			start(r)
			r.Create("web", "values: {message: changed}")
			r.AwaitRevision("web", 2)
			r.Equal("apply_method", applyMethod(r, 1)+" "+applyMethod(r, 2), test.methods)
			r.Equal("the Secret", get(r, "secret/app", "{.data}"), `{"a":"eA=="}`)
			var writers []string
			for _, entry := range r.Object("v1/ConfigMap/web").GetManagedFields() {
				writers = append(writers, entry.Manager+":"+string(entry.Operation))
			}
			r.Equal("the writers", slices.Sorted(slices.Values(writers)), test.writers)
		})
	}
}

func TestUnknownFields(t *testing.T) {
	misspelt := service("selecter: {app: web}, ports: [{port: 80}]")
	t.Run("are refused by name, by the action too", func(t *testing.T) {
		r := deployed(t)
		r.Edit("web", having(misspelt))
		r.Await("web", "Ready=False/PreflightFailed", "Service $NS/app, spec.selecter: unknown field")
		annotate(r, "preflight", "warn")
		r.Await("web", "Ready=False/UpgradeFailed", "Service $NS/app, spec.selecter: unknown field")
		r.Equal("the Service", r.Object("v1/Service/app") == nil, true)
		// The failed revision is not the deployed one, so it excuses nothing.
		r.Edit("web", "values: {message: again}")
		r.Await("web", "Ready=False/UpgradeFailed", ".v3 ", "spec.selecter")
	})
	for name, properties := range map[string]string{"of a CRD": sizeField, "of a CRD with no properties": ""} {
		t.Run(name, func(t *testing.T) {
			r := deployed(t)
			defineWidgets(r, widgetsCRD("Namespaced", properties, servedV1))
			annotate(r, "preflight", "warn")
			r.Edit("web", having(widget("v1", "colour: red")))
			r.Await("web", "Ready=False/UpgradeFailed", "Widget $NS/w, spec.colour: unknown field")
		})
	}
	t.Run("that are deployed block no hotfix", func(t *testing.T) {
		old := "{name: OLD, valeu: a}"
		r := deployed(
			t,
			"install: {disableOpenAPIValidation: true}",
			having(releasetest.Deployment("app", "env: ["+old+"],")),
		)
		r.Edit("web", having(releasetest.Deployment("app", "env: [{name: FIX, value: b}, "+old+"],")))
		r.AwaitRevision("web", 2)
		r.Equal("variables", get(r, "deploy/app", "{..env[*].name}"), "FIX OLD")
		r.Edit("web", having(releasetest.Deployment("app", "imagePulPolicy: Always, env: ["+old+"],")))
		hr := r.Await("web", "Ready=False/PreflightFailed", "1 problem:", "containers[0].imagePulPolicy")
		r.Equal("the old field is a problem", r.Has(hr, "Ready=False", "valeu"), false)
	})
}

func TestARefusedDeletionIsNoSuccess(t *testing.T) {
	r := deployed(t, having(configMap("precious", "")))
	lift := r.Forbid("DELETE", "configmaps", "oldObject.metadata.name != 'precious'", func() error {
		return r.Client.Delete(t.Context(), r.Object("v1/ConfigMap/precious"), client.DryRunAll)
	})
	r.Edit("web", having())
	r.Await("web", "Ready=False/PreflightFailed", "ConfigMap $NS/precious: it can't be deleted", "house rules")
	annotate(r, "preflight", "warn")
	r.Await("web", "Ready=False/UpgradeFailed", "deleting ConfigMap $NS/precious", "house rules")

	r.Must(r.Client.Delete(t.Context(), r.Get("web")))
	r.Await("web", "Ready=False/UninstallFailed", "deleting ConfigMap $NS/precious")
	lift()
	r.Patch("web", "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
	r.AwaitGone("v1/ConfigMap/precious")
}

func TestAFinalizerThatOutlastsTheTimeout(t *testing.T) {
	const held = "{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/slow]}}"
	t.Run("holds the HelmRelease and its records", func(t *testing.T) {
		r := deployed(t, "timeout: 1s", having(held, hook("ConfigMap", "farewell", "pre-delete", "")))
		r.Must(r.Client.Delete(t.Context(), r.Get("web")))
		r.Await("web", "Ready=False/UninstallFailed", "ConfigMap $NS/held is being deleted", "example.com/slow")
		r.Equal("records", r.Records("web"), "1:uninstalling")
		ran := r.Object("v1/ConfigMap/farewell").GetUID()
		edit(r, "v1/ConfigMap/held", `{"metadata": {"finalizers": null}}`)
		r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
		r.Equal("records", r.Records("web"), "")
		r.Equal("the hook has run once", r.Object("v1/ConfigMap/farewell").GetUID(), ran)
	})
	t.Run("is named by an upgrade, and awaited by the next", func(t *testing.T) {
		r := deployed(t, having(configMap("held", "")))
		// A finalizer of the chart's own would go with the next apply.
		edit(r, "v1/ConfigMap/held", `{"metadata": {"finalizers": ["example.com/slow"]}}`)
		r.Edit("web", having())
		r.AwaitRevision("web", 2)
		r.AwaitEvent("web", "ConfigMap $NS/held is being deleted, and waits for its finalizers: example.com/slow")
		r.Edit("web", having(configMap("held", "data: {new: one},")))
		r.AwaitRecords("web", "1:superseded 2:deployed 3:pending-upgrade")
		testenv.Eventually(t, releasetest.Patience, func() error {
			return r.Client.Patch(t.Context(), r.Object("v1/ConfigMap/held"),
				client.RawPatch("application/merge-patch+json", []byte(`{"metadata": {"finalizers": null}}`)))
		})
		r.AwaitRevision("web", 3)
		r.Equal("the object", r.Field("v1/ConfigMap/held", "data"), "map[new:one]")
	})
}

func TestAnAPIVersionThatIsRemoved(t *testing.T) {
	testenv.Slow(t)
	for _, scope := range []string{"Namespaced", "Cluster"} {
		for action, change := range map[string]func(r *rig){
			"upgrade": func(r *rig) {
				uid := get(r, "widgets.$NS.test/w", "{.metadata.uid}")
				r.Edit("web", having(widget("v1", "")))
				r.AwaitRevision("web", 3)
				r.Equal("the object", get(r, "widgets.$NS.test/w", "{.metadata.uid}{.spec.size}"), uid)
			},
			"drop": func(r *rig) {
				r.Edit("web", having())
				r.AwaitRevision("web", 3)
				r.Equal("widgets", get(r, "widgets.$NS.test", "{.items}"), "[]")
			},
			"uninstall": func(r *rig) {
				r.Delete("web")
				r.Equal("widgets", get(r, "widgets.$NS.test", "{.items}"), "[]")
			},
		} {
			for _, restart := range []bool{false, true} {
				t.Run(fmt.Sprint(scope, " ", action, " in a new process ", restart), func(t *testing.T) {
					r := newRig(t)
					stop := start(r)
					r.Create("web")
					r.AwaitRevision("web", 1)
					defineWidgets(r, widgetsCRD(scope, sizeField, servedV1, "v1beta1, served: true"))
					r.Edit("web", having(widget("v1beta1", "size: 1")))
					r.AwaitRevision("web", 2)
					r.Apply(widgetsCRD(scope, sizeField, servedV1, "v1beta1, served: false"))
					testenv.Eventually(t, releasetest.Patience, func() error {
						if strings.Contains(r.CLI(toolbox.Kubectl, "api-versions"), r.Expand("$NS.test/v1beta1")) {
							return errors.New("the version is still served")
						}
						return nil
					})
					if restart {
						stop()
						start(r)
					}
					change(r)
				})
			}
		}
	}
}

func TestTheFolderOfCRDs(t *testing.T) {
	t.Run("may hold any kind", func(t *testing.T) {
		r := newRig(t)
		start(r)
		role := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}"
		r.Repo.Add(
			r.App("1.0.1", map[string]string{"crds/more.yaml": "#\n" + role + "\n---\n" + configMap("beside", "")}),
		)
		r.Create("web")
		r.AwaitRevision("web", 1)
		r.Field("rbac.authorization.k8s.io/v1/ClusterRole/$NS")
		r.Field("v1/ConfigMap/beside")
	})
	t.Run("replaces nothing but CRDs", func(t *testing.T) {
		r := newRig(t)
		start(r)
		r.Apply(configMap("theirs", "data: {a: b},"))
		r.Repo.Add(r.App("1.0.1", map[string]string{"crds/more.yaml": "#\n" + configMap("theirs", "")}))
		r.Create("web", "install: {crds: CreateReplace}")
		r.AwaitRevision("web", 1)
		r.Equal("its data", r.Field("v1/ConfigMap/theirs", "data"), "map[a:b]")
	})
	t.Run("is no way past a gate", func(t *testing.T) {
		r := newRig(t)
		gated := r.NewNamespace()
		setPolicy(
			r,
			"{trustedNamespaces: ['*'], namespaces: [{match: "+gated.Namespace+
				", requiredPipeline: helm-release-gated}]}",
		)
		start(r)
		r.Repo.Add(
			r.App(
				"1.0.1",
				map[string]string{"crds/more.yaml": "#\n" + configMap("a, namespace: "+gated.Namespace, "")},
			),
		)
		r.Create("web")
		r.Await("web", "Ready=False/AccessDenied", "helm-release-gated")
		r.Equal("the object was made", gated.Object("v1/ConfigMap/a") != nil, false)
	})
	for name, objects := range map[string][]string{"with objects": {widget("v1", "size: 1")}, "with none": nil} {
		t.Run("takes a CRD from the templates, "+name, func(t *testing.T) {
			r := newRig(t)
			start(r)
			crd := widgetsCRD("Namespaced", sizeField, servedV1)
			r.Create(
				"web",
				"{chart: {spec: {version: 1.0.0}}, driftDetection: {mode: warn}}",
				having(append(objects, crd)...),
			)
			r.AwaitRevision("web", 1)
			before := r.Object(widgetCRD).GetUID()
			r.Repo.Add(r.App("2.0.0", map[string]string{"crds/widgets.yaml": "#\n" + crd}))
			r.Edit("web", "chart: {spec: {version: 2.0.0}}", having(objects...))
			r.AwaitRevision("web", 2)
			r.Await("web", "Drifted=False", "revision 2")
			after := r.Object(widgetCRD)
			r.Equal(
				"the CRD",
				fmt.Sprint(after.GetUID(), after.GetDeletionTimestamp() == nil),
				fmt.Sprint(before, true),
			)
			r.Equal("its objects", len(strings.Fields(get(r, "widgets.$NS.test", "{.items[*].kind}"))), len(objects))
		})
	}
}

func TestAClaimThatWaitsForItsFirstPodIsReady(t *testing.T) {
	claim := `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: backup},
		spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`
	class := func(r *rig, mode string) {
		r.Apply(
			"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, " +
				"provisioner: none, volumeBindingMode: " + mode + "}",
		)
	}
	t.Run("by its class", func(t *testing.T) {
		r := newRig(t)
		start(r)
		class(r, "WaitForFirstConsumer")
		r.Create("web", having(claim))
		r.AwaitRevision("web", 1)
		r.Await("web", "Healthy=True")
		edit(
			r,
			"v1/PersistentVolumeClaim/backup",
			`{"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "a"}}}`,
		)
		r.Await("web", "Healthy=False", "is not bound")
	})
	t.Run("by its event, where the class can't be read", func(t *testing.T) {
		r := newRig(t)
		start(r)
		r.Create("web", having(claim))
		r.AwaitObject("v1/PersistentVolumeClaim/backup")
		r.Apply(`{apiVersion: v1, kind: Event, metadata: {name: waits}, reason: WaitForFirstConsumer, involvedObject: {
			kind: PersistentVolumeClaim, namespace: $NS, name: backup, uid: "` +
			get(r, "pvc/backup", "{.metadata.uid}") +
			`"}}`)
		r.AwaitRevision("web", 1)
	})
	t.Run("but not one that should be bound at once", func(t *testing.T) {
		r := newRig(t)
		start(r)
		class(r, "Immediate")
		r.Create("web", "timeout: 1s", having(claim))
		r.Await("web", "Ready=False/InstallFailed", "is not bound")
	})
}

func TestHealthAfterAFailedUpgrade(t *testing.T) {
	t.Run("that was half applied", func(t *testing.T) {
		r := deployed(t, having(service("ports: [{port: 80}]")))
		annotate(r, "preflight", "warn")
		r.Edit("web", "values: {message: new}", having(service("ports: [{port: 80000}]")))
		r.Await("web", "Ready=False/UpgradeFailed")
		r.Equal("what was written first", r.Message("web"), "new")
		r.Await("web", "Healthy=False", "Revision 2: ", "failed before all were known to be written")
	})
	t.Run("that wrote nothing", func(t *testing.T) {
		r := deployed(t)
		r.Edit("web", "{timeout: 1s, values: {jobs: {migrate: {hook: pre-upgrade, script: 'true'}}}}")
		r.Await("web", "Ready=False/UpgradeFailed")
		r.Request("web")
		r.Await("web", "Healthy=True", "Revision 1: ")
	})
}
