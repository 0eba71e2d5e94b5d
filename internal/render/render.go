// Package render renders a chart with Helm's engine, as an install or upgrade would, and changes nothing.
package render

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/postrender"
)

// Input is what a render depends on. Render changes none of it.
type Input struct {
	Chart           *chart.Chart
	Values          map[string]any
	Name, Namespace string
	// Revision is .Release.Revision. Zero means 1.
	Revision  int
	IsUpgrade bool
	// Capabilities are Helm's built-in ones if nil.
	Capabilities *chartutil.Capabilities
	// Cluster answers the template function lookup. If it is nil, lookup finds nothing.
	Cluster   *rest.Config
	EnableDNS bool
	Schema    SchemaOptions
	// IncludeCRDs makes templates see the kinds in crds/ as served, which they will be by the time of the install.
	IncludeCRDs bool
	// PostRenderer may be nil.
	PostRenderer *postrender.Renderer
}

// Output is a rendered release.
type Output struct {
	Manifest string
	Hooks    []*release.Hook
	// CRDs are those in the crds/ folders of the enabled charts. They are not post-rendered.
	CRDs []*unstructured.Unstructured
}

// Render renders a release. A template's own error may quote a value, so mask errors before showing them.
func Render(ctx context.Context, in Input) (*Output, error) {
	ch, err := enabled(in.Chart, in.Values)
	if err != nil {
		return nil, err
	}
	out := &Output{}
	if out.CRDs, err = crdsOf(ch); err != nil {
		return nil, err
	}
	var coming servedKinds
	if in.IncludeCRDs {
		coming = kindsOf(out.CRDs)
	}
	capabilities := withKinds(in.Capabilities, coming)
	if wanted, have := ch.Metadata.KubeVersion, capabilities.KubeVersion.String(); wanted != "" && !chartutil.IsCompatibleRange(wanted, have) {
		return nil, fmt.Errorf("chart %s requires kubeVersion %s, but Kubernetes is %s: choose another version of the chart", ch.Name(), wanted, have)
	}

	// Helm's own check of the schemas is always skipped: it lets a chart read any file or address.
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(ch, in.Values, chartutil.ReleaseOptions{
		Name: in.Name, Namespace: in.Namespace, Revision: max(in.Revision, 1), IsInstall: !in.IsUpgrade, IsUpgrade: in.IsUpgrade,
	}, capabilities, true)
	if err != nil {
		return nil, fmt.Errorf("merging the values with the defaults of chart %s: %w", ch.Name(), err)
	}
	coalesced, _ := scope["Values"].(chartutil.Values)
	if err := validate(ctx, ch, coalesced, in.Schema); err != nil {
		return nil, err
	}

	var templates engine.Engine
	if in.Cluster != nil {
		templates = engine.New(lookupConfig(ctx, in.Cluster, coming))
	}
	templates.EnableDNS = in.EnableDNS
	files, err := execute(ctx, templates, ch, scope)
	if err != nil {
		return nil, err
	}
	if out.Manifest, out.Hooks, err = assemble(files); err != nil {
		return nil, err
	}
	if in.PostRenderer != nil {
		if out.Manifest, err = in.PostRenderer.Release(out.Manifest, out.Hooks); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// execute returns when ctx ends. The engine can't be interrupted, so it is left to finish on its own.
func execute(ctx context.Context, templates engine.Engine, ch *chart.Chart, scope chartutil.Values) (map[string]string, error) {
	type result struct {
		files map[string]string
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- result{err: fmt.Errorf("rendering chart %s: %v", ch.Name(), cause)}
			}
		}()
		files, err := templates.Render(ch, scope)
		done <- result{files, err}
	}()
	select {
	case r := <-done:
		return r.files, r.err
	case <-ctx.Done():
		return nil, fmt.Errorf("rendering chart %s: %w", ch.Name(), context.Cause(ctx))
	}
}

func assemble(files map[string]string) (string, []*release.Hook, error) {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, sorted, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return "", nil, err
	}
	var text strings.Builder
	for _, document := range sorted {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", document.Name, document.Content)
	}
	return text.String(), hooks, nil
}
