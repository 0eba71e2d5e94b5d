package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox"
)

// isolated says whether this process is in the sandbox's network: only there is the node's address one's own.
func isolated() bool {
	addresses, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(address net.Addr) bool {
		own, ok := address.(*net.IPNet)
		return ok && own.IP.String() == sandbox.NodeAddress
	})
}

// isolate starts this program anew in the sandbox's network, where no route leads out. Real charts name public hosts,
// which the CLI would call for a schema, and an API server for a webhook. What needs the network is done first.
func isolate(ctx context.Context, box *sandbox.Sandbox, helm string) (err error) {
	for _, program := range []toolbox.Program{toolbox.Etcd, toolbox.KubeAPIServer} {
		if _, err := toolbox.Path(ctx, program); err != nil {
			return err
		}
	}
	if helm == "" {
		helm, err = buildCLI(ctx)
	} else {
		helm, err = exec.LookPath(helm)
	}
	if err != nil {
		return fmt.Errorf("finding the Helm CLI: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := box.IsolatedCommand(ctx, self, slices.Concat(os.Args[1:], []string{"--helm=" + helm})...)
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Env)
}
