// Package chaos kills runs and causes outages at random moments, and checks that releases recover with no help.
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
	faults  = flag.Int("faults", 0, "how many kills and outages to cause, in place of a few")
	stories = flag.Bool("stories", false, "print what was done to each release, and not only to those that fail")
	seed    = flag.Uint64("seed", 1, "chooses the moments and manners of the kills")
)

// faultsPerLane is the least that a release is given, since its controller and its first acts have a cost too.
const faultsPerLane = 3

// size is how many releases a part has at once, and how many faults each must take.
type size struct{ lanes, faults int }

// part is one kind of fault.
type part struct {
	name string
	// few is its size by default. With -faults, it has a percentage of them, in at most maxLanes releases.
	few               size
	percent, maxLanes int
	prepare           func(*testing.T) opener
}

// The local engine has most of the faults, as a run costs it far less than a pod does.
var parts = []part{
	{names.LocalEngine, size{5, 1}, 63, 33, killedLanes},
	{"webhook", size{3, 1}, 15, 8, webhookLanes},
	{"etcd", size{3, 1}, 10, 12, etcdLanes},
	{names.TektonEngine, size{3, 1}, 12, 14, tektonLanes},
}

func (p part) size() size {
	if *faults == 0 {
		return p.few
	}
	share := divideUp(*faults*p.percent, 100)
	lanes := min(p.maxLanes, divideUp(share, faultsPerLane))
	return size{lanes, divideUp(share, lanes)}
}

func divideUp(n, by int) int { return (n + by - 1) / by }

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	testenv.Main(m)
}

func TestChaos(t *testing.T) {
	if *faults < 0 {
		t.Fatalf("-faults is %d. Give a number above zero, or leave it out", *faults)
	}
	began, count := time.Now(), &tally{}
	controllerBinary = sync.OnceValues(func() (string, error) { return buildController(t) })
	// Not t.Parallel, which would run only as many lanes as there are cores. They mostly wait.
	var running sync.WaitGroup
	for number, p := range parts {
		if p.name == names.TektonEngine && *faults > 0 {
			// Its pods take all of a small machine. The other parts' runs would lose their locks again and again.
			running.Wait()
		}
		running.Go(func() { t.Run(p.name, func(t *testing.T) { runLanes(t, number, p.size(), count, p.prepare(t)) }) })
	}
	running.Wait()

	t.Logf("seed %d, %s\n%s", *seed, time.Since(began).Round(time.Second), count)
	if dealt := len(count.blows); dealt < *faults {
		t.Errorf("%d kills and outages hit a live run, and -faults asks for %d", dealt, *faults)
	}
}

// opener makes the namespace of the lane with a number, and what kills its runs.
type opener func(t *testing.T, number int) (*releasetest.Rig, killer)

func runLanes(t *testing.T, part int, s size, count *tally, open opener) {
	var lanes sync.WaitGroup
	for i := range s.lanes {
		lanes.Go(func() {
			t.Run(fmt.Sprintf("%02d", i), func(t *testing.T) {
				random := rand.New(rand.NewPCG(*seed, uint64(part)<<32+uint64(i)))
				l := &lane{random: random, count: count, owed: s.faults}
				l.Rig, l.killer = open(t, i)
				// A step of two spreads a few lanes over the whole of a life.
				l.run(2 * i % len(life))
			})
		})
	}
	lanes.Wait()
}

// controllerBinary builds the controller at its first call.
var controllerBinary func() (string, error)

func buildController(t *testing.T) (string, error) {
	binary := filepath.Join(t.TempDir(), "helmrun-controller")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/helmrun-controller")
	build.Dir, build.Stderr = testenv.Root(), os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("building the controller: %w", err)
	}
	return binary, nil
}

func killedLanes(t *testing.T) opener {
	server := testenv.Shared(t)
	return func(t *testing.T, _ int) (*releasetest.Rig, killer) {
		r := releasetest.New(t, releasetest.Cluster{Config: server.Config})
		k := newLocalKiller(r, server.Config)
		k.choose = k.chooseKill
		return r, k
	}
}

func tektonLanes(t *testing.T) opener {
	box := sandbox.Require(t)
	shapes := []string{names.SeparateShape, names.CompactShape}
	return func(t *testing.T, number int) (*releasetest.Rig, killer) {
		r := releasetest.New(t, releasetest.Cluster{Config: box.Config, Host: box.Host, Image: box.Image})
		return r, newTektonKiller(r, shapes[number%len(shapes)])
	}
}
