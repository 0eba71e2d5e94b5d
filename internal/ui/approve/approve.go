// Package approve shows a release's plan, and records a decision on it.
package approve

import (
	"cmp"
	"context"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/ui/console"
)

const (
	// MaxReason is the CRD's limit on a decision's reason.
	MaxReason = 1024
	// resumeTimeout is how long a Workflow may take from storing its plan to suspending.
	resumeTimeout = 2 * time.Minute
)

// Find returns the release's plan, which must have the ID if one is given.
func Find(ctx context.Context, plans approval.Store, id string) (*v1alpha1.ReleasePlan, error) {
	hr := plans.Release
	switch found, err := plans.Get(ctx); {
	case err != nil:
		return nil, Explain(hr.Namespace, err)
	case found == nil:
		return nil, fmt.Errorf(
			"HelmRelease %s/%s has no plan: only a run of a gated Pipeline makes one, "+
				"where a new revision is due. Its state: %s",
			hr.Namespace, hr.Name, cmp.Or(status.Ready(hr).Message, "no controller has looked at it"),
		)
	case id != "" && found.ID() != id:
		return nil, fmt.Errorf(
			"the plan of HelmRelease %s/%s is %s, not %q. To see it: helmrun approve %s -n %s --show",
			hr.Namespace, hr.Name, found.ID(), id, hr.Name, hr.Namespace,
		)
	default:
		return found, nil
	}
}

// Check refuses a plan on which a decision could have no effect.
func Check(hr *helmv2.HelmRelease, p *v1alpha1.ReleasePlan) error {
	subject := fmt.Sprintf("plan %s of HelmRelease %s/%s", p.ID(), hr.Namespace, hr.Name)
	switch {
	case p.Spec.UsedBy != "":
		return fmt.Errorf("%s has been used already, by run %s. Nothing awaits approval", subject, p.Spec.UsedBy)
	case !p.Spec.NeedsApproval:
		return fmt.Errorf("%s takes no approval: a Task of its Pipeline decides", subject)
	case p.Spec.Change.Generation < hr.Generation:
		return fmt.Errorf("%s is out of date, as the spec has changed since. The next run makes a new one", subject)
	}
	return nil
}

// Show prints the plan.
func Show(out *console.Console, p *v1alpha1.ReleasePlan) {
	change := p.Spec.Change
	out.Heading("Plan %s of HelmRelease %s/%s", p.ID(), p.Namespace, p.Name)
	row := func(topic, text string) {
		if text != "" {
			out.Printf("  %-9s %s", topic, text)
		}
	}
	installed := "nothing is installed yet"
	if change.Revision > 0 {
		installed = fmt.Sprintf("revision %d is %s", change.Revision, change.State)
	}
	row("release", change.Release+"; "+installed)
	row("action", fmt.Sprintf("%s, as %s", change.Action, change.Why))
	row("chart", change.Chart+" from "+change.URL)
	row("digest", cmp.Or(change.OCIDigest, change.ArchiveDigest))
	row("verified", change.Verified)
	row("values", change.ValuesDigest)
	row("made", p.CreationTimestamp.Local().Format(time.DateTime))
	for _, earlier := range p.Status.History {
		row("earlier", earlier.String())
	}
	if p.Status.Decision != "" {
		row("decision", p.Status.String())
	}
	row("used by", p.Spec.UsedBy)
	row("diff", change.Summary)
	if change.Diff != "" {
		out.Diff(change.Diff)
	}
}

// Decide records the decision on the plan with this ID, and tells the Workflows that no controller will.
func Decide(
	ctx context.Context,
	plans approval.Store,
	id string,
	decision v1alpha1.PlanDecision,
	out *console.Console,
) (*v1alpha1.ReleasePlan, error) {
	hr := plans.Release
	decision.Time = new(metav1.Now())
	decided, err := plans.Decide(ctx, id, decision)
	if err != nil {
		return nil, Explain(hr.Namespace, err)
	}
	out.Printf("Plan %s was %s", id, decided.Status)
	for _, run := range decided.Spec.Runs {
		if run.Engine != names.ArgoEngine || engine.Attempt(hr, run.Name) > 0 {
			continue
		}
		err := wait.PollUntilContextTimeout(
			ctx,
			time.Second,
			resumeTimeout,
			true,
			func(ctx context.Context) (bool, error) {
				return approval.Notify(ctx, plans.Client, decided, run)
			},
		)
		if apierrors.IsForbidden(err) {
			// An approver has no rights on Workflows: whoever can edit one acts as its ServiceAccount.
			out.Printf("Workflow %[1]s/%[2]s was started by hand. Whoever started it passes the decision on with: "+
				"argo resume %[2]s -n %[1]s", run.Namespace, run.Name)
		} else if err != nil {
			return nil, fmt.Errorf(
				"the decision stands, but Workflow %s/%s was started by hand and could not be told: %w. "+
					"Have someone who may update it run this command again",
				run.Namespace, run.Name, err,
			)
		}
	}
	return decided, nil
}

// Explain adds to a refusal how to get the right to approve in a namespace.
func Explain(namespace string, err error) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	return fmt.Errorf("%w. Approving takes the ClusterRole helmrun-approver, which an administrator can grant: "+
		"kubectl create rolebinding approvers -n %s --clusterrole=helmrun-approver --user=USER", err, namespace)
}
