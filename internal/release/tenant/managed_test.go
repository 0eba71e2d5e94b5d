package tenant

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestACloudsTokenIsRenewedAndStaysOnItsServer(t *testing.T) {
	ca := testserver.NewAuthority(t)
	seen := make(chan string, 10)
	serve := func(name string, next http.Handler) *testserver.Server {
		return testserver.Serve(t, testserver.Options{TLS: ca.Server()},
			http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				seen <- name + ":" + r.Header.Get("Authorization")
				next.ServeHTTP(w, r)
			}))
	}
	other := serve("other", http.NotFoundHandler())
	server := serve("cluster", http.RedirectHandler(other.URL, http.StatusFound))
	// The first token is about to run out, and the second lasts.
	lives, logins := []time.Duration{time.Second, time.Hour}, 0
	connector := Connector{Login: func(context.Context, managed.Cluster) (managed.Access, error) {
		logins++
		expires := time.Now().Add(lives[logins-1])
		return managed.Access{Address: server.URL, CA: ca.PEM, Token: fmt.Sprint(logins), Expires: expires}, nil
	}}
	config, err := connector.fromCloud(t.Context(), &corev1.ConfigMap{Data: map[string]string{"provider": "aws"}})
	if err != nil {
		t.Fatal(err)
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		response, err := client.Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if got := []string{<-seen, <-seen}; !slices.Equal(got, []string{"cluster:Bearer 2", "other:"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestALongRunOutlastsItsTokenAndAShortOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var outage error
		logins, address := 0, "https://cluster.test"
		tokens := &cloudTokens{access: managed.Access{Address: address}}
		tokens.login = func(context.Context, managed.Cluster) (managed.Access, error) {
			logins++
			expires := time.Now().Add(15 * time.Minute)
			return managed.Access{Address: address, Token: fmt.Sprint(logins), Expires: expires}, outage
		}
		expect := func(after time.Duration, want string, wantLogins int) {
			t.Helper()
			time.Sleep(after)
			got, err := tokens.current(t.Context())
			if got != want || (err != nil) != (want == "") || logins != wantLogins {
				t.Fatalf("got %q, %v after %d logins; want %q after %d", got, err, logins, want, wantLogins)
			}
		}
		expect(0, "1", 1)
		expect(10*time.Minute, "1", 1)
		expect(2*time.Minute, "2", 2)

		outage = errors.New("the token service is down")
		expect(12*time.Minute, "2", 3)
		expect(time.Second, "2", 3)
		expect(2*time.Minute, "2", 4)
		expect(time.Minute, "", 5)
		outage = nil
		expect(0, "6", 6)

		// A token for another server is never sent to this one.
		address = "https://other.test"
		expect(12*time.Minute, "6", 7)
		expect(3*time.Minute, "", 8)
	})
}
