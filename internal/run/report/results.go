package report

import (
	"encoding/json"
	"strconv"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// inputsHint is the result from which Tekton Chains takes an input of the run. An IMAGE_ or OUTPUTS hint would claim
// that the run had built the chart.
const inputsHint = "chart_ARTIFACT_INPUTS"

// maxURI keeps a step's results within its share of the pod's termination messages.
const maxURI = 400

// results returns a run's results by name. Each is there, if only as "".
func results(state workdir.State) map[string]string {
	r := state.Report
	results := map[string]string{
		"revision":      "",
		"chart-version": "",
		"chart-digest":  r.ChartDigest,
		"changed":       strconv.FormatBool(r.Changed()),
		"action":        string(r.Action()),
	}
	if planned := state.PlannedAction; planned != "" {
		results["action"] = string(planned)
		results["changed"] = strconv.FormatBool(planned == decide.Install || planned == decide.Upgrade)
	}
	hint := map[string]string{"uri": "", "digest": r.ChartDigest}
	if r.Chart != nil {
		results["chart-version"] = r.Chart.Version
		hint["uri"] = r.Chart.URL[:min(len(r.Chart.URL), maxURI)]
	}
	if r.Observed != nil && r.Observed.History.Installed() {
		results["revision"] = strconv.Itoa(r.Observed.History.Last().Number)
		if r.Chart == nil && len(r.Observed.Snapshots) > 0 {
			results["chart-version"] = r.Observed.Snapshots[0].ChartVersion
		}
	}
	// A map of strings always encodes.
	encoded, _ := json.Marshal(hint)
	results[inputsHint] = string(encoded)
	return results
}
