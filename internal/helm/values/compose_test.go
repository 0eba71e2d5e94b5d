package values_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type tree = map[string]any

// entry is an item of valuesFrom, and what its object holds.
type entry struct {
	data, path, key            string
	literal, optional, missing bool
	configMap                  bool
}

func setUp(t *testing.T, inline string, entries ...entry) (client.Client, *helmv2.HelmRelease) {
	t.Helper()
	config := testenv.Shared(t).Config
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: testenv.Namespace(t, config)}}
	if inline != "" {
		hr.Spec.Values = &apiextensionsv1.JSON{Raw: []byte(inline)}
	}
	for i, e := range entries {
		meta := metav1.ObjectMeta{Name: fmt.Sprint("from-", i), Namespace: hr.Namespace}
		ref := helmv2.ValuesReference{
			Kind:       "Secret",
			Name:       meta.Name,
			ValuesKey:  e.key,
			TargetPath: e.path,
			Literal:    e.literal,
			Optional:   e.optional,
		}
		var object client.Object = &corev1.Secret{ObjectMeta: meta,
			Data: map[string][]byte{"values.yaml": []byte(e.data)}}
		if e.configMap {
			ref.Kind = "ConfigMap"
			object = &corev1.ConfigMap{
				ObjectMeta: meta,
				Data:       map[string]string{"values.yaml": e.data},
				BinaryData: map[string][]byte{"binary": []byte("a: 1")},
			}
		}
		hr.Spec.ValuesFrom = append(hr.Spec.ValuesFrom, ref)
		if !e.missing {
			if err := cluster.Create(t.Context(), object); err != nil {
				t.Fatal(err)
			}
		}
	}
	return cluster, hr
}

func TestCompose(t *testing.T) {
	for _, tc := range []struct {
		name, inline string
		from         []entry
		want         tree
	}{
		{"nothing", "", nil, tree{}},
		{"null inline", "null", []entry{{data: "# none"}}, tree{}},
		{"order", `{"m":{"c":3}}`,
			[]entry{{data: "m: {a: 1, b: 1, c: 1}\nl: [1, 2]", configMap: true}, {data: "m: {b: 2, c: 2}\nl: [3]"}},
			tree{"m": tree{"a": 1.0, "b": 2.0, "c": 3.0}, "l": []any{3.0}}},
		{"nulls reach Helm", `{"limits":{"cpu":null}}`,
			[]entry{{data: "limits: {cpu: 1}\nx: {a: 1}"}, {data: "x: null"}},
			tree{"limits": tree{"cpu": nil}, "x": nil}},
		{"a scalar wipes a map beneath inline values", `{"m":{"c":true}}`,
			[]entry{{data: "m: {a: 1}"}, {data: "m: 0"}, {data: "m: {b: x}"}},
			tree{"m": tree{"b": "x", "c": true}}},
		{"YAML 1.1", "", []entry{{data: "a: yes\nb: 010\n1: x"}}, tree{"a": true, "b": 8.0, "1": "x"}},
		{"optional", "",
			[]entry{{missing: true, optional: true}, {key: "other", optional: true},
				{key: "binary", configMap: true, optional: true}}, tree{}},
		{"targetPath beats inline values", `{"top":"i","m":{"a":"i","b":"i","c":"i"}}`,
			[]entry{{data: "m: {a: r}"}, {data: "t", path: "top"}, {data: "t", path: "m.a"}, {data: "t", path: "m.b"},
				{data: "m: {d: r}"}},
			tree{"top": "t", "m": tree{"a": "t", "b": "t", "c": "i", "d": "r"}}},
		{"a later entry beats a targetPath", "", []entry{{data: "t", path: "a"}, {data: "a: r"}}, tree{"a": "r"}},
		{"an item of an inline list", `{"env":[{"name":"A"}]}`,
			[]entry{{data: "t", path: "env[0].value"}, {data: "", path: "env[1].value"}},
			tree{"env": []any{tree{"name": "A", "value": "t"}, tree{"value": ""}}}},
		{"escaped dots", "", []entry{{data: "nginx", path: `annotations.kubernetes\.io/ingress\.class`}},
			tree{"annotations": tree{"kubernetes.io/ingress.class": "nginx"}}},
		{"types", "", []entry{{data: "1000000,b=true,c=null,d=1.5,e=007,f={x,2},g=line\n", path: "a"}},
			tree{"a": int64(1000000), "b": true, "c": nil, "d": "1.5", "e": "007", "f": []any{"x", int64(2)},
				"g": "line\n"}},
		{"quotes", "", []entry{{data: `"'true'"`, path: "a"}, {data: `''`, path: "b"}}, tree{"a": "true", "b": ""}},
		{"literal", "",
			[]entry{{data: "host1:9092,host2:9092", path: "a", literal: true},
				{data: `{"k":[1]}\`, path: "b", literal: true},
				{data: `"7"`, path: `c\.d`, literal: true}, {data: "7", path: "e", literal: true},
				{data: "f: 1", literal: true}},
			tree{"a": "host1:9092,host2:9092", "b": `{"k":[1]}\`, "c.d": `"7"`, "e": "7", "f": 1.0}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			cluster, hr := setUp(t, tc.inline, tc.from...)
			got, err := values.Compose(t.Context(), cluster, hr, values.DefaultLimit)
			if err != nil {
				t.Fatal(err)
			}
			if d := cmp.Diff(tc.want, got.Values); d != "" {
				t.Error(d)
			}
			if got.Digest != values.Digest(tc.want) {
				t.Errorf("digest %s is not that of the values", got.Digest)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	const limit = 4096
	bomb := "a: &a " + strings.Repeat("canary", 100) + "\nb: [" + strings.Repeat("*a,", 50) + "]"
	for _, tc := range []struct {
		name, inline string
		from         entry
		want         string
	}{
		{"no object", "", entry{missing: true}, "the Secret was not found"},
		{"no key", "", entry{key: "other"}, "the key was not found"},
		{"bad YAML, though optional", "", entry{data: "a: 1\nb: canary: x", optional: true}, "not valid YAML: line 2"},
		{"unknown anchor", "", entry{data: "a: *canary"}, "not valid YAML"},
		{"not a map", "", entry{data: "canary"}, "set targetPath"},
		{"null key", "", entry{data: "~: canary"}, "can't store"},
		{"commas", "", entry{data: "canary1:9092,canary2:9092", path: "a"}, "set literal: true"},
		{"quoted commas", "", entry{data: `"canary1,canary2"`, path: "a"}, "set literal: true"},
		{"empty key in the path", "", entry{data: "canary", path: "a..b"}, `targetPath "a..b" is not valid`},
		{"index too high", "", entry{data: "canary", path: "a[99999]"}, "is not valid"},
		{"path through a scalar", `{"a":1}`, entry{data: "canary", path: "a.b"}, "leads through a value"},
		{"binary", "", entry{data: "canary\xff", path: "a", literal: true}, "not UTF-8"},
		{"large data", "", entry{data: "a: " + strings.Repeat("canary", 1000)}, "--max-values-size"},
		{"large together", `{"b":"` + strings.Repeat("x", 3000) + `"}`,
			entry{data: "a: " + strings.Repeat("canary", 300)}, "--max-values-size"},
		{"large by aliases", "", entry{data: bomb}, "--max-values-size"},
		{"large by indexes", "", entry{data: "x,canary[60000]=1", path: "a"}, "--max-values-size"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			cluster, hr := setUp(t, tc.inline, entry{}, tc.from)
			_, err := values.Compose(t.Context(), cluster, hr, limit)
			if err == nil {
				t.Fatal("no error")
			}
			where := fmt.Sprintf(
				"spec.valuesFrom[1]: key %q of Secret %s/from-1: ",
				hr.Spec.ValuesFrom[1].GetValuesKey(),
				hr.Namespace,
			)
			got := failure.Of(err, "")
			if got.Reason != failure.ValuesError || !strings.HasPrefix(got.Message, where) ||
				!strings.Contains(got.Message, tc.want) ||
				strings.Contains(got.Message, "canary") {
				t.Errorf("got %s: %s", got.Reason, got.Message)
			}
		})
	}
}

func TestBadInlineValues(t *testing.T) {
	for inline, want := range map[string]string{
		`[1]`:                "spec.values must be a map",
		`{"a":"0123456789"}`: "--max-values-size",
	} {
		hr := &helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{Values: &apiextensionsv1.JSON{Raw: []byte(inline)}}}
		if _, err := values.Compose(t.Context(), nil, hr, 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", inline, err)
		}
	}
}

func TestOptionalDoesNotHideARefusal(t *testing.T) {
	_, hr := setUp(t, "", entry{data: "a: 1", optional: true})
	config := rest.CopyConfig(testenv.Shared(t).Config)
	config.Impersonate.UserName = "nobody"
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = values.Compose(t.Context(), cluster, hr, 0)
	if err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("got %v", err)
	}
}

func TestSecrets(t *testing.T) {
	cluster, hr := setUp(t, `{"db":{"password":"inline"}}`,
		entry{data: "public: yes-public", configMap: true},
		entry{data: "db: {password: overridden, pin: 12345678, tls: true, hosts: [first]}"},
		entry{data: `"quoted"`, path: "q"},
		entry{data: "one,key=two", path: "s"})
	got, err := values.Compose(t.Context(), cluster, hr, 0)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		`"quoted"`,
		"1.2345678e+07",
		"12345678",
		"first",
		"key",
		"one",
		"one,key=two",
		"overridden",
		"quoted",
		"two",
	}
	if !got.FromSecret || !slices.Equal(got.Secrets, want) {
		t.Errorf("FromSecret %t, Secrets %q", got.FromSecret, got.Secrets)
	}

	cluster, hr = setUp(t, "", entry{data: "a: public", configMap: true}, entry{missing: true, optional: true})
	if got, err = values.Compose(t.Context(), cluster, hr, 0); err != nil || got.FromSecret || len(got.Secrets) > 0 {
		t.Errorf("with no Secret: %+v, %v", got, err)
	}
}
