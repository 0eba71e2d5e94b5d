package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

const cgroupMount = "/sys/fs/cgroup"

func cgroupV2() bool {
	var stat unix.Statfs_t
	return unix.Statfs(cgroupMount, &stat) == nil && stat.Type == unix.CGROUP2_SUPER_MAGIC
}

// setUpCgroups runs inside the node, and creates the kubelet's cgroupRoot.
func setUpCgroups() error {
	if cgroupV2() {
		return setUpCgroupV2()
	}
	own, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return err
	}
	// Mounted anew in a cgroup namespace, each hierarchy starts at this process's cgroup, whose limits pods then obey.
	if err := mount("tmpfs", cgroupMount, "tmpfs", 0, ""); err != nil {
		return err
	}
	for line := range strings.Lines(string(own)) {
		options := strings.Split(line, ":")[1]
		if options == "" {
			continue
		}
		name, named := strings.CutPrefix(options, "name=")
		if named {
			options = "none," + options
		}
		hierarchy := filepath.Join(cgroupMount, name)
		if err := mount("cgroup", hierarchy, "cgroup", 0, options); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(hierarchy, cgroupName), 0o755); err != nil {
			return err
		}
	}
	return nil
}

// setUpCgroupV2 puts pods at the top of the hierarchy, since a cgroup that has processes can't pass controllers down.
func setUpCgroupV2() error {
	controllers, err := os.ReadFile(filepath.Join(cgroupMount, "cgroup.controllers"))
	if err != nil {
		return err
	}
	enable := "+" + strings.Join(strings.Fields(string(controllers)), " +")
	if err := os.WriteFile(filepath.Join(cgroupMount, "cgroup.subtree_control"), []byte(enable), 0); err != nil {
		return fmt.Errorf("enabling cgroup controllers for pods: %w", err)
	}
	return os.MkdirAll(filepath.Join(cgroupMount, cgroupName), 0o755)
}

// removeCgroups runs on the host. It searches, because the node may have been started from any cgroup.
// Each pod's cgroup that stayed would delay the next kubelet's start by seconds.
func removeCgroups(ctx context.Context) error {
	var ours []string
	err := filepath.WalkDir(cgroupMount, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && entry.IsDir() && slices.Contains(strings.Split(path, "/"), cgroupName) {
			ours = append(ours, path)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, path := range slices.Backward(ours) {
		// The processes of a node that was just killed may still be leaving.
		_ = wait.PollUntilContextTimeout(
			ctx,
			50*time.Millisecond,
			10*time.Second,
			true,
			func(context.Context) (bool, error) {
				err = unix.Rmdir(path)
				return !errors.Is(err, unix.EBUSY), nil
			},
		)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("removing the cgroup %s: %w", path, err)
		}
	}
	return nil
}
