package helmrelease

import (
	"testing"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/controller/schedule"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// No controller runs here, so nothing but the watch can wake a release.
func TestAWaitForAnObjectIsWatchedAndNotRetried(t *testing.T) {
	t.Parallel()
	config := testenv.Shared(t).Config
	r := releasetest.Connect(t, releasetest.Cluster{Config: config}).NewNamespace()
	home, err := kube.New(config)
	r.Must(err)
	woken := make(chan types.NamespacedName, 1)
	controller := &reconciler{
		home:    home,
		objects: &reader{Client: home.Client},
		dependencyWatches: &dependencyWatches{
			lifetime: t.Context(),
			wake:     func(key types.NamespacedName) { woken <- key },
		},
	}
	controller.AddFlags(pflag.NewFlagSet("", pflag.PanicOnError))
	controller.scheduler = controller.newScheduler()

	// nextLook returns how long a release that waits for the Job asks to be left alone.
	nextLook := func(name, verbs string) time.Duration {
		r.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: ` + name + `},
  rules: [{apiGroups: [batch], resources: [jobs], resourceNames: [migrate], verbs: [` + verbs + `]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: ` + name + `},
  roleRef: {kind: Role, name: ` + name + `}, subjects: [{kind: ServiceAccount, name: ` + name + `, namespace: $NS}]}`)
		r.CreateWith(name,
			"annotations: {helmrun.dev/depends-on: '[{apiVersion: batch/v1, kind: Job, name: migrate}]'}",
			"interval: 1h", "serviceAccountName: "+name)
		request := &reconcileRequest{
			reconciler: controller, releaseState: &releaseState{}, hr: r.Get(name),
			rules: &policyReading{rules: policy.Default()},
		}
		cluster, err := request.connectAsIdentity(t.Context())
		r.Must(err)
		// The API server takes a moment to honour a new RoleBinding.
		job := r.Object("batch/v1/Job/migrate")
		testenv.Eventually(t, releasetest.Patience,
			func() error { return cluster.Client.Get(t.Context(), keyOf(job), job) })
		return request.markNotReady(request.unreadyObject(t.Context(), nil))
	}

	r.Apply(releasetest.Job("migrate"))
	if again := nextLook("blind", "get"); again <= 0 || again > schedule.MaxObstacleDelay {
		t.Errorf("a release that may not watch looks again after %s", again)
	}
	r.Equal("the next look of a release that watches", nextLook("web", "get, watch"), time.Hour)
	r.Equal("wakes before the Job changes", len(woken), 0)
	r.CompleteJob("migrate")
	select {
	case key := <-woken:
		r.Equal("the release that is woken", key, "$NS/web")
	case <-time.After(releasetest.Patience):
		t.Error("the Job's completion has woken no release")
	}
}
