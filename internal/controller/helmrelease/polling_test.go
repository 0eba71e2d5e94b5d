package helmrelease_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestTwoHundredReleasesShareEachIndexRequest(t *testing.T) {
	const (
		releases, installed = 200, 3
		interval            = time.Second
		shortestInterval    = interval * 95 / 100
	)
	r := newRig(t)
	var unconditional atomic.Int32
	repo := testserver.NewHelmRepository(t, testserver.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if strings.HasSuffix(req.URL.Path, "index.yaml") && req.Header.Get("If-None-Match") == "" {
				unconditional.Add(1)
			}
			next.ServeHTTP(w, req)
		})
	}}, r.App("1.0.0"))
	r.Apply(
		fmt.Sprintf(
			"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, "+
				"metadata: {name: charts}, spec: {interval: %s, url: %q}}",
			interval,
			repo.URL,
		),
	)
	// Each has a range of its own. Most wait for a dependency: they are polled for like any other, and cost no install.
	for i := range releases {
		spec := []string{fmt.Sprintf("chart: {spec: {version: '<%d.0.0'}}", i+2)}
		if i >= installed {
			spec = append(spec, "dependsOn: [{name: absent}]")
		}
		r.Create(fmt.Sprint("web-", i), spec...)
	}

	began := time.Now()
	start(r)
	for i := installed; i < releases; i++ {
		r.Await(fmt.Sprint("web-", i), "Ready=False/DependencyNotReady")
	}
	for i := range installed {
		r.AwaitRevision(fmt.Sprint("web-", i), 1)
	}
	repo.Add(r.App("1.1.0"))
	for i := range installed {
		r.AwaitRevision(fmt.Sprint("web-", i), 2)
	}
	more := repo.Requests("index.yaml") + 2
	testenv.Eventually(t, releasetest.Patience, func() error {
		if got := repo.Requests("index.yaml"); got < more {
			return fmt.Errorf("polling stopped after %d requests", got)
		}
		return nil
	})

	// A busy machine only makes the polls fewer.
	requests, intervals := repo.Requests("index.yaml"), int(time.Since(began)/shortestInterval)
	t.Logf("%d index requests in at most %d intervals", requests, intervals)
	if requests > 1+intervals {
		t.Error("the index was asked for more than once in an interval")
	}
	r.Equal("unconditional requests, and downloads", []any{unconditional.Load(), repo.Requests(".tgz")}, "[1 2]")
}
