package values_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/kubernetes"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestDigest(t *testing.T) {
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	for _, tc := range []struct {
		values tree
		want   string
	}{
		{nil, sum("")},
		{tree{}, sum("")},
		{tree{
			"replicas": 3, "image": tree{"tag": "latest", "repository": "nginx"},
			"ports": []any{tree{"protocol": "TCP", "port": 8080.0}, tree{"port": int64(9090), "protocol": "UDP"}},
		}, "fcdc2b0de1581a3633ada4afee3f918f6eaa5b5ab38c3fef03d5b48d3f85d9f6"},
		{tree{"l": []any{tree{"a2": nil, "a10": tree{}, "B": "1"}}}, sum("l:\n- B: \"1\"\n  a10: {}\n  a2: null\n")},
	} {
		if got := values.Digest(tc.values); got != "sha256:"+tc.want {
			t.Errorf("%v: got %s, want %s", tc.values, got, tc.want)
		}
	}
}

var numbers = tree{
	"int":   int64(1000000),
	"float": 1e6,
	"huge":  int64(1<<53 + 1),
	"list":  []any{3.0, 0.5, 1e21, int64(0), nil},
	"empty": tree{},
}

func TestComposedSurvivesJSON(t *testing.T) {
	want := values.Composed{Values: numbers, Digest: values.Digest(numbers), FromSecret: true, Secrets: []string{"a"}}
	data, err := json.Marshal(struct{ Values values.Composed }{want})
	if err != nil {
		t.Fatal(err)
	}
	var got struct{ Values values.Composed }
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(want, got.Values); d != "" {
		t.Error(d)
	}
}

func TestDigestSurvivesHelmsStorage(t *testing.T) {
	config := testenv.Shared(t).Config
	storage := driver.NewSecrets(kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(testenv.Namespace(t, config)))
	err := storage.Create("web.v1", &release.Release{Name: "web", Version: 1, Info: &release.Info{}, Config: numbers})
	if err != nil {
		t.Fatal(err)
	}
	stored, err := storage.Get("web.v1")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := values.Digest(stored.Config), values.Digest(numbers); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
