package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/kube"
)

type installFlags struct {
	install.Options
	files, set, setString, engines []string
	selector, watchNamespace       string
	wait                           bool
	output                         format
}

func (a *app) install() *cobra.Command {
	var f installFlags
	command := &cobra.Command{
		Use:   "install",
		Short: "Install helmrun's controller and Pipelines in the cluster, or upgrade them",
		Long: `Install helmrun's controller and Pipelines in the cluster, or upgrade them,
from the chart inside this command.

It looks for Tekton, Argo Workflows and Flux, picks the engines, and says what it chose. An upgrade keeps the values
that were set before. Next to Flux, it takes only the HelmReleases labelled deployer=helmrun until it is told others.`,
		Example: `  helmrun install --registry registry.example.com/team --dist dist
  helmrun install --registry registry.example.com/team -f values.yaml
  helmrun install --set controller.maxRuns=80`,
		Args: cobra.MatchAll(cobra.NoArgs, positiveTimeout(&f.Timeout)),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.runInstall(command.Context(), command.Flags(), f)
		},
	}
	fs := command.Flags()
	a.addOwnNamespace(command)
	fs.StringVar(&f.Registry, "registry", "",
		"`HOST[:PORT][/PREFIX]` that has helmrun's images, or is to get them; by default as installed")
	fs.StringVar(&f.Dist, "dist", "",
		"push the images from this `folder` of make dist; by default, if the registry lacks them, "+
			"the one that this command is in")
	fs.StringSliceVar(&f.engines, "engines", nil,
		"`engines` among tekton, argo and local, the default first; by default as installed, "+
			"or all that the cluster has")
	fs.StringVar(&f.selector, "watch-label-selector", "",
		"serve the HelmReleases that this `selector` matches; '' is all, even next to Flux")
	fs.StringVar(&f.watchNamespace, "watch-namespace", "", "serve only the HelmReleases in this `namespace`")
	fs.StringArrayVarP(&f.files, "values", "f", nil, "`file` of the chart's values, or - for standard input")
	fs.StringArrayVar(&f.set, "set", nil, "set a value, as in Helm: `KEY=VALUE`; null brings its default back")
	fs.StringArrayVar(&f.setString, "set-string", nil, "set a value to text: `KEY=VALUE`")
	fs.BoolVar(&f.ResetValues, "reset-values", false,
		"drop the values that were set before, all but the engines and which HelmReleases are served")
	fs.BoolVar(&f.AllowDowngrade, "allow-downgrade", false, "install over a newer version")
	fs.BoolVar(&f.RevokeRights, "revoke-rights", false,
		"go on though installed releases would lose permissions that they use")
	fs.BoolVar(&f.DryRun, "dry-run", false, "make every choice and check, and change nothing")
	fs.BoolVar(&f.wait, "wait", true, "wait until the controller is ready")
	fs.DurationVar(&f.Timeout, "timeout", 5*time.Minute,
		"how long to wait for Tekton's webhook, and for the controller")
	f.output.addFlag(fs)
	return command
}

func (a *app) runInstall(ctx context.Context, fs *pflag.FlagSet, f installFlags) (err error) {
	if f.Values, err = install.ReadValues(f.files, f.set, f.setString, a.In); err != nil {
		return inputError{err}
	}
	if len(f.engines) > 0 {
		f.Values = f.Values.With(f.engines, "engines")
	}
	if fs.Changed("watch-label-selector") {
		f.Values = f.Values.With(f.selector, "controller", "watchLabelSelector")
	}
	if fs.Changed("watch-namespace") {
		f.Values = f.Values.With(f.watchNamespace, "controller", "watchNamespace")
	}
	cluster, err := a.connectToOwn()
	if err != nil {
		return err
	}
	f.Into, f.NoWait, f.NearbyDist = a.namespace, !f.wait, nearbyDist()
	out := a.narrator(f.output)
	result, err := install.Install(ctx, cluster, f.Options, out.Entry)
	out.Close()
	if err != nil {
		return refusalAsInput(err)
	}
	return a.document(f.output, result)
}

// nearbyDist returns the folder of `make dist` that this program was unpacked in, or "".
// The current folder is never taken: its images would run with the runner's rights.
func nearbyDist() string {
	program, err := os.Executable()
	if err != nil {
		return ""
	}
	dir := filepath.Dir(program)
	if _, err := os.Stat(filepath.Join(dir, dist.ImagesDir, dist.ControllerName)); err != nil {
		return ""
	}
	return dir
}

// addOwnNamespace shadows the flag of the other commands, which is about HelmReleases.
func (a *app) addOwnNamespace(command *cobra.Command) {
	command.Flags().
		StringVarP(&a.namespace, "namespace", "n", "", "`namespace` of helmrun itself; by default the one that it is "+
			"in, or helmrun-system")
}

// connectToOwn is connect for a command that has addOwnNamespace.
func (a *app) connectToOwn() (*kube.Cluster, error) {
	if a.namespace != "" && len(validation.IsDNS1123Label(a.namespace)) > 0 {
		return nil, badInput(
			"%q can't be a namespace, which has only lower-case letters, digits and dashes",
			a.namespace,
		)
	}
	return a.connect()
}

func refusalAsInput(err error) error {
	if _, refused := errors.AsType[install.Refusal](err); refused {
		return inputError{err}
	}
	return err
}

func positiveTimeout(timeout *time.Duration) cobra.PositionalArgs {
	return func(*cobra.Command, []string) error {
		if *timeout <= 0 {
			return errors.New("--timeout must be above zero")
		}
		return nil
	}
}
