package argo

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/selection"
)

// graph is the template of a Pipeline, in the making.
type graph struct {
	argoTemplate
	converter
	spec  *tekton.PipelineSpec
	scope scope
	// workspaces holds those that a Task has used so far, by name.
	workspaces map[string]workspace
}

// pipeline returns a DAG, and then a template for each of its tasks.
func (c converter) pipeline(pipeline *tekton.Pipeline) ([]argoTemplate, error) {
	spec := &pipeline.Spec
	if err := only(spec, "displayName", "description", "params", "results", "tasks", "workspaces"); err != nil {
		return nil, err
	}
	g := &graph{
		argoTemplate: argoTemplate{Name: entrypoint, DAG: &dag{}},
		converter:    c,
		spec:         spec,
		scope:        newScope(),
		workspaces:   map[string]workspace{},
	}
	g.scope["context.pipeline.name"] = term{constant: pipeline.Name}
	var err error
	if g.Inputs.Parameters, err = g.scope.declare(spec.Params); err != nil {
		return nil, err
	}
	for _, task := range spec.Tasks {
		if task.TaskSpec == nil || task.Name == entrypoint || task.Name == namesakeTemplate {
			return nil, fmt.Errorf(
				"task %s must be one of the catalog's, and not be named %s or %s",
				task.Name, entrypoint, namesakeTemplate,
			)
		}
		for _, result := range task.TaskSpec.Results {
			g.scope["tasks."+task.Name+".results."+result.Name] = variable(
				"tasks",
				task.Name,
				"outputs",
				"parameters",
				result.Name,
			)
		}
	}
	var templates []argoTemplate
	for _, task := range spec.Tasks {
		next, err := g.addTask(task)
		if err != nil {
			return nil, fmt.Errorf("task %s: %w", task.Name, err)
		}
		if !isNamesake(next) || !slices.ContainsFunc(templates, isNamesake) {
			templates = append(templates, next)
		}
	}
	if c.namesake != nil && !slices.ContainsFunc(templates, isNamesake) {
		next, err := c.task(namesakeTemplate, pipeline.Name, c.namesake)
		if err != nil {
			return nil, fmt.Errorf("the Task of its name: %w", err)
		}
		templates = append(templates, next)
	}
	for _, result := range spec.Results {
		from, err := g.scope.translate(result.Value.StringVal)
		if err != nil || len(from) != 1 || !strings.HasPrefix(from[0].variable, "tasks.") {
			return nil, fmt.Errorf("the value of result %s is not one whole result of a task", result.Name)
		}
		g.Outputs.Parameters = append(g.Outputs.Parameters, parameter{
			Name:        result.Name,
			Description: describe(result.Description, result.Type),
			ValueFrom:   &valueFrom{Parameter: from.String()},
		})
	}
	return append([]argoTemplate{g.argoTemplate}, templates...), g.Inputs.distinct()
}

// addTask adds a task to the DAG, and returns the template that it calls.
func (g *graph) addTask(task tekton.PipelineTask) (argoTemplate, error) {
	if task.Timeout != nil && task.Timeout.Duration == 0 {
		// No limit is Argo's default.
		task.Timeout = nil
	}
	if err := only(
		task,
		"name",
		"displayName",
		"description",
		"taskSpec",
		"params",
		"workspaces",
		"runAfter",
		"when",
	); err != nil {
		return argoTemplate{}, err
	}
	node := dagTask{Name: task.Name, Template: task.Name, Depends: depends(task)}
	if reflect.DeepEqual(&task.TaskSpec.TaskSpec, g.namesake) {
		node.Template = namesakeTemplate
	}
	for _, param := range task.Params {
		value, err := g.scope.value(param.Value)
		if err != nil {
			return argoTemplate{}, fmt.Errorf("parameter %s: %w", param.Name, err)
		}
		node.Arguments.Parameters = append(node.Arguments.Parameters, parameter{Name: param.Name, Value: value})
	}
	called, err := g.task(node.Template, task.Name, &task.TaskSpec.TaskSpec)
	var whenErr error
	node.When, whenErr = g.when(task.When)
	err = errors.Join(err, whenErr, g.bind(task, &node.Arguments))
	g.DAG.Tasks = append(g.DAG.Tasks, node)
	return called, err
}

// depends follows Tekton: a task still runs after one that was skipped, unless it needs that one's results.
func depends(task tekton.PipelineTask) string {
	var terms []string
	for _, name := range task.Deps() {
		if slices.ContainsFunc(
			tekton.PipelineTaskResultRefs(&task),
			func(ref *tekton.ResultRef) bool { return ref.PipelineTask == name },
		) {
			name += ".Succeeded"
		}
		terms = append(terms, name)
	}
	return strings.Join(terms, " && ")
}

// when is an expression, since Argo would parse a value that was pasted into the condition.
func (g *graph) when(conditions tekton.WhenExpressions) (string, error) {
	var tests []string
	for _, condition := range conditions {
		if err := only(condition, "input", "operator", "values"); err != nil {
			return "", err
		}
		var operands []string
		for _, operand := range append([]string{condition.Input}, condition.Values...) {
			translated, err := g.scope.translate(operand)
			if err != nil || translated.isArray() {
				return "", errors.Join(fmt.Errorf("its condition on %s can't be converted", operand), err)
			}
			operands = append(operands, translated.code())
		}
		operator := "in"
		if condition.Operator == selection.NotIn {
			operator = "not in"
		}
		tests = append(tests, fmt.Sprintf("(%s) %s [%s]", operands[0], operator, strings.Join(operands[1:], ", ")))
	}
	return term{expression: strings.Join(tests, " && ")}.String(), nil
}

// bind passes the Pipeline's workspaces on to a task. The tasks say whether each is a Secret or a folder.
func (g *graph) bind(task tekton.PipelineTask, arguments *ports) error {
	for _, binding := range task.Workspaces {
		name := binding.Workspace
		if name == "" {
			name = binding.Name
		}
		i := slices.IndexFunc(task.TaskSpec.Workspaces, func(w tekton.WorkspaceDeclaration) bool {
			return w.Name == binding.Name
		})
		j := slices.IndexFunc(g.spec.Workspaces, func(w tekton.PipelineWorkspaceDeclaration) bool {
			return w.Name == name
		})
		if i < 0 || j < 0 || binding.SubPath != "" {
			return fmt.Errorf("workspace %s is undeclared, or has a subPath", binding.Name)
		}
		inner := workspaceOf(task.TaskSpec.Workspaces[i])
		outer := workspace{name, g.spec.Workspaces[j].Description, inner.secret}
		if known, ok := g.workspaces[name]; !ok {
			g.workspaces[name] = outer
			outer.addTo(&g.Inputs, "")
		} else if known != outer {
			return fmt.Errorf("workspace %s is a Secret to one task and a folder to another", name)
		}
		arguments.Parameters = append(
			arguments.Parameters,
			parameter{Name: inner.parameter().Name, Value: new(input(outer.parameter().Name).String())},
		)
		if !inner.secret {
			arguments.Artifacts = append(
				arguments.Artifacts,
				artifact{Name: inner.name, From: variable("inputs", "artifacts", name).String(), Optional: true},
			)
		}
	}
	return nil
}
