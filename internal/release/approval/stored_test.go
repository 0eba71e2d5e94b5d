package approval

import (
	"os"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Each file is a plan as an API server held it, after the commit of that name had written it.
// That of dffee3b awaits a decision. That of 88c96b2 has every field.
func TestStoredPlansOpenWhole(t *testing.T) {
	cluster, err := kube.New(testenv.Shared(t).Config)
	must(t, err)
	for _, commit := range []string{"dffee3b", "88c96b2"} {
		t.Run(commit, func(t *testing.T) {
			file, err := os.ReadFile("testdata/" + commit + ".yaml")
			must(t, err)
			stored := &unstructured.Unstructured{}
			must(t, yaml.Unmarshal(file, stored))
			plans := restore(t, cluster, stored)

			found, err := plans.Get(t.Context())
			must(t, err)
			wantSameContent(t, stored, found)

			// The API server refuses this write if our type has changed anything in spec.change.
			must(t, plans.Leave(t.Context(), found, "no such run"))
			wantSameContent(t, stored, found)
		})
	}
}

// restore writes a stored plan into a new namespace. A field that the CRD lacks is an error.
func restore(t *testing.T, cluster *kube.Cluster, stored *unstructured.Unstructured) Store {
	t.Helper()
	strict := client.WithFieldValidation(cluster.Client, metav1.FieldValidationStrict)
	object := stored.DeepCopy()
	object.SetNamespace(testenv.Namespace(t, cluster.Config))
	object.SetResourceVersion("")
	must(t, strict.Create(t.Context(), object))
	if status, decided := stored.Object["status"].(map[string]any); decided {
		// A history can only be made one decision at a time.
		first := status["history"].([]any)[0]
		for _, next := range []any{first, status} {
			object.Object["status"] = next
			must(t, strict.Status().Update(t.Context(), object))
		}
	}
	owner := metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetOwnerReferences()[0].UID,
	}
	return Store{Client: cluster.Client, Release: &helmv2.HelmRelease{ObjectMeta: owner}}
}

func wantSameContent(t *testing.T, stored *unstructured.Unstructured, plan *v1alpha1.ReleasePlan) {
	t.Helper()
	encoded, err := json.Marshal(plan)
	must(t, err)
	var got map[string]any
	must(t, json.Unmarshal(encoded, &got))
	for _, field := range []string{"spec", "status"} {
		if diff := cmp.Diff(stored.Object[field], got[field]); diff != "" {
			t.Errorf("%s (-stored +read):\n%s", field, diff)
		}
	}
}
