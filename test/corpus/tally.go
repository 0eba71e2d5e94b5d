package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

type verdict string

const (
	match verdict = "match"
	// matchVarying is a match but for values that differ between the CLI's own renders.
	matchVarying verdict = "match*"
	// mistaken is a match, but of a chart with an unknown field, which the CLI drops and helmrun refuses.
	mistaken   verdict = "mistake"
	bothRefuse verdict = "refused"
	skipped    verdict = "skipped"
	mismatch   verdict = "MISMATCH"
	// wrongDrift means drift after the install, an edit that was missed, or a correction that failed.
	wrongDrift verdict = "DRIFT"
	// unchecked means that the check itself failed.
	unchecked verdict = "ERROR"
)

var legend = []struct {
	verdict verdict
	meaning string
}{
	{match, "the same as the CLI's"},
	{matchVarying, "the same, but for values that also vary between the CLI's own renders (random, or from the clock)"},
	{mistaken, "the same, but only with disableOpenAPIValidation: the chart has an unknown field"},
	{bothRefuse, "the CLI refuses it too"},
	{skipped, "not self-contained"},
	{mismatch, "helmrun and the CLI disagree"},
	{wrongDrift, "drift was found where there is none, or an edit was missed or not undone"},
	{unchecked, "could not be checked"},
}

type outcome struct {
	verdict verdict
	summary string
	details []string
}

// tally prints outcomes as they come, and counts them.
type tally struct {
	out   io.Writer
	width int

	mu     sync.Mutex
	counts map[verdict]int
}

func newTally(out io.Writer, folders []folder) *tally {
	t := &tally{out: out, counts: map[verdict]int{}}
	for _, f := range folders {
		t.width = max(t.width, len(f.name))
	}
	return t
}

func (t *tally) add(f folder, o outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[o.verdict]++
	fmt.Fprintf(t.out, "%-8s  %-*s  %s\n", o.verdict, t.width, f.name, oneLine(o.summary))
	for _, detail := range o.details {
		fmt.Fprintf(t.out, "%12s%s\n", "", oneLine(detail))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// conclude prints the counts. It fails unless some chart was tried, and each that was came out right.
func (t *tally) conclude() error {
	fmt.Fprintln(t.out)
	for _, entry := range legend {
		fmt.Fprintf(t.out, "%4d  %-8s  %s\n", t.counts[entry.verdict], entry.verdict, entry.meaning)
	}
	switch {
	case t.counts[mismatch]+t.counts[unchecked]+t.counts[wrongDrift] > 0:
		return fmt.Errorf("charts that do not match: %d; that could not be checked: %d; whose drift is wrong: %d",
			t.counts[mismatch], t.counts[unchecked], t.counts[wrongDrift])
	case t.counts[match]+t.counts[matchVarying]+t.counts[mistaken]+t.counts[bothRefuse] == 0:
		return errors.New("every chart was skipped. Run helm dependency build in their folders first")
	}
	return nil
}
