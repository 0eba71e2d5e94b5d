package values

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func TestSnapshotsAreReadInPlaceOfTheOriginals(t *testing.T) {
	configMap := func(name string) *corev1.ConfigMap {
		data := map[string]string{"values.yaml": "from: " + name}
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}
	}
	objects := fake.NewClientBuilder().WithObjects(configMap("settings"), configMap("copy")).Build()
	for annotation, want := range map[string]string{
		`{"ConfigMap/settings": "copy"}`: "map[from:copy] <nil>",
		`{"Secret/settings": "copy"}`:    "map[from:settings] <nil>",
		`{"ConfigMap/settings": ""}`:     "map[] <nil>",
		`{"ConfigMap/settings": "lost"}`: "its snapshot, ConfigMap lost, is gone",
		`copy`:                           "helmrun.dev/values-snapshots must be a JSON map",
	} {
		hr := &helmv2.HelmRelease{}
		hr.Annotations = map[string]string{v1alpha1.SnapshotsAnnotation: annotation}
		hr.Spec.ValuesFrom = []helmv2.ValuesReference{{Kind: "ConfigMap", Name: "settings", Optional: true}}
		composed, err := Compose(t.Context(), objects, hr, 0)
		if got := fmt.Sprint(composed.Values, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", annotation, got, want)
		}
	}
}
