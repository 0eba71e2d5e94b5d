package render

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmrun/helmrun/internal/helm/postrender"
)

// request is all that a worker is given. It holds no credentials.
type request struct {
	Chart        chartTree
	Values       map[string]any
	Release      chartutil.ReleaseOptions
	Capabilities *chartutil.Capabilities
	PostRenderer *postrender.Renderer
	MaxOutput    int64
	Draws        drawOptions

	// OnlyCRDs asks for no more than Output.CRDs.
	OnlyCRDs    bool
	IncludeCRDs bool
	AsDocuments bool
	HasCluster  bool
	EnableDNS   bool
	SkipSchema  bool
	SkipAdvice  string
}

// chartTree is a chart with its subcharts, which Helm's own type keeps private.
type chartTree struct {
	Chart     *chart.Chart
	Subcharts []chartTree
}

func treeOf(ch *chart.Chart) chartTree {
	tree := chartTree{Chart: ch}
	for _, sub := range ch.Dependencies() {
		tree.Subcharts = append(tree.Subcharts, treeOf(sub))
	}
	// Helm loads subcharts in map order, and the order of CRDs follows theirs.
	slices.SortStableFunc(tree.Subcharts, func(a, b chartTree) int {
		return cmp.Or(
			cmp.Compare(a.Chart.Name(), b.Chart.Name()),
			cmp.Compare(a.Chart.Metadata.Version, b.Chart.Metadata.Version),
		)
	})
	return tree
}

// link gives a tree that has been received the shape of a loaded chart.
func (t chartTree) link() *chart.Chart {
	for _, sub := range t.Subcharts {
		t.Chart.AddDependency(sub.link())
	}
	return t.Chart
}

// question is what a worker needs of its parent. One field is set.
type question struct {
	// APIPath is for lookup.
	APIPath string
	// SchemaURL is what a $ref names.
	SchemaURL string
}

type answer struct {
	Status int
	Header http.Header
	Body   []byte
	Error  string
}

func failed(err error) answer { return answer{Error: err.Error()} }

func (a answer) err() error {
	if a.Error == "" {
		return nil
	}
	return errors.New(a.Error)
}

type result struct {
	Output  *Output
	Failure *failure
}

// failure is an error on its way from a worker.
type failure struct {
	Message string
	// ChartMessage is the part of it that a template gave to fail or required.
	ChartMessage      string
	IsSchema, IsLimit bool
	// RepeatedStandIn says that two calls of random functions got the same result.
	RepeatedStandIn bool
}

func failureOf(err error) *failure {
	return &failure{
		Message:      shorten(err),
		ChartMessage: raisedMessage(err),
		IsSchema:     errors.Is(err, ErrSchema),
		IsLimit:      errors.Is(err, ErrLimit),
	}
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Is(target error) bool {
	return f.IsSchema && target == ErrSchema || f.IsLimit && target == ErrLimit
}
