package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
)

// The actions that a blow can land in.
const (
	installing   = "install"
	upgrading    = "upgrade"
	rollingBack  = "rollback on request"
	remediating  = "remediation"
	uninstalling = "uninstall"
)

// blow is one thing done to one live run.
type blow struct {
	engine, manner, action string
	// outage marks a blow that a run may outlive, as opposed to a kill.
	outage bool
}

type tally struct {
	mu    sync.Mutex
	blows []blow
}

func (t *tally) add(b blow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.blows = append(t.blows, b)
}

func (t *tally) where(match func(blow) bool) (n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, b := range t.blows {
		if match(b) {
			n++
		}
	}
	return n
}

// String is a table. The lanes must have ended.
func (t *tally) String() string {
	actions := []string{installing, upgrading, rollingBack, remediating, uninstalling}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\t%s\tall\n", strings.Join(actions, "\t"))
	row := func(title string, match func(blow) bool) {
		fmt.Fprint(table, title)
		for _, action := range actions {
			fmt.Fprintf(table, "\t%d", t.where(func(b blow) bool { return match(b) && b.action == action }))
		}
		fmt.Fprintf(table, "\t%d\n", t.where(match))
	}
	for _, part := range []struct {
		title  string
		outage bool
	}{{"KILLS", false}, {"OUTAGES", true}} {
		title := func(b blow) string { return b.engine + ": " + b.manner }
		titles := map[string]bool{}
		for _, b := range t.blows {
			if b.outage == part.outage {
				titles[title(b)] = true
			}
		}
		for _, name := range slices.Sorted(maps.Keys(titles)) {
			row(name, func(b blow) bool { return title(b) == name })
		}
		row(part.title, func(b blow) bool { return b.outage == part.outage })
	}
	table.Flush()
	return text.String()
}
