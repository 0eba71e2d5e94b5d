package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// hiddenFolders are paths that the kubelet and CNI have built in. The node sees folders of its own there.
var hiddenFolders = []string{"/var/lib/cni", "/var/lib/kubelet"}

// kubeletSysctls are machine-wide, and the kubelet insists on these values. It gets private files instead.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

func setUpMounts(dir Dir) error {
	// First of all: nothing that follows may reach the host's mount table.
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	err := errors.Join(
		mount("proc", "/proc", "proc", 0, ""),
		mount("tmpfs", "/run", "tmpfs", 0, ""),
		mount("tmpfs", "/var/log", "tmpfs", 0, ""),
		mount(dir.state(), stateMount, "", unix.MS_BIND, ""),
	)
	if err != nil {
		return err
	}
	for _, target := range hiddenFolders {
		source := dir.state(filepath.Base(target))
		if err := errors.Join(os.Mkdir(source, 0o755), mount(source, target, "", unix.MS_BIND, "")); err != nil {
			return err
		}
	}
	if err := errors.Join(shadowSysctls(), setUpCgroups()); err != nil {
		return err
	}
	// Volumes reach containers by propagation. These peer groups are new, and the host is in none.
	return mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
}

func shadowSysctls() error {
	for key, value := range kubeletSysctls {
		private := "/run/" + strings.ReplaceAll(key, "/", ".")
		if err := os.WriteFile(private, []byte(value+"\n"), 0o644); err != nil {
			return err
		}
		err := unix.Mount(private, "/proc/sys/"+key, "", unix.MS_BIND, "")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("hiding /proc/sys/%s: %w", key, err)
		}
	}
	return nil
}

// mount creates the folder target if need be.
func mount(source, target, kind string, flags uintptr, options string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}
