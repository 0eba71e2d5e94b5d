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

// startBoth runs Flux's controllers and ours until the test ends. Flux is an optional peer, so this skips even in CI.
func startBoth(t *testing.T) {
	t.Helper()
	helm, source := os.Getenv("FLUX_HELM_CONTROLLER"), os.Getenv("FLUX_SOURCE_CONTROLLER")
	if (helm == "") != (source == "") {
		t.Fatal("only one of FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER is set: set both, or neither")
	}
	if helm == "" {
		t.Skip("set FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER to the paths of Flux's binaries")
	}
	storage := freeAddress(t)
	startPeer(t, source, "--storage-path="+t.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)
	startPeer(t, helm, "--watch-label-selector="+fluxSelector, "--concurrent=16")
	startHelmrun(t)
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
func startPeer(t *testing.T, binary string, args ...string) {
	t.Helper()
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
		"AWS_EC2_METADATA_DISABLED=true",
	}
	command.Stdout, command.Stderr = log, log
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
