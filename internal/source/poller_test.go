package source

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func named(name string, hr *helmv2.HelmRelease) *helmv2.HelmRelease {
	hr.Name = name
	return hr
}

// elapse makes every source's interval end now, and waits for the polls that this starts.
func (w *world) elapse() {
	w.t.Helper()
	p, now := w.poller, time.Now()
	p.mu.Lock()
	for _, watch := range p.watches {
		watch.tick.Reset(0)
	}
	p.mu.Unlock()
	eventually(w.t, "the polls", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, watch := range p.watches {
			for _, e := range watch.entries {
				if e.running || watch.ticked.Before(now) {
					return false
				}
			}
		}
		return true
	})
}

func TestOneIndexRequestForEachInterval(t *testing.T) {
	const releases, charts = 200, 50
	var conditional atomic.Int32
	opts := locked
	opts.Wrap = intercept("index.yaml", func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("If-None-Match") != "" {
			conditional.Add(1)
		}
		return false
	})
	w, repo := helmWorld(t, opts, "interval: 1h, secretRef: {name: login}")
	w.login("login", password)
	for i := range charts {
		repo.Add(Chart{Name: fmt.Sprint("chart", i), Version: "1.0.0"})
	}
	var all []*helmv2.HelmRelease
	for i := range releases {
		all = append(
			all,
			named(
				fmt.Sprint("r", i),
				release(helmKind, fmt.Sprintf("chart: chart%d, version: '<%d.0.0'", i%charts, i+2)),
			),
		)
		w.poller.Look(t.Context(), all[i], w.opts, time.Time{})
	}
	counts := func(when string, index, archives int) {
		t.Helper()
		if i, a := repo.Requests("index.yaml"), repo.Requests(".tgz"); i != index || a != archives {
			t.Fatalf("%s: %d requests for the index and %d for charts, want %d and %d", when, i, a, index, archives)
		}
	}
	var runs sync.WaitGroup
	for i, hr := range all {
		view := w.sees(hr, fmt.Sprintf("chart%d@1.0.0", i%charts))
		runs.Go(func() {
			got, archive, err := w.poller.Fetch(t.Context(), w, hr, view.Chart.Revision, w.opts)
			if err != nil || got != *view.Chart || len(archive) == 0 {
				t.Errorf("a run got %+v, %v", got, err)
			}
		})
	}
	runs.Wait()
	counts("after 200 looks and runs", 1, charts)

	for interval := 1; interval <= 5; interval++ {
		w.elapse()
		counts(fmt.Sprint("interval ", interval), 1+interval, charts)
	}
	if conditional.Load() != 5 {
		t.Errorf("%d of the 5 polls were conditional", conditional.Load())
	}

	repo.Add(Chart{Name: "chart7", Version: "1.1.0"})
	w.elapse()
	counts("after a new version", 7, charts+1)
	w.stop()
	for i, hr := range all {
		// One wake ended each pending look, and only the new version's releases had another.
		if n := w.woken(hr.Name); i%charts == 7 && n != 2 || i%charts != 7 && n != 1 {
			t.Errorf("%s was woken %d times", hr.Name, n)
		}
	}
}

func TestPollsFollowTheIntervalUntilForgotten(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "interval: 1h", webChart("1.0.0"))
	hr := release(helmKind, "chart: web")
	w.sees(hr, "web@1.0.0")
	began, before := time.Now(), w.woken("web")
	w.source(helmKind, repo.URL, "interval: 20ms")
	eventually(t, "ten polls", func() bool { return repo.Requests("index.yaml") > 10 })
	if polls, most := repo.Requests(
		"index.yaml",
	)-1, int(
		time.Since(began)/(19*time.Millisecond),
	)+1; polls > most ||
		w.woken("web") != before {
		t.Errorf("%d polls, want at most %d; %d wakes, want none", polls, most, w.woken("web")-before)
	}
	repo.Add(webChart("1.1.0"))
	w.sees(hr, "web@1.1.0")
	w.poller.Forget(client.ObjectKeyFromObject(hr))
	w.poller.mu.Lock()
	defer w.poller.mu.Unlock()
	if p := w.poller; len(p.watches)+len(p.consumers)+len(p.named.byRef)+len(p.read.byRef) > 0 {
		t.Error("a forgotten release is still watched")
	}
}

func TestAViewIsNeverThatOfAnOldSpec(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "interval: 1h", webChart("1.0.0"), webChart("2.0.0"))
	w.sees(release(helmKind, "chart: web, version: 1.x"), "web@1.0.0")
	hr := release(helmKind, "chart: web, version: 2.x")
	if view := w.poller.Look(t.Context(), hr, w.opts, time.Time{}); !view.Pending || view.Chart != nil {
		t.Errorf("after a change of the release: %+v", view)
	}
	w.sees(hr, "web@2.0.0")
	if n := repo.Requests("index.yaml"); n != 1 {
		t.Errorf("%d requests for the index", n)
	}

	repo.Add(webChart("3.0.0"))
	hr = release(helmKind, "chart: web, version: 3.0.0")
	if view := w.settled(hr, time.Time{}); describeView(view) != "web@3.0.0" {
		t.Errorf("a version newer than the last poll: %s", describeView(view))
	}
	repo.Add(webChart("4.0.0"))
	got, _, err := w.poller.Fetch(t.Context(), w, release(helmKind, "chart: web"), "4.0.0", w.opts)
	if err != nil || got.Version != "4.0.0" {
		t.Errorf("a pin newer than the last poll: %v", err)
	}

	w.source(helmKind, repo.URL+"/moved", "interval: 1h")
	if view := w.settled(hr, time.Time{}); view.Chart != nil || view.Err == nil {
		t.Errorf("after a change of the source: %+v", view)
	}
}

func TestNotBefore(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "interval: 1h", webChart("1.0.0"))
	hr, start := release(helmKind, "chart: web"), time.Now()
	w.sees(hr, "web@1.0.0")
	repo.Add(webChart("2.0.0"))
	if view := w.poller.Look(t.Context(), hr, w.opts, start); view.Pending || view.Chart.Version != "1.0.0" {
		t.Errorf("a poll that was recent enough: %+v", view)
	}
	// Another machine's clock may be ahead.
	ahead := time.Now().Add(time.Hour)
	if view := w.poller.Look(t.Context(), hr, w.opts, ahead); !view.Pending {
		t.Errorf("a poll that was too old: %+v", view)
	}
	if view := w.settled(hr, ahead); describeView(view) != "web@2.0.0" || repo.Requests("index.yaml") != 2 {
		t.Errorf("got %s after %d requests", describeView(view), repo.Requests("index.yaml"))
	}
}

func TestAFailedPollKeepsTheChartAndHeals(t *testing.T) {
	var broken atomic.Bool
	w, repo := helmWorld(t, serving{Wrap: intercept("", func(w http.ResponseWriter, _ *http.Request) bool {
		if !broken.Load() {
			return false
		}
		w.WriteHeader(http.StatusForbidden)
		return true
	})}, "interval: 1h", webChart("1.0.0"))
	hr := release(helmKind, "chart: web")
	w.sees(hr, "web@1.0.0")
	broken.Store(true)
	w.elapse()
	if view := w.seesFailure(hr); view.Chart == nil || view.Chart.Version != "1.0.0" {
		t.Errorf("got %+v", view)
	}
	broken.Store(false)
	repo.Add(webChart("1.1.0"))
	w.sees(hr, "web@1.1.0")
}

func TestChangesHealAtOnce(t *testing.T) {
	w, repo := newWorld(t), testserver.NewHelmRepository(t, locked, webChart("1.0.0"))
	hr := release(helmKind, "chart: web")
	checkFailure(t, w.seesFailure(hr).Err, failure.SourceNotReady, "HelmRepository shop/main does not exist")
	spec := "spec: {url: '" + repo.URL + "', interval: 1h, secretRef: {name: login}}"
	w.object(helmKind, "main", spec)
	checkFailure(t, w.seesFailure(hr).Err, failure.SourceNotReady, "Secret shop/login does not exist")
	w.login("login", password)
	w.sees(hr, "web@1.0.0")

	// With nothing failing, no retry is under way: only the event can bring these about.
	w.login("login", hush+"-wrong")
	checkFailure(t, w.seesFailure(hr).Err, failure.SourceNotReady, "401")
	_, _, err := w.poller.Fetch(t.Context(), w, hr, "1.0.0", w.opts)
	checkFailure(t, err, failure.SourceNotReady, "401")
	w.login("login", password)
	w.sees(hr, "web@1.0.0")
	repo.Add(webChart("2.0.0"))
	before := w.woken("web")
	w.object(helmKind, "main", requestedAt("now")+spec)
	eventually(t, "a wake", func() bool { return w.woken("web") > before })
	w.sees(hr, "web@2.0.0")
	w.remove(helmKind, "main")
	if view := w.seesFailure(hr); view.Chart != nil {
		t.Errorf("without a source: %+v", view)
	}
}

func TestEventsThatChangeNothingCostNoRequest(t *testing.T) {
	w, repo := helmWorld(t, locked, "interval: 1h, secretRef: {name: login}", webChart("1.0.0"))
	w.login("login", password)
	w.sees(release(helmKind, "chart: web"), "web@1.0.0")
	w.login("login", password)
	w.login("unrelated", hush)
	w.object(
		helmKind,
		"main",
		"status: {observedGeneration: 7}\nspec: {url: '"+repo.URL+"', interval: 1h, secretRef: {name: login}}",
	)
	w.poller.working.Wait()
	w.elapse()
	if n := repo.Requests("index.yaml"); n != 2 || w.woken("web") != 1 {
		t.Errorf("%d requests in two polls, and %d wakes", n, w.woken("web"))
	}
}

func TestSuspend(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "interval: 1h", webChart("1.0.0"))
	hr := release(helmKind, "chart: web")
	w.sees(hr, "web@1.0.0")
	w.source(helmKind, repo.URL, "interval: 1h, suspend: true")
	w.sees(hr, "web@1.0.0")
	repo.Add(webChart("2.0.0"))
	w.elapse()
	if view := w.settled(hr, time.Now()); describeView(view) != "web@1.0.0" || repo.Requests("index.yaml") != 1 {
		t.Errorf("got %s after %d requests", describeView(view), repo.Requests("index.yaml"))
	}

	w.restart()
	w.refuses(hr, "", failure.SourceNotReady, "suspended")
	hr.Status.History = helmv2.Snapshots{{Version: 1, ChartName: "web", ChartVersion: "1.0.0"}}
	w.gets(hr, "", "web@1.0.0")
	w.source(helmKind, repo.URL, "interval: 1h")
	w.sees(hr, "web@2.0.0")

	g := newGitWorld(t, onMain+"suspend: true")
	g.repo.Commit(webChart("1.0.0").In("."))
	inGit := release(gitKind, "chart: .")
	inGit.Status = hr.Status
	g.gets(inGit, "", "web@1.0.0")
	g.repo.Commit(webChart("2.0.0").In("."))
	g.restart()
	g.refuses(inGit, "", failure.SourceNotReady, "suspended")
}

func TestASilentSourceDelaysNobodyElse(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	}
	silent := testserver.NewHelmRepository(t, serving{Wrap: intercept("", hang)})
	w, _ := helmWorld(
		t,
		serving{Wrap: intercept("stuck-", hang)},
		"timeout: 10m",
		webChart("1.0.0"),
		Chart{Name: "stuck", Version: "1.0.0"},
	)
	waiting := []*helmv2.HelmRelease{named("stuck", release(helmKind, "chart: stuck"))}
	for i := range 50 {
		hr := named(fmt.Sprint("dead", i), release(helmKind, "chart: web"))
		hr.Spec.Chart.Spec.SourceRef.Name = hr.Name
		w.object(helmKind, hr.Name, "spec: {url: '"+silent.URL+"', timeout: 10m}")
		waiting = append(waiting, hr)
	}
	for _, hr := range waiting {
		if view := w.poller.Look(t.Context(), hr, w.opts, time.Time{}); !view.Pending {
			t.Fatalf("got %+v", view)
		}
	}
	eventually(t, "the silent requests", func() bool { return silent.Requests("") == 50 })
	w.sees(release(helmKind, "chart: web"), "web@1.0.0")
}

func TestRetryAfterIsRespected(t *testing.T) {
	w, repo := helmWorld(t, serving{Wrap: intercept("", func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})}, "interval: 1h")
	hr := release(helmKind, "chart: web")
	for range 3 {
		checkFailure(t, w.settled(hr, time.Now()).Err, failure.SourceNotReady, "429")
		w.elapse()
	}
	if n := repo.Requests(""); n != 1 {
		t.Errorf("%d requests", n)
	}
}

func TestGitIsDownloadedOnceForEachCommit(t *testing.T) {
	g := newGitWorld(t, onMain+"interval: 1h")
	g.repo.Commit(together(webChart("1.0.0").In("web"), Chart{Name: "db", Version: "1.0.0"}.In("db")))
	hr := release(gitKind, "chart: web")
	view := g.sees(hr, "web@1.0.0")
	g.elapse()
	g.sees(named("db", release(gitKind, "chart: db")), "db@1.0.0")
	g.seesFailure(named("typo", release(gitKind, "chart: wbe")))
	_, _, err := g.poller.Fetch(t.Context(), g, hr, view.Chart.Revision, g.opts)
	if err != nil || g.downloads.Load() != 1 {
		t.Errorf("%d downloads, %v", g.downloads.Load(), err)
	}
}

func TestTenantsShareNoChart(t *testing.T) {
	w, repo := helmWorld(t, locked, "secretRef: {name: login}", webChart("1.0.0"))
	w.login("login", password)
	view := w.sees(release(helmKind, "chart: web"), "web@1.0.0")
	w.object(helmKind, "other/main", "spec: {url: '"+repo.URL+"'}")
	hr := release(helmKind, "chart: web")
	hr.Namespace = "other"
	_, _, err := w.poller.Fetch(t.Context(), w, hr, view.Chart.Revision, w.opts)
	checkFailure(t, err, failure.SourceNotReady, "401")
}

func TestTheCacheIsBounded(t *testing.T) {
	c := newCache(100)
	for _, key := range []string{"a", "b", "c"} {
		c.put(built{key: key, archive: make([]byte, 40)})
		c.get("a")
	}
	_, a := c.get("a")
	if _, b := c.get("b"); !a || b || c.free != 20 {
		t.Errorf("holds a: %t, b: %t, with %d bytes free", a, b, c.free)
	}
}

func TestObjectsFromARealAPIServer(t *testing.T) {
	t.Parallel()
	cfg := testenv.Shared(t).Config
	live, err := client.New(cfg, client.Options{Scheme: testScheme()})
	if err != nil {
		t.Fatal(err)
	}
	repo, hr := testserver.NewHelmRepository(t, serving{}, webChart("1.0.0")), release(helmKind, "chart: web")
	hr.Namespace, hr.Spec.Interval = testenv.Namespace(t, cfg), metav1.Duration{Duration: time.Hour}
	if err := live.Create(t.Context(), hr); err != nil {
		t.Fatal(err)
	}
	_, _, err = Fetch(t.Context(), live, hr, "", Options{})
	checkFailure(t, err, failure.SourceNotReady, "does not exist")
	if err := live.Create(t.Context(), &sourcev1.HelmRepository{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: hr.Namespace,
			Name:      "main",
		},
		Spec: sourcev1.HelmRepositorySpec{URL: repo.URL},
	}); err != nil {
		t.Fatal(err)
	}
	withDefaults, _, err := Fetch(t.Context(), live, hr, "", Options{})
	w := newWorld(t)
	w.source(helmKind, repo.URL, "")
	without := w.gets(release(helmKind, "chart: web"), "", "web@1.0.0")
	if err != nil || withDefaults != without.Chart {
		t.Errorf("with the server's defaults %+v, %v; without %+v", withDefaults, err, without.Chart)
	}
}

// BenchmarkFirstView measures a new release on a new source, from its first look until it is woken with a chart.
func BenchmarkFirstView(b *testing.B) {
	w, repo := newWorld(b), testserver.NewHelmRepository(b, serving{}, webChart("1.0.0"))
	w.source(helmKind, repo.URL, "")
	hr, woken := release(helmKind, "chart: web"), make(chan struct{})
	for b.Loop() {
		p := NewPoller(w, func(types.NamespacedName) { woken <- struct{}{} })
		p.Look(b.Context(), hr, w.opts, time.Time{})
		<-woken
		if view := p.Look(b.Context(), hr, w.opts, time.Time{}); view.Chart == nil {
			b.Fatal(view.Err)
		}
		p.Forget(client.ObjectKeyFromObject(hr))
	}
}
