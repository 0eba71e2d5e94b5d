// Package signtest signs charts and commits for tests: with the real cosign, Helm, GnuPG and OpenSSH,
// and without a key against a Sigstore of its own. Nothing here reaches a public host.
package signtest

import (
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Run runs a program with an empty home folder, and returns what it printed. Only loopback and the given
// registry (host:port, or empty) can be reached: all else is sent to a proxy that isn't there.
func Run(t testing.TB, registry, program string, args ...string) string {
	t.Helper()
	closed := must[net.Listener](t)(net.Listen("tcp", "127.0.0.1:0"))
	check(t, closed.Close())
	proxy := "http://" + closed.Addr().String()

	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "COSIGN_PASSWORD=",
		"HTTPS_PROXY=" + proxy, "HTTP_PROXY=" + proxy, "NO_PROXY=" + (&url.URL{Host: registry}).Hostname(),
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", filepath.Base(program), strings.Join(args, " "), err, out)
	}
	return string(out)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must returns a function that takes a call's two results, and fails the test on an error.
func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// tempFile writes a file that lasts as long as the test, and returns its path.
func tempFile(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, content, 0o600))
	return path
}
