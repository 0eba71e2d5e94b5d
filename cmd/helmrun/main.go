// Command helmrun deploys Helm charts from HelmRelease objects, and shows how they are doing.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/kube"
)

func main() {
	kube.RouteLibraryLogs(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	// The first signal lets a release record its outcome and free its lock. A second ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
