// Package sandbox lets end-to-end tests, the demo and benchmarks use the cluster that `make sandbox` starts.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox/internal/envfile"
	"github.com/helmrun/helmrun/test/sandbox/internal/node"
)

// NodeAddress reaches the node, and so its NodePorts, from the host and from pods.
const NodeAddress = node.Address

// Sandbox is this checkout's running cluster.
type Sandbox struct {
	// Config is an administrator's, with no rate limit.
	Config *rest.Config
	// Kubeconfig is the path of the same user's kubeconfig, which also works from pods.
	Kubeconfig string
	// Registry is the host:port of a plain-HTTP OCI registry, from the host and from pods.
	Registry string
	// Host is the host's address on the sandbox's link. Pods can reach servers bound to it.
	Host string
	// Image is an image that pods can run, with sh and busybox on its PATH.
	Image string
	// Argo says whether the cluster has Argo Workflows, and helmrun the argo engine.
	Argo bool

	env     envfile.Vars
	bin     string
	nsenter string
	pid     int
}

// CanRunPods says why this machine can't run the sandbox, or returns nil if it can.
func CanRunPods() error {
	if err := node.Supported(); err != nil {
		return fmt.Errorf("this machine can't run the sandbox: %w", err)
	}
	return nil
}

// Load reads .sandbox/env. It fails unless this checkout's sandbox is running.
func Load(ctx context.Context) (*Sandbox, error) {
	if err := CanRunPods(); err != nil {
		return nil, err
	}
	root, err := toolbox.Root()
	if err != nil {
		return nil, err
	}
	dir := node.DirOf(root)
	last, err := node.Last()
	if err != nil {
		return nil, err
	}
	if !last.Running() || last.Dir != dir {
		return nil, errors.New("this checkout's sandbox is not running: start it with make sandbox")
	}
	env, err := envfile.Read(dir.EnvFile())
	if err != nil {
		return nil, fmt.Errorf("the sandbox is not ready, so run make sandbox: %w", err)
	}
	s := &Sandbox{
		Kubeconfig: env["KUBECONFIG"],
		Registry:   env["SANDBOX_REGISTRY"],
		Host:       env["SANDBOX_HOST"],
		Image:      env["SANDBOX_IMAGE"],
		Argo:       env[envfile.Argo] != "",
		env:        env,
		bin:        dir.Bin(),
		pid:        last.PID,
	}
	if s.Config, err = clientcmd.BuildConfigFromFlags("", s.Kubeconfig); err != nil {
		return nil, err
	}
	s.Config.QPS = -1
	if s.nsenter, err = toolbox.Path(ctx, toolbox.Nsenter); err != nil {
		return nil, err
	}
	return s, nil
}

// Require is Load for a test. Without a sandbox it skips the test, or with CI=true fails it.
func Require(t testing.TB) *Sandbox {
	t.Helper()
	s, err := Load(t.Context())
	testenv.Require(t, err)
	if os.Getenv("ARGO") == "1" && !s.Argo {
		t.Fatal("ARGO=1 asks for the tests on Argo Workflows, but the sandbox has none: run make sandbox ARGO=1")
	}
	return s
}

// PID is the node's first process, from which all the others descend.
func (s *Sandbox) PID() int { return s.pid }

// Environ is this process's environment after sourcing .sandbox/env.
func (s *Sandbox) Environ() []string { return s.env.Environ() }

// Command returns a command that runs on the host with Environ. kubectl, helm and cosign are the sandbox's.
func (s *Sandbox) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	if _, err := os.Stat(filepath.Join(s.bin, name)); err == nil && name == filepath.Base(name) {
		name = filepath.Join(s.bin, name)
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = s.Environ()
	return cmd
}

// IsolatedCommand is Command in the node's network namespace, where no route leads out. It reaches the node, pods,
// Services' addresses and Host, but not the host's loopback. Its files are the host's.
func (s *Sandbox) IsolatedCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	return s.Command(
		ctx,
		s.nsenter,
		append([]string{fmt.Sprintf("--net=/proc/%d/ns/net", s.pid), "--", name}, args...)...)
}
