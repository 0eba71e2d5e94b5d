package adopt

import (
	"fmt"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Verdict is what would happen to a release.
type Verdict string

// The verdicts.
const (
	Unchanged  Verdict = "unchanged"
	Upgrading  Verdict = "upgrading"
	Installing Verdict = "installing"
	// Reinstalling means that the release would be removed first.
	Reinstalling Verdict = "reinstalling"
	// Remediating means that its last action failed or never ended, and that this would be dealt with first.
	Remediating  Verdict = "remediating"
	Uninstalling Verdict = "uninstalling"
	Suspended    Verdict = "suspended"
	Unsupported  Verdict = "unsupported"
	Error        Verdict = "error"
)

// Forecast is what would happen to one release. Its texts are masked, and its JSON is promised.
type Forecast struct {
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	Message   string  `json:"message"`
	// Chart and ChartVersion are what the source has now.
	Chart        string `json:"chart"`
	ChartVersion string `json:"chartVersion"`
	// Revision is the installed one, or 0.
	Revision int `json:"revision"`
	// Diff is text, and only for an upgrade.
	Diff string `json:"diff"`
}

func verdictOf(next decide.Action) (Verdict, string) {
	switch next.Type {
	case decide.None, decide.Adopt, decide.Test, decide.CheckMetrics:
		return Unchanged, next.Why
	case decide.Upgrade:
		return Upgrading, next.Why
	case decide.Install:
		return Installing, next.Why
	case decide.Uninstall:
		return Reinstalling, fmt.Sprintf("release %s would be uninstalled first, as %s", next.Target, next.Why)
	default:
		return Remediating, fmt.Sprintf("%s, as %s", next.Type, next.Why)
	}
}

// Print prints a row for each release, and then the diffs.
func Print(out *console.Console, forecasts []Forecast) {
	table := console.Table{
		Header: []string{"HELMRELEASE", "VERDICT", "CHART", "MESSAGE"},
		Styles: map[string]console.Style{
			string(Unchanged):    console.Good,
			string(Upgrading):    console.Notable,
			string(Installing):   console.Notable,
			string(Remediating):  console.Notable,
			string(Reinstalling): console.Bad,
			string(Unsupported):  console.Bad,
			string(Error):        console.Bad,
		},
	}
	for _, f := range forecasts {
		chart := ""
		if f.Chart != "" {
			chart = f.Chart + "@" + f.ChartVersion
		}
		table.Rows = append(table.Rows, []string{f.Namespace + "/" + f.Name, string(f.Verdict), chart, f.Message})
	}
	out.Table(table)
	for _, f := range forecasts {
		if f.Diff != "" {
			out.Heading("\nHelmRelease %s/%s", f.Namespace, f.Name)
			out.Diff(f.Diff)
		}
	}
}
