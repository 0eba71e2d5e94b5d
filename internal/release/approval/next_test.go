package approval

import (
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// undecided is a plan of the controller's that is up to date, and on which no run waits.
func undecided() Input {
	inputs := v1alpha1.PlanInputs{Generation: 2, Chart: "app@1.0.0", ValuesDigest: "a"}
	plan := &v1alpha1.ReleasePlan{}
	plan.Namespace, plan.Name, plan.UID = "shop", "web", "0-abc"
	plan.Spec.NeedsApproval = true
	plan.Spec.Change = v1alpha1.PlannedChange{PlanInputs: inputs, Pipeline: Pipeline}
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	return Input{
		Plan: plan, Generation: 2, Pipeline: Pipeline, Desired: &Desired{Inputs: inputs, Action: decide.Upgrade},
		Now: now, WaitUntil: now.Add(time.Minute),
	}
}

var facts = map[string]func(*Input){
	"no-plan":      func(in *Input) { in.Plan = nil },
	"approved":     func(in *Input) { in.Plan.Status.Decision, in.Plan.Status.By = v1alpha1.PlanApproved, "alice" },
	"rejected":     func(in *Input) { in.Plan.Status.Decision, in.Plan.Status.By = v1alpha1.PlanRejected, "alice" },
	"used":         func(in *Input) { in.Plan.Spec.UsedBy = "web-1" },
	"task-decides": func(in *Input) { in.Plan.Spec.NeedsApproval = false },
	"old-format":   func(in *Input) { in.Plan.Spec.Change.Pipeline = "" },
	"by-hand":      func(in *Input) { in.ByHand = true },
	"seen":         func(in *Input) { in.Seen = true },
	"live":         func(in *Input) { in.RunIsLive = true },
	"late":         func(in *Input) { in.Now = in.WaitUntil },
	"outage":       func(in *Input) { in.Desired = nil },
	"new-values":   func(in *Input) { in.Desired.Inputs.ValuesDigest = "b" },
	"nothing-due":  func(in *Input) { in.Desired.Action = decide.None },
	"edited":       func(in *Input) { in.Generation, in.Desired.Inputs.Generation = 3, 3 },
	"older-spec":   func(in *Input) { in.Generation, in.Desired.Inputs.Generation = 1, 1 },
	"deleted":      func(in *Input) { in.Deleted = true },
	"rollback":     func(in *Input) { in.RollbackRequested = true },
	"ungated":      func(in *Input) { in.Pipeline = names.ReleasePipeline },
	"own-pipeline": func(in *Input) { in.Pipeline = "mine" },
	"no-policy":    func(in *Input) { in.Pipeline, in.Desired = "", nil },
}

func TestNext(t *testing.T) {
	const skips, waits = true, false
	for _, test := range []struct {
		facts       string
		want        ActionType
		skipBackoff bool
		says        string
	}{
		{"no-plan", Ignore, waits, ""},
		{"used", Ignore, waits, ""},
		{"task-decides", Ignore, waits, ""},
		{"approved outage", Ignore, waits, ""},

		{"", Await, waits, "helmrun approve web -n shop --plan abc"},
		{"late", Await, waits, "awaits approval"},
		{"by-hand", Await, waits, "awaits approval"},
		{"live", Await, waits, "awaits approval"},
		{"live outage", Await, waits, "awaits approval"},
		{"live no-policy", Await, waits, "awaits approval"},
		{"live older-spec", Await, waits, "awaits approval"},
		{"live late", EndRun, waits, "awaits approval"},

		{"approved", Proceed, skips, "Plan abc was approved by alice"},
		{"approved seen", Proceed, waits, "approved by alice"},
		{"approved live late", Proceed, waits, "approved by alice"},
		{"used live", Proceed, waits, "approved by an approver"},
		{"approved used live new-values ungated", Proceed, waits, "approved by alice"},
		{"rejected", Stall, waits, "rejected by alice. Change the chart"},
		{"rejected live", FailRun, waits, ""},

		{"new-values", Withdraw, skips, "Plan abc was withdrawn, as the values have changed"},
		{"approved new-values live", Withdraw, skips, "the values have changed"},
		{"rejected new-values", Withdraw, skips, "the values have changed"},
		{"nothing-due", Withdraw, skips, "no new revision is due"},
		{"edited", Withdraw, skips, "spec has changed"},
		{"older-spec", Withdraw, skips, "spec has changed"},
		{"live edited outage", Withdraw, skips, "spec has changed"},
		{"live deleted ungated", Withdraw, skips, "being deleted"},
		{"live rollback outage", Withdraw, skips, "a rollback was asked for"},
		{"live approved ungated", Withdraw, skips, "no longer uses a gated Pipeline"},
		{"by-hand new-values", Poll, waits, ""},
		{"by-hand new-values seen", Ignore, waits, ""},

		{"ungated outage", RemoveGate, skips, "Plan abc was awaiting approval. It was withdrawn"},
		{"live edited ungated", RemoveGate, skips, "Pipeline helm-release now deploys"},
		{"rejected ungated", RemoveGate, skips, "Plan abc was rejected by alice. It was withdrawn"},
		{"own-pipeline", RemoveGate, skips, "Pipeline mine now deploys"},
		{"old-format ungated", RemoveGate, skips, "Pipeline helm-release now deploys"},
		{"old-format own-pipeline", Await, waits, "awaits approval"},
		{"approved ungated", Ignore, waits, ""},
		{"by-hand ungated", Ignore, waits, ""},
	} {
		in := undecided()
		for fact := range strings.FieldsSeq(test.facts) {
			facts[fact](&in)
		}
		got := Next(in)
		if got.Type != test.want || got.SkipBackoff != test.skipBackoff || !strings.Contains(got.Message, test.says) {
			t.Errorf("%q: got %+v, want %s, SkipBackoff %t and %q",
				test.facts, got, test.want, test.skipBackoff, test.says)
		}
	}
}
