package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/catalog"
	"github.com/helmrun/helmrun/internal/names"
)

type options struct {
	root, registry, valuesFile, kubeconfig string

	engines []string
	builder images.Builder
	timeout time.Duration
}

// podEngines says, for each engine that must be installed first, how to tell that it is.
var podEngines = map[string]struct{ product, groupVersion, resource string }{
	names.TektonEngine: {"Tekton Pipelines", "tekton.dev/v1", "pipelines"},
	names.ArgoEngine:   {"Argo Workflows", "argoproj.io/v1alpha1", "workflowtemplates"},
}

func (o options) install(ctx context.Context, out io.Writer) error {
	if o.registry == "" {
		return errors.New("no public registry hosts the images, so name one that the cluster can pull from: " +
			"make install REGISTRY=HOST[:PORT][/PREFIX]")
	}
	say := func(topic, text string) { fmt.Fprintf(out, "%-11s %s\n", topic, text) }

	cluster, err := connect(o.kubeconfig)
	if err != nil {
		return err
	}
	say("cluster", cluster.host)
	absent, err := cluster.lacks()
	if err != nil {
		return err
	}
	release, err := openRelease(ctx, o)
	if err != nil {
		return err
	}
	engines, err := chooseEngines(absent, o.engines, release.given.Engines, release.installed.Engines)
	if err != nil {
		return err
	}
	hasTekton := !slices.Contains(absent, names.TektonEngine)
	if !hasTekton {
		say("tekton", "not in this cluster: skipping the catalog's Tasks and Pipelines, and the tekton engine")
	}
	say("engines", strings.Join(engines, ","))

	refs, err := o.builder.Publish(ctx, o.root, o.registry)
	if err != nil {
		return err
	}
	say("image", refs.Steps)
	say("image", refs.Controller)

	if err := cluster.applyNamespace(ctx); err != nil {
		return err
	}
	// Before the chart, so that the controller's first run finds its Pipeline.
	if hasTekton {
		objects, err := catalog.Objects(os.DirFS(o.root), refs.Steps)
		if err != nil {
			return err
		}
		if err := cluster.applyAll(ctx, objects, o.timeout); err != nil {
			return err
		}
		say("catalog", fmt.Sprintf("%d Pipelines, Tasks and StepActions in %s", len(objects), names.Namespace))
	}
	if slices.Contains(engines, names.ArgoEngine) {
		objects, err := catalog.ArgoObjects(os.DirFS(o.root), refs.Steps)
		if err != nil {
			return err
		}
		if err := cluster.applyAll(ctx, objects, o.timeout); err != nil {
			return err
		}
		say("catalog", fmt.Sprintf("%d WorkflowTemplates in %s", len(objects), names.Namespace))
	}
	if err := release.upgrade(ctx, refs.Controller, engines); err != nil {
		return err
	}
	say("chart", fmt.Sprintf("release %s in %s", releaseName, names.Namespace))
	if err := cluster.awaitController(ctx, o.timeout); err != nil {
		return err
	}
	say("controller", "ready")
	return nil
}

// chooseEngines takes the first list that isn't empty, or else the default, less what the cluster can't run.
func chooseEngines(absent []string, lists ...[]string) ([]string, error) {
	known := []string{names.TektonEngine, names.ArgoEngine, names.LocalEngine}
	wanted := []string{names.TektonEngine, names.LocalEngine}
	if i := slices.IndexFunc(lists, func(list []string) bool { return len(list) > 0 }); i >= 0 {
		wanted = lists[i]
	}
	var engines []string
	for _, engine := range wanted {
		if !slices.Contains(known, engine) {
			return nil, fmt.Errorf("there is no engine %q: choose from %s", engine, strings.Join(known, ", "))
		}
		// Unlike tekton, it is never in a list by default.
		if engine == names.ArgoEngine && slices.Contains(absent, engine) {
			return nil, errors.New("the engines include argo, but the cluster has no Argo Workflows: install it, or pass ENGINES without argo")
		}
		if !slices.Contains(absent, engine) {
			engines = append(engines, engine)
		}
	}
	if len(engines) == 0 {
		// Falling back would give the controller the runner's rights, which leaving out local withholds.
		return nil, errors.New("the only engine is tekton, but the cluster has no Tekton Pipelines: " +
			"install it, or pass ENGINES=local")
	}
	return engines, nil
}
