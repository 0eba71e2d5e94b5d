// Package argo converts the catalog's Tasks and Pipelines into WorkflowTemplates of Argo Workflows.
package argo

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Dir is the templates' folder in the catalog.
	Dir = "argo"
	// entrypoint names the template that a Workflow starts with, or a templateRef calls.
	entrypoint = "main"
	// namesakeTemplate is the Task, in the WorkflowTemplate of a Pipeline that has its name.
	namesakeTemplate = "task"
	// approvalTask waits in a pod on Tekton. Argo can wait without one.
	approvalTask = "helm-approval"
	// defaultUser is for Argo's executor, whose usual image runs as root.
	defaultUser = 65532
)

//go:embed readme.md.tmpl
var readmeText string

var readmes = template.Must(template.New("").Funcs(template.FuncMap{
	"cell": strings.NewReplacer("|", `\|`, "\n", " ").Replace,
}).Parse(readmeText))

// page is what a README says of one WorkflowTemplate.
type page struct {
	Name, Source, Description string
	Main                      *argoTemplate
	// Task is set where a Task shares the name of a Pipeline.
	Task *argoTemplate
	// Refusal says why there is no template.
	Refusal error
}

// Generate returns the templates' files by their path in the catalog. sources holds self-contained objects by the path
// of their source. What can't be converted is no error: the folder's README names it and says why.
func Generate(sources map[string]metav1.Object) (map[string][]byte, error) {
	chosen, tasks := map[string]string{}, map[string]*tekton.TaskSpec{}
	for source, object := range sources {
		switch object := object.(type) {
		case *tekton.Task:
			chosen[object.Name], tasks[object.Name] = cmp.Or(chosen[object.Name], source), &object.Spec
		case *tekton.Pipeline:
			chosen[object.Name] = source
		}
	}
	files := map[string][]byte{}
	var pages []page
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		next := page{Name: name, Source: chosen[name]}
		converted, err := converter{approval: tasks[approvalTask], namesake: tasks[name]}.convert(sources[next.Source])
		if next.Refusal = err; err == nil {
			if err := next.write(files, converted); err != nil {
				return nil, fmt.Errorf("%s: %w", next.Source, err)
			}
		}
		pages = append(pages, next)
	}
	var err error
	files[path.Join(Dir, "README.md")], err = readme("index", pages)
	return files, err
}

func (p *page) write(files map[string][]byte, converted *workflowTemplate) (err error) {
	templates := converted.Spec.Templates
	p.Description, p.Main = converted.Metadata.Annotations[descriptionAnnotation], &templates[0]
	if i := slices.IndexFunc(templates, isNamesake); i >= 0 {
		p.Task = &templates[i]
	}
	if files[path.Join(Dir, p.Name, p.Name+".yaml")], err = encode(converted, p.Source); err != nil {
		return err
	}
	files[path.Join(Dir, p.Name, "README.md")], err = readme("template", p)
	return err
}

func isNamesake(t argoTemplate) bool { return t.Name == namesakeTemplate }

// converter knows two Tasks by their specs, since a Pipeline's copy of a Task has no name. Either may be nil.
type converter struct{ approval, namesake *tekton.TaskSpec }

func (c converter) convert(object metav1.Object) (*workflowTemplate, error) {
	converted := &workflowTemplate{APIVersion: "argoproj.io/v1alpha1", Kind: "WorkflowTemplate"}
	var description string
	var err error
	switch object := object.(type) {
	case *tekton.Task:
		var alone argoTemplate
		alone, err = c.task(entrypoint, object.Name, &object.Spec)
		converted.Spec.Templates, description = []argoTemplate{alone}, object.Spec.Description
	case *tekton.Pipeline:
		converted.Spec.Templates, err = c.pipeline(object)
		description = object.Spec.Description
	}
	converted.Metadata = metadata{Name: object.GetName(), Labels: object.GetLabels(), Annotations: map[string]string{
		titleAnnotation:       object.GetAnnotations()["tekton.dev/displayName"],
		descriptionAnnotation: description,
	}}
	converted.Spec.Entrypoint = entrypoint
	// Not in the templates, so that a Workflow can choose another user.
	converted.Spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot: new(true),
		RunAsUser:    new(int64(defaultUser)),
	}
	return converted, err
}

// encode writes YAML in the order of the Go fields.
func encode(converted *workflowTemplate, source string) ([]byte, error) {
	data, err := json.Marshal(converted)
	if err != nil {
		return nil, err
	}
	var fields yaml.MapSlice
	if err := yaml.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	if data, err = yaml.Marshal(fields); err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "# Generated from %s by `make generate`. Do not edit.\n%s", source, data), nil
}

func readme(name string, data any) ([]byte, error) {
	var text bytes.Buffer
	err := readmes.ExecuteTemplate(&text, name, data)
	return text.Bytes(), err
}
