package web

import (
	"slices"
	"strings"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

// maxValues is how many values a page shows. A search finds the others.
const maxValues = 1000

type valueTable struct {
	*releaseHead
	Search string
	// GivenOnly leaves out the chart's defaults.
	GivenOnly bool
	// DefaultsOf is the chart whose defaults are shown, if they could be read.
	DefaultsOf string
	// HasFiles says that some values come from files, which the page takes from the release's copy.
	HasFiles bool
	Values   []values.TracedValue
	More     int
	Left     []string
}

func showValues(v *visit) (view, error) {
	head, err := v.releaseHead("values")
	if err != nil {
		return view{}, err
	}
	table := valueTable{releaseHead: head, Search: v.query("q"), GivenOnly: v.query("given") != ""}
	var defaults map[string]any
	records, err := describe.OpenRecords(v.ctx, v.Cluster, head.hr)
	var files []valuesfile.File
	table.HasFiles = len(valuesfile.ValidRefs(head.hr)) > 0
	if err == nil {
		// A source is the controller's to reach. Each file that can't be had here is among the trace's problems.
		files, _ = records.ValuesFiles(v.ctx)
		defaults, table.DefaultsOf, err = records.ChartDefaults(v.ctx)
	}
	if err != nil {
		table.Left = append(table.Left, omission("The chart's defaults, which are in Helm's records, are", err))
	}
	trace, err := values.TraceOf(v.ctx, v.client(), head.hr, defaults, 0, files...)
	if err != nil {
		trace.Problems = append(trace.Problems, err)
	}
	for _, problem := range trace.Problems {
		table.Left = append(table.Left, omission("Values that may replace some of these are", problem))
	}
	table.Values = slices.DeleteFunc(trace.Values, func(value values.TracedValue) bool {
		// Only what is shown is searched, so a search can't test a guess at a Secret.
		found := strings.Contains(strings.ToLower(value.Path+" "+value.Text), strings.ToLower(table.Search))
		return !found || table.GivenOnly && value.Origin.Kind == values.FromChart
	})
	table.More = max(len(table.Values)-maxValues, 0)
	table.Values = table.Values[:len(table.Values)-table.More]
	return head.view(table), nil
}
