package tenant

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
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
