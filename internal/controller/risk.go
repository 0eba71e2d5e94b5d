package controller

import (
	"fmt"

	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/protect"
)

// Only a run can find that a change puts data at risk, since that takes a render. The release then stays stalled
// until something changes that the finding rests on. After a restart, one more run finds out whether it still holds.

// dataInputs returns a digest of all that the finding rests on, but for the claims. For those there is the request
// to reconcile.
func (p *pass) dataInputs(found survey) string {
	rules := protect.RulesFor(p.hr, found.helm.Policy, found.helm.Target.Namespace)
	last := found.history.Last()
	return plan.ShortDigest(found.in.Want.Key(p.hr), p.request, fmt.Sprint(p.hr.Generation, rules, last.Number, last.State))
}

// dataRiskStands says whether another run would only stall again. If not, that run skips the back-off.
func (p *pass) dataRiskStands(found survey) bool {
	stands := p.runInputs == p.dataInputs(found)
	p.eager = p.eager || !stands
	return stands
}
