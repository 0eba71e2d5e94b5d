package helmrelease_test

import (
	"context"
	"flag"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"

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

// newRig returns a namespace on the shared API server that has a policy, so that it can be a controller's own.
func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return newSerialRig(t)
}

// newSerialRig is newRig for a test beside which no other runs.
func newSerialRig(t *testing.T) *rig {
	t.Helper()
	server := testenv.Shared(t)
	r := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
	setPolicy(r, trustAll)
	return r
}

// trustAll lets a release keep its source or its records in another of the test's namespaces.
const trustAll = "trustedNamespaces: ['*']"

func setPolicy(r *rig, policy string) {
	r.T.Helper()
	r.Apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: helmrun-policy}\ndata:\n  policy.yaml: |\n    " + policy)
}

// start runs a controller for the rig's namespace alone, until the test ends or stop is called.
func start(r *rig, flags ...string) (stop func()) {
	r.T.Helper()
	return startLogging(r, logr.Discard(), flags...)
}

func startLogging(r *rig, log logr.Logger, flags ...string) (stop func()) {
	r.T.Helper()
	var options helmrelease.Options
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(fs)
	r.Must(
		fs.Parse(
			append(
				[]string{
					"--namespace",
					r.Namespace,
					"--watch-namespace",
					r.Namespace,
					"--health-addr=0",
					"--metrics-addr=0",
				},
				flags...),
		),
	)
	if !fs.Changed("engines") {
		options.Engines = []string{"local"}
	}
	home, err := kube.New(r.Config)
	r.Must(err)
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.T.Context()))
	done := make(chan error, 1)
	go func() { done <- helmrelease.Run(ctx, home, options, log) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.T.Errorf("the controller failed: %v", err)
		}
	})
	r.T.Cleanup(stop)
	return stop
}

// gated makes a release wait until open is called for it.
const gated = `healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "has(data.open)"}]`

func open(r *rig, release string) {
	r.T.Helper()
	r.AwaitObject("v1/ConfigMap/" + release)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + release + "}, data: {open: now}}")
}
