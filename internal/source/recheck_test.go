package source

import (
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestARecheckFindsAWithdrawnSignatureAndNoOutageHidesThat(t *testing.T) {
	t.Parallel()
	key := signtest.NewPGPKey(t, "publisher")
	path := key.Package(t, toolbox.Helm3, webChart("1.0.0").Dir(t))
	archive, _ := os.ReadFile(path)
	provenance, _ := os.ReadFile(path + ".prov")
	var down atomic.Bool
	w, repo := helmWorld(t, serving{Wrap: intercept("index.yaml", func(w http.ResponseWriter, _ *http.Request) bool {
		isDown := down.Load()
		if isDown {
			w.WriteHeader(http.StatusForbidden)
		}
		return isDown
	})}, "interval: 1h")
	repo.AddArchive("web", "1.0.0", archive)
	repo.Put("web-1.0.0.tgz.prov", provenance)
	w.secret("keyring", map[string][]byte{"pubring.gpg": key.Binary})
	hr := release(helmKind, "chart: web")
	hr.Annotations[verify.KeyringAnnotation] = "keyring"
	w.sees(hr, "web@1.0.0")

	repo.Put("web-1.0.0.tgz.prov", []byte("withdrawn"))
	if view := w.settled(hr, time.Now()); view.Err != nil {
		t.Fatalf("a poll that finds the same chart: %v", view.Err)
	}
	w.poller.Recheck(client.ObjectKeyFromObject(hr))
	if view := w.settled(hr, time.Now()); !isRefusal(view.Err) {
		t.Fatalf("after a recheck: %v", view.Err)
	}
	down.Store(true)
	if view := w.settled(hr, time.Now()); !IsOutage(view.Err) || !isRefusal(view.Refusal) {
		t.Fatalf("in an outage: %+v", view)
	}
	repo.Put("web-1.0.0.tgz.prov", provenance)
	down.Store(false)
	if view := w.settled(hr, time.Now()); view.Err != nil || view.Refusal != nil {
		t.Fatalf("with the signature back: %+v", view)
	}
}
