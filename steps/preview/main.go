// Command preview shows what a pull request does to the objects of a Flux repository's HelmReleases.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/run/pullrequest"
)

func main() {
	kube.RouteLibraryLogs(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	code := pullrequest.Main(ctx, os.Args[1:], os.Stdout)
	stop()
	os.Exit(code)
}
