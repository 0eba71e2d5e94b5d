package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/gitops/preview"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// errChanges is exit code 1 with nothing more to say.
var errChanges = errors.New("there are changes")

type diffFlags struct {
	preview.Options
	base, color string
	live        bool
	output      preview.Format
}

func (a *app) diff() *cobra.Command {
	f := diffFlags{output: preview.Text}
	command := &cobra.Command{
		Use:   "diff [PATH [NAME...]] (--base REVISION | --live)",
		Short: "Show what a change to a Flux repository does to the objects of its HelmReleases",
		Long: `Show what a change to a Flux repository does to the objects of its HelmReleases.

It compares the work tree with a Git revision, or with the cluster. A Secret's values are never shown.
It shows objects, CRDs and the hooks that will run. A new revision is a change even if no object differs.
With --live, each change is also sent to the cluster as a dry run.
Exit codes: 0 for no change, 1 for changes, 2 for any error or a change that the cluster would refuse.`,
		Example: `  helmrun diff clusters/production --base origin/main
  helmrun diff clusters/production --base origin/main -o markdown > comment.md
  helmrun diff clusters/production --live -n shop`,
		Args: func(*cobra.Command, []string) error {
			if f.live == (f.base != "") {
				return errors.New("diff needs one of --base, with a Git revision, and --live")
			}
			if f.color != "auto" && f.color != "always" && f.color != "never" {
				return errors.New("--color must be auto, always or never")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			changed, err := a.runDiff(command.Context(), args, f)
			if err != nil {
				return inputError{err}
			} else if changed {
				return errChanges
			}
			return nil
		},
	}
	flags := command.Flags()
	f.AddFlags(flags)
	a.addNamespaceFilter(command)
	flags.StringVar(&f.base, "base", "", "compare with this Git `revision`")
	flags.BoolVar(&f.live, "live", false, "compare with the cluster")
	flags.VarP(&f.output, "output", "o", "text, markdown, json or yaml")
	flags.StringVar(&f.color, "color", "auto", "`when` to colour text: auto, always or never")
	return command
}

func (a *app) runDiff(ctx context.Context, args []string, f diffFlags) (changed bool, err error) {
	var cluster *kube.Cluster
	if f.live {
		if cluster, err = a.connect(); err != nil {
			return false, err
		}
	}
	var report preview.Report
	session, base, head, err := a.openPreview(ctx, args, f.base, f.Options)
	if err == nil {
		if f.live {
			report.Releases, err = session.CompareLive(ctx, cluster, head)
		} else {
			report.Releases, err = session.Compare(ctx, base, head)
		}
		report.Diagnostics = session.Close()
	}
	if err != nil && f.output == preview.Text {
		return false, err
	} else if err != nil {
		// A job that posts the output must not post nothing.
		report = preview.Failed(err)
	}
	if err := report.Write(
		a.Out,
		f.output,
		f.color == "always" || f.color == "auto" && console.New(a.Out).Colors(),
	); err != nil {
		return false, err
	}
	if err = a.remark(report.Diagnostics); err == nil && report.Refused() > 0 {
		err = errors.New("the cluster would refuse a change: see the pre-flight's problems above")
	}
	return len(report.Releases) > 0, err
}
