package sets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

const (
	// gridWidth is the room for a row of clusters.
	gridWidth = 80
	// maxNamed is the most clusters whose names the grid shows. Past that, each is one mark.
	maxNamed = 60
	// maxTroubles is how many clusters get a line of their own.
	maxTroubles = 10
)

var marks = map[v1alpha1.ClusterState]string{
	v1alpha1.ClusterReady:       "+",
	v1alpha1.ClusterOutdated:    ".",
	v1alpha1.ClusterPending:     "_",
	v1alpha1.ClusterProgressing: ">",
	v1alpha1.ClusterRemoving:    "<",
	v1alpha1.ClusterSuspended:   "=",
	v1alpha1.ClusterUnreachable: "?",
	v1alpha1.ClusterUnhealthy:   "!",
	v1alpha1.ClusterFailed:      "x",
}

var styles = map[string]console.Style{
	"True":             console.Good,
	"False":            console.Bad,
	"Unknown":          console.Notable,
	"Done":             console.Good,
	"Ready":            console.Good,
	"Failed":           console.Bad,
	"Unhealthy":        console.Bad,
	"Unreachable":      console.Bad,
	"Progressing":      console.Notable,
	"Soaking":          console.Notable,
	"AwaitingApproval": console.Notable,
	"Suspended":        console.Notable,
	"Held":             console.Notable,
}

func age(of metav1.Time) string { return duration.HumanDuration(max(time.Since(of.Time), 0)) }

// PrintList prints a row for each set.
func PrintList(out *console.Console, briefs []Brief, withNamespace bool) {
	first := 1
	if withNamespace {
		first = 0
	}
	table := console.Table{
		Styles: styles,
		Header: []string{"NAMESPACE", "SET", "READY", "STATE", "VERSION", "CLUSTERS", "WAVE", "AGE", "MESSAGE"}[first:],
	}
	for _, b := range briefs {
		if b.Suspension != nil {
			b.Message = b.Suspension.String() + ". " + b.Message
		}
		table.Rows = append(table.Rows, []string{
			b.Namespace, b.Name, string(b.Ready), b.Reason, b.Version,
			fmt.Sprintf("%d/%d", b.ReadyClusters, b.DesiredClusters), b.CurrentWave,
			age(b.Created), console.FirstLine(b.Message),
		}[first:])
	}
	out.Table(table)
}

// Print draws the waves and their clusters, and then says what is in the way.
func (d Detail) Print(out *console.Console) {
	out.Heading("HelmReleaseSet %s/%s", d.Namespace, d.Name)
	conditions := console.Table{
		Indent: "  ",
		Styles: styles,
		Rows:   [][]string{{"Ready", string(d.Ready), d.Reason, d.Message}},
	}
	for _, c := range d.Conditions {
		if c.Type != v1alpha1.ReadyCondition && c.Status != metav1.ConditionTrue && c.Message != d.Message {
			conditions.Rows = append(conditions.Rows, []string{c.Type, string(c.Status), c.Reason, c.Message})
		}
	}
	out.Table(conditions)
	if d.Suspension != nil {
		out.Printf("  %s", d.Suspension)
	}
	waves := d.Waves
	if len(d.Removing) > 0 {
		waves = append(slices.Clip(waves), Wave{Clusters: d.Removing})
	}
	var all []Cluster
	for _, wave := range waves {
		all = append(all, wave.Clusters...)
	}
	out.Printf("")
	printGrid(out, waves, all)
	printTroubles(out, all)
	d.printPendingRemoval(out)
	if len(d.History) > 0 {
		history := console.Table{Header: []string{"REVISION", "VERSION", "COMPLETED"}}
		for _, entry := range d.History {
			history.Rows = append(
				history.Rows,
				[]string{entry.Revision, entry.Version, age(entry.CompletedAt) + " ago"},
			)
		}
		out.Printf("")
		out.Table(history)
	}
	if len(d.Events) > 0 {
		out.Printf("")
		describe.PrintEvents(out, d.Events)
	}
}

func printGrid(out *console.Console, waves []Wave, all []Cluster) {
	width, counts := 0, map[v1alpha1.ClusterState]int{}
	for _, c := range all {
		width = max(width, len(c.Name))
		counts[c.State]++
	}
	cell := func(c Cluster) string { return fmt.Sprintf("%s %-*s  ", marks[c.State], width, c.Name) }
	if len(all) > maxNamed {
		cell = func(c Cluster) string { return marks[c.State] }
	}
	grid := console.Table{Styles: styles, Header: []string{"WAVE", "PHASE", "READY", "VERSIONS", "CLUSTERS"}}
	for _, wave := range waves {
		var rows, versions []string
		ready := 0
		for _, c := range wave.Clusters {
			if text, last := cell(c), len(rows)-1; last >= 0 && len(rows[last])+len(text) <= gridWidth {
				rows[last] += text
			} else {
				rows = append(rows, text)
			}
			if c.State == v1alpha1.ClusterReady {
				ready++
			}
			if c.Version != "" && !slices.Contains(versions, c.Version) {
				versions = append(versions, c.Version)
			}
		}
		slices.Sort(versions)
		grid.Rows = append(grid.Rows, []string{
			wave.Name,
			string(wave.Phase),
			fmt.Sprintf("%d/%d", ready, len(wave.Clusters)),
			strings.Join(versions, ","),
			cmp.Or(strings.Join(rows, "\n"), "(none)"),
		})
	}
	out.Table(grid)
	var legend []string
	for _, state := range releaseset.States {
		if counts[state] > 0 {
			legend = append(legend, fmt.Sprintf("%s %s (%d)", marks[state], state, counts[state]))
		}
	}
	if len(legend) > 0 {
		out.Printf("%s", strings.Join(legend, "   "))
	}
}

func printTroubles(out *console.Console, all []Cluster) {
	rank := func(state v1alpha1.ClusterState) int { return slices.Index(releaseset.States, state) }
	troubled := slices.DeleteFunc(slices.Clone(all), func(c Cluster) bool {
		return rank(c.State) > rank(v1alpha1.ClusterProgressing)
	})
	if len(troubled) == 0 {
		return
	}
	slices.SortStableFunc(troubled, func(a, b Cluster) int { return rank(a.State) - rank(b.State) })
	table := console.Table{Styles: styles, Header: []string{"CLUSTER", "STATE", "HELMRELEASE", "MESSAGE"}}
	for _, c := range troubled[:min(len(troubled), maxTroubles)] {
		table.Rows = append(table.Rows, []string{c.Name, string(c.State), c.HelmRelease, console.FirstLine(c.Message)})
	}
	out.Printf("")
	out.Table(table)
	if more := len(troubled) - maxTroubles; more > 0 {
		out.Printf("and %d more, which -o json lists", more)
	}
}
