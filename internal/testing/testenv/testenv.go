// Package testenv gives tests, the demo and benchmarks real programs and a real API server.
package testenv

import (
	"context"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// Root returns the top of the checkout. It panics if the process was started outside one.
func Root() string {
	root, err := toolbox.Root()
	if err != nil {
		panic(err)
	}
	return root
}

// Require skips the test if err reports a missing prerequisite. With CI=true it fails the test instead.
func Require(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatal(err)
	default:
		t.Skip(err)
	}
}

// Slow leaves a test that costs many seconds of CPU time to `make test-full`. `make test` passes -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("make test-full runs it")
	}
}

// Program returns the path of p, which it installs if need be. See Require for when that fails.
func Program(t testing.TB, p toolbox.Program) string {
	t.Helper()
	path, err := toolbox.Path(t.Context(), p)
	Require(t, err)
	return path
}

var shared struct {
	once    sync.Once
	managed bool
	server  *Server
	err     error
}

// Shared returns the test binary's one API server, with Flux's CRDs, and starts it at the first call.
// The package's TestMain must call Main.
func Shared(t testing.TB) *Server {
	t.Helper()
	if !shared.managed {
		t.Fatal("testenv.Shared needs this in the package: func TestMain(m *testing.M) { testenv.Main(m) }")
	}
	Program(t, toolbox.Etcd)
	Program(t, toolbox.KubeAPIServer)
	shared.once.Do(func() { shared.server, shared.err = Start(context.Background(), Options{CRDs: true}) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.server
}

// Main runs the tests, stops the shared server and exits.
func Main(m interface{ Run() int }) { os.Exit(Run(m)) }

// Run is Main for a TestMain that has more to clean up: it returns the exit code.
func Run(m interface{ Run() int }) int {
	shared.managed = true
	code := m.Run()
	if shared.server != nil {
		shared.server.Stop()
	}
	return code
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Namespace creates a namespace named after the test, and asks for its deletion when the test ends.
func Namespace(t testing.TB, cfg *rest.Config) string {
	t.Helper()
	return NamespaceLike(t, cfg, t.Name())
}

// NamespaceLike is Namespace for one that is named after something else.
func NamespaceLike(t testing.TB, cfg *rest.Config, name string) string {
	t.Helper()
	core, err := corev1client.NewForConfig(cfg)
	if err != nil {
		t.Fatal(err)
	}
	// Short enough that Flux's NAMESPACE-NAME stays within Helm's 53 characters.
	const maxPrefix = 20
	prefix := notInName.ReplaceAllString(strings.ToLower(name), "-")
	prefix = strings.Trim(prefix[:min(len(prefix), maxPrefix)], "-")
	ns, err := core.Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix + "-"}}, metav1.CreateOptions{})
	if err != nil {
		t.Fatalf("creating a namespace: %v", err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		// The test may have deleted it, or stopped the server.
		_ = core.Namespaces().Delete(ctx, ns.Name, metav1.DeleteOptions{})
	})
	return ns.Name
}

// Eventually calls check until it returns nil, and fails the test with its last error after timeout.
func Eventually(t testing.TB, timeout time.Duration, check func() error) {
	t.Helper()
	deadline := time.Now().Add(timeout)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %s: %v", timeout, err)
		}
		time.Sleep(pause)
	}
}
