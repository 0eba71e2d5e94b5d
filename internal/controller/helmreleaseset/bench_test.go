package helmreleaseset_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/controller/helmreleaseset"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const (
	planTarget = time.Second
	// writesPerChild bounds all of a set's writes in one rollout: to its HelmReleases, its status and its events.
	writesPerChild = 2
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(err error) { must(0, err) }

// bigSet has that many waves, each with overrides, and computes values for every cluster.
func bigSet(waves int) *v1alpha1.HelmReleaseSet {
	targets := make([]string, waves)
	for i := range targets {
		targets[i] = fmt.Sprintf(
			"{name: w%d, clusterSelector: {matchLabels: {wave: w%[1]d}}, "+
				"maxUnavailable: 25%%, overrides: {values: {wave: %[1]d}}}",
			i,
		)
	}
	set := &v1alpha1.HelmReleaseSet{}
	ok(yaml.Unmarshal([]byte(setYAML(fromRepository+", values: {replicas: 2}", targets...)), set))
	set.Spec.ValuesExpr = "{'host': cluster.name + '.example.com', 'zone': cluster.labels.wave}"
	return set
}

func bigCluster(i, waves int) metav1.ObjectMeta {
	name := fmt.Sprintf("c%04d", i)
	return metav1.ObjectMeta{
		Name:   name,
		Labels: map[string]string{v1alpha1.ClusterLabel: name, "wave": fmt.Sprint("w", i%waves)},
	}
}

// succeed writes the status that a run and the monitor would.
func succeed(hr *helmv2.HelmRelease) {
	hr.Status.History = helmv2.Snapshots{
		{Version: 1, ChartVersion: pin(*hr), FirstDeployed: hr.CreationTimestamp, LastDeployed: hr.CreationTimestamp},
	}
	hr.Status.LastHandledReconcileAt = hr.Annotations[fluxmeta.ReconcileRequestAnnotation]
	meta.SetStatusCondition(
		&hr.Status.Conditions,
		metav1.Condition{
			Type:               fluxmeta.ReadyCondition,
			Status:             metav1.ConditionTrue,
			Reason:             "Succeeded",
			ObservedGeneration: hr.Generation,
		},
	)
	status.SetHealth(hr, status.Health{Phase: status.HealthRunning, Message: "Revision 1: 4 of 4 objects are ready"})
}

// allReady stands in for the monitor.
type allReady struct{}

func (allReady) Checked(*helmv2.HelmRelease) bool { return true }

func (allReady) ObjectCounts(*helmv2.HelmRelease) (v1alpha1.ObjectCounts, bool) {
	return v1alpha1.ObjectCounts{Total: 4, Ready: 4}, true
}

// BenchmarkSetPlan times all that the reconcilers compute when a new version meets 1,000 settled clusters, with nothing
// compiled yet.
func BenchmarkSetPlan(b *testing.B) {
	const clusters = 1000
	for _, waves := range []int{4, clusters} {
		b.Run(fmt.Sprintf("%d clusters in %d targets", clusters, waves), func(b *testing.B) {
			set, secrets := bigSet(waves), make([]metav1.PartialObjectMetadata, clusters)
			set.UID, set.Status.Poll = "uid", v1alpha1.Poll{
				Chart:   "app",
				Version: "1.0.0",
				Pin:     "1.0.0",
				Query:   releaseset.Query(set),
			}
			for i := range secrets {
				secrets[i].ObjectMeta = bigCluster(i, waves)
			}
			old := releaseset.Latest(set)
			var releases []helmv2.HelmRelease
			var members []releaseset.Member
			for _, c := range releaseset.Clusters(secrets, nil) {
				m, _, err := must(
					old.For(b.Context(), c.Labels["wave"], c),
				).Write(set, releaseset.Member{}, nil, time.Now())
				ok(err)
				m.Child.Generation = 1
				m.Record.Observe(m.Child)
				succeed(m.Child)
				members, releases = append(members, m), append(releases, *m.Child)
			}
			releaseset.StoreRecords(set, members)
			before := set.DeepCopy()
			set.Status.Poll.Version, set.Status.Poll.Pin = "1.1.0", "1.1.0"
			for b.Loop() {
				old, latest := releaseset.Latest(before), releaseset.Latest(set)
				releaseset.StoreRecords(set, releaseset.Children(set, releases))
				observed := must(releaseset.Observe(set, releaseset.Clusters(secrets, nil), releases))
				ok(observed.Check(b.Context(), latest))
				plan := rollout.Next(rollout.Input{
					Revision: latest.ID(),
					Now:      time.Now(),
					Waves: observed.ForPlanner(b.Context(), set, map[string]*releaseset.Revision{old.ID(): old},
						allReady{}),
				})
				releaseset.StorePendingMoves(set, plan.Moves)
				set.Status.Revision, set.Status.Waves = latest.ID(), plan.Waves
				releaseset.Summarize(set, must(releaseset.Observe(set, releaseset.Clusters(secrets, nil), releases)),
					allReady{})
				want := max(1, clusters/waves/4)
				if len(plan.Moves) != want || set.Status.Clusters[v1alpha1.ClusterOutdated] != clusters {
					b.Fatalf("%d moves, not %d, for %v", len(plan.Moves), want, set.Status.Clusters)
				}
			}
			b.ReportMetric(float64(len(must(json.Marshal(set.Status)))), "status-bytes")
			if took := b.Elapsed() / time.Duration(b.N); took >= planTarget {
				b.Errorf("it took %s, and the target is under %s", took, planTarget)
			}
		})
	}
}

// BenchmarkSetWrites counts the requests other than reads that a set's reconcilers send to a real API server, in a
// first install and in an upgrade. No Helm runs: another client, which is not counted, marks each HelmRelease as Ready.
func BenchmarkSetWrites(b *testing.B) {
	perChild := map[int]float64{}
	for _, children := range []int{100, 1000} {
		b.Run(fmt.Sprint(children, " children"), func(b *testing.B) {
			install, upgrade := countWrites(b, children)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(install), "install-writes")
			b.ReportMetric(float64(upgrade), "upgrade-writes")
			perChild[children] = float64(max(install, upgrade)) / float64(children)
			if perChild[children] > writesPerChild {
				b.Errorf("%.2f writes for each child, and the target is at most %d", perChild[children], writesPerChild)
			}
		})
	}
	if len(perChild) == 2 && perChild[1000] > perChild[100] {
		b.Errorf("writes grow faster than the number of children: %v for each", perChild)
	}
}

func countWrites(b *testing.B, children int) (install, upgrade int64) {
	const waves = 4
	server := testenv.Shared(b)
	user, namespace := must(kube.New(server.Config)).Client, testenv.Namespace(b, server.Config)
	repo := testserver.NewHelmRepository(b, testserver.Options{}, testserver.Chart{Name: "app", Version: "1.0.0"})
	for _, text := range []string{
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: helmrun-policy}, data: {policy.yaml: '{}'}}",
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, " +
			"metadata: {name: charts}, spec: {interval: 1h, url: '" + repo.URL + "'}}",
	} {
		object := &unstructured.Unstructured{}
		ok(yaml.Unmarshal([]byte(text), &object.Object))
		object.SetNamespace(namespace)
		ok(user.Create(b.Context(), object))
	}
	var group errgroup.Group
	group.SetLimit(8)
	for i := range children {
		secret := &corev1.Secret{ObjectMeta: bigCluster(i, waves)}
		secret.Namespace = namespace
		group.Go(func() error { return user.Create(b.Context(), secret) })
	}
	ok(group.Wait())

	var writes atomic.Int64
	counted := rest.CopyConfig(server.Config)
	counted.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet {
				writes.Add(1)
			}
			return next.RoundTrip(request)
		})
	})
	startSets(b, must(kube.New(counted)), user, namespace)
	set := bigSet(waves)
	set.Namespace = namespace
	await := func(version string) int64 {
		testenv.Eventually(b, 2*releasetest.Patience, func() error {
			ok(user.Get(b.Context(), client.ObjectKeyFromObject(set), set))
			ready := releaseset.Condition(set, v1alpha1.ReadyCondition)
			if ready.Status != metav1.ConditionTrue ||
				!strings.Contains(ready.Message, fmt.Sprint(children, " clusters are ready on version ", version)) {
				return fmt.Errorf("%+v", ready)
			}
			return nil
		})
		return writes.Swap(0)
	}
	ok(user.Create(b.Context(), set))
	install = await("1.0.0")
	repo.Add(testserver.Chart{Name: "app", Version: "1.1.0"})
	ok(
		user.Patch(
			b.Context(),
			set,
			client.RawPatch(
				types.MergePatchType,
				[]byte(`{"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": "now"}}}`),
			),
		),
	)
	return install, await("1.1.0")
}

func startSets(b *testing.B, home *kube.Cluster, user client.Client, namespace string) {
	mgr := must(manager.New(home.Config, manager.Options{
		Scheme:  home.Client.Scheme(),
		Logger:  logr.Discard(),
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultNamespaces: map[string]cache.Config{namespace: {}},
			DefaultTransform:  cache.TransformStripManagedFields(),
		},
	}))
	c := &helmreleaseset.Controller{
		Home:           home,
		Log:            logr.Discard(),
		Namespace:      namespace,
		WatchNamespace: namespace,
		Selector:       labels.Everything(),
		Engines:        []string{"local"},
		Monitor:        allReady{},
		Post:           func(...*corev1.Event) {},
	}
	c.Poller = source.NewPoller(home.Client, func(key types.NamespacedName) { c.Wake(key) })
	ok(mgr.Add(c.Poller))
	ok(c.AddTo(mgr))
	ok(
		builder.ControllerManagedBy(mgr).
			For(&helmv2.HelmRelease{}).
			WithOptions(controller.Options{MaxConcurrentReconciles: 8, SkipNameValidation: new(true)}).
			Complete(reconcile.AsReconciler(mgr.GetClient(), standIn{user})),
	)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	b.Cleanup(func() { cancel(); ok(<-done) })
}

type standIn struct{ client.Client }

func (s standIn) Reconcile(ctx context.Context, before *helmv2.HelmRelease) (reconcile.Result, error) {
	hr := before.DeepCopy()
	succeed(hr)
	_, err := status.Patch(ctx, s.Client, before, hr)
	return reconcile.Result{}, err
}
