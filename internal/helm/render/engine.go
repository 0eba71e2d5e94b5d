package render

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/helmrun/helmrun/internal/platform/worker"
)

// What is in this file runs only in a worker.

const (
	poolName  = "render"
	notesFile = "NOTES.txt"
)

func init() { worker.Serve(poolName, handle) }

// askFunc puts a question to the parent.
type askFunc = func(question) answer

func handle(in request, ask askFunc) (done result) {
	defer func() {
		if cause := recover(); cause != nil {
			done = result{Failure: failureOf(fmt.Errorf("rendering chart %s: %v", in.Chart.Chart.Name(), cause))}
		}
	}()
	drawn := &draws{drawOptions: in.Draws, calls: map[string]int{}}
	setFunctions(drawn)
	out, err := renderRequest(in, ask)
	if err == nil {
		err = checkOutput(out, in.MaxOutput)
	}
	if err != nil {
		failed := failureOf(err)
		failed.RepeatedStandIn = drawn.repeated
		return result{Failure: failed}
	}
	out.Random = drawn.used
	return result{Output: out}
}

func renderRequest(in request, ask askFunc) (*Output, error) {
	ch := in.Chart.link()
	err := chartutil.ProcessDependenciesWithMerge(ch, in.Values)
	if err != nil {
		return nil, fmt.Errorf("resolving the dependencies of chart %s: %w", ch.Name(), err)
	}
	out := &Output{}
	if out.CRDs, err = crdsOf(ch); err != nil || in.OnlyCRDs {
		return out, err
	}
	var coming servedKinds
	if in.IncludeCRDs {
		coming = kindsOf(out.CRDs)
	}
	files, err := runTemplates(ch, in, coming, ask)
	if err != nil {
		return nil, err
	}
	budget := newOutputBudget(in.MaxOutput)
	for _, text := range files {
		budget.spendText(text)
	}
	if err := budget.check(); err != nil {
		return nil, err
	}
	if err := assemble(ch, files, out); err != nil {
		return nil, err
	}
	if in.AsDocuments {
		out.Documents, err = in.PostRenderer.Documents(out.Manifest, out.Hooks)
		out.Manifest = ""
		return out, err
	}
	out.Metadata, out.Defaults = ch.Metadata, ch.Values
	if in.PostRenderer != nil {
		out.Manifest, err = in.PostRenderer.Release(out.Manifest, out.Hooks)
	}
	return out, err
}

// runTemplates validates the values, and returns the output of each template by its path.
func runTemplates(ch *chart.Chart, in request, coming servedKinds, ask askFunc) (map[string]string, error) {
	capabilities := withKinds(in.Capabilities, coming)
	wanted, have := ch.Metadata.KubeVersion, capabilities.KubeVersion.String()
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, have) {
		return nil, fmt.Errorf(
			"chart %s requires kubeVersion %s, but Kubernetes is %s: choose another version of the chart",
			ch.Name(), wanted, have)
	}
	// Helm's own check of the schemas is always skipped: it can't follow a $ref to another file, and it quotes values.
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(ch, in.Values, in.Release, capabilities, true)
	if err != nil {
		return nil, fmt.Errorf("merging the values with the defaults of chart %s: %w", ch.Name(), err)
	}
	if !in.SkipSchema {
		coalesced, _ := scope["Values"].(chartutil.Values)
		if err := (validator{ask: ask, skipAdvice: in.SkipAdvice}).validate(ch, coalesced); err != nil {
			return nil, err
		}
	}
	var templates engine.Engine
	if in.HasCluster {
		templates = engine.New(lookupConfig(ask, coming))
	}
	templates.EnableDNS = in.EnableDNS
	return templates.Render(ch, scope)
}

// assemble sorts the templates' output into the manifest, the hooks and the notes, as Helm's actions do.
func assemble(ch *chart.Chart, files map[string]string, out *Output) error {
	out.Notes = files[path.Join(ch.Name(), "templates", notesFile)]
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, notesFile) })
	hooks, sorted, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, document := range sorted {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", document.Name, document.Content)
	}
	out.Manifest, out.Hooks = text.String(), hooks
	return nil
}
