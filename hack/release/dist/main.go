// Command dist builds a release from the checkout that is the current folder, and may publish it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/hack/release/packaging"
)

func main() {
	release := packaging.Release{Root: ".", Log: os.Stdout}
	pflag.StringVar(&release.Dir, "out", "dist", "the `folder` to write, in place of an earlier release")
	pflag.StringVar(&release.Version, "version", "", "the semantic `version` (default: the chart's)")
	pflag.StringVar(&release.Platforms, "platforms", "",
		"a `list` such as linux/amd64,darwin/arm64 (default: all four)")
	pflag.StringVar(&release.Registry, "registry", "", "the `HOST[:PORT][/PREFIX]` that will hold the images")
	publish := pflag.Bool("publish", false, "push the images, the chart and the bundles to the registry")
	key := pflag.String("key", "", "sign what is pushed with this cosign `key`: a file, or the address of one in a KMS")
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *publish {
		err = release.Publish(ctx, packaging.Key(*key))
	} else {
		err = release.Build(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
