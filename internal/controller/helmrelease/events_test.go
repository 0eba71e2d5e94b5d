package helmrelease_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	eventv1 "github.com/fluxcd/pkg/apis/event/v1beta1"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/report"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// receiver takes events as notification-controller does, into Flux's own type.
type receiver struct {
	url    string
	mu     sync.Mutex
	events []eventv1.Event
}

func newReceiver(t *testing.T) *receiver {
	t.Helper()
	in := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var event eventv1.Event
		decoder := json.NewDecoder(request.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&event); err != nil || request.Method != http.MethodPost {
			t.Errorf("%s of an event: %v", request.Method, err)
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		in.events = append(in.events, event)
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(server.Close)
	in.url = server.URL
	return in
}

func (in *receiver) all() []eventv1.Event {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.events)
}

func (in *receiver) await(t *testing.T, reason string) (found eventv1.Event) {
	t.Helper()
	testenv.Eventually(t, releasetest.Patience, func() error {
		for _, found = range in.all() {
			if found.Reason == reason {
				return nil
			}
		}
		return fmt.Errorf("no event %s was posted: %+v", reason, in.all())
	})
	return found
}

func TestEveryEventIsPosted(t *testing.T) {
	r := newRig(t)
	in := newReceiver(t)
	stop := start(r, "--events-addr="+in.url, "--engines=local,tekton")
	r.CreateWith("web", "annotations: {event.toolkit.fluxcd.io/team: payments, other.example/note: private}")
	hr := r.AwaitRevision("web", 1)
	event := in.await(t, "InstallSucceeded")
	object := event.InvolvedObject
	r.Equal(
		"a step's event",
		[]any{
			event.Severity,
			event.ReportingController,
			event.Timestamp.IsZero(),
			object.APIVersion,
			object.Kind,
			object.Namespace,
			object.Name,
			object.UID,
		},
		"[info helmrun false helm.toolkit.fluxcd.io/v2 HelmRelease $NS web "+hr.UID+"]",
	)
	for key, want := range map[string]string{
		"helm.toolkit.fluxcd.io/revision": "1.0.0", "helm.toolkit.fluxcd.io/token": hr.Status.LastAttemptedConfigDigest,
		"event.toolkit.fluxcd.io/team": "payments", "other.example/note": "",
	} {
		r.Equal(key, event.Metadata[key], want)
	}

	// This cluster has no Tekton, so the run never gets to speak for itself.
	r.Patch("web", "{metadata: {annotations: {helmrun.dev/engine: tekton}}, spec: {values: {message: two}}}")
	r.Equal("a dead run's severity", in.await(t, "RunFailed").Severity, "error")

	// A run that the controller's own end interrupts still gets its word out.
	r.Patch(
		"web",
		"{metadata: {annotations: {helmrun.dev/engine: local}}, spec: {values: {message: three}, "+gated+"}}",
	)
	r.AwaitRecords("web", "1:deployed 2:pending-upgrade")
	stop()
	in.await(t, "UpgradeFailed")
	for line := range strings.Lines(r.Events("web")) {
		if kind, rest, _ := strings.Cut(line, " "); kind == "Normal" || kind == "Warning" {
			reason, _, _ := strings.Cut(rest, " ")
			in.await(t, reason)
		}
	}
}

func TestAReceiverThatHangsFailsNoDeploy(t *testing.T) {
	r := newRig(t)
	ended := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-ended }))
	defer server.Close()
	defer close(ended)
	start(r, "--events-addr="+server.URL)
	r.Create("web")
	r.AwaitRevision("web", 1)
	r.Edit("web", "values: {message: two}")
	r.AwaitRevision("web", 2)
	r.Equal("runs", r.Runs("web"), 2)
}

func TestAStepPostsItsOwnEvents(t *testing.T) {
	t.Parallel()
	in := newReceiver(t)
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_ = json.NewDecoder(request.Body).Decode(new(any))
		<-request.Context().Done()
	}))
	t.Cleanup(hanging.Close)
	for name, test := range map[string]struct{ address, warning string }{
		"taken": {in.url, ""}, "hanging": {hanging.URL, "posting event InstallSucceeded"},
		"misspelt": {"alerts:80", "no events are posted"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Create("web")
			steps := release(r, "web")
			steps[len(steps)-1].Run = (&report.Options{EventsAddr: test.address}).Run
			var log strings.Builder
			r.Equal("the run's problem", byHand(t.Context(), r, step.TextSink(&log), steps), "")
			r.Expect(r.Get("web"), "Ready=True")
			if test.warning == "" {
				r.Equal("whose event", in.await(t, "InstallSucceeded").InvolvedObject.Namespace, "$NS")
			} else if !strings.Contains(log.String(), test.warning) {
				t.Errorf("the log lacks %q:\n%s", test.warning, &log)
			}
		})
	}
}

func TestAControllerThatIsStoppingStillRecordsAnEvent(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	r.Must(status.Record(stopped, r.Client, r.Get("web"), status.Event{Reason: "Late", Message: "the last word"}))
	r.AwaitEvent("web", "the last word")
}
