// Package chaos kills runs at random moments, and checks that their releases recover with no help.
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/test/sandbox"
)

var (
	full    = flag.Bool("full", false, "make over 200 kills, in place of a few")
	stories = flag.Bool("stories", false, "print what was done to each release, and not only to those that fail")
	seed    = flag.Uint64("seed", 1, "chooses the moments and manners of the kills")
)

// What a full run must reach.
const (
	leastKills       = 200
	leastTektonKills = 40
)

// size is how many releases an engine has at once, and how many kills each must take.
type size struct{ lanes, kills int }

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	testenv.Main(m)
}

func TestChaos(t *testing.T) {
	local, tekton := size{lanes: 5, kills: 1}, size{lanes: 3, kills: 1}
	if *full {
		local, tekton = size{lanes: 33, kills: 5}, size{lanes: 14, kills: 3}
	}
	began, count := time.Now(), &tally{}
	// Not t.Parallel, which would run only as many lanes as there are cores. They mostly wait.
	var engines sync.WaitGroup
	engines.Go(func() { t.Run(names.LocalEngine, func(t *testing.T) { runLanes(t, local, count, localLanes(t)) }) })
	engines.Go(func() { t.Run(names.TektonEngine, func(t *testing.T) { runLanes(t, tekton, count, tektonLanes(t)) }) })
	engines.Wait()

	t.Logf("seed %d, %s\n%s", *seed, time.Since(began).Round(time.Second), count)
	onTekton := count.kills(names.TektonEngine)
	if all := onTekton + count.kills(names.LocalEngine); *full && (all < leastKills || onTekton < leastTektonKills) {
		t.Errorf(
			"%d kills hit a live run, %d of them on Tekton. The least is %d and %d",
			all,
			onTekton,
			leastKills,
			leastTektonKills,
		)
	}
}

// opener makes a lane's namespace, and what kills its runs.
type opener func(t *testing.T) (*releasetest.Rig, killer)

func runLanes(t *testing.T, s size, count *tally, open opener) {
	var lanes sync.WaitGroup
	for i := range s.lanes {
		lanes.Go(func() {
			t.Run(fmt.Sprintf("%02d", i), func(t *testing.T) {
				l := &lane{random: rand.New(rand.NewPCG(*seed, uint64(i))), count: count, owed: s.kills}
				l.Rig, l.killer = open(t)
				// A step of two spreads a few lanes over the whole of a life.
				l.run(2 * i % len(life))
			})
		})
	}
	lanes.Wait()
}

func localLanes(t *testing.T) opener {
	server := testenv.Shared(t)
	binary := filepath.Join(t.TempDir(), "helmrun-controller")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "./cmd/helmrun-controller")
	build.Dir, build.Stderr = testenv.Root(), os.Stderr
	if err := build.Run(); err != nil {
		t.Fatalf("building the controller: %v", err)
	}
	return func(t *testing.T) (*releasetest.Rig, killer) {
		r := releasetest.New(t, releasetest.Cluster{Config: server.Config})
		return r, newLocalKiller(r, binary)
	}
}

func tektonLanes(t *testing.T) opener {
	box := sandbox.Require(t)
	return func(t *testing.T) (*releasetest.Rig, killer) {
		r := releasetest.New(t, releasetest.Cluster{Config: box.Config, Host: box.Host})
		return r, newTektonKiller(r)
	}
}
