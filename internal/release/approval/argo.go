package approval

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// On Argo no pod waits for the decision. The Workflow is suspended, and has to be told.

var workflowKind = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Workflow"}

// Notify passes the plan's decision to a Workflow, as argo resume or argo stop would. It reports whether that is done
// or needless. If not, the Workflow has yet to reach its gate.
func Notify(ctx context.Context, c client.Client, p *v1alpha1.ReleasePlan, run v1alpha1.PlanRun) (bool, error) {
	phase := "Failed"
	if p.Status.Decision == v1alpha1.PlanApproved {
		phase = "Succeeded"
	}
	return endWait(ctx, c, p, run, phase, fmt.Sprintf("plan %s was %s", p.ID(), p.Status))
}

// Stop is Notify, but fails the gate whatever the decision is. It leaves a Workflow that has passed its gate alone.
func Stop(
	ctx context.Context, c client.Client, p *v1alpha1.ReleasePlan, run v1alpha1.PlanRun, why string,
) (bool, error) {
	return endWait(ctx, c, p, run, "Failed", why)
}

func endWait(
	ctx context.Context, c client.Client, p *v1alpha1.ReleasePlan, run v1alpha1.PlanRun, phase, message string,
) (bool, error) {
	workflow, gates, err := gatesOf(ctx, c, p, run)
	if err != nil {
		return false, err
	} else if workflow == nil {
		return true, nil
	}
	waiting := slices.DeleteFunc(slices.Clone(gates), func(node map[string]any) bool {
		return node["phase"] != "Running"
	})
	if len(waiting) == 0 {
		ended, _, _ := unstructured.NestedString(workflow.Object, "status", "finishedAt")
		return ended != "" ||
			slices.ContainsFunc(gates, func(node map[string]any) bool { return node["phase"] != "Pending" }), nil
	}
	for _, node := range waiting {
		node["phase"], node["finishedAt"] = phase, time.Now().UTC().Format(time.RFC3339)
		node["message"] = message
	}
	if err := c.Update(ctx, workflow); apierrors.IsConflict(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("resuming Workflow %s/%s: %w", run.Namespace, run.Name, err)
	}
	return true, nil
}

// Resumed says whether someone has let a Workflow through its gate by Argo's own means.
func Resumed(ctx context.Context, c client.Client, p *v1alpha1.ReleasePlan, run v1alpha1.PlanRun) (bool, error) {
	_, gates, err := gatesOf(ctx, c, p, run)
	return slices.ContainsFunc(gates, func(node map[string]any) bool { return node["phase"] == "Succeeded" }), err
}

// gatesOf returns a Workflow, or nil, and its own suspend nodes. It has none unless it has put out the plan's ID,
// or a plan could name any Workflow for an approver to resume.
func gatesOf(
	ctx context.Context,
	c client.Client,
	p *v1alpha1.ReleasePlan,
	run v1alpha1.PlanRun,
) (*unstructured.Unstructured, []map[string]any, error) {
	workflow := &unstructured.Unstructured{}
	workflow.SetGroupVersionKind(workflowKind)
	err := c.Get(ctx, client.ObjectKey{Namespace: run.Namespace, Name: run.Name}, workflow)
	if apierrors.IsNotFound(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("reading Workflow %s/%s: %w", run.Namespace, run.Name, err)
	}
	return workflow, gatesIn(workflow, p.ID()), nil
}

// gatesIn leaves out the gates of other plans: one Workflow may release many.
func gatesIn(workflow *unstructured.Unstructured, id string) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(workflow.Object, "status", "nodes")
	nodes, _ := field.(map[string]any)
	planned := false
	var gates []map[string]any
	for _, item := range nodes {
		node, _ := item.(map[string]any)
		planned = planned || hasPlan(node, "outputs", id)
		if node["type"] == "Suspend" && isApproval(node) && hasPlan(node, "inputs", id) {
			gates = append(gates, node)
		}
	}
	if !planned {
		return nil
	}
	return gates
}

func hasPlan(node map[string]any, side, id string) bool {
	parameters, _, _ := unstructured.NestedSlice(node, side, "parameters")
	return slices.ContainsFunc(parameters, func(item any) bool {
		parameter, _ := item.(map[string]any)
		return parameter["name"] == "plan" && parameter["value"] == id
	})
}

// isApproval tells our gate from any other at which a team's Workflow suspends.
func isApproval(node map[string]any) bool {
	referred, _, _ := unstructured.NestedString(node, "templateRef", "name")
	return referred == "helm-approval" || node["displayName"] == "approval"
}
