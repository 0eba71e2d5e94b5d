package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const rowFormat = "%-6s %-7s %8s %8s %8s  %s\n"

var header = fmt.Sprintf(rowFormat, "LOAD", "ENGINE", "MEDIAN", "WORST", "TARGET", "RESULT")

// result is the rounds of one load on one engine. It has at least one.
type result struct {
	load, engine string
	target       time.Duration
	rounds       []time.Duration
}

func (r result) median() time.Duration {
	sorted := slices.Sorted(slices.Values(r.rounds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r result) met() bool { return r.median() <= r.target }

func (r result) row() string {
	worst, verdict := slices.Max(r.rounds), "met"
	if !r.met() {
		verdict = "MISSED"
	} else if worst > r.target {
		verdict = "met, but not in every round"
	}
	var each []string
	for _, took := range r.rounds {
		each = append(each, fmt.Sprintf("%.2f", took.Seconds()))
	}
	verdict += " (" + strings.Join(each, " ") + ")"
	return fmt.Sprintf(rowFormat, r.load, r.engine, seconds(r.median()), seconds(worst), seconds(r.target), verdict)
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
