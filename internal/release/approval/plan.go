package approval

import (
	"fmt"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// Kind is that of a ReleasePlan.
var Kind = v1alpha1.GroupVersion.WithKind(v1alpha1.ReleasePlanKind)

// Pipeline is the catalog's Pipeline that has a person approve each plan.
const Pipeline = "helm-release-gated"

// NoPlan stands for a plan's ID where there is nothing to change.
const NoPlan = "none"

// Request says what awaits approval, and how to give it.
func Request(p *v1alpha1.ReleasePlan) string {
	change := p.Spec.Change
	return fmt.Sprintf("Plan %s awaits approval: %s with chart %s, as %s. To see and approve it: %s",
		p.ID(), change.Action, change.Chart, change.Why, Command(p))
}

// Command is the one that approves the plan.
func Command(p *v1alpha1.ReleasePlan) string {
	return fmt.Sprintf("helmrun approve %s -n %s --plan %s", p.Name, p.Namespace, p.ID())
}
