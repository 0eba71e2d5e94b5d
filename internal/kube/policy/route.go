package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Route is how a release is run.
type Route struct {
	Engine   string
	Pipeline string
}

// Route chooses among the controller's engines, the first of which is the default.
func (p Policy) Route(hr *helmv2.HelmRelease, engines []string) (Route, error) {
	pipeline, err := p.Pipeline(hr)
	if err != nil {
		return Route{}, err
	}
	if shape := hr.Annotations[names.ShapeAnnotation]; shape != "" && !slices.Contains(names.Shapes(), shape) {
		return Route{}, failure.Stall(failure.Unsupported, "the annotation %s is %q. Use one of: %s",
			names.ShapeAnnotation, shape, strings.Join(names.Shapes(), ", "))
	}
	engine, err := p.rule(hr.Namespace).engine(hr, engines, pipeline)
	return Route{Engine: engine, Pipeline: pipeline}, err
}

// Pipeline returns the Pipeline that installs and upgrades hr's release.
func (p Policy) Pipeline(hr *helmv2.HelmRelease) (string, error) {
	required, err := p.RequiredPipeline(hr)
	if err != nil {
		return "", err
	}
	allowed := p.rule(hr.Namespace).Pipelines
	pipeline := cmp.Or(hr.Annotations[names.PipelineAnnotation], required.Pipeline, names.ReleasePipeline)
	switch {
	case pipeline == names.RollbackPipeline || pipeline == names.UninstallPipeline:
		return "", failure.Stall(failure.Unsupported,
			"Pipeline %s does not release anything. Correct the annotation %s", pipeline, names.PipelineAnnotation)
	case required.Pipeline != "" && pipeline != required.Pipeline:
		return "", failure.Stall(failure.AccessDenied,
			"the policy requires Pipeline %s in namespace %s, not %s. Remove the annotation %s",
			required.Pipeline, required.Namespace, pipeline, names.PipelineAnnotation)
	case required.Pipeline == "" && !allows(allowed, pipeline):
		return "", failure.Stall(failure.AccessDenied,
			"the policy does not allow Pipeline %s in namespace %s. Set the annotation %s to one of: %s",
			pipeline, hr.Namespace, names.PipelineAnnotation, strings.Join(allowed, ", "))
	}
	return pipeline, nil
}

// BuiltInRoute is Route for the Pipeline of a rollback or a deletion. What the annotations ask for never blocks one.
func (p Policy) BuiltInRoute(hr *helmv2.HelmRelease, engines []string, pipeline string) (Route, error) {
	rule := p.rule(hr.Namespace)
	engine, err := rule.engine(hr, engines, names.ReleasePipeline)
	if err != nil {
		plain := hr.DeepCopy()
		plain.Annotations = nil
		engine, err = rule.engine(plain, engines, names.ReleasePipeline)
	}
	return Route{Engine: engine, Pipeline: pipeline}, err
}

func (p Policy) rule(namespace string) Namespace {
	for _, rule := range p.Namespaces {
		if matches, _ := path.Match(rule.Match, namespace); matches {
			return rule
		}
	}
	return Namespace{}
}

func (n Namespace) engine(hr *helmv2.HelmRelease, engines []string, pipeline string) (string, error) {
	if asked := hr.Annotations[names.EngineAnnotation]; asked != "" {
		if !slices.Contains(engines, asked) {
			return "", failure.Stall(failure.Unsupported,
				"the annotation %s asks for engine %q, which the controller does not run. Use one of: %s",
				names.EngineAnnotation, asked, strings.Join(engines, ", "))
		}
		engines = []string{asked}
	}
	allowed := slices.DeleteFunc(slices.Clone(engines), func(engine string) bool { return !allows(n.Engines, engine) })
	if len(allowed) == 0 {
		return "", failure.Stall(failure.AccessDenied,
			"the policy does not allow engine %s in namespace %s. It allows: %s",
			strings.Join(engines, " or "), hr.Namespace, strings.Join(n.Engines, ", "))
	}
	for _, engine := range allowed {
		if engine != names.LocalEngine || pipeline == names.ReleasePipeline {
			return engine, nil
		}
	}
	return "", failure.Stall(failure.Unsupported,
		"the local engine can't run Pipeline %s. Use the %s or %s engine, or the built-in Pipeline",
		pipeline, names.TektonEngine, names.ArgoEngine)
}

func allows(list []string, name string) bool {
	return len(list) == 0 || slices.Contains(list, name)
}
