package tasks

import "testing"

func TestATaskRunsThePreflight(t *testing.T) {
	r := newRig(t)
	frozen := func(value string) with {
		return with{"values": `objects: {a: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, ` +
			`data: {a: ` + value + `} }"}`}
	}
	r.run("helm-deploy", r.app(frozen("old"))).succeeds("preflight 2 writes and 0 deletions, 0 problems")
	r.run("helm-deploy", r.app(frozen("new"))).fails("set the parameter recreate to ConfigMap/a").did("none false")
	r.Equal("records", r.Records("web"), "1:deployed")
	r.run("helm-deploy", r.app(frozen("new").and(with{"preflight": "warn"}))).fails("Helm upgrade failed")
	r.run("helm-deploy", r.app(frozen("new").and(with{"recreate": "ConfigMap/a"}))).succeeds()
	r.Equal("data", r.Field("v1/ConfigMap/a", "data"), "map[a:new]")
}
