package sets

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/ui/console"
)

func TestAGridOfManyClustersHasOneMarkForEach(t *testing.T) {
	wave := Wave{}
	wave.Name = "prod"
	for i := range 200 {
		var c Cluster
		if c.Name, c.State = fmt.Sprint("site", i), v1alpha1.ClusterReady; i >= 188 {
			c.State = v1alpha1.ClusterFailed
		}
		wave.Clusters = append(wave.Clusters, c)
	}
	var out strings.Builder
	Detail{Waves: []Wave{wave}}.Print(console.New(&out))
	for _, want := range []string{
		"188/200", " " + strings.Repeat("+", 80) + "\n", " " + strings.Repeat("+", 28) + strings.Repeat("x", 12) + "\n",
		"x Failed (12)   + Ready (188)", "site197", "and 2 more",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "site0") {
		t.Errorf("a ready cluster is named in:\n%s", &out)
	}
}
