// Command sandbox starts and ends a real one-node cluster. docs/contributing/sandbox.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox"
	"github.com/helmrun/helmrun/test/sandbox/internal/cluster"
	"github.com/helmrun/helmrun/test/sandbox/internal/node"
)

func main() {
	// Without a logger, controller-runtime prints a stack trace once a start has taken 30 s.
	ctrllog.SetLogger(logr.Discard())
	root := &cobra.Command{Use: "sandbox", Short: "A real one-node cluster, with no route out", SilenceUsage: true}
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetErrPrefix("sandbox:")
	root.AddCommand(up(), down(), isolate(), &cobra.Command{
		Use: node.InitCommand + " DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return node.Init(node.Dir(args[0])) },
	})
	if root.Execute() != nil {
		os.Exit(1)
	}
}

func up() *cobra.Command {
	var opts cluster.Options
	var optional bool
	cmd := &cobra.Command{
		Use: "up", Short: "Start or refresh the cluster, with Tekton and helmrun", Args: cobra.NoArgs,
		RunE: inCheckout(func(ctx context.Context, dir node.Dir) error {
			err := sandbox.CanRunPods()
			if err == nil {
				return cluster.Up(ctx, dir, opts, os.Stdout)
			}
			if optional {
				fmt.Printf("Going on without the sandbox, since %v\n", err)
				return nil
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&opts.SkipHelmrun, "skip-helmrun", false, "don't install or upgrade helmrun")
	cmd.Flags().BoolVar(&opts.Argo, "argo", false, "add Argo Workflows and the argo engine, until the sandbox ends")
	cmd.Flags().BoolVar(&optional, "optional", false, "where pods can't run, say so and succeed")
	return cmd
}

func down() *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "End the cluster, and delete all but its logs", Args: cobra.NoArgs,
		RunE: inCheckout(func(ctx context.Context, dir node.Dir) error {
			unable := sandbox.CanRunPods()
			if unable == nil {
				return cluster.Down(ctx, dir, os.Stdout)
			}
			last, err := node.Last()
			if last.Dir == dir {
				return errors.Join(errors.New("another user started this sandbox, and must end it"), unable)
			}
			return err
		}),
	}
}

func isolate() *cobra.Command {
	return &cobra.Command{
		Use: "isolate COMMAND [ARG...]", Short: "Run a command in the cluster's network, where no route leads out",
		Args: cobra.MinimumNArgs(1), DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := sandbox.Load(cmd.Context())
			if err != nil {
				return err
			}
			isolated := s.IsolatedCommand(cmd.Context(), args[0], args[1:]...)
			return syscall.Exec(isolated.Path, isolated.Args, isolated.Env)
		},
	}
}

func inCheckout(run func(context.Context, node.Dir) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		root, err := toolbox.Root()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return run(ctx, node.DirOf(root))
	}
}
