// Command bundles pushes the catalog of the checkout that is the current folder as Tekton bundles, and may sign them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/hack/release/packaging"
	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/platform/version"
)

func main() {
	var builder images.Builder
	registry := pflag.String("registry", "", "push under this `HOST[:PORT][/PREFIX]` (required)")
	key := pflag.String("key", "", "sign with this cosign `key`: a file, or the address of one in a KMS")
	pflag.StringVar(&builder.Arch, "arch", "", "the nodes' `GOARCH` (default: this machine's)")
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, builder, strings.TrimSuffix(*registry, "/"), packaging.Key(*key))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, builder images.Builder, registry string, key packaging.Key) error {
	if registry == "" {
		return errors.New(
			"no public registry hosts the bundles, so name one: make bundles REGISTRY=HOST[:PORT][/PREFIX]",
		)
	}
	if err := key.Check(); err != nil {
		return err
	}
	steps, err := builder.PublishSteps(ctx, ".", registry)
	if err != nil {
		return err
	}
	fmt.Println(steps)
	bundles, err := packaging.PushBundles(ctx, os.DirFS("."), registry, version.Default, steps, os.Stdout)
	if err != nil {
		return err
	}
	return key.Sign(ctx, append(bundles, steps))
}
