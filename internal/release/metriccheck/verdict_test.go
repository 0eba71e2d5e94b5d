package metriccheck

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func TestAReadingIsGoodOnlyIfEverySeriesIsANumberInRange(t *testing.T) {
	atMost, atLeast, between := Range{Max: new(0.01)}, Range{Min: new(0.99)}, Range{Min: new(-1.0), Max: new(10.0)}
	for _, c := range []struct {
		good   Range
		values []float64
		want   string
	}{
		{atMost, []float64{0}, "0"},
		{atMost, []float64{0.01}, "0.01"},
		{atMost, []float64{math.Nextafter(0.01, 1)}, "0.010000000000000002 (bad)"},
		{atMost, nil, "no data (bad)"},
		{atMost, []float64{math.NaN()}, "NaN (bad)"},
		{atMost, []float64{math.Inf(-1)}, "-Inf (bad)"},
		{atMost, []float64{0, 0.005, 0.001}, "0.005"},
		{atMost, []float64{0, 0.5, 0.02}, "0.5 for pod1 (bad)"},
		{atMost, []float64{0, 0.5, math.NaN()}, "NaN for pod2 (bad)"},
		{atLeast, []float64{0.99, 1}, "0.99"},
		{atLeast, []float64{1, 0}, "0 for pod1 (bad)"},
		{atLeast, []float64{math.Inf(1)}, "+Inf (bad)"},
		{between, []float64{-0.5, 5, 9}, "-0.5"},
		{between, []float64{-2, 5, 12}, "12 for pod2 (bad)"},
		{Range{Max: new(0.0)}, []float64{1e-300}, "1e-300 (bad)"},
	} {
		var answer Answer
		for i, value := range c.values {
			answer.Samples = append(answer.Samples, Sample{Series: fmt.Sprint("pod", i), Value: value})
		}
		reading := c.good.Judge(answer)
		if got := Describe(reading); got != c.want || (reading.Value == "") == (reading.Problem == "") {
			t.Errorf("%v, which must be %s: got %q from %+v, want %q", c.values, c.good, got, reading, c.want)
		}
	}
	failed := Answer{Samples: []Sample{{Value: 0}}, Err: errors.New("refused")}
	if got := Describe(atMost.Judge(failed)); got != "refused (bad)" {
		t.Errorf("an error gives %q", got)
	}
}

// readingsOf has a good reading for each dot, and a bad one for each x.
func readingsOf(marks string) (readings []v1alpha1.Reading) {
	for i, mark := range marks {
		readings = append(readings, v1alpha1.Reading{Value: fmt.Sprint(i), Failed: mark == 'x'})
	}
	return readings
}

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		failureLimit int
		marks        string
		want         v1alpha1.CheckVerdict
	}{
		{0, "", v1alpha1.CheckPending},
		{0, "..", v1alpha1.CheckPending},
		{0, "...", v1alpha1.CheckPassed},
		{0, "x", v1alpha1.CheckFailed},
		{0, "..x", v1alpha1.CheckFailed},
		{1, "x.", v1alpha1.CheckPending},
		{1, "x..", v1alpha1.CheckPassed},
		{1, "..x", v1alpha1.CheckPassed},
		{1, "xx", v1alpha1.CheckFailed},
		{1, "x.x", v1alpha1.CheckFailed},
		{2, "xxx", v1alpha1.CheckFailed},
	} {
		if got := (Check{Count: 3, FailureLimit: c.failureLimit}).Verdict(readingsOf(c.marks)); got != c.want {
			t.Errorf("%q of 3 readings, with %d allowed: got %s, want %s", c.marks, c.failureLimit, got, c.want)
		}
	}
}

func TestAFailureNamesTheReadingsAndTheQuery(t *testing.T) {
	check := Check{Name: "errors", Query: "sum(a)\n  / sum(b)", Range: Range{Max: new(0.5)}, FailureLimit: 1}
	const want = "check errors has 2 bad of 3 readings, and allows 1. The value must be at most 0.5. " +
		"Readings: 0, 1 (bad), 2 (bad). Query: sum(a) / sum(b)"
	if got := check.Explain(readingsOf(".xx")); got != want {
		t.Errorf("got %q", got)
	}
	if got := check.Explain(readingsOf("x..........x")); !strings.Contains(got, "Readings: ..., 2, 3,") {
		t.Errorf("of many readings: %q", got)
	}
}
