package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/gitops/preview"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// These trade memory for time: rendering makes much garbage, and keeps little.
const (
	// firstGCPercent puts the first collection at about 64 MB, which a small preview never reaches.
	firstGCPercent = 1600
	laterGCPercent = 300
)

type renderFlags struct {
	preview.Options
	since, folder       string
	showSecrets, images bool
	output              format
}

func (a *app) render() *cobra.Command {
	var f renderFlags
	command := &cobra.Command{
		Use:   "render [PATH [NAME...]]",
		Short: "Print the objects of every HelmRelease in a Flux repository, with no cluster",
		Long: `Print the objects of every HelmRelease in a Flux repository, with no cluster.

It follows Flux Kustomizations from PATH, by default the current folder. Secrets' values are wiped.
What a chart makes at random has a fixed stand-in, so the output is for reading, and not for applying.
A release that fails hides no other. Exit codes: 0 for success, 2 for any error.`,
		Example: `  helmrun render clusters/production
  helmrun render clusters/production web -n shop
  helmrun render --changed-since origin/main --images`,
		Args: func(*cobra.Command, []string) error {
			if f.output == jsonFormat && f.folder != "" && !f.images {
				return errors.New("--output-dir writes YAML, so it can't be combined with -o json")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.runRender(command.Context(), args, f); err != nil {
				return inputError{err}
			}
			return nil
		},
	}
	flags := command.Flags()
	f.AddFlags(flags)
	a.addNamespaceFilter(command)
	flags.StringVar(&f.since, "changed-since", "",
		"take only the HelmReleases that a change since this Git `revision` can affect")
	flags.StringVar(&f.folder, "output-dir", "", "write NAMESPACE/NAME.yaml for each HelmRelease into this `folder`")
	flags.BoolVar(&f.showSecrets, "show-secrets", false, "don't wipe the values of Secrets")
	flags.BoolVar(&f.images, "images", false, "list container images in place of the objects")
	f.output.addFlag(flags)
	return command
}

// addNamespaceFilter shadows the flag of the other commands, whose default is the kubeconfig's.
func (a *app) addNamespaceFilter(command *cobra.Command) {
	command.Flags().StringVarP(&a.namespace, "namespace", "n", "", "take only the HelmReleases in this `namespace`")
	command.Flags().BoolP("all-namespaces", "A", false, "take the HelmReleases of every namespace, as is the default")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if all, _ := command.Flags().GetBool("all-namespaces"); all && a.namespace != "" {
			return badInput("--all-namespaces can't be combined with --namespace. Give one of them")
		}
		return nil
	}
}

// openPreview reads the arguments PATH and NAME. since is a Git revision, or empty.
func (a *app) openPreview(
	ctx context.Context,
	args []string,
	since string,
	opts preview.Options,
) (s *preview.Session, base, head preview.Location, err error) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(firstGCPercent)
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, laterGCPercent)
	}
	if len(args) == 0 {
		args = []string{"."}
	}
	opts.Filter.Namespace, opts.Filter.Names = a.namespace, append(opts.Filter.Names, args[1:]...)
	if head.Tree, head.Path, err = repofs.Open(args[0]); err != nil {
		return nil, base, head, err
	}
	if since != "" {
		base = preview.Location{Path: head.Path, Name: since}
		if base.Tree, err = head.Tree.At(since); err != nil {
			return nil, base, head, err
		}
	}
	s, err = preview.Open(ctx, opts)
	return s, base, head, err
}

func (a *app) runRender(ctx context.Context, args []string, f renderFlags) error {
	session, base, head, err := a.openPreview(ctx, args, f.since, f.Options)
	if err != nil {
		return err
	}
	releases, err := session.Render(ctx, head, preview.RenderOptions{Since: base, ShowSecrets: f.showSecrets})
	remarks := session.Close()
	if err == nil && f.folder != "" {
		err = preview.WriteFolder(f.folder, releases, f.showSecrets)
	}
	if err == nil {
		err = a.printRendered(releases, f)
	}
	if err != nil {
		return err
	}
	return a.remark(remarks)
}

// printRendered gives the objects as YAML unless JSON is asked for.
func (a *app) printRendered(releases []*preview.Rendered, f renderFlags) error {
	switch images := append([]string{}, preview.Images(releases)...); {
	case f.images && f.output.structured():
		return f.output.write(a.Out, map[string][]string{"images": images})
	case f.images && len(images) > 0:
		console.New(a.Out).Printf("%s", strings.Join(images, "\n"))
	case f.images || f.folder != "":
	case f.output == jsonFormat:
		list, err := preview.List(releases)
		if err != nil {
			return err
		}
		return f.output.write(a.Out, list)
	default:
		return preview.WriteYAML(a.Out, releases)
	}
	return nil
}

// remark prints warnings and errors, and fails if there is an error.
func (a *app) remark(remarks preview.Diagnostics) error {
	for _, line := range remarks.Lines() {
		a.notef("%s", line)
	}
	switch count := len(remarks.Errors); count {
	case 0:
		return nil
	case 1:
		return errors.New("the result is incomplete, because of 1 error")
	default:
		return fmt.Errorf("the result is incomplete, because of %d errors", count)
	}
}
