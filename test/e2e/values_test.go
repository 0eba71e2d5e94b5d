package e2e

import (
	"strings"
	"testing"
)

func TestValuesFrom(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: base},
  data: {values.yaml: "{a: {from: base, kept: true}, message: base, list: [x, z]}", class: nginx, port: "8080"}}`)
		r.Secret(
			"private",
			map[string][]byte{"more.yaml": []byte("a: {from: the-secret}"), "brokers": []byte("host1:9092,host2:9092")},
		)
		r.Create("web", `
values: {message: inline, port: 1, limits: {cpu: null}}
valuesFrom:
  - {kind: ConfigMap, name: base}
  - {kind: Secret, name: private, valuesKey: more.yaml}
  - {kind: Secret, name: absent, optional: true}
  - {kind: ConfigMap, name: base, valuesKey: class, targetPath: 'annotations.kubernetes\.io/ingress\.class'}
  - {kind: ConfigMap, name: base, valuesKey: class, targetPath: 'list[1]'}
  - {kind: ConfigMap, name: base, valuesKey: port, targetPath: port}
  - {kind: Secret, name: private, valuesKey: brokers, targetPath: brokers, literal: true}
`)
		r.AwaitRevision("web", 1)
		r.Equal(
			"values",
			r.Field("v1/ConfigMap/web", "data", "values"),
			`{"a":{"from":"the-secret","kept":true},"annotations":{"kubernetes.io/ingress.class":"nginx"},`+
				`"brokers":"host1:9092,host2:9092",`+
				`"limits":{"memory":2},"list":["x","nginx"],"message":"inline","port":8080}`,
		)

		// The interval is ten minutes, so only a watch can notice these.
		r.Secret("absent", map[string][]byte{"values.yaml": []byte("arrived: late")})
		r.AwaitRevision("web", 2)
		r.Apply(
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: base}, ` +
				`data: {values.yaml: "{}", class: traefik, port: "8080"}}`,
		)
		r.AwaitRevision("web", 3)
		r.Equal("runs", r.Runs("web"), 3)
	})
}

func TestACommaInASecretIsExplainedAndNotQuoted(t *testing.T) {
	locally(t, func(r *rig) {
		r.Secret("private", map[string][]byte{"brokers": []byte("host1:9092,host2:9092")})
		r.Create("web", "valuesFrom: [{kind: Secret, name: private, valuesKey: brokers, targetPath: brokers}]")
		hr := r.Await("web", "Ready=False/ValuesError", "literal")
		r.AwaitEvent("web", "ValuesError")
		if told := r.Events(
			"web",
		) + hr.Status.Conditions[0].Message; strings.Contains(told, "host") ||
			strings.Contains(told, "9092") {
			r.T.Errorf("part of the Secret was quoted: %s", told)
		}
	})
}

func TestPreserveValues(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("web", "{values: {first: 1}, upgrade: {preserveValues: true}}")
		r.AwaitRevision("web", 1)
		r.Edit("web", "values: {first: null, second: 2}")
		r.AwaitRevision("web", 2)
		r.Equal(
			"values",
			r.Field("v1/ConfigMap/web", "data", "values"),
			`{"first":1,"limits":{"cpu":1,"memory":2},"message":"hello","second":2}`,
		)
		r.Equal("runs", r.Runs("web"), 2)

		r.Edit("web", "{values: null, upgrade: null}")
		r.AwaitRevision("web", 3)
		r.Equal(
			"values",
			r.Field("v1/ConfigMap/web", "data", "values"),
			`{"limits":{"cpu":1,"memory":2},"message":"hello"}`,
		)
	})
}

func TestChartsBehaveAsWithTheHelmCLI(t *testing.T) {
	const text = "above\n---\n\nbelow\n"
	anyEngine(t, func(r *rig) {
		r.Repo.Add(r.App("2.0.0", map[string]string{
			"templates/password.yaml": `{{- $old := lookup "v1" "Secret" .Release.Namespace "password" }}
apiVersion: v1
kind: Secret
metadata: {name: password}
data:
  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $old }}
`,
			"templates/awkward.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: awkward
  labels:
    twice: first
    twice: last
data:
  tekton: {{ .Capabilities.APIVersions.Has "tekton.dev/v1/Task" | quote }}
  text: |
    above
    ---

    below
`,
		}))
		r.Create("web", "")
		r.AwaitRevision("web", 1)
		password := r.Field("v1/Secret/password", "data", "password")
		r.Edit("web", "values: {message: new}")
		r.AwaitRevision("web", 2)
		r.Equal("the password", r.Field("v1/Secret/password", "data", "password"), password)
		r.Equal("a repeated label", r.Object("v1/ConfigMap/awkward").GetLabels()["twice"], "last")
		r.Equal("block text", r.Field("v1/ConfigMap/awkward", "data", "text"), text)
		r.Equal("the cluster's capabilities", r.Field("v1/ConfigMap/awkward", "data", "tekton"), "true")
	})
}
