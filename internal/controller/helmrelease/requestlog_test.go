package helmrelease_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// requestLog has the requests of a controller.
type requestLog struct {
	mu       sync.Mutex
	requests []loggedRequest
	// stop ends the controller.
	stop func()
}

type loggedRequest struct {
	method, url, user string
	// inReconcile is false for the request of a run.
	inReconcile bool
}

type loggingTransport struct {
	next http.RoundTripper
	log  *requestLog
}

func (t loggingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.log.mu.Lock()
	t.log.requests = append(t.log.requests, loggedRequest{
		method:      request.Method,
		url:         request.URL.RequestURI(),
		user:        request.Header.Get("Impersonate-User"),
		inReconcile: controller.ReconcileIDFromContext(request.Context()) != "",
	})
	t.log.mu.Unlock()
	return t.next.RoundTrip(request)
}

// startLoggingRequests is start.
func startLoggingRequests(r *rig, flags ...string) *requestLog {
	log := &requestLog{}
	logged := through(r, func(next http.RoundTripper) http.RoundTripper { return loggingTransport{next, log} })
	log.stop = start(logged, flags...)
	return log
}

// matching returns the requests whose URL has the text.
func (l *requestLog) matching(text string) []loggedRequest {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.requests),
		func(r loggedRequest) bool { return !strings.Contains(r.url, text) })
}

// withoutWatches returns all requests so far but for the watches.
func (l *requestLog) withoutWatches() []loggedRequest {
	isWatch := func(request loggedRequest) bool { return strings.Contains(request.url, "watch=true") }
	return slices.DeleteFunc(l.matching(""), isWatch)
}

// quietTime is longer than the monitor waits before it looks at a change.
const quietTime = 1500 * time.Millisecond

// awaitQuiet waits until the controller has made no request for a while, and returns all so far but for its watches.
func (l *requestLog) awaitQuiet(r *rig) []loggedRequest {
	r.T.Helper()
	var before []loggedRequest
	for deadline := time.Now().Add(releasetest.Patience); ; time.Sleep(quietTime) {
		now := l.withoutWatches()
		if len(now) == len(before) {
			return now
		} else if time.Now().After(deadline) {
			r.T.Fatalf("the controller keeps making requests:\n%s", listRequests(now[len(before):]))
		}
		before = now
	}
}

func listRequests(requests []loggedRequest) string {
	var list strings.Builder
	for _, request := range requests {
		list.WriteString(request.method + " " + request.url + "\n")
	}
	return list.String()
}
