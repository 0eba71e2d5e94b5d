// Package render renders a chart with Helm's engine, as an install or upgrade would, and changes nothing.
//
// A chart is an untrusted program. Its templates, its schemas and the post-renderers run in a worker process, under
// limits of time, memory and output. The worker asks this process for what lookup reads and for remote schemas.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/postrender"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/worker"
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
	Capabilities *Capabilities
	// Cluster answers the template function lookup. If it is nil, lookup finds nothing.
	Cluster *rest.Config
	// OnLookup, if set, is given each object that lookup reads, alone or in a list, before a template sees it.
	// It is called on the goroutine that called Render.
	OnLookup func(*unstructured.Unstructured)
	// RewriteLookup, if set, returns the JSON that a template gets in place of the API server's answer.
	RewriteLookup func(answer []byte) ([]byte, error)

	EnableDNS bool
	Schema    SchemaOptions
	// IncludeCRDs makes templates see the kinds in crds/ as served, which they will be by the time of the install.
	IncludeCRDs bool
	// PostRenderer may be nil.
	PostRenderer *postrender.Renderer
	// AsDocuments asks for Output.Documents in place of Output.Manifest. It needs a PostRenderer.
	AsDocuments bool

	StandIns StandIns
	// Now is the time that StandIns tell. Zero means a fixed one.
	Now time.Time
}

// PreserveValues makes an upgrade keep the defaults and the values of the revision that it starts from,
// as helm upgrade --reuse-values does. It changes neither the chart nor the values that in had.
func (in *Input) PreserveValues(from *chart.Chart, given map[string]any) (err error) {
	in.Chart = new(*in.Chart)
	in.Chart.Values, err = chartutil.CoalesceValues(from, given)
	in.Values = charts.CoalesceValues(in.Values, given)
	return err
}

// Hook is the output of a template that Helm runs at some events, and that is no part of the manifest.
type Hook = release.Hook

// IsTest says whether a hook is one of the chart's tests.
func IsTest(hook *Hook) bool { return slices.Contains(hook.Events, release.HookTest) }

// Output is a rendered release.
type Output struct {
	Manifest  string
	Documents []manifest.Document
	Hooks     []*Hook
	Notes     string
	// Metadata and Defaults are the chart's, with its dependencies resolved, as Helm's record has them.
	// They come with Manifest, and not with Documents.
	Metadata *chart.Metadata
	Defaults map[string]any
	// CRDs are those in the crds/ folders of the enabled charts. They are not post-rendered.
	CRDs []*unstructured.Unstructured
	// Random says that a template called a random function or read the clock, so that another render may differ.
	Random bool
}

// Render renders a release. A template's own error may quote a value, so mask errors before showing them.
func Render(ctx context.Context, in Input) (*Output, error) {
	if err := checkInstallable(in.Chart); err != nil {
		return nil, err
	}
	job := request{
		Chart:  treeOf(in.Chart),
		Values: in.Values,
		Release: chartutil.ReleaseOptions{
			Name: in.Name, Namespace: in.Namespace, Revision: max(in.Revision, 1),
			IsInstall: !in.IsUpgrade, IsUpgrade: in.IsUpgrade,
		},
		Capabilities: in.Capabilities,
		PostRenderer: in.PostRenderer,
		IncludeCRDs:  in.IncludeCRDs,
		AsDocuments:  in.AsDocuments,
		HasCluster:   in.Cluster != nil,
		EnableDNS:    in.EnableDNS,
		SkipSchema:   in.Schema.Skip,
		SkipAdvice:   cmp.Or(in.Schema.SkipAdvice, DefaultSkipAdvice),
		Draws:        drawOptions{StandIns: in.StandIns, Now: cmp.Or(in.Now, fixedTime).Unix()},
	}
	out, err := inWorker(ctx, in, job)
	if failed, ok := errors.AsType[*failure](err); ok && failed.RepeatedStandIn && !failed.IsLimit {
		// The chart may need equal calls to differ, as when a post-renderer meets two objects that they name.
		job.Draws.Distinct = true
		return inWorker(ctx, in, job)
	}
	return out, err
}

// pool has the workers of all renders in this process.
var pool = sync.OnceValue(func() *worker.Pool {
	limits, _ := currentLimits() // Its callers have checked them.
	return worker.NewPool(poolName, limits.sharedMemory)
})

// Warm has a worker start in the background, for a caller that will soon render.
func Warm() {
	if _, err := currentLimits(); err == nil {
		pool().Warm()
	}
}

// inWorker has a worker do a job, and answers its questions as in says.
func inWorker(ctx context.Context, in Input, job request) (*Output, error) {
	limits, err := currentLimits()
	if err != nil {
		return nil, err
	}
	job.MaxOutput = limits.output
	cluster := &lookups{cluster: in.Cluster, onLookup: in.OnLookup, rewrite: in.RewriteLookup, limits: limits}
	schemas := &downloads{SchemaOptions: in.Schema, fetched: map[string][]byte{}}
	answerWorker := func(ctx context.Context, q question) (answer, error) {
		if q.SchemaURL == "" {
			return cluster.get(ctx, q.APIPath)
		}
		data, err := schemas.get(ctx, q.SchemaURL)
		if err != nil {
			return failed(err), nil
		}
		return answer{Body: data}, nil
	}

	done, err := worker.Run[result](ctx, pool(), limits.Limits, job, answerWorker)
	if stopped, ok := errors.AsType[*worker.LimitError](err); ok {
		err = limits.stopped(stopped.Resource)
	}
	if done.Failure != nil {
		err = done.Failure
	}
	switch {
	case errors.Is(err, ErrLimit):
		return nil, fmt.Errorf("%s %w", in.subject(), err)
	case err != nil && done.Failure == nil:
		return nil, fmt.Errorf("%s: %w", in.subject(), err)
	}
	return done.Output, err
}

func (in Input) subject() string {
	if in.Name == "" {
		return "rendering chart " + in.Chart.Name()
	}
	return fmt.Sprintf("rendering chart %s for release %s/%s", in.Chart.Name(), in.Namespace, in.Name)
}
