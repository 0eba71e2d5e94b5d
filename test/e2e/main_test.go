// Package e2e is the behaviour suite: it drives helmrun as installed in the sandbox, on each engine.
package e2e

import (
	"flag"
	"os"
	"testing"

	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/releasetest"
	"github.com/helmrun/helmrun/test/sandbox"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	kube.RouteLibraryLogs(logr.Discard())
	os.Exit(m.Run())
}

type rig = releasetest.Rig

// on runs a scenario in a fresh namespace on each of the engines.
func on(t *testing.T, scenario func(*rig), engines ...string) {
	t.Helper()
	t.Parallel()
	box := sandbox.Require(t)
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			scenario(releasetest.New(t, releasetest.Cluster{
				Config: box.Config, Kubeconfig: box.Kubeconfig, Host: box.Host, Image: box.Image, Engine: engine,
			}))
		})
	}
}

// mainPath runs a scenario on every engine.
func mainPath(t *testing.T, scenario func(*rig)) {
	t.Helper()
	on(t, scenario, names.LocalEngine, names.TektonEngine)
}

// locally runs a scenario on the local engine. The steps are the same code on every engine.
func locally(t *testing.T, scenario func(*rig)) {
	t.Helper()
	on(t, scenario, names.LocalEngine)
}

// onTekton runs a scenario that is about PipelineRuns.
func onTekton(t *testing.T, scenario func(*rig)) {
	t.Helper()
	on(t, scenario, names.TektonEngine)
}
