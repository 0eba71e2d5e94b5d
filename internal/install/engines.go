package install

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Engine is what the cluster has of a product that carries out runs in pods.
type Engine struct {
	// Name is the engine's, and Product what must be installed for it.
	Name, Product string
	// Run and Pipeline are the kinds of a run, and of what it refers to.
	Run, Pipeline schema.GroupVersionKind
	// catalogKinds are those that objects returns.
	catalogKinds []schema.GroupVersionKind
	objects      func(root fs.FS, image string) ([]*unstructured.Unstructured, error)

	// Present says that the cluster serves its API.
	Present bool
	// Controller is nil, and Version empty, if they can't be told.
	Controller *appsv1.Deployment
	Version    string
	// Obstacle says why its runs can't work in helmrun's namespace, and Fix what to do about that.
	Obstacle, Fix string
	// OnlyIfRestricted says that the obstacle is the restricted Pod Security level.
	OnlyIfRestricted bool
	// outdated says that it would refuse the catalog.
	outdated bool
}

func (e Engine) String() string { return strings.TrimSpace(e.Product + " " + e.Version) }

// Engine returns the engine of that name, or nil for local.
func (s *ClusterState) Engine(name string) *Engine {
	if i := slices.IndexFunc(s.Engines, func(e Engine) bool { return e.Name == name }); i >= 0 {
		return &s.Engines[i]
	}
	return nil
}

func (s *ClusterState) findEngines(ctx context.Context, deployments []appsv1.Deployment) (err error) {
	tektonV1, argoV1 := schema.GroupVersion{
		Group:   "tekton.dev",
		Version: "v1",
	}, schema.GroupVersion{
		Group:   "argoproj.io",
		Version: "v1alpha1",
	}
	tekton := Engine{
		Name:     names.TektonEngine,
		Product:  "Tekton Pipelines",
		Run:      tektonV1.WithKind("PipelineRun"),
		Pipeline: tektonV1.WithKind("Pipeline"),
		catalogKinds: []schema.GroupVersionKind{
			tektonV1.WithKind("Pipeline"),
			tektonV1.WithKind("Task"),
			{Group: tektonV1.Group, Version: "v1beta1", Kind: "StepAction"},
		},
		objects: catalog.Objects,
	}
	argo := Engine{
		Name:         names.ArgoEngine,
		Product:      "Argo Workflows",
		Run:          argoV1.WithKind("Workflow"),
		Pipeline:     argoV1.WithKind("WorkflowTemplate"),
		catalogKinds: []schema.GroupVersionKind{argoV1.WithKind("WorkflowTemplate")},
		objects:      catalog.ArgoObjects,
	}
	// By kind, because Argo CD has the group and version of Argo Workflows.
	for _, engine := range []*Engine{&tekton, &argo} {
		if engine.Present, err = s.Serves(engine.Pipeline); err != nil {
			return err
		}
	}
	argo.examineArgo(deployments, s.Namespace)
	err = tekton.examineTekton(ctx, s.Client, deployments)
	s.Engines = []Engine{tekton, argo}
	return err
}

func (e *Engine) examineTekton(ctx context.Context, c client.Reader, deployments []appsv1.Deployment) error {
	i := slices.IndexFunc(deployments, func(d appsv1.Deployment) bool {
		return d.Name == "tekton-pipelines-controller"
	})
	if i < 0 {
		return nil
	}
	e.Controller, e.Version = &deployments[i], deployments[i].Labels[VersionLabel]
	oldest := semver.MustParse(catalog.MinTekton)
	if version, err := semver.NewVersion(e.Version); err == nil && version.LessThan(oldest) {
		e.outdated = true
		e.Obstacle, e.Fix = "helmrun's Pipelines need "+catalog.MinTekton+" or later", "Upgrade Tekton Pipelines"
		return nil
	}
	var flags corev1.ConfigMap
	key := client.ObjectKey{Namespace: e.Controller.Namespace, Name: "feature-flags"}
	if err := c.Get(ctx, key, &flags); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading Tekton's ConfigMap %s: %w", key, err)
	}
	if strings.EqualFold(flags.Data["set-security-context"], "false") {
		e.OnlyIfRestricted = true
		e.Obstacle = "its feature flag set-security-context is false, " +
			"so the restricted Pod Security level refuses its pods"
		e.Fix = fmt.Sprintf(
			`kubectl patch configmap %s -n %s -p '{"data": {"set-security-context": "true"}}'`,
			key.Name,
			key.Namespace,
		)
	}
	return nil
}

// examineArgo prefers, among several controllers, one that watches namespace.
func (e *Engine) examineArgo(deployments []appsv1.Deployment, namespace string) {
	for i := range deployments {
		for _, container := range deployments[i].Spec.Template.Spec.Containers {
			image, _, _ := strings.Cut(container.Image, "@")
			repository, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
			if repository != "workflow-controller" {
				continue
			}
			e.Controller, e.Version, e.Obstacle, e.Fix = &deployments[i], tag, "", ""
			watched, given := flagOf(container, "managed-namespace")
			if !given {
				watched = e.Controller.Namespace
			}
			value, namespaced := flagOf(container, "namespaced")
			if !namespaced || value == "false" || watched == namespace {
				return
			}
			e.Obstacle = fmt.Sprintf("its controller watches only namespace %s", watched)
			e.Fix = fmt.Sprintf("Install Argo Workflows for the whole cluster, or for namespace %s", namespace)
		}
	}
}

// chooseEngines takes the wanted engines less those that the cluster lacks, or else all that would work. It says why.
func (s *ClusterState) chooseEngines(wanted []string) (engines []string, why string, err error) {
	if len(wanted) == 0 {
		for _, engine := range s.Engines {
			if engine.Present && engine.Obstacle == "" {
				engines = append(engines, engine.Name)
			}
		}
		if len(engines) == 0 {
			return []string{
				names.LocalEngine,
			}, "as the cluster has no other that would work: the controller carries out runs itself", nil
		}
		return append(engines, names.LocalEngine), "as found in the cluster", nil
	}
	for _, name := range wanted {
		engine := s.Engine(name)
		switch {
		case engine == nil && name != names.LocalEngine:
			return nil, "", refuse("there is no engine %q: choose from tekton, argo, local", name)
		case slices.Contains(engines, name):
		case engine == nil || engine.Present && !engine.outdated:
			engines = append(engines, name)
		case engine.Present:
			return nil, "", refuse(
				"the engines include %s, but the cluster has %s, and %s. %s, or choose engines without it",
				name, engine, engine.Obstacle, engine.Fix,
			)
		case name != names.TektonEngine:
			// Unlike tekton, it is in no default of the chart's.
			return nil, "", refuse(
				"the engines include %s, but the cluster has no %s: install it, or choose engines without %[1]s",
				name, engine.Product,
			)
		default:
			why = "less tekton, which the cluster lacks"
		}
	}
	if len(engines) == 0 {
		// Falling back would give the controller the runner's rights, which leaving out local withholds.
		return nil, "", refuse(
			"the only engine is tekton, but the cluster has no Tekton Pipelines: install it, " +
				"or choose the engine local",
		)
	}
	return engines, why, nil
}
