package metriccheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// maxQuoted is how many readings a message lists. The ReleaseRun has the others.
const maxQuoted = 10

// Sample is the value of one series.
type Sample struct {
	// Series has its labels, as Prometheus writes them.
	Series string
	Value  float64
}

// Answer is what a query has returned.
type Answer struct {
	Time    time.Time
	Samples []Sample
	Err     error
}

// Judge turns an answer into a reading. It is good only if there is a series, and each has a number within the range.
func (r Range) Judge(answer Answer) v1alpha1.Reading {
	reading := v1alpha1.Reading{Time: metav1.NewMicroTime(answer.Time), Failed: true}
	switch {
	case answer.Err != nil:
		reading.Problem = answer.Err.Error()
		return reading
	case len(answer.Samples) == 0:
		reading.Problem = "no data"
		return reading
	}
	var worst Sample
	if i := slices.IndexFunc(answer.Samples, func(s Sample) bool { return !isFinite(s.Value) }); i >= 0 {
		// An infinity is a division by zero, and proves no more than NaN does.
		worst = answer.Samples[i]
		reading.Problem = format(worst.Value)
	} else {
		worst = slices.MaxFunc(answer.Samples, func(a, b Sample) int {
			return cmp.Compare(r.excess(a.Value), r.excess(b.Value))
		})
		reading.Value, reading.Failed = format(worst.Value), r.excess(worst.Value) > 0
	}
	if reading.Failed && len(answer.Samples) > 1 {
		reading.Series = worst.Series
	}
	return reading
}

// Verdict says what readings add up to. A check fails as soon as too many are bad, and passes only with all of them.
func (c Check) Verdict(readings []v1alpha1.Reading) v1alpha1.CheckVerdict {
	switch {
	case failures(readings) > c.FailureLimit:
		return v1alpha1.CheckFailed
	case len(readings) >= c.Count:
		return v1alpha1.CheckPassed
	}
	return v1alpha1.CheckPending
}

func failures(readings []v1alpha1.Reading) (count int) {
	for _, reading := range readings {
		if reading.Failed {
			count++
		}
	}
	return count
}

// Record describes, for a ReleaseRun, a check that began at that time.
func (c Check) Record(began time.Time, readings []v1alpha1.Reading) v1alpha1.RunCheck {
	return v1alpha1.RunCheck{
		Name:         c.Name,
		Query:        c.Query,
		Min:          formatLimit(c.Range.Min),
		Max:          formatLimit(c.Range.Max),
		Count:        c.Count,
		FailureLimit: c.FailureLimit,
		Verdict:      c.Verdict(readings),
		DueTime:      metav1.NewTime(began.Add(c.Duration())),
		Taken:        len(readings),
		Failures:     failures(readings),
		Readings:     readings,
	}
}

// Explain says why readings have failed the check. The query comes last, as a long message is cut.
func (c Check) Explain(readings []v1alpha1.Reading) string {
	var quoted []string
	if len(readings) > maxQuoted {
		quoted = append(quoted, "...")
	}
	for _, reading := range readings[max(0, len(readings)-maxQuoted):] {
		quoted = append(quoted, Describe(reading))
	}
	return fmt.Sprintf(
		"check %s has %d bad of %d readings, and allows %d. The value must be %s. Readings: %s. Query: %s",
		c.Name, failures(readings), len(readings), c.FailureLimit, c.Range, strings.Join(quoted, ", "),
		strings.Join(strings.Fields(c.Query), " "))
}

// Describe words one reading.
func Describe(reading v1alpha1.Reading) string {
	text := cmp.Or(reading.Value, reading.Problem)
	if reading.Series != "" {
		text += " for " + reading.Series
	}
	if reading.Failed {
		text += " (bad)"
	}
	return text
}
