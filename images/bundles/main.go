// Command bundles pushes the catalog of the checkout that is the current folder as Tekton bundles, and may sign them.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/catalog"
	"github.com/helmrun/helmrun/internal/toolbox"
)

func main() {
	var builder images.Builder
	registry := pflag.String("registry", "", "push under this `HOST[:PORT][/PREFIX]` (required)")
	key := pflag.String("key", "", "sign with this cosign `key`: a file, or the address of one in a KMS")
	pflag.StringVar(&builder.Arch, "arch", "", "the nodes' `GOARCH` (default: this machine's)")
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, builder, strings.TrimSuffix(*registry, "/"), *key)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, builder images.Builder, registry, key string) error {
	if registry == "" {
		return errors.New("no public registry hosts the bundles, so name one: make bundles REGISTRY=HOST[:PORT][/PREFIX]")
	}
	if _, err := os.Stat(key); err != nil && key != "" && !strings.Contains(key, "://") {
		// Not quoted, as it may be the key itself in place of its path.
		return errors.New("KEY names no file, and nothing was pushed. Give the path of a key from cosign generate-key-pair")
	}
	steps, err := builder.PublishSteps(ctx, ".", registry)
	if err != nil {
		return err
	}
	fmt.Println(steps)
	bundles, err := pushBundles(ctx, registry, steps, os.Stdout)
	if err != nil || key == "" {
		return err
	}
	return sign(ctx, key, append(bundles, steps))
}

// pushBundles pushes a bundle for each resource: Tekton takes 20 at most in one.
func pushBundles(ctx context.Context, registry, stepsImage string, out io.Writer) ([]string, error) {
	objects, err := catalog.Objects(os.DirFS("."), stepsImage)
	if err != nil {
		return nil, err
	}
	var refs []string
	for _, object := range objects {
		manifest, err := yaml.Marshal(object.Object)
		if err != nil {
			return nil, err
		}
		bundle, err := images.Bundle(object.GetAPIVersion(), object.GetKind(), object.GetName(), manifest)
		if err != nil {
			return nil, fmt.Errorf("bundling %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		version := object.GetLabels()["app.kubernetes.io/version"]
		ref, err := images.Push(ctx, bundle, fmt.Sprintf("%s/%s/%s:%s", registry, strings.ToLower(object.GetKind()), object.GetName(), version))
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
		_, _ = fmt.Fprintln(out, ref)
	}
	return refs, nil
}

// sign uses cosign 2, whose signatures cosign 3 and admission controllers read too. It publishes nothing to a
// transparency log, which would make the names in a private registry public.
func sign(ctx context.Context, key string, refs []string) error {
	cosign, err := toolbox.Path(ctx, toolbox.Cosign2)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, cosign, append([]string{"sign", "--yes", "--tlog-upload=false", "--key=" + key}, refs...)...)
	// It may ask for the key's password.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the bundles are pushed, but cosign has not signed them all: %w. Check KEY and COSIGN_PASSWORD, and run this again", err)
	}
	return nil
}
