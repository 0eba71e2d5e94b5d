package decode_test

import (
	"strings"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func create(t *testing.T, c client.Client, namespace, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	object.SetNamespace(namespace)
	if err := c.Create(t.Context(), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestAFileMeansWhatItWouldInACluster(t *testing.T) {
	server := testenv.Shared(t)
	c, namespace := must(kube.New(server.Config)).Client, testenv.Namespace(t, server.Config)
	source := func(kind, spec string) string {
		return "apiVersion: source.toolkit.fluxcd.io/v1\nkind: " + kind +
			"\nmetadata: {name: a}\nspec: {interval: 1m, " + spec + "}\n"
	}
	for _, text := range []string{
		strings.Replace(release, `version: "1.10"`, "verify: {}", 1) +
			"    odd: [on, no, 0755, 1.0, 1e3, 1_000, 2001-01-01, ~, 9007199254740993, '1.10', 1:30]\n" +
			"    y: {1: a}\n    gone: null\n  timeout:\n",
		repository,
		secret + "  user: root\n  empty:\n",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: b}\nbinaryData: {c: AAE=}\n",
		source("OCIRepository", "url: oci://registry.example.com/a, verify: {}"),
		source("GitRepository", "url: https://git.example.com/a, verify: {secretRef: {name: a}}"),
		source("Bucket", "bucketName: a, endpoint: s3.example.com"),
		source("HelmChart", "chart: a, sourceRef: {kind: Bucket, name: a}"),
	} {
		created := create(t, c, namespace, text)
		set := must(decode.Read([]string{"-"}, decode.Options{Namespace: namespace, Stdin: strings.NewReader(text)}))
		var got []map[string]any
		for _, reader := range []client.Reader{c, set.Reader(nil)} {
			object := must(c.Scheme().New(created.GroupVersionKind())).(client.Object)
			if err := reader.Get(t.Context(), client.ObjectKeyFromObject(created), object); err != nil {
				t.Fatal(err)
			}
			var content map[string]any
			if err := yaml.Unmarshal(must(yaml.Marshal(object)), &content); err != nil {
				t.Fatal(err)
			}
			for _, field := range []string{"apiVersion", "kind", "metadata", "status"} {
				delete(content, field)
			}
			got = append(got, content)
		}
		if diff := cmp.Diff(got[0], got[1]); diff != "" || len(got[0]) == 0 {
			t.Errorf("%s (-cluster +file):\n%s", created.GetKind(), diff)
		}
	}
}

func TestTheFilesComeBeforeTheCluster(t *testing.T) {
	server := testenv.Shared(t)
	c, namespace := must(kube.New(server.Config)).Client, testenv.Namespace(t, server.Config)
	create(t, c, namespace, strings.Replace(repository, "stable", "shadowed", 1))
	create(t, c, namespace, strings.NewReplacer("name: charts", "name: other", "stable", "other").Replace(repository))
	create(t, c, namespace, secret)
	reader := must(
		decode.Read([]string{"-"}, decode.Options{Namespace: namespace, Stdin: strings.NewReader(repository)}),
	).Reader(c)

	var list sourcev1.HelmRepositoryList
	if err := reader.List(t.Context(), &list, client.InNamespace(namespace)); err != nil {
		t.Fatal(err)
	}
	if len(list.Items) != 2 || !strings.HasSuffix(list.Items[0].Spec.URL, "/stable") ||
		!strings.HasSuffix(list.Items[1].Spec.URL, "/other") {
		t.Errorf("listed %+v", list.Items)
	}
	var login corev1.Secret
	key := client.ObjectKey{Namespace: namespace, Name: "login"}
	if err := reader.Get(t.Context(), key, &login); err != nil || string(login.Data["user"]) != "admin" {
		t.Errorf("the cluster's Secret was not read: %v", err)
	}
	err := reader.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "none"}, &login)
	if !apierrors.IsNotFound(err) ||
		err.Error() != "Secret "+namespace+"/none is neither in the files nor in the cluster" {
		t.Errorf("got %v", err)
	}
}
