package toolbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// unpackDebian takes one program out of a Debian package. Installing the package would start a server.
func (p Program) unpackDebian(ctx context.Context, dir string) error {
	announce("Unpacking %s from the Debian package %s into %s", p.name, p.inDebian, dir)
	scratch := filepath.Join(dir, "scratch")
	if err := errors.Join(
		os.RemoveAll(dir),
		os.MkdirAll(scratch, 0o755),
		os.MkdirAll(filepath.Dir(p.pathIn(dir)), 0o755),
	); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	do := func(name string, args ...string) error {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Dir = scratch
		return run(cmd)
	}
	err := do("apt-get", "-q", "download", p.inDebian)
	// A new machine has no package lists, or stale ones.
	if err != nil && os.Geteuid() == 0 && do("apt-get", "-q", "update") == nil {
		err = do("apt-get", "-q", "download", p.inDebian)
	}
	if err != nil {
		return err
	}
	files, err := os.ReadDir(scratch)
	if err != nil || len(files) != 1 {
		return errors.Join(fmt.Errorf("apt-get download %s left %d files, not one", p.inDebian, len(files)), err)
	}
	if err := do("dpkg-deb", "--extract", files[0].Name(), "root"); err != nil {
		return err
	}
	return os.Rename(filepath.Join(scratch, "root", "usr", "bin", p.name), p.pathIn(dir))
}
