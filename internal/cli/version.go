package cli

import (
	"context"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// glanceTimeout bounds a request whose answer is only a convenience.
const glanceTimeout = 5 * time.Second

type versions struct {
	Version   string `json:"version"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
	// Controller is nil if none was found or looked for.
	Controller *controllerVersion `json:"controller"`
}

type controllerVersion struct {
	Version   string `json:"version"`
	Namespace string `json:"namespace"`
	Image     string `json:"image"`
}

func (a *app) version() *cobra.Command {
	var (
		clientOnly bool
		output     format
	)
	command := &cobra.Command{
		Use:   "version",
		Short: "Print the version of this command, and of the cluster's controller",
		Long:  "Print the version of this command, and of the cluster's controller. It succeeds with no cluster too.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			found := versions{
				Version:   version.String(),
				GoVersion: runtime.Version(),
				Platform:  runtime.GOOS + "/" + runtime.GOARCH,
			}
			out := console.New(a.Out)
			if !output.structured() {
				out.Printf("helmrun %s (%s, %s)", found.Version, found.GoVersion, found.Platform)
			}
			if !clientOnly {
				found.Controller = a.controllerVersion(command.Context())
			}
			if found.Controller != nil && !output.structured() {
				out.Printf("controller %s in namespace %s", found.Controller.Version, found.Controller.Namespace)
			}
			return a.document(output, found)
		},
	}
	a.addOwnNamespace(command)
	command.Flags().BoolVar(&clientOnly, "client", false, "do not ask the cluster")
	output.addFlag(command.Flags())
	return command
}

func (a *app) controllerVersion(ctx context.Context) *controllerVersion {
	cluster, err := a.connectToOwn()
	var controller *install.Controller
	if err == nil {
		controller, err = glance(ctx, func(ctx context.Context) (*install.Controller, error) {
			return install.Installed(ctx, cluster, a.namespace)
		})
	}
	switch {
	case err != nil:
		a.notef("The controller's version is unknown: %v", err)
	case controller == nil:
		a.notef("Found no controller in the cluster")
	default:
		return &controllerVersion{
			Version:   controller.Version(),
			Namespace: controller.Namespace,
			Image:     controller.Image,
		}
	}
	return nil
}

// glance gives up on look after glanceTimeout, even in API discovery, which takes no context.
func glance[T any](ctx context.Context, look func(context.Context) (T, error)) (none T, err error) {
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	type answer struct {
		value T
		err   error
	}
	answers := make(chan answer, 1)
	go func() {
		value, err := look(ctx)
		answers <- answer{value, err}
	}()
	select {
	case got := <-answers:
		return got.value, got.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
