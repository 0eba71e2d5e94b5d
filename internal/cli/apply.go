package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"github.com/helmrun/helmrun/internal/cli/apply"
	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/ui/console"
)

func (a *app) apply() *cobra.Command {
	var (
		paths  []string
		opts   apply.Options
		output format
	)
	command := &cobra.Command{
		Use:   "apply -f FILE...",
		Short: "Install or upgrade the HelmReleases in some files, with nothing of helmrun in the cluster",
		Long: `Install or upgrade the HelmReleases in some files, with nothing of helmrun in the cluster.

Sources, ConfigMaps and Secrets are read from the files, or else from the cluster. They are never created.
Releases go in the order of their dependsOn, and one that is up to date gets no new revision.
Each waits, for its spec.timeout at most, for the objects in its annotation helmrun.dev/depends-on.
A release that a HelmRelease in the cluster owns is refused, even if that HelmRelease is suspended.`,
		Example: `  helmrun apply -f source.yaml release.yaml
  kubectl kustomize apps/ | helmrun apply -f -`,
		Args: func(*cobra.Command, []string) error {
			if len(paths) == 0 {
				return errors.New("apply needs -f, with files, folders, or - for standard input")
			}
			return nil
		},
		RunE: func(command *cobra.Command, more []string) error {
			return a.runApply(command.Context(), append(paths, more...), opts, output)
		},
	}
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil,
		"`path` of a file or folder, or - for standard input; more may follow")
	command.Flags().BoolVar(&opts.IgnoreOwner, "ignore-owner", false,
		"deploy a release even if a HelmRelease in the cluster owns it")
	output.addFlag(command.Flags())
	command.Flags().BoolVar(&opts.AllowRemoteSchemas, "allow-remote-schemas", false,
		"let a chart's schema download what its $ref names")
	opts.Limits.AddFlags(command.Flags())
	opts.Render.AddFlags(command.Flags())
	return command
}

func (a *app) runApply(ctx context.Context, paths []string, opts apply.Options, output format) error {
	plan, err := a.readPlan(paths)
	if err != nil {
		return err
	}
	cluster, err := a.connect()
	if err != nil {
		return err
	}
	if err := reach(ctx, cluster); err != nil {
		return err
	}
	var results []apply.Result
	if output.structured() {
		results = plan.Run(ctx, cluster, opts, console.New(a.Err))
		if err := output.write(a.Out, releaseList[apply.Result]{results}); err != nil {
			return err
		}
	} else {
		out := console.New(a.Out)
		results = plan.Run(ctx, cluster, opts, out)
		apply.Summarize(out, results)
	}
	failed := 0
	for _, result := range results {
		if !result.Outcome.OK() {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d releases failed or were skipped", failed, len(results))
	}
	return nil
}

func (a *app) readPlan(paths []string) (*apply.Plan, error) {
	set, err := decode.Read(paths, decode.Options{Namespace: a.defaultNamespace(), Stdin: a.In})
	if problems, ok := errors.AsType[decode.Problems](err); ok {
		return nil, badInput("nothing was applied:\n%w", problems)
	} else if err != nil {
		return nil, err
	}
	for _, note := range set.Notes {
		a.notef("%s", note)
	}
	if len(set.Releases) == 0 {
		return nil, badInput("the files hold no HelmRelease. In a folder, only *.yaml, *.yml and *.json are read")
	}
	for _, hr := range set.Releases {
		if a.namespace != "" && hr.Namespace != a.namespace {
			return nil, badInput(
				"%s: HelmRelease %s is in namespace %s, but --namespace is %s. Leave out one of the two",
				set.Position(hr), hr.Name, hr.Namespace, a.namespace,
			)
		}
	}
	plan, err := apply.NewPlan(set)
	if err != nil {
		return nil, inputError{err}
	}
	return plan, nil
}

// reach reports a cluster that is down, or that refuses the user, once rather than for each release.
func reach(ctx context.Context, cluster *kube.Cluster) error {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(cluster.Config, cluster.HTTP)
	if err == nil {
		err = server.RESTClient().Get().AbsPath("/api").Do(ctx).Error()
	}
	if err != nil {
		return fmt.Errorf(
			"nothing was applied, as the cluster can't be used: %w. Check --kubeconfig and --context",
			err,
		)
	}
	return nil
}
