package describe

import (
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/metriccheck"
	"github.com/helmrun/helmrun/internal/release/status"
)

// shownReadings is how many of a check's newest readings a table has.
const shownReadings = 5

// Check is a MetricCheck as it was applied to the last install or upgrade. Its fields are those of v1alpha1.RunCheck.
type Check struct {
	Name         string                `json:"name"`
	Query        string                `json:"query"`
	Min          string                `json:"min"`
	Max          string                `json:"max"`
	Count        int                   `json:"count"`
	FailureLimit int                   `json:"failureLimit"`
	Verdict      v1alpha1.CheckVerdict `json:"verdict"`
	DueTime      metav1.Time           `json:"dueTime"`
	Taken        int                   `json:"taken"`
	Failures     int                   `json:"failures"`
	Readings     []Reading             `json:"readings"`
}

// Reading is a v1alpha1.Reading with every field.
type Reading struct {
	Time    metav1.MicroTime `json:"time"`
	Value   string           `json:"value"`
	Series  string           `json:"series"`
	Failed  bool             `json:"failed"`
	Problem string           `json:"problem"`
}

// checksOf returns the checks that hr's condition tells of, from its runs, which are oldest first.
func checksOf(hr *helmv2.HelmRelease, runs []v1alpha1.ReleaseRun) []Check {
	checks := []Check{}
	if meta.FindStatusCondition(hr.Status.Conditions, status.MetricCheckCondition) == nil {
		return checks
	}
	for _, run := range slices.Backward(runs) {
		for _, check := range run.Status.Checks {
			checks = append(checks, checkOf(check))
		}
		if len(checks) > 0 {
			break
		}
	}
	return checks
}

func checkOf(c v1alpha1.RunCheck) Check {
	readings := make([]Reading, len(c.Readings))
	for i, reading := range c.Readings {
		readings[i] = Reading(reading)
	}
	return Check{
		Name: c.Name, Query: c.Query, Min: c.Min, Max: c.Max, Count: c.Count, FailureLimit: c.FailureLimit,
		Verdict: c.Verdict, DueTime: c.DueTime, Taken: c.Taken, Failures: c.Failures, Readings: readings,
	}
}

func checkRows(checks []Check) (rows [][]string) {
	for _, c := range checks {
		var limits, readings []string
		if c.Min != "" {
			limits = append(limits, "min "+c.Min)
		}
		if c.Max != "" {
			limits = append(limits, "max "+c.Max)
		}
		for _, reading := range c.Readings[max(0, len(c.Readings)-shownReadings):] {
			readings = append(readings, metriccheck.Describe(v1alpha1.Reading(reading)))
		}
		rows = append(rows, []string{
			c.Name,
			string(c.Verdict),
			strings.Join(limits, ", "),
			fmt.Sprintf("%d of %d taken, %d bad", c.Taken, c.Count, c.Failures),
			strings.Join(readings, ", "),
		})
	}
	return rows
}
