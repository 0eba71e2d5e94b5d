// Command install is `helmrun install` with images that it builds from the checkout that is the current folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/ui/console"
)

type options struct {
	registry, valuesFile, kubeconfig string

	engines []string
	builder images.Builder
	timeout time.Duration
}

func main() {
	var opts options
	pflag.StringVar(&opts.registry, "registry", "", "push the images under this `HOST[:PORT][/PREFIX]`")
	pflag.StringSliceVar(&opts.engines, "engines", nil,
		"the engines, the default first (default: as installed, or all that the cluster has)")
	pflag.StringVar(&opts.valuesFile, "values", "", "a `FILE` of chart values, which replace the installed ones")
	pflag.StringVar(&opts.builder.Arch, "arch", "", "the nodes' `GOARCH` (default: this machine's)")
	pflag.StringVar(&opts.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default: as for kubectl)")
	pflag.DurationVar(&opts.timeout, "timeout", 5*time.Minute,
		"how long to wait for Tekton's webhook, and for the controller")
	pflag.Parse()

	kube.RouteLibraryLogs(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := opts.install(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (o options) install(ctx context.Context) (err error) {
	if o.registry == "" {
		return errors.New("no public registry hosts the images, so name one that the cluster can pull from: " +
			"make install REGISTRY=HOST[:PORT][/PREFIX]")
	}
	opts := install.Options{
		Timeout:     o.timeout,
		ResetValues: o.valuesFile != "",
		Build: func(ctx context.Context) (dist.Images, error) {
			refs, err := o.builder.Publish(ctx, ".", o.registry)
			return dist.Images{Controller: refs.Controller, Steps: refs.Steps}, err
		},
	}
	if o.valuesFile != "" {
		if opts.Values, err = install.ReadValues([]string{o.valuesFile}, nil, nil, os.Stdin); err != nil {
			return err
		}
	}
	if len(o.engines) > 0 {
		opts.Values = opts.Values.With(o.engines, "engines")
	}
	cluster, err := o.connect()
	if err != nil {
		return err
	}
	out := console.New(os.Stdout)
	defer out.Close()
	_, err = install.Install(ctx, cluster, opts, out.Entry)
	return err
}

func (o options) connect() (*kube.Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster: set KUBECONFIG")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return kube.New(config)
}
