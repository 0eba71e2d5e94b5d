package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"golang.org/x/sys/unix"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Init is the node's first process. It returns when any daemon ends; its own exit then ends the rest, and takes
// the mounts and the link with it.
func Init(dir Dir) error {
	if os.Getpid() != 1 {
		return errors.New("only the sandbox itself runs this: use make sandbox")
	}
	if err := holdRecord(); err != nil {
		return err
	}
	// Tell launch that the record is held, then wait for it to add the link.
	if _, err := os.Stdout.Write([]byte{0}); err != nil {
		return err
	}
	if _, err := io.ReadFull(os.Stdin, make([]byte, 1)); err != nil {
		return fmt.Errorf("waiting for the link: %w", err)
	}

	ctx := context.Background()
	if err := setUpMounts(dir); err != nil {
		return err
	}
	if err := errors.Join(unix.Sethostname([]byte(Name)), setUpNetwork(ctx)); err != nil {
		return err
	}
	registryEnded := make(chan error, 1)
	go func() { registryEnded <- serveRegistry(dir) }()

	children := supervisor{dir: dir, names: map[int]string{}}
	if err := children.start(false); err != nil {
		return err
	}
	for !apiServerReady(ctx, dir) {
		if err := children.reap(); err != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	if err := children.start(true); err != nil {
		return err
	}
	for tick := time.Tick(time.Second); ; {
		select {
		case err := <-registryEnded:
			return fmt.Errorf("the registry ended: %w", err)
		case <-tick:
			if err := children.reap(); err != nil {
				return err
			}
		}
	}
}

type supervisor struct {
	dir   Dir
	names map[int]string
}

// start starts the daemons that are clients of the API server, or those that are not.
func (s supervisor) start(clients bool) error {
	for _, d := range daemons {
		if d.client != clients {
			continue
		}
		name := d.program.Name()
		output, err := os.Create(s.dir.log(name))
		if err != nil {
			return err
		}
		cmd := exec.Command(name, d.args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = stateMount, output, output
		if err := errors.Join(cmd.Start(), output.Close()); err != nil {
			return fmt.Errorf("starting %s: %w", name, err)
		}
		s.names[cmd.Process.Pid] = name
	}
	return nil
}

// reap collects every process that has ended, such as containerd's orphaned shims, and fails if one is a daemon.
func (s supervisor) reap() error {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if pid <= 0 {
			return os.NewSyscallError("wait4", err)
		}
		if name, ok := s.names[pid]; ok {
			how := fmt.Sprint("exit code ", status.ExitStatus())
			if status.Signaled() {
				how = status.Signal().String()
			}
			return fmt.Errorf("%s ended (%s). The end of %s:\n%s",
				name, how, s.dir.log(name), testenv.LogTail(s.dir.log(name)))
		}
	}
}

func apiServerReady(ctx context.Context, dir Dir) bool {
	cfg, err := clientcmd.BuildConfigFromFlags("", dir.state("kubeconfig"))
	if err != nil {
		return false
	}
	cfg.Timeout = 5 * time.Second
	client, err := discovery.NewDiscoveryClientForConfig(cfg)
	return err == nil && client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil
}

func serveRegistry(dir Dir) error {
	output, err := os.Create(dir.log("registry"))
	if err != nil {
		return err
	}
	blobs := dir.state("blobs")
	if err := os.Mkdir(blobs, 0o755); err != nil {
		return err
	}
	return http.ListenAndServe(Registry, registry.New(
		registry.WithReferrersSupport(true),
		registry.WithBlobHandler(registry.NewDiskBlobHandler(blobs)),
		registry.Logger(log.New(output, "", log.LstdFlags)),
	))
}
