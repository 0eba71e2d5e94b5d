package web_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

const (
	perNamespace = 50
	rounds       = 5
	changeTarget = 2 * time.Second
)

// BenchmarkPage times the list in Chromium. docs/reference/performance.md has the method.
func BenchmarkPage(b *testing.B) {
	r := rig{releasetest.New(b, connect(b))}
	stopController := r.startController()
	r.upgraded("model", r.withSecret(), "first", "second", "third", "fourth", "fifth")
	model := r.Await("model", "Healthy=True")
	stopController()
	r.Must(r.Client.Delete(b.Context(), model))
	r.Patch("model", "metadata: {finalizers: null}")

	var spaces []rig
	for _, load := range []struct {
		releases int
		target   time.Duration
	}{{1000, time.Second}, {5000, 2 * time.Second}} {
		for len(spaces)*perNamespace < load.releases {
			spaces = append(spaces, rig{r.NewNamespace()})
			spaces[len(spaces)-1].fillWith(model)
		}
		tenant := spaces[len(spaces)-1]
		tenant.grant("User", fmt.Sprintf("oidc:%d@example.com", load.releases), viewerRoles...)
		b.Run(fmt.Sprint(load.releases), func(b *testing.B) {
			inner := *tenant.Rig
			inner.T = b
			rig{&inner}.measure(b, load.releases, load.target)
		})
	}
}

// fillWith copies a release that was really installed, with its status.
func (r rig) fillWith(model *helmv2.HelmRelease) {
	var copies errgroup.Group
	copies.SetLimit(8)
	for i := range perNamespace {
		copies.Go(func() error {
			hr := &helmv2.HelmRelease{
				ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: fmt.Sprint("web-", i)},
				Spec:       *model.Spec.DeepCopy(),
			}
			if err := r.Client.Create(r.T.Context(), hr); err != nil {
				return err
			}
			hr.Status = *model.Status.DeepCopy()
			hr.Status.ObservedGeneration = hr.Generation
			return r.Client.Status().Update(r.T.Context(), hr)
		})
	}
	r.Must(copies.Wait())
}

func (r rig) measure(b *testing.B, releases int, target time.Duration) {
	// timed reports the median of the rounds, and fails if that is past the limit.
	timed := func(unit string, limit time.Duration, round func(i int) (work func())) {
		var times []time.Duration
		for i := range rounds {
			work := round(i)
			began := time.Now()
			work()
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		b.ReportMetric(times[rounds/2].Seconds(), unit+"-s")
		b.Logf("%s: %v", unit, times)
		if times[rounds/2] > limit {
			b.Errorf("%s: the median is %s, and the target %s", unit, times[rounds/2], limit)
		}
	}
	// appears is told by the page itself, so that no poll adds to the time.
	appears := func(t *tab, text string) {
		t.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`new Promise((done, fail) => {
			const text = () => document.querySelector("main").textContent.replace(/\s+/g, " ");
			const changes = new MutationObserver(() => text().includes(%q) && requestAnimationFrame(done));
			changes.observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true});
			document.body.dataset.timed = "";
			setTimeout(() => fail(new Error(text())), 20000);
		})`, text), chromedp.EvalAwaitPromise))
	}
	all := fmt.Sprintf("1 to 100 of %d", releases)

	timed("from-start", target, func(int) func() {
		t := r.newTab("")
		return func() {
			site := r.serve()
			t.do(chromedp.Navigate(site.printed))
			appears(t, all)
			go site.stop()
		}
	})
	site, relay := r.serveThroughRelay()
	admin := r.browse(site)
	timed("list", target, func(int) func() {
		t := r.newTab(site.root)
		return func() { appears(t.goTo("/"), all); t.stopRefreshing() }
	})
	timed("search", target, func(i int) func() {
		admin.goTo("/").typeIn("#search", "")
		return func() {
			admin.do(chromedp.KeyEvent(fmt.Sprint("web-4", i)))
			appears(admin, fmt.Sprint("All ", releases/perNamespace, " "))
		}
	})
	team := r.serveTeam(time.Hour)
	team.signIn("/", "warm-up@example.com").see("No namespace was found").stopRefreshing()
	timed("tenant", target, func(int) func() {
		return func() {
			t := team.signIn("/", fmt.Sprintf("%d@example.com", releases))
			appears(t, fmt.Sprint(perNamespace, " releases"))
			t.stopRefreshing()
		}
	})

	admin.goTo("/")
	b.ReportMetric(float64(relay.watches.Load()), "watches-of-1-page")
	for range 19 {
		r.newTab(site.root).goTo("/")
	}
	b.ReportMetric(float64(relay.watches.Load()), "watches-of-20-pages")
	timed("change", changeTarget, func(i int) func() {
		return func() {
			message := fmt.Sprintf("Change %d of %d", i, releases)
			r.PatchStatus(fmt.Sprint("web-", i), fmt.Sprintf(`conditions: [{type: Ready, status: "False",
				reason: UpgradeFailed, message: %s, lastTransitionTime: "2026-01-01T00:00:00Z"}]`, message))
			appears(admin, message)
		}
	})
	b.ReportMetric(0, "ns/op")
}
