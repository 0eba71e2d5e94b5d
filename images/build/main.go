// Command build makes helmrun's images from the checkout that is the current folder, and may push them.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/images"
)

func main() {
	var builder images.Builder
	registry := pflag.String("registry", "", "push the images under this `HOST[:PORT][/PREFIX]`")
	pflag.StringVar(&builder.Arch, "arch", "", "the nodes' `GOARCH` (default: this machine's)")
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, builder, *registry)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, builder images.Builder, registry string) error {
	if registry != "" {
		refs, err := builder.Publish(ctx, ".", registry)
		if err == nil {
			fmt.Printf("%s\n%s\n", refs.Steps, refs.Controller)
		}
		return err
	}
	for _, each := range []struct {
		name  string
		build func(context.Context, string) (v1.Image, error)
	}{{images.StepsName, builder.Steps}, {images.ControllerName, builder.Controller}} {
		image, err := each.build(ctx, ".")
		if err != nil {
			return err
		}
		digest, err := image.Digest()
		if err != nil {
			return err
		}
		fmt.Printf("%s@%s\n", each.name, digest)
	}
	return nil
}
