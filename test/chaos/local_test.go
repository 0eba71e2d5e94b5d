package chaos

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const kubeconfig = `{apiVersion: v1, kind: Config, current-context: proxy,
  clusters: [{name: proxy, cluster: {server: %q}}], contexts: [{name: proxy, context: {cluster: proxy}}]}`

// localKiller has a controller of its own, with one release, so that one signal ends exactly one run.
type localKiller struct {
	*releasetest.Rig
	proxy       *proxy
	binary, dir string
	log         *os.File
	// controller is nil while none runs.
	controller *exec.Cmd
	// choose returns a manner of blow.
	choose func(*rand.Rand) dealer
}

// dealer deals a blow while a trap holds a request. It returns nil if the blow has missed the run.
type dealer func(*trap) *blow

// newLocalKiller returns one whose controller reaches the API server by config.
func newLocalKiller(r *releasetest.Rig, config *rest.Config) *localKiller {
	binary, err := controllerBinary()
	r.Must(err)
	k := &localKiller{Rig: r, proxy: newProxy(r, config), binary: binary, dir: r.T.TempDir()}
	r.Apply(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + names.PolicyConfigMap + `}, data: {policy.yaml: "{}"}}`,
	)
	r.Must(os.WriteFile(filepath.Join(k.dir, "kubeconfig"), fmt.Appendf([]byte("#\n"), kubeconfig, k.proxy.URL), 0o600))
	k.log, err = os.Create(filepath.Join(k.dir, "log"))
	r.Must(err)
	r.T.Cleanup(func() {
		// The test's context has ended, and has killed it.
		if k.controller != nil {
			_ = k.controller.Wait()
		}
		k.log.Close()
		if r.T.Failed() {
			r.T.Logf("the end of the controller's log:\n%s", testenv.LogTail(k.log.Name()))
		}
	})
	return k
}

func (k *localKiller) engine() string { return names.LocalEngine }

func (k *localKiller) shape() string { return names.AutoShape }

func (k *localKiller) blows(random *rand.Rand) int { return 1 + random.IntN(maxBlows) }

func (k *localKiller) rest() {
	k.proxy.setTrap(nil)
	k.start()
}

func (k *localKiller) start() {
	if k.controller != nil {
		return
	}
	command := exec.CommandContext(
		k.T.Context(),
		k.binary,
		"--engines=local",
		"--namespace="+k.Namespace,
		"--watch-namespace="+k.Namespace,
		"--min-retry-delay=1s",
		"--max-retry-delay=4s",
		"--health-addr=0",
		"--metrics-addr=0",
	)
	command.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(k.dir, "kubeconfig"), "TMPDIR="+k.dir)
	command.Stdout, command.Stderr, command.SysProcAttr = k.log, k.log, mortal()
	k.Must(command.Start())
	k.controller = command
}

func (k *localKiller) aim(l *lane, a act) func() *blow {
	t := &trap{
		skip:    l.random.IntN(a.moments),
		applied: l.random.IntN(2) == 0,
		sprung:  make(chan string, 1),
		resume:  make(chan http.HandlerFunc, 1),
	}
	skip, deal := t.skip, k.choose(l.random)
	k.proxy.setTrap(t)
	k.start()
	return func() *blow {
		defer close(t.resume)
		moment := ""
		l.await("a run to reach the trap", func() bool {
			// A run that has written its outcome has yet to free its lock, and may be stopped there.
			over := l.advance(a)
			select {
			case moment = <-t.sprung:
				return true
			case <-time.After(poll):
				return over
			}
		})
		if moment == "" {
			l.note("the run ended before moment %d", skip)
			return nil
		}
		history := l.history()
		l.note("stopped at moment %d, %s, with records %s", skip, moment, history)
		b := deal(t)
		if b == nil {
			l.note("the run did not meet the outage")
			return nil
		}
		b.engine, b.action = k.engine(), l.actionOf(a, history)
		l.note("%s", b.manner)
		return b
	}
}

// chooseKill returns a signal, or an outage of the API server.
func (k *localKiller) chooseKill(random *rand.Rand) dealer {
	// From a blink to longer than a Lease lives.
	lengths := []time.Duration{5 * time.Millisecond, 50 * time.Millisecond, time.Second, 4 * time.Second}
	if *faults > 0 {
		lengths = append(lengths, lease.Lifetime+2*time.Second)
	}
	length := lengths[random.IntN(len(lengths))]
	outage := func(manner string, answer http.HandlerFunc) dealer {
		return func(t *trap) *blow {
			k.proxy.setAway(answer)
			t.resume <- answer
			if length >= time.Second {
				// Watches end too.
				k.proxy.CloseClientConnections()
			}
			time.Sleep(length)
			k.proxy.setAway(nil)
			return &blow{manner: manner, outage: true}
		}
	}
	n := random.IntN(8)
	if *faults == 0 {
		// Each release has only one fault then, which must be a kill.
		n %= 6
	}
	switch {
	case n < 4:
		return k.sigkill
	case n < 6:
		return k.sigterm
	case n < 7:
		return outage("API server hangs up", hangUp)
	}
	return outage("API server answers 503", unavailable)
}

func (k *localKiller) sigkill(t *trap) *blow {
	k.Must(k.controller.Process.Kill())
	_ = k.controller.Wait()
	k.controller = nil
	// The held request dies with its sender.
	t.resume <- hangUp
	k.proxy.setAway(nil)
	return &blow{manner: "controller gets SIGKILL"}
}

func (k *localKiller) sigterm(t *trap) *blow {
	k.Must(k.controller.Process.Signal(syscall.SIGTERM))
	// The signal needs a moment to reach the run. Nothing outside shows when it has.
	time.Sleep(100 * time.Millisecond)
	t.resume <- nil
	if err := k.controller.Wait(); err != nil {
		k.T.Errorf("the controller did not end cleanly on SIGTERM: %v\n%s", err, testenv.LogTail(k.log.Name()))
	}
	k.controller = nil
	k.proxy.setAway(nil)
	return &blow{manner: "controller gets SIGTERM"}
}
