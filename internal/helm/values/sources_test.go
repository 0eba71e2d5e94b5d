package values_test

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/values"
)

// composeWithSettings composes a spec beside a ConfigMap called settings, which has these keys.
func composeWithSettings(t *testing.T, spec string, data map[string]string) (*helmv2.HelmRelease, values.Composed) {
	t.Helper()
	hr := &helmv2.HelmRelease{}
	if err := yaml.UnmarshalStrict([]byte(spec), &hr.Spec); err != nil {
		t.Fatal(err)
	}
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: data}
	composed, err := values.Compose(t.Context(), fake.NewClientBuilder().WithObjects(settings).Build(), hr, 0)
	if err != nil {
		t.Fatal(err)
	}
	return hr, composed
}

// Helm's records hold these digests. If this test fails, a rotated Secret would lift every hold.
func TestTheStoredFormatOfSources(t *testing.T) {
	const spec = `{values: {b: 1, a: x}, valuesFrom: [{kind: ConfigMap, name: settings},
  {kind: ConfigMap, name: settings, valuesKey: port, targetPath: db.port}, {kind: Secret, name: gone, optional: true}]}`
	// Each digest is the start of a SHA-256: of {"a":"x","b":1}, of {"db":{"host":"h"}}, of {"db":{"port":1}},
	// and of an entry's kind, name/key, targetPath and literal, joined by NUL.
	const want = "cdab067e9f3beb32d1252cfd63e49259 7870a566964d.4f24c5b26f2830a761ede49030060ce4 " +
		"c53e960e7ad3.0a49fd29e5bf6f3692487b225b265a92 99a844a3eac8.none"
	for _, text := range []string{"db: {host: h}", "# The same.\r\ndb:\r\n  host: 'h'\r\n"} {
		_, composed := composeWithSettings(t, spec, map[string]string{"values.yaml": text, "port": "1"})
		if got := composed.Sources.Inline + " " + composed.Sources.Labels; got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestChangesSince(t *testing.T) {
	const (
		from = `valuesFrom: [{kind: ConfigMap, name: settings, optional: true},
  {kind: ConfigMap, name: settings, valuesKey: token, targetPath: db.token, optional: true}]`
		restored = "{own: 1, size: 1, db: {token: t1}}"
		bad      = "{own: 1, size: 1, debug: true, db: {token: t1}}"
		own      = "values: {own: 1, debug: true, db: {token: default}}"
	)
	type data = map[string]string
	unchanged := data{"values.yaml": "size: 1", "token": "t1"}
	for name, test := range map[string]struct {
		spec string
		data data
		want string
	}{
		"nothing":                     {own, unchanged, "{false []}"},
		"an own value":                {"values: {own: 2, debug: true}", unchanged, "{true []}"},
		"a new own value":             {"values: {own: 1, debug: true, db: {host: h}}", unchanged, "{true []}"},
		"the bad value is gone":       {"values: {own: 1}", unchanged, "{true []}"},
		"it may have been kept":       {"values: {own: 1}, upgrade: {preserveValues: true}", unchanged, "{false []}"},
		"it may be an absent one's":   {"values: {own: 1}", data{"token": "t1"}, "{false []}"},
		"a referenced value":          {own, data{"values.yaml": "size: 2", "token": "t1"}, "{false [0]}"},
		"one that is overridden":      {own, data{"values.yaml": "{size: 1, own: 2}", "token": "t2"}, "{false [1]}"},
		"a referenced value is gone":  {own, data{"values.yaml": "other: 1", "token": "t1"}, "{false [0]}"},
		"a default has come to light": {own, data{"values.yaml": "size: 1"}, "{false []}"},
	} {
		t.Run(name, func(t *testing.T) {
			var then, before tree
			if yaml.Unmarshal([]byte(bad), &then) != nil || yaml.Unmarshal([]byte(restored), &before) != nil {
				t.Fatal("the records' values are not YAML")
			}
			hr, composed := composeWithSettings(t, "{"+from+", "+test.spec+"}", test.data)
			if got := fmt.Sprint(composed.ChangesSince(hr, then, before)); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
