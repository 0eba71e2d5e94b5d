package helmrelease_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOneSlowRenewalOfTheLockFailsNoRun(t *testing.T) {
	r := newRig(t)
	// Before it tests, the step health makes sure of the lock.
	r.Create("web", "test: {enable: true}")
	var stalled atomic.Bool
	slow := spy(r, func(request *http.Request) {
		if request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/leases/") && !stalled.Swap(true) {
			<-request.Context().Done()
		}
	})
	r.Equal("the run's problem", byHand(t.Context(), slow, quiet, release(slow, "web")), "")
	r.Equal("whether a renewal stalled, and the records", []any{stalled.Load(), r.Records("web")}, "[true 1:deployed]")
}
