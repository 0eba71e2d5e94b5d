// Command install pushes helmrun's images and installs the chart and the catalog into the current cluster.
// It works on the checkout that is the current folder.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

func main() {
	opts := options{root: "."}
	pflag.StringVar(&opts.registry, "registry", "", "push the images under this `HOST[:PORT][/PREFIX]`")
	pflag.StringSliceVar(&opts.engines, "engines", nil, "the engines, the default first (default: as installed, or tekton,local)")
	pflag.StringVar(&opts.valuesFile, "values", "", "a `FILE` of chart values, which replace the installed ones")
	pflag.StringVar(&opts.builder.Arch, "arch", "", "the nodes' `GOARCH` (default: this machine's)")
	pflag.StringVar(&opts.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default: as for kubectl)")
	pflag.DurationVar(&opts.timeout, "timeout", 5*time.Minute, "how long to wait for Tekton's webhook, and for the controller")
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := opts.install(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
