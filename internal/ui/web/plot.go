package web

import (
	"slices"
	"strconv"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// plot draws a MetricCheck's readings against its limits. Positions are percentages, from the top left.
type plot struct {
	v1alpha1.RunCheck
	Badge  badge
	Limits []plotLimit
	Points []plotPoint
}

type plotLimit struct {
	Label string
	Y     float64
}

type plotPoint struct {
	v1alpha1.Reading
	X, Y float64
}

// Label is the value in three digits, or nothing if there is none.
func (p plotPoint) Label() string {
	value, err := strconv.ParseFloat(p.Value, 64)
	if err != nil {
		return ""
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// The part of a plot's area that its points take up.
const (
	plotTop, plotBottom = 14.0, 90.0
	plotLeft, plotRight = 3.0, 97.0
)

func plotsOf(checks []v1alpha1.RunCheck) []plot {
	var plots []plot
	for _, check := range checks {
		plots = append(plots, plotOf(check))
	}
	return plots
}

func plotOf(check v1alpha1.RunCheck) plot {
	p := plot{RunCheck: check, Badge: badgeOf(check.Verdict)}
	texts := []string{check.Min, check.Max}
	for _, reading := range check.Readings {
		texts = append(texts, reading.Value)
	}
	height := heights(texts)
	for _, limit := range [][2]string{{"min", check.Min}, {"max", check.Max}} {
		if limit[1] != "" {
			p.Limits = append(p.Limits, plotLimit{Label: limit[0] + " " + limit[1], Y: height(limit[1])})
		}
	}
	for _, reading := range check.Readings {
		first, last := check.Readings[0].Time, check.Readings[len(check.Readings)-1].Time
		// A check that is under way fills its plot from the left.
		span := max(check.DueTime.Sub(first.Time), last.Sub(first.Time)).Seconds()
		x := plotLeft + (plotRight-plotLeft)*reading.Time.Sub(first.Time).Seconds()/max(span, 0.001)
		p.Points = append(p.Points, plotPoint{Reading: reading, X: x, Y: height(reading.Value)})
	}
	return p
}

// heights returns a scale that fits these numbers and zero. It puts what is no number at the top.
func heights(texts []string) func(string) float64 {
	numbers := []float64{0}
	for _, text := range texts {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	low, high := slices.Min(numbers), slices.Max(numbers)
	return func(text string) float64 {
		number, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil:
			return plotTop
		case high == low:
			return plotBottom
		}
		return plotBottom - (plotBottom-plotTop)*(number-low)/(high-low)
	}
}
