package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/install/check"
	"github.com/helmrun/helmrun/internal/ui/console"
)

func (a *app) check() *cobra.Command {
	var (
		opts   check.Options
		output format
	)
	command := &cobra.Command{
		Use:   "check",
		Short: "Report what is missing or wrong in the cluster's helmrun, each with its fix",
		Long: `Report what is missing or wrong in the cluster's helmrun, each with its fix: CRDs, the controller,
versions, permissions, the policy, engines and their Pipelines, image pulls, and Flux serving the same releases.

It exits with 1 if a check has failed or could not be made. It writes nothing, but for the pod of --pull.`,
		Args: cobra.MatchAll(cobra.NoArgs, positiveTimeout(&opts.PullTimeout)),
		RunE: func(command *cobra.Command, _ []string) error {
			cluster, err := a.connectToOwn()
			if err != nil {
				return err
			}
			opts.Namespace = a.namespace
			report := check.Run(command.Context(), cluster, opts)
			if !output.structured() {
				printFindings(console.New(a.Out), report.Findings)
			}
			if err := a.document(output, report); err != nil || report.OK {
				return err
			}
			return fmt.Errorf("%s failed", install.Count(report.Count(check.Failed), "check"))
		},
	}
	a.addOwnNamespace(command)
	command.Flags().
		BoolVar(&opts.Pull, "pull", false, "start a pod, to prove that a node can pull and run the steps' image")
	command.Flags().DurationVar(&opts.PullTimeout, "timeout", 2*time.Minute, "how long --pull waits")
	output.addFlag(command.Flags())
	return command
}

func printFindings(out *console.Console, findings []check.Finding) {
	table := console.Table{
		Header: []string{"CHECK", "STATUS", "FINDING"},
		Styles: map[string]console.Style{
			string(check.OK):      console.Good,
			string(check.Warning): console.Notable,
			string(check.Failed):  console.Bad,
		},
	}
	for _, finding := range findings {
		text := finding.Message
		if finding.Fix != "" {
			text += "\nFix: " + finding.Fix
		}
		table.Rows = append(table.Rows, []string{finding.Check, string(finding.Status), text})
	}
	out.Table(table)
}
