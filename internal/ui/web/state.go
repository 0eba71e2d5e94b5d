package web

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

// badge shows a state by a word and an icon. Tone adds a colour.
type badge struct{ Label, Icon, Tone string }

// The tones.
const (
	good    = "good"
	bad     = "bad"
	notable = "notable"
	busy    = "busy"
	quiet   = "quiet"
)

// state is one that a release can be in. Key stands for it in a URL.
type state struct {
	badge
	Key            string
	NeedsAttention bool
}

var (
	failed      = &state{badge{"Failed", "cross", bad}, "failed", true}
	awaiting    = &state{badge{"Waiting for approval", "question", notable}, "approval", true}
	unhealthy   = &state{badge{"Unhealthy", "alert", bad}, "unhealthy", true}
	drifted     = &state{badge{"Drifted", "unequal", notable}, "drifted", true}
	held        = &state{badge{"Held", "back", notable}, "held", true}
	rejected    = &state{badge{"Rejected", "barred", notable}, "rejected", true}
	deleting    = &state{badge{"Deleting", "turning", busy}, "deleting", false}
	progressing = &state{badge{"Progressing", "turning", busy}, "progressing", false}
	waiting     = &state{badge{"Waiting", "clock", quiet}, "waiting", false}
	suspended   = &state{badge{"Suspended", "pause", quiet}, "suspended", false}
	ready       = &state{badge{"Ready", "tick", good}, "ready", false}

	// states has the most urgent first.
	states = []*state{
		failed, awaiting, unhealthy, drifted, held, rejected, deleting, progressing, waiting, suspended, ready,
	}
)

// statesOf returns the one or more states that a release is in, the most urgent first.
func statesOf(hr *helmv2.HelmRelease, brief describe.Release) []*state {
	rollout := rolloutState(hr, brief)
	// A failed rollout is seldom healthy, and that is no second problem.
	unwell := rollout != failed && (status.Unreachable(hr) != nil ||
		meta.IsStatusConditionFalse(hr.Status.Conditions, status.HealthyCondition))
	hasDrifted := meta.IsStatusConditionTrue(hr.Status.Conditions, helmv2.DriftedCondition)

	var found []*state
	for _, s := range states {
		if s == rollout && s != ready || s == unhealthy && unwell || s == drifted && hasDrifted ||
			s == suspended && hr.Spec.Suspend {
			found = append(found, s)
		}
	}
	if len(found) == 0 {
		return []*state{ready}
	}
	return found
}

// rolloutState tells of the last change, as opposed to how the release has fared since.
func rolloutState(hr *helmv2.HelmRelease, brief describe.Release) *state {
	switch {
	case brief.Reason == status.AwaitingApprovalReason:
		return awaiting
	case brief.Reason == string(status.PlanRejected):
		return rejected
	case brief.Ready == metav1.ConditionFalse && status.Held(hr):
		return held
	case brief.Reason == string(status.WindowClosed) && brief.Ready != metav1.ConditionFalse,
		brief.Reason == string(failure.DependencyNotReady) && !brief.Stalled:
		return waiting
	case brief.Ready == metav1.ConditionFalse:
		return failed
	case !hr.DeletionTimestamp.IsZero():
		return deleting
	case brief.Ready == metav1.ConditionTrue:
		return ready
	case hr.Spec.Suspend && !status.LastRun(hr).Phase.Open():
		return suspended
	}
	return progressing
}

// badges are for the words of other kinds' statuses: runs, revisions, objects, waves and clusters.
var badges = map[string]badge{
	"Running":          {"Running", "turning", busy},
	"RunningPipeline":  {"Running", "turning", busy},
	"Reported":         {"Running", "turning", busy},
	"Planned":          {"Planned", "question", notable},
	"Succeeded":        {"Succeeded", "tick", good},
	"Failed":           failed.badge,
	"Blocked":          {"Stopped before any write", "barred", bad},
	"Overtaken":        {"Gave way", "back", quiet},
	"Aborted":          {"Aborted", "cross", bad},
	"deployed":         {"Deployed", "tick", good},
	"superseded":       {"Superseded", "dot", quiet},
	"failed":           failed.badge,
	"Current":          ready.badge,
	"InProgress":       {"Not ready", "turning", notable},
	"Terminating":      {"Terminating", "turning", notable},
	"NotFound":         {"Not found", "cross", bad},
	"modified":         {"Modified", "unequal", notable},
	"missing":          {"Missing", "unequal", bad},
	"Ready":            ready.badge,
	"Done":             {"Done", "tick", good},
	"Passed":           {"Passed", "tick", good},
	"Waiting":          waiting.badge,
	"Pending":          {"Pending", "clock", quiet},
	"Outdated":         {"Outdated", "dot", quiet},
	"Progressing":      progressing.badge,
	"Removing":         {"Removing", "turning", busy},
	"Soaking":          {"Soaking", "clock", busy},
	"AwaitingApproval": awaiting.badge,
	"Suspended":        suspended.badge,
	"Unhealthy":        unhealthy.badge,
	"Unreachable":      {"Unreachable", "alert", bad},
	"Approved":         {"Approved", "tick", good},
	"Rejected":         rejected.badge,
}

func badgeOf[Word ~string](word Word) badge {
	if known, ok := badges[string(word)]; ok {
		return known
	}
	return badge{capitalize(string(word)), "dot", quiet}
}
