package preview

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/postrender"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/preflight"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// preflight sends the install or upgrade that d shows to the API server as dry runs, and notes the outcome in d.
func (j *liveJob) preflight(ctx context.Context, d *Difference, actionType decide.ActionType) error {
	if j.valuesAreIncomplete {
		d.Notes = append(d.Notes, "there is no pre-flight, as some of its values are left out")
		return nil
	}
	in, err := j.liveInput(actionType)
	if err != nil {
		return err
	}
	if actionType == decide.Upgrade {
		in.Revision++
	}
	// Stand-ins keep the output the same from run to run.
	in.PostRenderer, in.StandIns, in.Schema.Skip = postrender.New(j.hr), render.ForPrinting, true
	output, err := render.Render(ctx, in)
	if err != nil {
		// The same render has just passed, so its error may well quote a Secret that has changed.
		return errors.Join(errors.New("the chart did not render again for the pre-flight. Try again"), ctx.Err())
	}
	// The operator's policy is not every user's to read. What it would refuse is for the run to say.
	rules := policy.Policy{TrustedNamespaces: []string{"*"}}
	manifestSecrets := redact.New()
	helm := action.Release{
		Cluster: j.cluster,
		Object:  j.hr,
		Target:  j.target,
		Policy:  rules,
		Redact:  manifestSecrets.Add,
	}
	sensitive := j.secrets != nil || j.lookedUp != nil
	report, err := helm.PreflightOutput(ctx, output, actionType, j.installedAs, sensitive)
	if err != nil {
		return fmt.Errorf("the pre-flight: %w", err)
	}
	report = report.Masked(func(text string) string { return manifestSecrets.String(j.maskedLive(text)) })
	d.Preflight = &report
	d.Notes = append(d.Notes, report.Notes()...)
	if len(report.Problems) > 0 {
		d.Refused = !rules.PreflightOnlyWarns(j.hr)
		d.Notes = append(
			d.Notes,
			describeProblems(report, protect.RulesFor(j.hr, rules, j.target.Namespace), d.Refused)...)
	}
	return nil
}

func describeProblems(report preflight.Report, rules protect.Rules, refused bool) []string {
	lead := "the release stops before its first write, as the pre-flight finds "
	if !refused {
		lead = "the release goes on, as " + names.PreflightAnnotation + " asks, though the pre-flight finds "
	}
	return strings.Split(lead+report.Describe(rules), "\n")
}
