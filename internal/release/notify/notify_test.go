package notify_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/release/notify"
)

func TestAnswers(t *testing.T) {
	for name, test := range map[string]struct {
		answers []int
		want    notify.Outcome
	}{
		"accepted":            {[]int{202}, notify.Delivered},
		"a duplicate":         {[]int{429}, notify.Duplicate},
		"a restart":           {[]int{503, 0, 202}, notify.Delivered},
		"refused":             {[]int{400}, notify.Failed},
		"sent to a login":     {[]int{302}, notify.Failed},
		"a server that fails": {[]int{500, 500, 500, 500}, notify.Failed},
		"a server that dies":  {[]int{0, 0, 0, 0}, notify.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var posts atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				answer := test.answers[min(int(posts.Add(1)), len(test.answers))-1]
				if answer == 0 {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Retry-After", "3600")
				w.Header().Set("Location", "/login")
				w.WriteHeader(answer)
			}))
			defer server.Close()
			got, err := notify.NewPoster(server.URL+"/a-token").
				Post(t.Context(), &corev1.Event{Reason: "InstallSucceeded"})
			if got != test.want || (err != nil) != (got == notify.Failed) || int(posts.Load()) != len(test.answers) {
				t.Errorf("got %s and %v after %d posts, want %s after %d",
					got, err, posts.Load(), test.want, len(test.answers))
			}
			if err != nil && strings.Contains(err.Error(), "a-token") {
				t.Errorf("the error quotes the address: %v", err)
			}
		})
	}
}

func TestAQueueNeverWaitsForItsReceiver(t *testing.T) {
	arrived, ended := make(chan struct{}, 1), make(chan struct{})
	server := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived <- struct{}{}; <-ended }),
	)
	defer server.Close()
	defer close(ended)
	var mu sync.Mutex
	outcomes := map[notify.Outcome]int{}
	queue := notify.NewQueue(notify.NewPoster(server.URL), func(_ *corev1.Event, outcome notify.Outcome, _ error) {
		mu.Lock()
		defer mu.Unlock()
		outcomes[outcome]++
	})
	queue.Add(&corev1.Event{})
	<-arrived
	for range 1005 {
		queue.Add(&corev1.Event{})
	}
	queue.Close(0)
	queue.Add(&corev1.Event{})
	if outcomes[notify.Dropped] != 5 || outcomes[notify.Failed] != 1001 {
		t.Errorf("got %v, want 5 dropped and 1001 failed", outcomes)
	}
}

func TestCheckAddress(t *testing.T) {
	for address, want := range map[string]string{
		"http://notification-controller.flux-system.svc.cluster.local./": "",
		"notification-controller:80":                                     "http or https URL",
		"http://me:hunter2@alerts/":                                      "no user or password",
		"http://me:hunter2@[alerts/":                                     "http or https URL",
	} {
		got := ""
		if err := notify.CheckAddress(address); err != nil {
			got = err.Error()
		}
		if (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
