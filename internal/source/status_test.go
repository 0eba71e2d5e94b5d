package source

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// health waits until the source named main has been polled for its status.
func (w *world) health(kind string) (health Health) {
	w.t.Helper()
	key := types.NamespacedName{Namespace: home, Name: "main"}
	eventually(w.t, "the source's poll", func() bool {
		health = w.poller.LookAtSource(w.t.Context(), kind, key, w.opts, func() {})
		return !health.Pending
	})
	return health
}

// shedNow frees what a source that no release uses has kept.
func (w *world) shedNow() {
	w.t.Helper()
	p := w.poller
	p.mu.Lock()
	var unused []*watch
	for _, watch := range p.watches {
		if watch.shed == nil || watch.session != nil {
			w.t.Error("the source keeps its files")
		}
		unused = append(unused, watch)
	}
	p.mu.Unlock()
	for _, watch := range unused {
		watch.memory.shed()
	}
}

func TestAStatusAddsNoRequestToAnInterval(t *testing.T) {
	for kind, serve := range map[string]func(*world, func(http.Handler) http.Handler) (spec string){
		helmKind: func(w *world, count func(http.Handler) http.Handler) string {
			w.source(helmKind, testserver.NewHelmRepository(w.t, serving{Wrap: count}, webChart("1.0.0")).URL, "")
			return "chart: web"
		},
		ociKind: func(w *world, count func(http.Handler) http.Handler) string {
			registry := testserver.NewRegistry(w.t, serving{Wrap: count})
			registry.Push("charts", webChart("1.0.0"))
			w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {semver: 1.x}")
			return ""
		},
		gitKind: func(w *world, count func(http.Handler) http.Handler) string {
			repos := testserver.NewGitRepos(w.t)
			repos.Init("shop").Commit(webChart("1.0.0").In("web"))
			url := testserver.GitHTTP(w.t, repos, testserver.GitOptions{Wrap: count})
			w.source(gitKind, url+"/shop", "ref: {branch: main}")
			return "chart: web"
		},
		bucketKind: func(w *world, count func(http.Handler) http.Handler) string {
			s3 := testserver.NewS3(w.t, testserver.S3Options{Wrap: count})
			s3.Put("charts", webChart("1.0.0").In("web"))
			w.object(bucketKind, "main",
				fmt.Sprintf("spec: {endpoint: %q, bucketName: charts, insecure: true}", s3.Endpoint))
			return "chart: web"
		},
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			var requests atomic.Int32
			hr := release(kind, serve(w, intercept("", func(http.ResponseWriter, *http.Request) bool {
				requests.Add(1)
				return false
			})))
			w.sees(hr, "web@1.0.0")
			requests.Store(0)
			if health := w.health(kind); health.Err != nil || health.Found.Revision == "" || requests.Load() > 0 {
				t.Errorf("got %+v for %d requests, want a revision for none", health, requests.Load())
			}
			w.elapse()
			both := requests.Swap(0)
			w.poller.ForgetSource(kind, types.NamespacedName{Namespace: home, Name: "main"})
			w.elapse()
			if alone := requests.Swap(0); alone == 0 || both != alone {
				t.Errorf("an interval has %d requests with a status, and %d without", both, alone)
			}

			// Nor does a source that no release uses cost more than that.
			w.restart()
			w.health(kind)
			manifests := map[string]int32{ociKind: 1}
			if first := requests.Load(); first != both+manifests[kind] {
				t.Errorf("a first poll for the status alone has %d requests, and an interval %d", first, both)
			}
		})
	}
}

func TestAnUnusedSourceKeepsOnlyWhatAConditionalPollNeeds(t *testing.T) {
	var whole atomic.Int32
	w, repo := helmWorld(t, serving{Wrap: intercept("index.yaml", func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("If-None-Match") == "" {
			whole.Add(1)
		}
		return false
	})}, "interval: 1h")
	repo.Add(Chart{Name: "shop", Version: "1.0.0"})
	first := w.health(helmKind).Found.Revision
	w.shedNow()
	w.elapse()
	if health := w.health(helmKind); health.Err != nil || health.Found.Revision != first || whole.Load() != 1 {
		t.Fatalf("got %+v after %d downloads of the index, want %s after one", health, whole.Load(), first)
	}

	// The first release gets the index again, and what has been published since the last poll.
	hr := release(helmKind, "chart: shop")
	if view := w.settled(hr, time.Time{}); describeView(view) != "shop@1.0.0" {
		t.Fatalf("got %s", describeView(view))
	}
	w.poller.Forget(client.ObjectKeyFromObject(hr))
	w.elapse()
	repo.Add(Chart{Name: "shop", Version: "1.1.0"})
	if view := w.settled(hr, time.Time{}); describeView(view) != "shop@1.1.0" {
		t.Fatalf("got %s", describeView(view))
	}
	eventually(t, "the new revision", func() bool { return w.health(helmKind).Found.Revision != first })
}
