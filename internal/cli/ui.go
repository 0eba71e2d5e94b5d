package cli

import (
	"log/slog"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/web"
)

// uiGCPercent spends some memory on a quicker start, when every release is decoded while someone waits for the list.
const uiGCPercent = 400

func (a *app) ui() *cobra.Command {
	var options web.Options
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve a web page on which to see releases, approve changes and roll back",
		Long: `Serve a web page on which to see releases, approve changes and roll back, and print its URL.

It acts with your kubeconfig, and listens only on loopback. An action takes the token in the printed URL.
If you may not list namespaces, it starts from the one of --namespace.

With --oidc-issuer, it serves a team: each person signs in, and has their own permissions.`,
		Example: `  helmrun ui
  helmrun ui -n shop --listen 127.0.0.1:0 --read-only`,
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error { return options.Validate() }),
		RunE: func(command *cobra.Command, _ []string) error {
			cluster, err := a.connect()
			if err != nil {
				return err
			}
			debug.SetGCPercent(uiGCPercent)
			options.Namespace = a.defaultNamespace()
			log := slog.New(slog.NewTextHandler(a.Err, nil))
			return web.Serve(command.Context(), cluster, options, log, func(url string) {
				console.New(a.Out).Printf("%s", url)
				a.notef("Open that URL in a browser. Press Ctrl-C to stop.")
			})
		},
	}
	options.AddFlags(command.Flags())
	return command
}
