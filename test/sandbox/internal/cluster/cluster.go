// Package cluster brings the sandbox up and down: the node, its images, Tekton and helmrun.
package cluster

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox/internal/envfile"
	"github.com/helmrun/helmrun/test/sandbox/internal/node"
)

// changeLock keeps two commands, from any checkouts, from changing the machine's one sandbox at once.
const changeLock = "/run/helmrun-sandbox.lock"

// Options say what Up installs.
type Options struct {
	// SkipHelmrun stops after Tekton.
	SkipHelmrun bool
	// Argo adds Argo Workflows and the argo engine. A sandbox that has them keeps them until Down.
	Argo bool
}

type cluster struct {
	dir    node.Dir
	client client.Client
	argo   bool
}

// Up starts or refreshes the sandbox of dir's checkout, and returns when it is ready.
func Up(ctx context.Context, dir node.Dir, opts Options, out io.Writer) error {
	unlock, err := toolbox.Lock(ctx, changeLock)
	if err != nil {
		return err
	}
	defer unlock()

	// There is no file before the first start.
	before, _ := envfile.Read(dir.EnvFile())
	c := &cluster{dir: dir, argo: opts.Argo || before[envfile.Argo] != ""}
	type stage struct {
		name string
		run  func(context.Context) error
	}
	stages := []stage{{"node", c.startNode}, {"tekton", c.installTekton}}
	if c.argo {
		stages = append(stages, stage{"argo", c.installArgo})
	}
	stages = append(stages, stage{"clients", c.writeEnv})
	if !opts.SkipHelmrun {
		stages = append(stages, stage{"helmrun", c.installHelmrun})
	}
	for _, s := range stages {
		began := time.Now()
		if err := s.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Fprintf(out, "%-8s ready  %5.1fs\n", s.name, time.Since(began).Seconds())
	}
	fmt.Fprintln(out, "The sandbox is up. To use it from this shell: . .sandbox/env")
	return nil
}

// Down ends the sandbox of dir's checkout, or cleans up after any that was killed.
// It leaves another checkout's running.
func Down(ctx context.Context, dir node.Dir, out io.Writer) error {
	unlock, err := toolbox.Lock(ctx, changeLock)
	if err != nil {
		return err
	}
	defer unlock()
	last, err := node.Last()
	if err != nil {
		return err
	}
	if belongsElsewhere(last, dir) {
		fmt.Fprintf(out, "This checkout has no sandbox. That of %s is still running.\n", last.Dir.Checkout())
	} else if err := node.Stop(ctx); err != nil {
		return err
	}
	return dir.Clear()
}

// belongsElsewhere is false for a node whose checkout is gone, since nobody else could end it.
func belongsElsewhere(last node.Record, dir node.Dir) bool {
	_, err := os.Stat(string(last.Dir))
	return last.Running() && last.Dir != dir && err == nil
}

func (c *cluster) startNode(ctx context.Context) error {
	last, err := node.Last()
	if err != nil {
		return err
	}
	if belongsElsewhere(last, c.dir) {
		return fmt.Errorf("the sandbox of %s is running, and a machine has room for one: run make sandbox-down there",
			last.Dir.Checkout())
	}
	spec, err := node.NewSpec(ctx)
	if err != nil {
		return err
	}
	_, missing := os.Stat(c.dir.Kubeconfig())
	if !last.Running() || last.Dir != c.dir || last.Fingerprint != spec.Fingerprint() || missing != nil {
		if err := node.Start(ctx, c.dir, spec); err != nil {
			return err
		}
	}

	cfg, err := clientcmd.BuildConfigFromFlags("", c.dir.Kubeconfig())
	if err != nil {
		return err
	}
	cfg.QPS, cfg.Timeout = -1, time.Minute
	if c.client, err = client.New(cfg, client.Options{}); err != nil {
		return err
	}
	if err := c.await(ctx, c.nodeReady, c.accountReady, dnsReady); err != nil {
		return err
	}
	return pushBusybox(ctx)
}

func (c *cluster) writeEnv(ctx context.Context) error {
	bin := c.dir.Bin()
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	for _, program := range []toolbox.Program{toolbox.Kubectl, toolbox.Helm4, toolbox.Cosign3} {
		path, err := toolbox.Path(ctx, program)
		if err != nil {
			return err
		}
		// With .sandbox/env sourced, the program may have been found through the very link.
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		link := filepath.Join(bin, program.Name())
		if target, _ := os.Readlink(link); target == path {
			continue
		}
		_ = os.Remove(link)
		if err := os.Symlink(path, link); err != nil {
			return err
		}
	}
	return c.env().Write(c.dir.EnvFile())
}

func (c *cluster) env() envfile.Vars {
	bin := c.dir.Bin()
	rest := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return folder == bin })
	vars := envfile.Vars{
		"KUBECONFIG":       c.dir.Kubeconfig(),
		"PATH":             strings.Join(append([]string{bin}, rest...), string(filepath.ListSeparator)),
		"SANDBOX_REGISTRY": node.Registry,
		"SANDBOX_HOST":     node.HostAddress,
		"SANDBOX_IMAGE":    busyboxImage,
	}
	if c.argo {
		vars[envfile.Argo] = toolbox.ArgoVersion
	}
	return vars
}

// installHelmrun installs as a user would, so that the sandbox tests that too.
func (c *cluster) installHelmrun(ctx context.Context) error {
	engines := "tekton,local"
	if c.argo {
		engines += ",argo"
	}
	// The variables are arguments so that none given to an outer make can point this at another registry or cluster.
	cmd := exec.CommandContext(ctx, "make", "--no-print-directory", "install",
		"REGISTRY="+node.Registry, "KUBECONFIG="+c.dir.Kubeconfig(), "ENGINES="+engines,
		"VALUES="+filepath.Join("test", "sandbox", "internal", "cluster", "values.yaml"))
	cmd.Dir, cmd.Env = c.dir.Checkout(), c.env().Environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("make install: %w\n%s", err, out)
	}
	return nil
}
