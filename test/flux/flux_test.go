package flux

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

type binaries struct{ helm, source string }

// fluxBinaries returns the paths of Flux's controllers. Flux is an optional peer, so this skips even in CI.
func fluxBinaries(t *testing.T) binaries {
	t.Helper()
	helm, source := os.Getenv("FLUX_HELM_CONTROLLER"), os.Getenv("FLUX_SOURCE_CONTROLLER")
	if (helm == "") != (source == "") {
		t.Fatal("only one of FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER is set: set both, or neither")
	}
	if helm == "" {
		t.Skip("set FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER to the paths of Flux's binaries")
	}
	return binaries{helm, source}
}

// startBoth runs Flux's controllers and ours until the test ends.
func startBoth(t *testing.T) {
	t.Helper()
	flux := fluxBinaries(t)
	startSourceController(t, flux.source, "")
	startPeer(t, flux.helm, "", "--watch-label-selector="+fluxSelector, "--concurrent=16")
	startHelmrun(t)
}

func startSourceController(t *testing.T, binary, namespace string) {
	t.Helper()
	storage := freeAddress(t)
	startPeer(t, binary, namespace,
		"--storage-path="+t.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// startPeer returns once the controller has accepted its flags and is listening.
// It watches the namespace, or all if that is empty.
func startPeer(t *testing.T, binary, namespace string, args ...string) {
	t.Helper()
	if namespace != "" {
		args = append(args, "--watch-all-namespaces=false")
	}
	home, health := t.TempDir(), freeAddress(t)
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	// By default each listens on every interface.
	line := append([]string{binary, "--metrics-addr=0", "--health-addr=" + health}, args...)
	// A test that times out runs no cleanup.
	if mortal := []string{
		"setpriv",
		"--pdeathsig",
		"KILL",
		"--",
	}; exec.Command(mortal[0], append(mortal[1:], "true")...).
		Run() ==
		nil {
		line = append(mortal, line...)
	}
	command := exec.CommandContext(t.Context(), line[0], line[1:]...)
	// None of the user's credentials or proxies.
	command.Env = []string{
		"KUBECONFIG=" + testenv.Shared(t).Kubeconfig,
		"HOME=" + home,
		"TMPDIR=" + home,
		"RUNTIME_NAMESPACE=" + namespace,
		"AWS_EC2_METADATA_DISABLED=true",
	}
	command.Dir, command.Stdout, command.Stderr = home, log, log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // The end of the test kills it.
		close(ended)
	}()
	t.Cleanup(func() {
		<-ended
		if t.Failed() {
			t.Logf("%s:\n%s", binary, testenv.LogTail(log.Name()))
		}
	})
	testenv.Eventually(t, releasetest.Patience, func() error {
		select {
		case <-ended:
			t.Fatalf("%s has stopped", binary)
		default:
		}
		connection, err := net.Dial("tcp", health)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}
