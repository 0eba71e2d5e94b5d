package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const (
	// fluxEngine stands among the engines for a controller that is not helmrun.
	fluxEngine = "flux"
	// benchLabel keeps a Flux that the benchmark starts away from the cluster's other objects.
	benchLabel   = "helmrun.dev/bench"
	startTimeout = 2 * time.Minute
	startPoll    = 100 * time.Millisecond
)

func benchLabels() map[string]string { return map[string]string{benchLabel: "true"} }

// fluxBinaries are the paths of Flux's controllers. Both are empty, or neither is.
type fluxBinaries struct{ helm, source string }

// withFlux calls measure while Flux serves the cluster in helmrun's place.
// Without binaries, that is left to a controller which the cluster has already.
func (b *bench) withFlux(ctx context.Context, binaries fluxBinaries, measure func() error) error {
	if binaries.helm == "" {
		if replicas, err := b.replicas(ctx); err != nil || replicas > 0 {
			return errors.Join(
				errors.New(
					"helmrun serves this cluster. To time Flux, set FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER "+
						"to its binaries",
				),
				err,
			)
		}
		return measure()
	}
	home, err := os.MkdirTemp("", "helmrun-bench-flux-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	storage, err := freeAddress()
	if err = errors.Join(err, os.Mkdir(filepath.Join(home, "storage"), 0o700)); err != nil {
		return err
	}
	return b.withoutHelmrun(ctx, func() error {
		defer func() { b.fluxPIDs = nil }()
		for binary, args := range map[string][]string{
			binaries.source: {"--storage-path=" + filepath.Join(home, "storage"), "--storage-addr=" + storage,
				"--storage-adv-addr=" + storage},
			binaries.helm: nil,
		} {
			stop, err := b.startFlux(ctx, home, binary, args)
			if err != nil {
				return err
			}
			defer stop()
		}
		return measure()
	})
}

// startFlux returns once the controller listens. It outlives ctx, as its finalizers must be removed by it.
func (b *bench) startFlux(ctx context.Context, home, binary string, args []string) (stop func(), err error) {
	health, err := freeAddress()
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(home, "log-")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command(binary, append(args, "--concurrent=10", "--requeue-dependency=5s",
		"--watch-label-selector="+benchLabel, "--metrics-addr=0", "--health-addr="+health)...)
	// None of the user's credentials or proxies.
	command.Env = []string{
		"KUBECONFIG=" + b.box.Kubeconfig,
		"HOME=" + home,
		"TMPDIR=" + home,
		"AWS_EC2_METADATA_DISABLED=true",
	}
	command.Stdout, command.Stderr = log, log
	// A group of its own keeps Ctrl-C from it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(command.SysProcAttr)
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting Flux: %w. Check FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER", err)
	}
	starting, ended := context.WithCancelCause(ctx)
	gone := make(chan struct{})
	go func() {
		_ = command.Wait() // stop kills it.
		ended(errors.New("it has stopped"))
		close(gone)
	}()
	stop = func() {
		_ = command.Process.Kill() // It may have ended.
		<-gone
	}
	if wait.PollUntilContextTimeout(starting, startPoll, startTimeout, true, func(context.Context) (bool, error) {
		connection, err := net.Dial("tcp", health)
		return err == nil && connection.Close() == nil, nil
	}) != nil {
		stop()
		return nil, fmt.Errorf("%s did not start. Its log:\n%s", binary, testenv.LogTail(log.Name()))
	}
	b.fluxPIDs = append(b.fluxPIDs, command.Process.Pid)
	return stop, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}
