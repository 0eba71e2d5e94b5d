package manual_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"testing"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"github.com/tektoncd/pipeline/pkg/apis/pipeline/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/flagtest"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// admitted is a Tekton object, with the methods that Tekton's webhook calls.
type admitted interface {
	SetDefaults(context.Context)
	Validate(context.Context) *apis.FieldError
}

// otherGroups are those that the API server of these tests doesn't serve.
var otherGroups = map[string]bool{
	"argoproj.io":                 true,
	"monitoring.coreos.com":       true,
	"kind.x-k8s.io":               true,
	"kustomize.toolkit.fluxcd.io": true,
}

// validate has the API server, or Tekton's own code, judge each object strictly.
func (w *world) validate(text string) error {
	objects, err := manifest.Objects("#\n" + text)
	for _, object := range objects {
		if failed := w.validateOne(object); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), failed))
		}
	}
	return err
}

func (w *world) validateOne(object *unstructured.Unstructured) error {
	ctx := w.T.Context()
	if object.GetName() == "" {
		object.SetName(object.GetGenerateName() + "x")
	}
	if typed := map[string]admitted{
		"tekton.dev/v1/Task": &tekton.Task{}, "tekton.dev/v1/TaskRun": &tekton.TaskRun{},
		"tekton.dev/v1beta1/StepAction": &v1beta1.StepAction{},
		"tekton.dev/v1/Pipeline":        &tekton.Pipeline{}, "tekton.dev/v1/PipelineRun": &tekton.PipelineRun{},
	}[object.GetAPIVersion()+"/"+object.GetKind()]; typed != nil {
		if err := yaml.UnmarshalStrict(must(object.MarshalJSON()), typed); err != nil {
			return err
		}
		typed.SetDefaults(ctx)
		if err := typed.Validate(apis.WithinCreate(ctx)); err != nil {
			return err
		}
		return nil
	}
	namespaced, err := w.Client.IsObjectNamespaced(object)
	if meta.IsNoMatchError(err) && otherGroups[object.GroupVersionKind().Group] {
		return nil
	}
	if namespaced {
		object.SetNamespace(w.Namespace)
	}
	return errors.Join(
		err,
		client.IgnoreAlreadyExists(
			w.Client.Create(ctx, object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)),
		),
	)
}

func TestObjectsAreValid(t *testing.T) {
	w, texts := newWorld(t), map[string]string{}
	for _, block := range blocks() {
		if block.Language == "yaml" {
			texts[block.String()] = block.Text
		}
		text, _ := block.Split()
		// TestCommandsInBlocksAreWellFormed reports the error.
		parsed, _ := parseScript(text)
		for i, document := range parsed.documents {
			if strings.Contains(document, "apiVersion:") {
				texts[fmt.Sprintf("%s, here-document %d", block, i+1)] = document
			}
		}
	}
	for _, name := range files() {
		if strings.HasPrefix(name, "examples/") && path.Ext(name) == ".yaml" && !strings.Contains(name, "/chart/") {
			texts[name] = read(name)
		}
	}
	for where, text := range texts {
		var err error
		if strings.Contains("\n"+text, "\napiVersion:") {
			err = w.validate(text)
		} else {
			err = yaml.UnmarshalStrict([]byte(text), new(any))
		}
		if err != nil {
			t.Errorf("%s: %v", where, err)
		}
	}

	for _, misspelt := range []string{
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {}}",
		"{apiVersion: v1, kind: ConfigMop, metadata: {name: a}}",
		"{apiVersion: tekton.dev/v1, kind: TaskRun, metadata: {name: a}, spec: {taskRef: {name: a}, parms: []}}",
		"{apiVersion: tekton.dev/v1, kind: TaskRun, metadata: {name: a}, spec: {}}",
	} {
		if w.validate(misspelt) == nil {
			t.Errorf("this passed: %s", misspelt)
		}
	}
}

func TestTheChartTakesTheValues(t *testing.T) {
	w := newWorld(t)
	plain := w.renderChart("")
	for _, block := range manual.AllExamples(t) {
		rendered := w.renderChart(block.Text)
		if rendered == plain {
			t.Errorf("%s changes nothing in the chart's objects", block)
		}
		for document := range strings.SplitSeq(rendered, "\n---\n") {
			if strings.Contains(plain, document) {
				continue
			}
			if err := w.validate(document); err != nil {
				t.Errorf("%s: %v", block, err)
			}
		}
	}
}

// renderChart returns helmrun's own objects, for some values. The chart's schema refuses unknown ones.
func (w *world) renderChart(values string) string {
	w.T.Helper()
	flagtest.DependOn(w.T, "deploy/helmrun")
	write(w.sh, "base.yaml", "{controller: {image: registry.invalid/controller}, crds: {install: never}}")
	write(w.sh, "values.yaml", values)
	return w.sh.Do(
		fmt.Sprintf(
			"helm template helmrun %q -n %s -f base.yaml -f values.yaml",
			filepath.Join(testenv.Root(), "deploy/helmrun"),
			names.Namespace,
		),
	)
}
