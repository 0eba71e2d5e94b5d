package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/gitops/preview"
)

func (a *app) graph() *cobra.Command {
	var opts preview.Options
	var inputs bool
	command := &cobra.Command{
		Use:   "graph [PATH]",
		Short: "Draw the Kustomizations and HelmReleases of a Flux repository as Mermaid, with no cluster",
		Long: `Draw the Kustomizations and HelmReleases of a Flux repository as Mermaid, with no cluster.

It follows Flux Kustomizations from PATH, by default the current folder. An arrow leads from what comes first:
a thin one from a Kustomization to what it applies, a thick one from a dependency, and a dotted one from an input.
Exit codes: 0 for success, 2 for any error, after drawing all that was found.`,
		Example: `  helmrun graph clusters/production > graph.mmd`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.runGraph(command.Context(), args, opts, inputs); err != nil {
				return inputError{err}
			}
			return nil
		},
	}
	opts.AddWalkFlags(command.Flags())
	command.Flags().BoolVar(&inputs, "inputs", true, "draw sources, ConfigMaps and Secrets too")
	return command
}

func (a *app) runGraph(ctx context.Context, args []string, opts preview.Options, inputs bool) error {
	if a.namespace != "" {
		a.notef("--namespace has no effect here: the graph has every namespace")
	}
	session, _, head, err := a.openPreview(ctx, args, "", opts)
	if err != nil {
		return err
	}
	repo, err := session.Walk(ctx, head)
	remarks := session.Close()
	if err != nil {
		return err
	}
	for _, warning := range repo.Warnings {
		remarks.Warnings = append(remarks.Warnings, warning.String())
	}
	for _, problem := range repo.Problems {
		remarks.Errors = append(remarks.Errors, problem.String())
	}
	if _, err := io.WriteString(a.Out, repo.Mermaid(inputs)); err != nil {
		return err
	}
	return a.remark(remarks)
}
