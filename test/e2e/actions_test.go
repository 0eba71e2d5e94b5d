package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// object is the part of a spec that has the chart make one more object.
func object(name, template string) string {
	return fmt.Sprintf("values: {objects: {%s: %q}}", name, template)
}

func TestJobsAndHooks(t *testing.T) {
	testenv.Slow(t)
	for name, test := range map[string]struct {
		run       func(*testing.T, func(*rig))
		job, spec string
		ready     string
	}{
		"a hook": {mainPath, "{hook: post-install, script: 'true', ttl: 0}", "", "Ready=True"},
		"a failing hook": {locally, "{hook: pre-install, script: 'exit 3', ttl: 0}", "",
			"Ready=False/InstallFailed"},
		"a hook with waiting off": {locally, "{hook: pre-install, script: 'exit 3'}", "install: {disableWait: true}",
			"Ready=False/InstallFailed"},
		"hooks off": {locally, "{hook: pre-install, script: 'exit 3'}", "install: {disableHooks: true}",
			"Ready=True"},
		"a Job":         {locally, "{script: 'true', ttl: 0}", "", "Ready=True"},
		"a failing Job": {locally, "{script: 'exit 3', ttl: 0}", "", "Ready=False/InstallFailed"},
		"a Job that is not awaited": {locally, "{script: 'sleep 600'}", "install: {disableWaitForJobs: true}",
			"Ready=True"},
	} {
		t.Run(name, func(t *testing.T) {
			test.run(t, func(r *rig) {
				r.Create("web", "values: {jobs: {work: "+test.job+"}}", test.spec)
				hr := r.Await("web", test.ready)
				if strings.Contains(test.ready, "False") {
					r.Expect(hr, test.ready, "Job $NS/work", "failed")
				}
			})
		})
	}
}

func TestUpgradeSwitches(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("web", "upgrade: {disableWait: true, disableHooks: true}")
		r.AwaitRevision("web", 1)
		r.Edit("web", "values: {workload: unready, jobs: {migrate: {hook: pre-upgrade, script: 'exit 1'}}}")
		r.AwaitRevision("web", 2)
		r.Equal("the hook", r.Object("batch/v1/Job/migrate") == nil, true)

		r.CLI(toolbox.Kubectl, "patch", "configmap", "web", "-p", `{"data": {"added": "by hand"}}`)
		r.Edit("web", "values: {message: patched}")
		r.AwaitRevision("web", 3)
		r.Equal("a stranger's field after a patch", r.Field("v1/ConfigMap/web", "data", "added"), "by hand")
		r.Edit("web", "{upgrade: {force: true}, values: {message: replaced}}")
		r.AwaitRevision("web", 4)
		r.Equal("a stranger's field after a forced upgrade", r.Field("v1/ConfigMap/web", "data", "added"), nil)
	})
}

func TestSchemaValidationCanBeSkipped(t *testing.T) {
	locally(t, func(r *rig) {
		r.Repo.Add(
			r.App(
				"2.0.0",
				map[string]string{"values.schema.json": fmt.Sprintf(`{"$ref": "http://%s:1/schema.json"}`, r.Host)},
			),
		)
		r.Create("web", "")
		r.Await("web", "Ready=False/InstallFailed", r.Host+":1/schema.json", "disableSchemaValidation")
		r.Edit("web", "{install: {disableSchemaValidation: true}, upgrade: {disableSchemaValidation: true}}")
		r.AwaitRevision("web", 1)
		r.Edit("web", "values: {message: new}")
		r.AwaitRevision("web", 2)
	})
}

func TestTakingOwnership(t *testing.T) {
	locally(t, func(r *rig) {
		r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {message: by hand}}")
		r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: later}, data: {owner: by hand}}")
		r.Create("web", "{install: {disableTakeOwnership: true}, upgrade: {disableTakeOwnership: true}}")
		r.Await("web", "Ready=False/InstallFailed", "ConfigMap $NS/web", "disableTakeOwnership")
		r.Edit("web", "install: null")
		r.AwaitRevision("web", 1)
		r.Equal("message", r.Message("web"), "hello")

		r.Edit(
			"web",
			object("later", "{apiVersion: v1, kind: ConfigMap, metadata: {name: later}, data: {owner: chart}}"),
		)
		r.Await("web", "Ready=False/UpgradeFailed", "ConfigMap $NS/later")
		r.Edit("web", "upgrade: null")
		r.AwaitRevision("web", 2)
		r.Equal("the adopted object", r.Field("v1/ConfigMap/later", "data", "owner"), "chart")
	})
}

func TestUninstallSettings(t *testing.T) {
	testenv.Slow(t)
	t.Run("kept history", func(t *testing.T) {
		locally(t, func(r *rig) {
			r.Create("web", "uninstall: {keepHistory: true}")
			r.AwaitRevision("web", 1)
			r.Delete("web")
			r.Equal("records", r.Records("web"), "1:uninstalled")
			r.Create("web", "")
			r.Await("web", "Ready=False/InstallFailed", "spec.install.replace")
			r.Edit("web", "install: {replace: true}")
			r.Await("web", "Ready=True/InstallSucceeded", "web.v2")
		})
	})
	t.Run("orphans", func(t *testing.T) {
		locally(t, func(r *rig) {
			r.Create(
				"web",
				"{values: {workload: unready}, install: {disableWait: true}, uninstall: {deletionPropagation: orphan}}",
			)
			r.AwaitRevision("web", 1)
			r.CLI(toolbox.Kubectl, "wait", "deployment/web", "--for=jsonpath={.status.replicas}=1", "--timeout=3m")
			r.Delete("web")
			r.Equal("the Deployment", r.Object("apps/v1/Deployment/web") == nil, true)
			r.Equal(
				"ReplicaSets",
				strings.Count(r.CLI(toolbox.Kubectl, "get", "replicasets", "-o=name"), "replicaset.apps/web-"),
				1,
			)
		})
	})
	t.Run("a failing hook", func(t *testing.T) {
		locally(t, func(r *rig) {
			r.Create("web", "values: {jobs: {farewell: {hook: pre-delete, script: 'exit 3'}}}")
			r.Must(r.Client.Delete(r.T.Context(), r.AwaitRevision("web", 1)))
			r.Await("web", "Ready=False/UninstallFailed", "Job $NS/farewell")
			r.Edit("web", "uninstall: {disableHooks: true}")
			r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
			r.Equal("records", r.Records("web"), "")
		})
	})
	t.Run("an object that lingers", func(t *testing.T) {
		locally(t, func(r *rig) {
			lingering := func(name string) string {
				return object(
					"a",
					"{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+", finalizers: [example.test/hold]}}",
				)
			}
			r.Create("hasty", lingering("a"), "uninstall: {disableWait: true}")
			r.Create("patient", lingering("b"))
			r.AwaitRevision("hasty", 1)
			r.Must(r.Client.Delete(r.T.Context(), r.AwaitRevision("patient", 1)))
			r.Delete("hasty")
			r.AwaitRecords("patient", "1:uninstalling")
			r.CLI(
				toolbox.Kubectl,
				"patch",
				"configmap",
				"a",
				"b",
				"--type=merge",
				"-p",
				`{"metadata": {"finalizers": null}}`,
			)
			r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/patient")
		})
	})
}

func TestPostRenderers(t *testing.T) {
	const spec = `
values:
  workload: unready
  objects:
    hook: "{apiVersion: v1, kind: ConfigMap, ` +
		`metadata: {name: hook, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}}"
install: {disableWait: true}
upgrade: {disableWait: true}
commonMetadata: {labels: {team: a}, annotations: {note: b}}
postRenderers:
  - kustomize:
      patches: [{patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {first: one}}}"}]
      images: [{name: "$IMAGE_NAME", newTag: other}]
  - kustomize:
      patches:
        - target: {kind: "Deployment|ConfigMap"}
          patch: "{kind: any, metadata: {name: any, labels: {second: two}}}"
`
	anyEngine(t, func(r *rig) {
		r.Create("web", strings.Replace(spec, "$IMAGE_NAME", r.Image[:strings.LastIndex(r.Image, ":")], 1))
		hr := r.AwaitRevision("web", 1)
		web := r.Object("apps/v1/Deployment/web")
		labels := web.GetLabels()
		r.Equal(
			"metadata",
			[]string{labels["first"], labels["second"], labels["team"], web.GetAnnotations()["note"]},
			"[one two a b]",
		)
		r.Equal(
			"image",
			strings.Contains(fmt.Sprint(r.Field("apps/v1/Deployment/web", "spec", "template")), "busybox:other"),
			true,
		)
		r.Equal(
			"the pods' labels",
			r.Field("apps/v1/Deployment/web", "spec", "template", "metadata", "labels"),
			"map[app:web]",
		)
		r.Equal("the hook", r.Object("v1/ConfigMap/hook").GetLabels()["second"], "two")
		r.Equal(
			"digests",
			hr.Status.ObservedPostRenderersDigest != "" && hr.Status.ObservedCommonMetadataDigest != "",
			true,
		)

		r.Edit("web", "{commonMetadata: {labels: {team: changed}}, postRenderStrategy: nohooks}")
		r.AwaitRevision("web", 2)
		r.Equal("label", r.Object("apps/v1/Deployment/web").GetLabels()["team"], "changed")
		r.Equal("the hook's labels", r.Object("v1/ConfigMap/hook").GetLabels(), "map[]")
	})
}

// withCRD publishes a version of the chart with a CRD that is this namespace's own, and one object of that kind.
func withCRD(r *rig, version string) {
	r.Repo.Add(r.App(version, map[string]string{
		"crds/widget.yaml": `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.$NS.test, annotations: {from: "` + version + `"}}
spec:
  group: $NS.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`,
		"templates/widget.yaml": `{{- if .Capabilities.APIVersions.Has "$NS.test/v1/Widget" }}
apiVersion: $NS.test/v1
kind: Widget
metadata: {name: one}
spec: {size: small}
{{- end }}`,
	}))
}

const (
	widgetCRD = "apiextensions.k8s.io/v1/CustomResourceDefinition/widgets.$NS.test"
	widget    = "$NS.test/v1/Widget/one"
)

func TestCRDPolicies(t *testing.T) {
	testenv.Slow(t)
	anyEngine(t, trusted(func(r *rig) {
		for _, version := range []string{"2.0.0", "3.0.0", "4.0.0"} {
			withCRD(r, version)
		}
		r.Create("web", "{chart: {spec: {version: 2.0.0}}, install: {crds: Skip}}")
		r.AwaitRevision("web", 1)
		r.Equal("a skipped CRD", r.Object(widgetCRD) == nil, true)

		r.Edit("web", "values: {message: new}")
		hr := r.AwaitRevision("web", 2)
		r.Equal("the CRD's owner", r.Object(widgetCRD).GetLabels()[names.OriginNameLabel], "web")
		r.Equal(
			"the inventory has the CRD",
			strings.Contains(fmt.Sprint(hr.Status.Inventory), "_widgets."+r.Namespace+".test_apiextensions.k8s.io_"),
			true,
		)

		r.CLI(
			toolbox.Kubectl,
			"patch",
			"widgets."+r.Namespace+".test",
			"one",
			"--type=merge",
			"-p",
			`{"spec": {"size": "edited"}}`,
		)
		r.Edit("web", "chart: {spec: {version: 3.0.0}}")
		r.AwaitRevision("web", 3)
		r.Equal("the CRD by default", r.Object(widgetCRD).GetAnnotations()["from"], "2.0.0")
		r.Equal("a custom resource, patched three-way", r.Field(widget, "spec", "size"), "small")

		r.Edit("web", "{chart: {spec: {version: 4.0.0}}, upgrade: {crds: CreateReplace}}")
		r.AwaitRevision("web", 4)
		r.Equal("the replaced CRD", r.Object(widgetCRD).GetAnnotations()["from"], "4.0.0")

		// A release whose kind has gone can still be removed.
		r.Remove(widgetCRD)
		r.AwaitGone(widgetCRD)
		r.Delete("web")
	}))
}

func TestHealthCheckExpressions(t *testing.T) {
	locally(t, trusted(func(r *rig) {
		withCRD(r, "2.0.0")
		r.Create(
			"web",
			`healthCheckExprs: [{apiVersion: $NS.test/v1, kind: Widget, `+
				`current: "status.phase == 'Up'", failed: "status.phase == 'Down'"}]`,
		)
		phase := func(phase string) {
			r.CLI(
				toolbox.Kubectl,
				"patch",
				"widgets."+r.Namespace+".test",
				"one",
				"--type=merge",
				"-p",
				`{"status": {"phase": "`+phase+`"}}`,
			)
		}
		r.AwaitRecords("web", "1:pending-install")
		r.AwaitObject(widget)
		r.Expect(r.Get("web"), "Reconciling=True/Progressing")
		phase("Down")
		r.Await("web", "Ready=False/InstallFailed", "Widget $NS/one")
		phase("Up")
		r.Request("web", "reset")
		r.AwaitRevision("web", 2)
		r.Delete("web")
		r.Remove(widgetCRD)
	}))
}

func TestServerSideApply(t *testing.T) {
	data := func(keys string) string {
		return object("data", "{apiVersion: v1, kind: ConfigMap, metadata: {name: data}, data: {"+keys+"}}")
	}
	applied := func(r *rig) bool {
		for _, entry := range r.Object("v1/ConfigMap/data").GetManagedFields() {
			if strings.Contains(entry.FieldsV1.String(), "f:fresh") {
				return entry.Operation == metav1.ManagedFieldsOperationApply
			}
		}
		r.T.Fatal("nobody manages a field called fresh")
		return false
	}
	for name, test := range map[string]struct {
		install, upgrade string
		first, second    bool
	}{
		"server-side by default": {"null", "auto", true, true},
		"client-side throughout": {"false", "auto", false, false},
		"server-side throughout": {"true", "auto", true, true},
		"to server-side":         {"false", "enabled", false, true},
		"to client-side":         {"true", "disabled", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			locally(t, func(r *rig) {
				r.Create(
					"web",
					data("fresh: a, dropped: b"),
					object("gone", "{apiVersion: v1, kind: ConfigMap, metadata: {name: gone}}"),
					fmt.Sprintf(
						"{install: {serverSideApply: %s}, upgrade: {serverSideApply: %s}}",
						test.install,
						test.upgrade,
					),
				)
				r.AwaitRevision("web", 1)
				r.Equal("the install was server-side", applied(r), test.first)
				r.CLI(
					toolbox.Kubectl,
					"patch",
					"configmap",
					"data",
					"-p",
					`{"data": {"other": "c", "fresh": "edited"}}`,
				)

				r.Edit("web", data("fresh: d"), "values: {objects: {gone: null}}")
				r.AwaitRevision("web", 2)
				r.Equal("the upgrade was server-side", applied(r), test.second)
				r.Equal("data", r.Field("v1/ConfigMap/data", "data"), "map[fresh:d other:c]")
				r.Equal("a dropped object", r.Object("v1/ConfigMap/gone") == nil, true)
			})
		})
	}
	t.Run("rollback", func(t *testing.T) {
		locally(t, func(r *rig) {
			r.Create(
				"web",
				data("fresh: a"),
				"{install: {serverSideApply: true}, upgrade: {remediation: {remediateLastFailure: true}}}",
			)
			r.AwaitRevision("web", 1)
			r.Edit("web", unready, data("fresh: b, added: c"))
			r.Await("web", "Remediated=True/RollbackSucceeded")
			r.Equal("the rollback was server-side", applied(r), true)
			r.Equal("data", r.Field("v1/ConfigMap/data", "data"), "map[fresh:a]")
		})
	})
}
