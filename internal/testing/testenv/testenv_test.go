package testenv_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestSharedServer(t *testing.T) {
	server := testenv.Shared(t)
	first, second := testenv.Namespace(t, server.Config), testenv.Namespace(t, server.Config)
	if first == second {
		t.Errorf("both namespaces are %s", first)
	}

	cfg, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := kubernetes.NewForConfigOrDie(cfg).
		Discovery().
		ServerResourcesForGroupVersion("helm.toolkit.fluxcd.io/v2"); err != nil {
		t.Errorf("Flux's API is not served: %v", err)
	}

	cfg.Impersonate.UserName = "nobody"
	_, err = kubernetes.NewForConfigOrDie(cfg).CoreV1().Secrets(first).List(t.Context(), metav1.ListOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("a user with no role listed Secrets: %v", err)
	}
}

func TestServerDiesWithItsTest(t *testing.T) {
	const victimVariable = "TESTENV_VICTIM"
	if os.Getenv(victimVariable) != "" {
		server, err := testenv.Start(t.Context(), testenv.Options{})
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(server.Config.Host)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a parent-death signal")
	}
	testenv.Program(t, toolbox.Etcd)
	testenv.Program(t, toolbox.KubeAPIServer)

	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1", "TMPDIR="+t.TempDir())
	_, inErr := victim.StdinPipe()
	out, outErr := victim.StdoutPipe()
	if err := errors.Join(inErr, outErr, victim.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	address, ok := strings.CutPrefix(strings.TrimRight(line, "/\n"), "https://")
	if !ok || !listening(address) {
		t.Fatalf("the server did not start: %q", line)
	}

	if err := victim.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = victim.Wait()
	testenv.Eventually(t, time.Minute, func() error {
		if listening(address) {
			return fmt.Errorf("%s is open", address)
		}
		return nil
	})
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
