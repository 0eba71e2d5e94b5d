package deploy

import (
	"fmt"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// enforceGate stops an action that the policy reserves for another Pipeline. The controller picks the required one
// itself, but it does not start every run, and it can't see where a chart that it has not rendered puts objects.
func (w *work) enforceGate(action decide.ActionType) error {
	if !approval.NeedsPlan(action) {
		return nil
	}
	err := w.checkGate(w.Namespaces)
	if err != nil && !w.StartedByController() {
		// The HelmRelease's conditions go on telling of its plan.
		return w.Decline("%w", err)
	}
	return err
}

// checkGate fails unless this run may make a revision that writes to namespaces.
func (w *work) checkGate(namespaces []string) error {
	required, err := w.Policy.RequiredPipeline(w.Release, namespaces...)
	if err != nil || !required.IsGate() || w.isRunOf(required.Pipeline) {
		return err
	}
	return failure.New(failure.AccessDenied,
		"release %s would change namespace %s, where the policy requires Pipeline %s. %s",
		w.helm.Target, required.Namespace, required.Pipeline, w.gateAdvice(required))
}

// isRunOf says whether the run has passed through a Pipeline. An annotation is no proof: it can change mid-run.
func (w *work) isRunOf(pipeline string) bool {
	if pipeline == approval.Pipeline {
		return w.planApproved
	}
	// Of a team's own Pipeline, all that can be known is that the policy left the controller no other choice.
	chosen, err := w.Policy.Pipeline(w.Release)
	startedAsBuiltIn := status.LastRun(w.Release).Phase == v1alpha1.RunRunning
	return err == nil && chosen == pipeline && w.controllerMustUse(pipeline) &&
		w.StartedByController() && !startedAsBuiltIn
}

// controllerMustUse says whether the HelmRelease alone, without its chart, shows that a Pipeline is required.
func (w *work) controllerMustUse(pipeline string) bool {
	required, err := w.Policy.RequiredPipeline(w.Release)
	return err == nil && required.Pipeline == pipeline
}

func (w *work) gateAdvice(required policy.Requirement) string {
	hr := w.Release
	switch {
	case w.Standalone:
		return "Deploy it with a HelmRelease"
	case w.controllerMustUse(required.Pipeline):
		return fmt.Sprintf("Have the controller start that Pipeline: helmrun reconcile %s -n %s", hr.Name, hr.Namespace)
	case required.Pipeline == approval.Pipeline:
		return fmt.Sprintf("Keep the chart's objects out of that namespace, or set the annotation %s to %s",
			names.PipelineAnnotation, approval.Pipeline)
	}
	return "Keep the chart's objects out of that namespace, or have the policy require that Pipeline in namespace " +
		hr.Namespace + " too"
}
