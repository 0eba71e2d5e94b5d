package toolbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// doneMarker is written last, so that an interrupted install is never used.
const doneMarker = ".installed"

func (p Program) install(ctx context.Context, dir string) error {
	if p.debian != "" {
		return p.installDebian(ctx)
	}
	var err error
	switch {
	case p.goPackage != "":
		err = p.build(ctx, dir)
	case p.inDebian != "" && onPath("apt-get"):
		err = p.unpackDebian(ctx, dir)
	case p.conda != "" && onPath("micromamba"):
		err = p.installConda(ctx, dir)
	case p.conda == "kubernetes-server" && runtime.GOOS != "linux":
		err = errors.New("its makers publish it for Linux only: install micromamba, or put it on PATH")
	default:
		err = p.download(ctx, dir)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, doneMarker), nil, 0o644)
}

func (p Program) installDebian(ctx context.Context) error {
	if os.Geteuid() != 0 || !onPath("apt-get") {
		return fmt.Errorf("install it with your package manager (on Debian: sudo apt-get install %s)", p.debian)
	}
	announce("Installing the Debian package %s with apt-get", p.debian)
	apt := func(args ...string) error {
		cmd := exec.CommandContext(ctx, "apt-get", append([]string{"-q", "-o", "DPkg::Lock::Timeout=120"}, args...)...)
		cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		return run(cmd)
	}
	install := []string{"install", "-y", "--no-install-recommends", p.debian}
	if apt(install...) == nil {
		return nil
	}
	// A new machine has no package lists, or stale ones.
	if err := apt("update"); err != nil {
		return err
	}
	return apt(install...)
}

func (p Program) installConda(ctx context.Context, dir string) error {
	announce("Installing %s %s from conda-forge into %s", p.conda, p.version, dir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return run(exec.CommandContext(ctx, "micromamba", "create", "--quiet", "--yes", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge", p.conda+"="+p.version))
}

// build compiles inside the test module, whose dependencies are the product's, so the build cache is shared.
func (p Program) build(ctx context.Context, dir string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	announce("Building %s into %s", p, dir)
	cmd := exec.CommandContext(
		ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", p.pathIn(dir), p.goPackage,
	)
	cmd.Dir = filepath.Join(root, "test")
	// The compiler is faster if it collects garbage only near a limit.
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOGC=off", "GOMEMLIMIT=2GiB")
	if p.module != nil {
		if cmd.Dir, err = os.MkdirTemp("", "helmrun-build-"); err != nil {
			return err
		}
		defer os.RemoveAll(cmd.Dir)
		if err := p.module(ctx, root, cmd.Dir); err != nil {
			return err
		}
	}
	return run(cmd)
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, out)
	}
	return nil
}

func onPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

func announce(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
