package sourcestatus_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/controller/helmrelease"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "10"); err != nil {
		panic(err)
	}
	kube.RouteLibraryLogs(logr.Discard())
	testenv.Main(m)
}

type rig = releasetest.Rig

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	server := testenv.Shared(t)
	r := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
	setPolicy(r, "{}")
	return r
}

func setPolicy(r *rig, policy string) {
	r.T.Helper()
	r.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: helmrun-policy}, data: {policy.yaml: %q}}",
		policy))
}

// running is a controller.
type running struct {
	stop func()
	// writes counts its requests to change a source or its status.
	writes atomic.Int32
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// start runs a controller for the rig's namespace alone, until the test ends or it is stopped.
func start(r *rig, flags ...string) *running {
	r.T.Helper()
	var options helmrelease.Options
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(fs)
	r.Must(fs.Parse(append([]string{
		"--namespace=" + r.Namespace, "--watch-namespace=" + r.Namespace,
		"--engines=local", "--health-addr=0", "--metrics-addr=0",
	}, flags...)))
	c, config := &running{}, rest.CopyConfig(r.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet && strings.Contains(request.URL.Path, "source.toolkit.fluxcd.io") {
				c.writes.Add(1)
			}
			return next.RoundTrip(request)
		})
	})
	home, err := kube.New(config)
	r.Must(err)
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.T.Context()))
	done := make(chan error, 1)
	go func() { done <- helmrelease.Run(ctx, home, options, logr.Discard()) }()
	c.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.T.Errorf("the controller failed: %v", err)
		}
	})
	r.T.Cleanup(c.stop)
	return c
}

// expect checks what kstatus makes of a source, and its conditions, each as type=status/reason.
func expect(r *rig, s releasetest.Source, health kstatus.Status, conditions ...string) {
	r.T.Helper()
	computed, err := kstatus.Compute(s.Object())
	r.Must(err)
	r.Equal("the kstatus of "+s.String(), computed.Status, health)
	var got []string
	for _, c := range s.Status().Conditions {
		got = append(got, fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason))
	}
	// Argo CD takes a source for Healthy only if it has both, or is of type oci.
	isReady := len(conditions) > 0 && strings.HasPrefix(conditions[0], "Ready=True")
	if kind, _, _ := unstructured.NestedString(s.Object().Object, "spec", "type"); isReady && kind != "oci" {
		conditions = slices.Insert(conditions, 1, "ArtifactInStorage=True/HeldBySource")
	}
	r.Equal("the conditions of "+s.String(), got, conditions)
}

// awaitEvents waits until a source has just these events of helmrun's, each as "type reason".
func awaitEvents(r *rig, s releasetest.Source, want ...string) {
	r.T.Helper()
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		if got := strings.ReplaceAll(fmt.Sprint(s.Events()), "helmrun ", ""); got != fmt.Sprint(want) {
			return fmt.Errorf("the events of %s are %s, want %s", s, got, want)
		}
		return nil
	})
}

// awaitWitness returns once the controller has had the time to write the status of every source that is there now.
func awaitWitness(r *rig, name string, patches ...string) {
	r.T.Helper()
	witness := r.ApplySource("HelmRepository", name, "url: %q", r.Repo.URL)
	for _, patch := range patches {
		witness.Patch(patch)
	}
	witness.Await("Ready=True")
	witness.Request()
}
