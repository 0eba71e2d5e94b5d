package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/ui/approve"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

type approveFlags struct {
	plan, reason      string
	wave, revision    string
	removal           string
	reject, show, yes bool
	output            format
}

// shownPlan is the JSON of approve.
type shownPlan struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	ID        string `json:"id"`
	// Change and Verdict are the ReleasePlan's spec.change and status.
	Change  v1alpha1.PlannedChange `json:"change"`
	Verdict v1alpha1.PlanDecision  `json:"verdict"`
	// History holds the earlier decisions, oldest first.
	History []v1alpha1.EarlierDecision `json:"history,omitempty"`
}

func showPlan(p *v1alpha1.ReleasePlan) shownPlan {
	return shownPlan{
		Namespace: p.Namespace, Name: p.Name, ID: p.ID(),
		Change: p.Spec.Change, Verdict: p.Status.PlanDecision, History: p.Status.History,
	}
}

func (a *app) approve() *cobra.Command {
	var flags approveFlags
	command := &cobra.Command{
		Use:   "approve NAME",
		Short: "Show the plan that a gated HelmRelease waits on, and approve or reject it",
		Long: `Show the plan that a gated HelmRelease waits on, and approve or reject it. On a terminal, it asks first.
Without a terminal, it decides nothing unless --yes is given.

An approval is for that plan alone, and for one attempt to apply it. It takes the ClusterRole helmrun-approver
in the HelmRelease's namespace, which the right to edit the HelmRelease does not include.

` + setHelp + `
For a set, it lets the present revision into the wave that awaits approval, or confirms the list of clusters whose
releases an edit would uninstall. If both wait, choose one with --wave or --removal.`,
		Example: `  helmrun approve web -n shop
  helmrun approve web -n shop --show
  helmrun approve web -n shop --plan 3f9a1c07b2de --yes
  helmrun approve web -n shop --reject --reason "wait for the migration"`,
		Args: func(command *cobra.Command, args []string) error {
			switch {
			case flags.show && (flags.reject || flags.yes || flags.reason != ""):
				return errors.New("--show decides nothing, so it takes neither --reject, --reason nor --yes")
			case command.Flags().Changed("plan") && flags.plan == "":
				return errors.New("--plan is empty. Give a plan's ID, or leave the flag out")
			case command.Flags().Changed("revision") && flags.revision == "":
				return errors.New("--revision is empty. Give a revision's ID, or leave the flag out")
			case command.Flags().Changed("wave") && flags.wave == "":
				return errors.New("--wave is empty. Give a wave's name, or leave the flag out")
			case command.Flags().Changed("removal") && flags.removal == "":
				return errors.New("--removal is empty. Give a removal's ID, or leave the flag out")
			case flags.removal != "" && (flags.wave != "" || flags.revision != ""):
				return errors.New("--removal approves no wave, so it takes neither --wave nor --revision")
			case len(flags.reason) > approve.MaxReason:
				return fmt.Errorf("--reason has %d bytes, but may have %d", len(flags.reason), approve.MaxReason)
			}
			return oneName(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			return a.releaseOrSet(command.Context(), args[0],
				func() error { return a.runApprove(command.Context(), args[0], flags) },
				func(set sets.Set) error { return a.approveSet(command.Context(), set, flags) })
		},
	}
	fs := command.Flags()
	fs.StringVar(&flags.plan, "plan", "",
		"fail unless the plan has this `ID`; scripts should give the one that was reviewed")
	fs.StringVar(&flags.wave, "wave", "", "approve this `wave` of a set, even before the rollout has reached it")
	fs.StringVar(&flags.revision, "revision", "", "fail unless a set is rolling out the revision with this `ID`")
	fs.StringVar(&flags.removal, "removal", "", "approve a set's pending removal, and fail unless it has this `ID`")
	fs.BoolVar(&flags.show, "show", false, "only show the plan")
	fs.BoolVar(&flags.reject, "reject", false, "reject the plan, or a set's revision for a wave")
	fs.StringVar(&flags.reason, "reason", "", "`text` to record with the decision")
	fs.BoolVarP(&flags.yes, "yes", "y", false, "do not ask; required without a terminal")
	flags.output.addFlag(fs)
	return command
}

func (a *app) runApprove(ctx context.Context, name string, flags approveFlags) error {
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	if flags.wave != "" || flags.revision != "" || flags.removal != "" {
		return badInput("--removal, --wave and --revision are for a HelmReleaseSet, and %s is a HelmRelease. "+
			"For a set of that name, write hrset/%[1]s", hr.Name)
	}
	plans := approval.Store{Client: cluster.Client, Release: hr}
	plan, err := approve.Find(ctx, plans, flags.plan)
	if err != nil {
		return err
	}
	out := a.narrator(flags.output)
	defer out.Close()
	approve.Show(out, plan)
	if flags.show {
		return a.document(flags.output, showPlan(plan))
	} else if err := approve.Check(hr, plan); err != nil {
		return err
	}
	verdict, verb := v1alpha1.PlanDecision{Decision: v1alpha1.PlanApproved, Reason: flags.reason}, "Approve"
	if flags.reject {
		verdict.Decision, verb = v1alpha1.PlanRejected, "Reject"
	}
	if err := a.confirm(ctx, flags, "plan "+plan.ID(), fmt.Sprintf("%s plan %s?", verb, plan.ID())); err != nil {
		return err
	}
	if plan, err = approve.Decide(ctx, plans, plan.ID(), verdict, out); err != nil {
		return err
	}
	return a.document(flags.output, showPlan(plan))
}

// confirm fails unless --yes was given, or someone at a terminal answers yes to a question about subject.
func (a *app) confirm(ctx context.Context, flags approveFlags, subject, question string) error {
	if flags.yes {
		return nil
	}
	if !a.hasTerminal() {
		return badInput("%s was left as it is: there is no terminal to ask at. To decide without one, add --yes",
			subject)
	}
	if !a.agrees(ctx, question) {
		return fmt.Errorf("%s was left as it is", subject)
	}
	return nil
}

func (a *app) hasTerminal() bool {
	in, ok := a.In.(*os.File)
	return ok && term.IsTerminal(int(in.Fd()))
}

// agrees asks a question, if there is someone at a terminal to ask.
func (a *app) agrees(ctx context.Context, question string) bool {
	if !a.hasTerminal() {
		return true
	}
	_, _ = fmt.Fprintf(a.Err, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return false
	case word := <-answer:
		return word == "y" || word == "yes"
	}
}
