package releaserun

import (
	"slices"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// MaxChecks is how many checks one run may apply. Each has an equal share of the room for readings.
const MaxChecks = 10

// fitChecks returns a copy of checks that takes up maxChecks at most.
func fitChecks(checks []v1alpha1.RunCheck) []v1alpha1.RunCheck {
	fitted := slices.Clone(checks)
	share := maxChecks/len(checks) - len("[,]")
	for i := range fitted {
		check := &fitted[i]
		readings := check.Readings
		check.Query, check.Readings = fit(check.Query, share/4), nil
		check.Readings = fitReadings(readings, share-size(check)-len(`,"readings":[]`))
	}
	return fitted
}

// fitReadings leaves out the oldest good readings first, since the bad ones explain the verdict.
func fitReadings(readings []v1alpha1.Reading, room int) []v1alpha1.Reading {
	var kept []v1alpha1.Reading
	for _, failed := range []bool{true, false} {
		for _, reading := range slices.Backward(readings) {
			if reading.Failed != failed {
				continue
			}
			reading.Problem, reading.Series = fit(reading.Problem, maxName), fit(reading.Series, maxName)
			if room -= size(reading) + 1; room < 0 {
				break
			}
			kept = append(kept, reading)
		}
	}
	slices.SortFunc(kept, func(a, b v1alpha1.Reading) int { return a.Time.Compare(b.Time.Time) })
	return kept
}

// stopChecks is for a run that has ended: no further reading will come, even if it was killed before it could say so.
func stopChecks(checks []v1alpha1.RunCheck) {
	for i := range checks {
		if checks[i].Verdict == v1alpha1.CheckPending {
			checks[i].Verdict = v1alpha1.CheckStopped
		}
	}
}
