// Package rig is what the demo, the corpus check and the benchmarks share: a chart in a registry, and a namespace of
// HelmReleases to watch and remove.
package rig

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/kube"
)

// Main runs a program, which SIGINT or SIGTERM asks to clean up and end. A second signal ends it at once.
func Main(name string, run func(context.Context) error) {
	kube.RouteLibraryLogs(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if err := run(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}
