package helmrelease_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// silentCluster stores, as Secret remote, a kubeconfig for an address that accepts connections and says nothing.
// After answer is called, new connections lead to the rig's API server.
func silentCluster(r *rig) (answer func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Must(err)
	server, err := url.Parse(r.Config.Host)
	r.Must(err)
	var answers atomic.Bool
	var open sync.Map
	r.T.Cleanup(func() {
		_ = listener.Close()
		open.Range(func(c, _ any) bool { _ = c.(net.Conn).Close(); return true })
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			open.Store(near, true)
			if !answers.Load() {
				continue
			}
			if far, err := net.Dial("tcp", server.Host); err == nil {
				open.Store(far, true)
				go func() { _, _ = io.Copy(far, near) }()
				go func() { _, _ = io.Copy(near, far) }()
			}
		}
	}()
	file, err := clientcmd.LoadFromFile(r.Kubeconfig)
	r.Must(err)
	file.Clusters[file.Contexts[file.CurrentContext].Cluster].Server = "https://" + listener.Addr().String()
	data, err := clientcmd.Write(*file)
	r.Must(err)
	r.Secret("remote", map[string][]byte{"value": data})
	return func() { answers.Store(true) }
}

func TestASilentClusterHoldsNoWorker(t *testing.T) {
	r := newRig(t)
	answer := silentCluster(r)
	start(r, "--concurrent=1")
	// One after another, these would hold the only worker for longer than a test waits.
	const silent = 20
	for i := range silent {
		r.Create(fmt.Sprint("far-", i), "kubeConfig: {secretRef: {name: remote}}")
	}
	r.Create("near")
	r.AwaitRevision("near", 1)
	for i := range silent {
		hr := r.Await(fmt.Sprint("far-", i), "Ready=False/StateError", "does not answer", "spec.kubeConfig")
		r.Equal("runs", releasetest.LastRun(hr).Attempt, 0)
		if i > 0 {
			r.Delete(hr.Name)
		}
	}
	answer()
	r.AwaitRevision("far-0", 1)
}

// One turn of the queue takes the only worker longer than an answer stays fresh.
func TestDistantClustersAreAllServed(t *testing.T) {
	r := newRig(t)
	setPolicy(r, "kubeConfig: {allowInsecureTLS: true}")
	distant := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/version" {
			time.Sleep(300 * time.Millisecond)
		}
		http.Error(w, "a word from afar", http.StatusForbidden)
	}))
	t.Cleanup(distant.Close)
	const clusters = 15
	for i := range clusters {
		name := fmt.Sprint("far-", i)
		r.Secret(name, map[string][]byte{"value": fmt.Appendf(
			nil,
			"{current-context: a, contexts: [{name: a, context: {cluster: a}}], "+
				"clusters: [{name: a, cluster: {server: %q}}]}",
			distant.URL,
		)})
		r.Create(name, "kubeConfig: {secretRef: {name: "+name+"}}")
	}
	start(r, "--concurrent=1")
	for i := range clusters {
		r.Await(fmt.Sprint("far-", i), "Ready=False/StateError", "reading the history")
	}
}
