package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Supported says why this machine can't run a node, or returns nil.
func Supported() error {
	if os.Geteuid() != 0 {
		return errors.New("pods need root, and this user is not")
	}
	probe := exec.Command("true")
	probe.SysProcAttr = &syscall.SysProcAttr{Cloneflags: namespaces()}
	if err := probe.Run(); err != nil {
		return fmt.Errorf(
			"pods need namespaces, which this process may not create (in a container, use a privileged one): %w",
			err)
	}
	return nil
}

func namespaces() uintptr {
	var flags uintptr = unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS
	if !cgroupV2() {
		flags |= unix.CLONE_NEWCGROUP
	}
	return flags
}

// Start replaces the machine's last node with a new, empty one that outlives this process.
// It returns once the node is running, which is before it is ready.
func Start(ctx context.Context, dir Dir, spec Spec) error {
	if err := Stop(ctx); err != nil {
		return err
	}
	// After a reboot there is no record of what dir holds.
	if err := errors.Join(dir.Clear(), os.RemoveAll(dir.Logs())); err != nil {
		return err
	}
	if err := (Record{Dir: dir, Fingerprint: spec.Fingerprint()}).save(); err != nil {
		return err
	}
	if err := reserveAddresses(ctx); err != nil {
		return err
	}
	if err := spec.write(dir); err != nil {
		return fmt.Errorf("writing the node's configuration: %w", err)
	}
	return launch(ctx, dir, spec)
}

func launch(ctx context.Context, dir Dir, spec Spec) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.Create(dir.InitLog())
	if err != nil {
		return err
	}
	defer log.Close()
	// The node must not keep open a pipe or a lock that this process inherited. Old kernels lack the call.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)

	cmd := exec.Command(self, InitCommand, string(dir))
	cmd.Dir, cmd.Stderr = "/", log
	cmd.Env = append([]string{"PATH=" + spec.searchPath(), "HOME=" + dir.state()}, FewerCollections...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: namespaces()}
	linked, inErr := cmd.StdinPipe()
	recorded, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return fmt.Errorf("starting the node: %w", err)
	}
	// Init ends if this closes without a byte, as when this process is killed.
	defer linked.Close()
	if _, err := io.ReadFull(recorded, make([]byte, 1)); err != nil {
		return fmt.Errorf("the node ended at once: see %s", dir.InitLog())
	}
	if err := addLink(ctx, cmd.Process.Pid); err != nil {
		return err
	}
	_, err = linked.Write([]byte{0})
	return err
}

// Stop ends the machine's last node, and removes all that it made but its logs. It also cleans up after one that
// was killed.
func Stop(ctx context.Context) error {
	last, err := Last()
	if err != nil || last.Dir == "" {
		return err
	}
	if last.Running() {
		if err := kill(last.PID); err != nil {
			return fmt.Errorf("ending the node (process %d): %w", last.PID, err)
		}
	}
	// The files go before the routes, so that nothing names an address that would take the default route.
	if err := last.Dir.Clear(); err != nil {
		return err
	}
	if err := errors.Join(releaseAddresses(ctx), removeCgroups(ctx)); err != nil {
		return err
	}
	for _, mountPoint := range hiddenFolders {
		// This fails if the folder holds anything, as it does on a machine that uses it.
		_ = os.Remove(mountPoint)
	}
	return os.Remove(recordPath)
}

// kill ends a PID namespace's first process, which exits only after all the others have.
func kill(pid int) error {
	fd, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, unix.ESRCH) {
		return nil
	} else if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0); err != nil && !errors.Is(err, unix.ESRCH) {
		return err
	}
	for {
		exited, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(time.Minute.Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
		case err == nil && exited == 0:
			return errors.New("it is still there a minute after SIGKILL")
		default:
			return err
		}
	}
}
