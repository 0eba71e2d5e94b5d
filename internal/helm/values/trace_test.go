package values_test

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/values"
)

func TestTrace(t *testing.T) {
	objects := fake.NewClientBuilder().WithObjects(
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "open"}, Data: map[string]string{
			"values.yaml": "{a: map, b: map, pin: 7}", "one": "assigned",
		}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "closed"}, Data: map[string][]byte{
			"values.yaml": []byte("{a: hunter22, pin: 7, enabled: true}"), "one": []byte("hunter33,x=y"),
		}},
	).Build()
	for name, c := range map[string]struct {
		spec, defaults, want string
		problems             int
	}{
		"the strongest place is named": {
			spec: `{values: {a: inline, c: inline}, valuesFrom: [{kind: ConfigMap, name: open},
				{kind: ConfigMap, name: open, valuesKey: one, targetPath: c}]}`,
			defaults: "{a: default, b: default, d: default}",
			want: `a="inline" inline; b="map" valuesFrom0; c="assigned" valuesFrom1; ` +
				`d="default" chart; pin=7 valuesFrom0`,
		},
		"maps merge, and lists and nulls replace": {
			spec:     `values: {m: {x: 1}, l: [1], gone: null, "a.b": {}}`,
			defaults: "{m: {z: 2}, l: [5, 6], gone: {x: 1}}",
			want:     `["a.b"]={} inline; gone=null inline; l[0]=1 inline; m.x=1 inline; m.z=2 chart`,
		},
		"a secret is hidden however short, and wherever else it is": {
			spec: `{values: {copy: "is hunter22"},
				valuesFrom: [{kind: Secret, name: closed}, {kind: ConfigMap, name: open}]}`,
			want: `a="map" valuesFrom1; b="map" valuesFrom1; copy="is ***" inline; ` +
				`enabled= valuesFrom0; pin= valuesFrom1`,
		},
		"a secret in an inline list": {
			spec: `{values: {users: [{name: ann}]},
				valuesFrom: [{kind: Secret, name: closed, valuesKey: one,
					targetPath: "users[0].password", literal: true}]}`,
			want: `users[0].name="ann" inline; users[0].password= valuesFrom0`,
		},
		"part of a secret does not show as a key": {
			spec: "valuesFrom: [{kind: Secret, name: closed, valuesKey: one, targetPath: password}]",
			want: "password= valuesFrom0",
		},
		"what can't be read is told, and still replaces what it would": {
			spec: `{values: {a: 1, b: 2},
				valuesFrom: [{kind: Secret, name: absent}, {kind: Secret, name: absent, targetPath: b}]}`,
			want: "a=1 inline; b= valuesFrom1", problems: 2,
		},
	} {
		var hr helmv2.HelmRelease
		var defaults map[string]any
		if yaml.UnmarshalStrict([]byte(c.spec), &hr.Spec) != nil ||
			yaml.Unmarshal([]byte(c.defaults), &defaults) != nil {
			t.Fatalf("%s has a mistake", name)
		}
		trace, err := values.TraceOf(t.Context(), objects, &hr, defaults, 0)
		var got []string
		for _, value := range trace.Values {
			row := fmt.Sprintf("%s=%s %s", value.Path, value.Text, value.Origin.Kind)
			if value.Origin.Kind == values.FromReference {
				row += fmt.Sprint(value.Origin.Index)
			}
			got = append(got, row)
		}
		if text := strings.Join(got, "; "); err != nil || text != c.want || len(trace.Problems) != c.problems {
			t.Errorf("%s: got\n%s, %v, %v; want\n%s", name, text, trace.Problems, err, c.want)
		}
	}
}
