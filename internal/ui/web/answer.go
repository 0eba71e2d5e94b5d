package web

import (
	"cmp"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/suspension"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

// answer heads a page: what is wrong, and what to do.
type answer struct {
	badge
	What, Advice string
	// Evidence is the controller's own message.
	Evidence string
	Link     link
}

type explanation struct{ what, advice string }

const (
	fixOrRollBack = "Push a fix, or roll back."
	readAndFix    = "Read the run's log, and push a fix."
	fixNamed      = "Fix what is named here, and it is tried again."
)

// explanations has one for each reason for which Ready is False.
var explanations = map[string]explanation{
	helmv2.InstallFailedReason:      {"The install failed.", readAndFix},
	helmv2.UpgradeFailedReason:      {"The upgrade failed.", fixOrRollBack},
	helmv2.TestFailedReason:         {"The chart's tests failed.", fixOrRollBack},
	helmv2.RollbackSucceededReason:  {"The upgrade failed, and was rolled back.", readAndFix},
	helmv2.UninstallSucceededReason: {"The rollout failed, and was uninstalled.", readAndFix},
	helmv2.RollbackFailedReason:     {"The rollback failed.", "Roll back to another revision, or push a fix."},
	helmv2.UninstallFailedReason:    {"The uninstall failed.", fixNamed},

	string(failure.PreflightFailed): {
		"The cluster would refuse this change, so nothing was changed.", "Correct each problem that is named here.",
	},
	string(protect.DataAtRisk): {
		"This change would leave data behind, so nothing was changed.",
		"Undo it, or name the claims in helmrun.dev/start-empty.",
	},
	string(status.WindowClosed): {
		"The release has failed, and its next change waits for a deploy window.",
		"Roll back, or have the release named in the window's except list.",
	},
	status.MetricCheckFailedReason: {"The new revision's metrics were bad.", "See the run's readings, and push a fix."},

	string(status.RunNotStarted):       {"The run's pod can't start.", fixNamed},
	string(status.RunFailed):           {"The run did not finish.", fixNamed},
	string(failure.SourceNotReady):     {"The source of the chart or of a values file can't be read.", fixNamed},
	string(failure.ArtifactFailed):     {"The chart or a values file can't be fetched.", fixNamed},
	string(failure.VerificationError):  {"A signature is missing or not trusted.", "Sign what is named here."},
	string(failure.ValuesError):        {"The values can't be read.", "Create or correct what is named here."},
	string(failure.AccessDenied):       {"The release is not allowed to do this.", "Grant what is named here."},
	string(failure.InvalidCEL):         {"An expression in the spec is malformed.", "Correct it."},
	string(failure.RESTClientError):    {"The release's cluster can't be reached.", "Check its kubeconfig."},
	string(failure.StateError):         {"Helm's records can't be read.", fixNamed},
	string(failure.Unsupported):        {"The spec has a field that helmrun can't honour.", "Remove the field."},
	string(failure.DependencyNotReady): {"Its dependencies can never be ready.", "Correct them."},
}

// answerFor tells of the most urgent state that a release is in.
func answerFor(hr *helmv2.HelmRelease, brief describe.Release, urgent *state) answer {
	a := answer{badge: urgent.badge, Evidence: evidenceFor(hr, brief, urgent)}
	here := releaseURL(hr.Namespace, hr.Name)
	if request, open := rollbackrequest.Open(hr); open {
		a.badge, a.What = progressing.badge, fmt.Sprintf("A rollback to revision %s is under way.", request.Revision)
		if request.Run == "" {
			a.What = fmt.Sprintf("A rollback to revision %s has been asked for.", request.Revision)
			a.Advice, a.Evidence = "If no controller takes it up, run helmrun rollback with --local.", ""
		}
		return a
	}
	switch urgent {
	case failed:
		why := cmp.Or(explanations[brief.Reason], explanation{"The release is not ready.", fixNamed})
		a.What, a.Advice = why.what, why.advice
	case awaiting:
		a.What, a.Advice = "A change is waiting for approval.", "Read its diff, and approve or reject it."
		a.Link = link{"Review the plan", planURL(hr.Namespace, hr.Name, "")}
	case rejected:
		a.What, a.Advice = "A change was rejected.", "Push another, or have it approved after all."
		a.Link = link{"See the plan", planURL(hr.Namespace, hr.Name, "")}
	case unhealthy:
		a.What, a.Advice = "The release is not healthy.", "Find the object that is not ready, and fix it or roll back."
		a.Link = link{"See its objects", here + "/objects"}
		if status.Unreachable(hr) != nil {
			a.What, a.Advice, a.Link = "The release can't be read in its cluster.", fixNamed, link{}
		}
	case drifted:
		a.What = "Objects in the cluster differ from the release."
		a.Advice = "Undo the change, or put it in the values."
		a.Link = link{"See its objects", here + "/objects"}
	case held:
		a.What = "The release was rolled back, and is held there."
		a.Advice = "Push a fix, or resume to deploy what the spec asks for."
	case deleting:
		a.What = "The release is being uninstalled."
	case progressing:
		a.What = "A change is under way."
		if brief.Waiting != nil && brief.Waiting.For == status.ForMetricCheck {
			a.What, a.Advice = "The new revision's metrics are being checked.", "The readings are in its run."
		} else if status.Ready(hr).Reason == "" {
			a.What, a.Advice = "No controller has taken up this release yet.", "If that lasts, run helmrun check."
		}
	case waiting:
		a.What, a.Advice = "A change is waiting for a dependency.", "It goes on by itself when that is ready."
		a.Link = link{"See its dependencies", here + "/graph"}
		if brief.Reason == string(status.WindowClosed) {
			a.What, a.Advice = "A change is waiting for a deploy window.", "It goes on by itself when that opens."
			a.Link = link{}
		}
	case suspended:
		a.What, a.Advice = "The release is suspended, so no change is deployed.", "Resume it when you are ready."
	default:
		a.What = fmt.Sprintf("Revision %d is deployed, and nothing needs attention.", brief.Revision)
	}
	return a
}

// evidenceFor returns the message of the condition that puts a release in a state.
func evidenceFor(hr *helmv2.HelmRelease, brief describe.Release, of *state) string {
	message := func(conditionType string) string {
		if condition := meta.FindStatusCondition(hr.Status.Conditions, conditionType); condition != nil {
			return condition.Message
		}
		return ""
	}
	switch of {
	case unhealthy:
		return cmp.Or(message(status.ReachableCondition), message(status.HealthyCondition))
	case drifted:
		return message(helmv2.DriftedCondition)
	case suspended:
		if !suspension.Annotated(hr.Annotations) {
			return ""
		}
		return suspension.Describe(hr)
	case ready:
		return message(status.SourceReadyCondition)
	}
	return brief.Message
}
