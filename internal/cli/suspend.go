package cli

import (
	"cmp"
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/suspension"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/request"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

func (a *app) suspend() *cobra.Command {
	var (
		flags         asking
		reason, until string
	)
	command := &cobra.Command{
		Use:   "suspend [NAME]",
		Short: "Stop the controller from starting work on a HelmRelease",
		Long: "Stop the controller from starting work on a HelmRelease. Its health is still watched.\n\n" +
			setHelp + "\nA set stops where it is.",
		Example: `  helmrun suspend web --reason "restoring the database" --until 2h
  helmrun suspend --all -n shop`,
		Args: flags.nameOrAll,
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx, now := command.Context(), time.Now()
			s := suspender{terms: suspension.Terms{Reason: reason}, named: len(args) > 0}
			if command.Flags().Changed("until") {
				if s.terms.Until, err = parseUntil(until, now); err != nil {
					return err
				}
			}
			if err := s.terms.Check(now); err != nil {
				return inputError{err}
			}
			if flags.all {
				return a.askAll(ctx, flags, s.release, s.set)
			}
			return a.askEachOrSet(ctx, args, flags, s.release, func(set sets.Set) error {
				if _, err := s.set(ctx, set, a.narrator(flags.output)); err != nil {
					return err
				}
				return a.writeSet(flags.output, set)
			})
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "`text` that says why, for the status and the events")
	command.Flags().StringVar(&until, "until", "",
		"resume by itself at this `time`: a duration from now, such as 2h, or one such as 2030-01-31T09:00:00Z")
	flags.addFlags(command)
	flags.addAllFlag(command)
	return command
}

// suspender makes the requests of one helmrun suspend.
type suspender struct {
	terms suspension.Terms
	// named says that the object was given by its name.
	named bool
}

// termsFor returns the terms that an object is to have, and whether it has them already. Only a name shortens a
// suspension: a release that someone has stopped for good must not come back with the rest of its namespace.
func (s suspender) termsFor(object metav1.Object, suspended bool) (terms suspension.Terms, unchanged bool) {
	if !suspended {
		return s.terms, false
	}
	current, _ := suspension.Of(object) // With a mistake it has no end.
	if !s.named && current.Covers(s.terms) {
		return current, true
	}
	return suspension.Terms{Reason: cmp.Or(s.terms.Reason, current.Reason), Until: s.terms.Until}, false
}

func (s suspender) release(
	ctx context.Context, c client.Client, hr *helmv2.HelmRelease, out *console.Console,
) (bool, error) {
	terms, unchanged := s.termsFor(hr, hr.Spec.Suspend)
	if unchanged {
		out.Printf("HelmRelease %s/%s stays suspended%s", hr.Namespace, hr.Name, terms.Clause())
		return true, nil
	}
	if err := request.Suspend(ctx, c, hr, terms); err != nil {
		return false, err
	}
	out.Printf("HelmRelease %s/%s is suspended%s", hr.Namespace, hr.Name, terms.Clause())
	if status.LastRun(hr).Phase.Open() {
		out.Printf("A run is already under way, and goes on to its end")
	}
	return true, nil
}

func (s suspender) set(ctx context.Context, set sets.Set, out *console.Console) (bool, error) {
	terms, unchanged := s.termsFor(set, set.Spec.Suspend)
	if unchanged {
		out.Printf("%s stays suspended%s", set, terms.Clause())
		return true, nil
	}
	if err := set.Suspend(ctx, terms); err != nil {
		return false, err
	}
	if s.named {
		out.Printf("%s is suspended%s. Clusters that have been given a change go on with it", set, terms.Clause())
	} else {
		out.Printf("%s is suspended%s", set, terms.Clause())
	}
	return true, nil
}
