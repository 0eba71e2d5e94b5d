package statusstep

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/status"
	"github.com/helmrun/helmrun/internal/workdir"
)

// inputsHint is the result from which Tekton Chains takes an input of the run. An IMAGE_ or OUTPUTS hint would claim
// that the run had built the chart.
const inputsHint = "chart_ARTIFACT_INPUTS"

// maxURI keeps a step's results within its share of the pod's termination messages.
const maxURI = 400

// Results returns a run's results by name. Each is there, if only as "".
func Results(r status.Report) map[string]string {
	results := map[string]string{
		"revision":      "",
		"chart-version": "",
		"chart-digest":  r.ChartDigest,
		"changed":       strconv.FormatBool(r.Changed()),
		"action":        string(r.Action()),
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

func resultNames() string {
	return strings.Join(slices.Sorted(maps.Keys(Results(status.Report{}))), ", ")
}

func (o *Options) writeResults(state workdir.State) error {
	results := Results(state.Report)
	if verb := state.Foreseen; verb != "" {
		results["action"], results["changed"] = string(verb), strconv.FormatBool(verb == plan.Install || verb == plan.Upgrade)
	}
	var errs []error
	for _, request := range o.Results {
		name, path, _ := strings.Cut(request, "=")
		value, known := results[name]
		if !known || path == "" {
			errs = append(errs, fmt.Errorf("--result is %q, but must be NAME=PATH with one of these names: %s", request, resultNames()))
			continue
		}
		// The engine's own container reads it, perhaps as another user.
		if err := os.WriteFile(path, []byte(value), 0o644); err != nil {
			errs = append(errs, fmt.Errorf("writing the result %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}
