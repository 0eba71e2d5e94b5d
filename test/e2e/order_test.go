package e2e

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// needs fails a render unless the other release's ConfigMap is there.
func needs(other string) string {
	return object(
		"needs",
		`{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "`+other+`") }}{{ fail "out of order" }}{{ end }}`,
	)
}

func TestDependencies(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Create("frontend", "dependsOn: [{name: backend}]", needs("backend"))
		r.Await("frontend", "Ready=False/DependencyNotReady", "dependency '$NS/backend' does not exist")
		r.Create("backend", "valuesFrom: [{kind: ConfigMap, name: later}]")
		hr := r.Await("frontend", "Ready=False/DependencyNotReady", "dependency '$NS/backend' is not ready")
		r.Equal("observed generation", hr.Status.ObservedGeneration, -1)

		r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: later}, data: {values.yaml: '{}'}}")
		r.AwaitRevision("frontend", 1)
		r.Equal("runs", r.Runs("frontend"), 1)
	})
}

func TestReadyExpr(t *testing.T) {
	locally(t, trusted(func(r *rig) {
		other := r.NewNamespace()
		other.Create("db", "{suspend: true, values: {schema: 1}}")
		r.Create(
			"web",
			"values: {schema: 2}",
			"dependsOn: [{name: db, namespace: "+other.Namespace+", "+
				"readyExpr: 'dep.spec.values.schema == self.spec.values.schema'}]",
		)
		r.Await("web", "Ready=False/DependencyNotReady", "readyExpr")
		// The expression takes the place of Ready, which db never is.
		other.Edit("db", "values: {schema: 2}")
		r.AwaitRevision("web", 1)
		other.Delete("db")
	}))
}

func TestACycleIsNamedAndCanBeDeleted(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("a", "")
		r.Create("b", "dependsOn: [{name: a}]")
		r.Create("c", "dependsOn: [{name: b}]")
		r.AwaitRevision("c", 1)
		r.Edit("a", "dependsOn: [{name: c}]")
		r.Await("a", "Stalled=True/DependencyNotReady", "$NS/a -> $NS/c -> $NS/b -> $NS/a")
		r.Await("c", "Ready=False/DependencyNotReady", "$NS/c -> $NS/b -> $NS/a -> $NS/c")

		r.Edit("a", "dependsOn: null")
		r.AwaitRevision("c", 1)
		r.Edit("a", "dependsOn: [{name: c}]")
		r.Delete("a", "b", "c")
		r.Equal("records", r.Records("a")+r.Records("b")+r.Records("c"), "")
	})
}

func TestDependentsAreDeletedFirst(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("db", "")
		r.Create(
			"web",
			"dependsOn: [{name: db}]",
			object("a", "{apiVersion: v1, kind: ConfigMap, metadata: {name: slow, finalizers: [example.test/hold]}}"),
		)
		r.Create("stays", "dependsOn: [{name: db}]")
		r.AwaitRevision("stays", 1)
		doomed := []*helmv2.HelmRelease{r.AwaitRevision("db", 1), r.AwaitRevision("web", 1)}
		for _, hr := range doomed {
			r.Must(r.Client.Delete(r.T.Context(), hr))
		}
		r.Await("db", "Reconciling=True", "uninstalled first: $NS/web")
		r.AwaitRecords("web", "1:uninstalling")
		r.Equal("the dependency's records", r.Records("db"), "1:deployed")

		r.CLI(toolbox.Kubectl, "patch", "configmap", "slow", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
		r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/db")
		r.Equal("the records of the dependent that was not deleted", r.Records("stays"), "1:deployed")
	})
}
