package apply

import (
	"cmp"
	"strconv"
	"time"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Outcome is what became of a release.
type Outcome string

// The outcomes.
const (
	Installed Outcome = "installed"
	Upgraded  Outcome = "upgraded"
	Adopted   Outcome = "adopted"
	Unchanged Outcome = "unchanged"
	Suspended Outcome = "suspended"
	Failed    Outcome = "failed"
	// Skipped is for a release that was not tried, because of a dependency or an interruption.
	Skipped Outcome = "skipped"
)

// OK says whether the release is as its file asks.
func (o Outcome) OK() bool { return o != Failed && o != Skipped }

// Result is one release's part of the summary. Its JSON is promised.
type Result struct {
	Namespace    string  `json:"namespace"`
	Name         string  `json:"name"`
	Outcome      Outcome `json:"outcome"`
	Chart        string  `json:"chart"`
	ChartVersion string  `json:"chartVersion"`
	// Revision is 0 if the run saw no release.
	Revision int    `json:"revision"`
	Message  string `json:"message"`

	took time.Duration
}

func resultOf(report status.Report) Result {
	outcomes := map[decide.ActionType]Outcome{
		decide.Install: Installed,
		decide.Upgrade: Upgraded,
		decide.Adopt:   Adopted,
	}
	result := Result{Outcome: cmp.Or(outcomes[report.Action()], Unchanged)}
	if report.Chart != nil {
		result.Chart, result.ChartVersion = report.Chart.Name, report.Chart.Version
	}
	if report.Observed != nil && report.Observed.History.Installed() {
		result.Revision = report.Observed.History.Last().Number
	}
	return result
}

// Summarize prints a row for each release, and then why any of them failed.
func Summarize(out *console.Console, results []Result) {
	table := console.Table{
		Header: []string{"HELMRELEASE", "OUTCOME", "CHART", "REVISION", "TIME"},
		Styles: map[string]console.Style{
			string(Installed): console.Good, string(Upgraded): console.Good, string(Adopted): console.Good,
			string(Failed): console.Bad, string(Skipped): console.Notable,
		},
	}
	var causes console.Table
	for _, r := range results {
		name, chart, revision := r.Namespace+"/"+r.Name, "", ""
		if r.Chart != "" {
			chart = r.Chart + "@" + r.ChartVersion
		}
		if r.Revision > 0 {
			revision = strconv.Itoa(r.Revision)
		}
		table.Rows = append(
			table.Rows,
			[]string{name, string(r.Outcome), chart, revision, r.took.Round(100 * time.Millisecond).String()},
		)
		if !r.Outcome.OK() {
			causes.Rows = append(causes.Rows, []string{name + ":", r.Message})
		}
	}
	out.Table(table)
	if causes.Rows != nil {
		out.Printf("")
		out.Table(causes)
	}
}
