package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const rowFormat = "%-8s %-7s %9s %9s %9s %7s  %s\n"

var header = fmt.Sprintf(rowFormat, "LOAD", "ENGINE", "MEDIAN", "WORST", "TARGET", "OF FLUX", "RESULT")

// result is the rounds of one load on one engine. It has at least one.
type result struct {
	load, engine string
	// target is zero where there is none.
	target time.Duration
	rounds []time.Duration
	costs  []cost
	// flux is the time that the target is a multiple of, if it is one. sameRun says that this run has measured it.
	flux    time.Duration
	sameRun bool
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r result) median() time.Duration { return median(r.rounds) }

func (r result) met() bool { return r.target == 0 || r.median() <= r.target }

func (r result) row() string {
	worst, target, multiple, verdict := slices.Max(r.rounds), seconds(r.target), "-", "met"
	switch {
	case r.target == 0:
		target, verdict = "-", "timed"
	case !r.met():
		verdict = "MISSED"
	case worst > r.target:
		verdict = "met, but not in every round"
	}
	if r.flux > 0 {
		multiple = fmt.Sprintf("%.2fx", r.median().Seconds()/r.flux.Seconds())
	}
	var each []string
	for _, took := range r.rounds {
		each = append(each, fmt.Sprintf("%.2f", took.Seconds()))
	}
	verdict += " (" + strings.Join(each, " ") + ")"
	return fmt.Sprintf(rowFormat, r.load, r.engine, seconds(r.median()), seconds(worst), target, multiple, verdict)
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
