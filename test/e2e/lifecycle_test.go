package e2e

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestInstallUpgradeAndDelete(t *testing.T) {
	mainPath(t, func(r *rig) {
		r.Create("web", "values: {workload: ready}")
		r.CLI(toolbox.Kubectl, "wait", "hr/web", "--for=condition=Ready", "--timeout=3m")
		hr := r.Get("web")
		r.Expect(
			hr,
			"Ready=True/InstallSucceeded",
			"Helm install succeeded for release $NS/web.v1 with chart app@1.0.0",
		)
		r.Expect(hr, "Released=True/InstallSucceeded")
		r.ExpectPlain(hr)
		r.Equal("ready pods", r.Field("apps/v1/Deployment/web", "status", "readyReplicas"), 1)
		r.Equal("inventory", hr.Status.Inventory.Entries, "[{$NS_web__ConfigMap v1} {$NS_web_apps_Deployment v1}]")
		s, latest := hr.Status, hr.Status.History.Latest()
		r.Equal(
			"status",
			[]any{
				s.ObservedGeneration,
				s.LastAttemptedGeneration,
				s.LastAttemptedRevision,
				s.LastAttemptedReleaseAction,
				s.StorageNamespace,
			},
			"[1 1 1.0.0 install $NS]",
		)
		r.Equal(
			"snapshot",
			[]any{
				latest.FullReleaseName(),
				latest.VersionedChartName(),
				latest.Status,
				latest.Action,
				latest.ConfigDigest,
			},
			[]any{"$NS/web.v1", "app@1.0.0", "deployed", "install", s.LastAttemptedConfigDigest},
		)
		for _, object := range []string{"v1/ConfigMap/web", "apps/v1/Deployment/web"} {
			labels := r.Object(object).GetLabels()
			r.Equal(object+"'s owner", labels[names.OriginNamespaceLabel]+"/"+labels[names.OriginNameLabel], "$NS/web")
		}
		if table := r.CLI(toolbox.Kubectl, "get", "hr"); !strings.Contains(table, "True    Helm install succeeded") {
			r.T.Errorf("kubectl get hr gave:\n%s", table)
		}
		r.AwaitEvent("web", "Normal InstallSucceeded Helm install succeeded")

		r.Edit("web", "values: {message: changed, workload: null}")
		hr = r.Await("web", "Ready=True/UpgradeSucceeded", "web.v2")
		r.Equal("message", r.Message("web"), "changed")
		r.Equal("history", []any{len(hr.Status.History), hr.Status.History[1].Status}, "[2 superseded]")
		r.Equal("inventory", hr.Status.Inventory.Entries, "[{$NS_web__ConfigMap v1}]")
		r.AwaitGone("apps/v1/Deployment/web")
		r.Equal("runs", r.Runs("web"), 2)

		r.Delete("web")
		r.Equal("records", r.Records("web"), "")
		r.Equal("ConfigMap", r.Object("v1/ConfigMap/web") == nil, true)
		r.Equal("lock", r.Object("coordination.k8s.io/v1/Lease/helmrun.web") == nil, true)
	})
}

func TestNoRunWithoutAChange(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Create("web", "interval: 1s")
		r.AwaitRevision("web", 1)

		r.Edit("web", "{timeout: 1m, maxHistory: 3}")
		r.Patch("web", "metadata: {labels: {team: a}}")
		r.Equal("observed generation", r.AwaitRevision("web", 1).Status.ObservedGeneration, 2)

		// The monitor writes the status too.
		r.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			hr := r.Get("web")
			hr.Status = helmv2.HelmReleaseStatus{
				Conditions: []metav1.Condition{*meta.FindStatusCondition(hr.Status.Conditions, "LastRun")},
			}
			return r.Client.Status().Update(r.T.Context(), hr)
		}))
		hr := r.AwaitRevision("web", 1)
		r.Equal("rebuilt history", hr.Status.History.Latest().FullReleaseName(), "$NS/web.v1")
		r.Equal("runs", r.Runs("web"), 1)
		r.Equal("records", r.Records("web"), "1:deployed")
	})
}

func TestOtherConditionsSurvive(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Create("web", "suspend: true")
		r.AwaitObserved("web")
		r.PatchStatus(
			"web",
			`conditions: [{type: Approved, status: "True", reason: ByTeam, `+
				`message: ok, lastTransitionTime: "2026-01-01T00:00:00Z"}]`,
		)
		r.Edit("web", "suspend: false")
		hr := r.AwaitRevision("web", 1)
		r.Equal("the other condition", meta.IsStatusConditionTrue(hr.Status.Conditions, "Approved"), true)
	})
}

func TestANewVersionInTheRangeIsInstalled(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Apply(
			`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, ` +
				`metadata: {name: charts}, spec: {interval: 1s, url: "` + r.Repo.URL + `"}}`,
		)
		r.Create("web", "chart: {spec: {version: 1.x}}")
		r.AwaitRevision("web", 1)
		r.Repo.Add(r.App("1.1.0"), r.App("2.0.0"))
		r.Await("web", "Ready=True/UpgradeSucceeded", "web.v2 with chart app@1.1.0")
		r.AwaitEvent("web", "Normal NewChartVersion Found chart app@1.1.0")
		r.Equal("runs", r.Runs("web"), 2)

		r.Patch("web", "metadata: {annotations: {helmrun.dev/source-revision: 1.0.0}}")
		r.Await("web", "Ready=True", "web.v3 with chart app@1.0.0")
		r.Patch("web", "metadata: {annotations: {helmrun.dev/source-revision: 2.0.0}}")
		r.Await("web", "Ready=False", "2.0.0", "1.x")
	})
}

func TestNamespacesAndNames(t *testing.T) {
	anyEngine(t, trusted(func(r *rig) {
		storage, target := r.Trusted(), r.In(r.Namespace+"-t")
		r.Create(
			"web",
			fmt.Sprintf(
				"{targetNamespace: %s, storageNamespace: %s, install: {createNamespace: true}}",
				target.Namespace,
				storage.Namespace,
			),
		)
		hr := r.AwaitRevision("web", 1)
		release := hr.Status.History.Latest().Name
		r.Equal("release name", release, names.Shorten(target.Namespace+"-web", 53))
		r.Equal("records", storage.Records(release)+"|"+target.Records(release)+"|"+r.Records(release), "1:deployed||")
		r.Equal("message", target.Message(release), "hello")

		r.Delete("web")
		r.Equal("records", storage.Records(release), "")
		r.Equal("the namespace's phase", r.Field("v1/Namespace/"+target.Namespace, "status", "phase"), "Active")
		r.Remove("v1/Namespace/" + target.Namespace)
	}))
}

func TestLongNames(t *testing.T) {
	anyEngine(t, func(r *rig) {
		name := strings.Repeat("long.", 14) + "name"
		r.Create(name, "{targetNamespace: $NS, test: {enable: true}, values: {tests: {check: 'true'}}}")
		hr := r.Await(name, "Ready=True/TestSucceeded")
		release := hr.Status.History.Latest().Name
		r.Equal("length of the release's name", len(release) <= 53, true)
		r.Equal("label", r.Object("v1/ConfigMap/" + release).GetLabels()[names.OriginNameLabel], names.LabelValue(name))
		r.Equal("runs", r.Runs(name), 1)
		r.Delete(name)
		r.Equal("records", r.Records(release), "")
	})
}

func TestMaxHistory(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("web", "{maxHistory: 2, releaseName: short}")
		for revision := 1; revision < 4; revision++ {
			r.AwaitRevision("web", revision)
			r.Edit("web", fmt.Sprint("values: {message: m", revision, "}"))
		}
		r.AwaitRevision("web", 4)
		r.Equal("records", r.Records("short"), "3:superseded 4:deployed")
	})
}

func TestHelmCLIsWorkOnOurReleases(t *testing.T) {
	for name, helm := range map[string]toolbox.Program{"helm3": toolbox.Helm3, "helm4": toolbox.Helm4} {
		t.Run(name, func(t *testing.T) {
			anyEngine(t, func(r *rig) {
				r.Create("web", "values: {message: first}")
				r.AwaitRevision("web", 1)
				r.Edit("web", "values: {message: second}")
				r.AwaitRevision("web", 2)
				for command, want := range map[string]string{
					"list": "app-1.0.0", "status web": "STATUS: deployed", "history web": "superseded",
					"get values web": "message: second", "get manifest web": "kind: ConfigMap",
					"get metadata web": "REVISION: 2",
				} {
					if got := r.CLI(helm, strings.Fields(command)...); !strings.Contains(got, want) {
						r.T.Errorf("helm %s lacks %q:\n%s", command, want, got)
					}
				}

				r.Edit("web", "suspend: true")
				r.AwaitObserved("web")
				r.CLI(helm, "rollback", "web", "1")
				r.Equal("message after the CLI's rollback", r.Message("web"), "first")
				r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")

				r.Edit("web", "suspend: false")
				r.AwaitRevision("web", 4)
				r.Equal("message", r.Message("web"), "second")
			})
		})
	}
}

func TestBadInputLeavesTheReleaseAloneAndHeals(t *testing.T) {
	testenv.Slow(t)
	const schema = `{"properties": {"message": {"type": "string"}}}`
	for _, test := range []struct {
		name, spec, condition string
		texts                 []string
		// heal removes the cause without editing the HelmRelease, where that is possible.
		// A release must notice by itself.
		heal func(*rig)
		fix  string
	}{
		{name: "source", spec: "chart: {spec: {sourceRef: {name: later}}}", condition: "Ready=False/SourceNotReady",
			texts: []string{"HelmRepository $NS/later"},
			heal:  func(r *rig) { repository(r, "later", r.Repo.URL) }},
		{name: "chart", spec: "chart: {spec: {chart: typo}}", condition: "Ready=False/SourceNotReady",
			texts: []string{"typo"},
			fix:   "chart: {spec: {chart: app}}"},
		{name: "version", spec: "chart: {spec: {version: 3.0.0}}", condition: "Ready=False/SourceNotReady",
			texts: []string{"3.0.0", "1.0.0"},
			heal:  func(r *rig) { r.Repo.Add(r.App("3.0.0")) }},
		{name: "repository", spec: "chart: {spec: {sourceRef: {name: dead}}}", condition: "Ready=False/SourceNotReady",
			texts: []string{"connection refused"},
			heal:  func(r *rig) { repository(r, "dead", r.Repo.URL) }},
		{name: "values", spec: "valuesFrom: [{kind: ConfigMap, name: later}]", condition: "Ready=False/ValuesError",
			texts: []string{"ConfigMap $NS/later"},
			heal: func(r *rig) {
				r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: later}, data: {values.yaml: 'a: b'}}")
			}},
		{name: "template", spec: `values: {objects: {a: '{{ fail "no such thing" }}'}}`,
			condition: "Ready=False/UpgradeFailed", texts: []string{"no such thing"},
			fix: "values: {objects: null}"},
		{name: "schema", spec: "values: {message: 3}", condition: "Ready=False/UpgradeFailed",
			texts: []string{"message", "string"},
			fix:   "values: {message: new}"},
		{name: "kind",
			spec:      "values: {objects: {a: '{apiVersion: nowhere.test/v1, kind: Thing, metadata: {name: a}}'}}",
			condition: "Ready=False/PreflightFailed", texts: []string{"Thing"}, fix: "values: {objects: null}"},
		{name: "unsupported", spec: "chart: {spec: {verify: {provider: notation}}}",
			condition: "Stalled=True/Unsupported", texts: []string{"notation"},
			fix: "chart: {spec: {verify: null}}"},
		{name: "drift-rule", spec: "driftDetection: {mode: warn, ignore: [{paths: [spec]}]}", condition: "Stalled=True",
			texts: []string{"spec.driftDetection.ignore[0]"},
			fix:   "driftDetection: null"},
		{name: "patch",
			spec: "postRenderers: [{kustomize: {patches: [{patch: '[{op: remove, path: /nowhere}]', " +
				"target: {kind: ConfigMap}}]}}]",
			condition: "Ready=False/UpgradeFailed", texts: []string{"spec.postRenderers[0].kustomize.patches[0]"},
			fix: "postRenderers: null"},
		{name: "health-expression", spec: "healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: 'a +'}]",
			condition: "Stalled=True/InvalidCELExpression", texts: []string{"spec.healthCheckExprs[0].current"},
			fix: "healthCheckExprs: null"},
		{name: "ready-expression", spec: "dependsOn: [{name: db, readyExpr: 'dep.'}]",
			condition: "Stalled=True/InvalidCELExpression", texts: []string{"spec.dependsOn[0].readyExpr"},
			fix: "dependsOn: null"},
		{name: "target-path",
			spec:      "valuesFrom: [{kind: ConfigMap, name: web, valuesKey: message, targetPath: 'a..b'}]",
			condition: "Ready=False/ValuesError", texts: []string{"spec.valuesFrom[0]", "targetPath"},
			fix: "valuesFrom: null"},
		{name: "kubeconfig", spec: "kubeConfig: {secretRef: {name: nowhere}}",
			condition: "Ready=False/RESTClientError",
			texts:     []string{"spec.kubeConfig.secretRef", "Secret $NS/nowhere"}, fix: "kubeConfig: null"},
	} {
		t.Run(test.name, func(t *testing.T) {
			run := locally
			if test.name == "template" || test.name == "schema" {
				// The rest are found before any run starts.
				run = mainPath
			}
			run(t, func(r *rig) {
				r.Repo.Add(r.App("1.0.0", map[string]string{"values.schema.json": schema}))
				repository(r, "dead", "http://"+r.Host+":1")
				r.Create("web", "")
				r.AwaitRevision("web", 1)

				r.Edit("web", "values: {message: new}", test.spec)
				r.Expect(r.Await("web", test.condition, test.texts...), "Ready=False", test.texts...)
				r.Equal("records", r.Records("web"), "1:deployed")
				r.Equal("message", r.Message("web"), "hello")
				r.AwaitEvent("web", "Warning")

				if test.heal != nil {
					test.heal(r)
				} else {
					r.Edit("web", test.fix)
				}
				hr := r.AwaitRevision("web", 2)
				r.ExpectPlain(hr)
			})
		})
	}
}

func repository(r *rig, name, url string) {
	r.T.Helper()
	r.Apply(
		fmt.Sprintf(
			"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, "+
				"metadata: {name: %s}, spec: {interval: 5s, url: %q}}",
			name,
			url,
		),
	)
}
