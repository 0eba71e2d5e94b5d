package argo

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
)

// The phases of Workflows and their nodes.
const (
	pending   = "Pending"
	running   = "Running"
	succeeded = "Succeeded"
	failed    = "Failed"
	errored   = "Error"
)

var groupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

var kind = podrun.Kind{
	Name: "Workflow", Product: "Argo Workflows", State: stateOf, Slim: slim,
	New: func() client.Object { return newWorkflow() },
	NewList: func() client.ObjectList {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(groupVersion.WithKind("WorkflowList"))
		return list
	},
}

func newWorkflow() *unstructured.Unstructured {
	run := &unstructured.Unstructured{}
	run.SetGroupVersionKind(groupVersion.WithKind("Workflow"))
	return run
}

// field returns the zero value for a field that is absent or of another type.
func field[T any](object any, path ...string) T {
	if run, ok := object.(*unstructured.Unstructured); ok {
		object = run.Object
	}
	fields, _ := object.(map[string]any)
	found, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	value, _ := found.(T)
	return value
}

// parameter returns the value in a list of Argo's parameters.
func parameter(list []any, name string) string {
	for _, param := range list {
		if field[string](param, "name") == name {
			return field[string](param, "value")
		}
	}
	return ""
}

func stateOf(run client.Object) podrun.State {
	phase := field[string](run, "status", "phase")
	state := podrun.State{
		Release: podrun.ParseRelease(
			parameter(field[[]any](run, "spec", "arguments", "parameters"), names.HelmReleaseParam),
		),
	}
	state.Name = run.GetName()
	state.Succeeded = phase == succeeded
	state.Done = phase == succeeded || phase == failed || phase == errored
	if !state.Done {
		return state
	}
	var err error
	if state.Ended, err = time.Parse(time.RFC3339, field[string](run, "status", "finishedAt")); err != nil {
		state.Ended = run.GetCreationTimestamp().Time
	}
	if !state.Succeeded {
		state.Message = cmp.Or(field[string](run, "status", "message"), "the Workflow's phase is "+phase)
	}
	return state
}

// slim drops the bulk of a run, which is its nodes and the copies of its templates.
func slim(run client.Object) {
	status := field[map[string]any](run, "status")
	for name := range status {
		if name != "phase" && name != "message" && name != "finishedAt" {
			delete(status, name)
		}
	}
}

// node is a step of a Workflow that a person would call a task: a pod, or a suspension.
type node struct {
	id, task, phase, message string
	suspend                  bool
}

// nodesOf returns none where Argo has compressed the nodes, or keeps them in a database.
func nodesOf(run *unstructured.Unstructured) []node {
	var nodes []node
	for id, fields := range field[map[string]any](run, "status", "nodes") {
		if sort := field[string](fields, "type"); sort == "Pod" || sort == "Suspend" {
			nodes = append(nodes, node{
				id,
				taskName(field[string](fields, "name")),
				field[string](fields, "phase"),
				field[string](fields, "message"),
				sort == "Suspend",
			})
		}
	}
	slices.SortFunc(nodes, func(a, b node) int { return cmp.Or(cmp.Compare(a.task, b.task), cmp.Compare(a.id, b.id)) })
	return nodes
}
