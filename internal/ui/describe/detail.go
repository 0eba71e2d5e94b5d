package describe

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Detail is all that is known of one HelmRelease.
type Detail struct {
	Release
	ReleaseName      string `json:"releaseName"`
	TargetNamespace  string `json:"targetNamespace"`
	StorageNamespace string `json:"storageNamespace"`
	// Source is Kind/namespace/name.
	Source string `json:"source"`
	// ValuesFiles are Kind/name:path, or Kind/namespace/name:path for a source in another namespace.
	ValuesFiles []string `json:"valuesFiles,omitempty"`
	// LastRun is nil if the controller has started none.
	LastRun    *Run        `json:"lastRun"`
	Conditions []Condition `json:"conditions"`
	Objects    []Node      `json:"objects"`
	Events     []Event     `json:"events"`
	// Checks are those of the last install or upgrade.
	Checks []Check `json:"checks"`
	// Orphans are left from earlier revisions.
	Orphans []Object `json:"orphans"`
	// Kept were let go, and not deleted, since they are protected.
	Kept []Kept `json:"kept"`
	// Deletions are the objects that the next upgrade would delete.
	Deletions []Object `json:"deletions"`
	// Omissions say what could not be found out, and why.
	Omissions []string `json:"omissions"`
}

// Run is the controller's latest run. Its name and engine are empty if its ReleaseRun can't be read.
type Run struct {
	Name   string            `json:"name"`
	Engine string            `json:"engine"`
	Phase  v1alpha1.RunPhase `json:"phase"`
	// Since is when it began, or when it ended if it has.
	Since metav1.Time `json:"since"`
}

// Condition is one of a HelmRelease's.
type Condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
	Since   metav1.Time            `json:"since"`
}

// Object is one of a release's.
type Object = drift.Ref

// Describe describes hr, which has had these events and runs.
func Describe(hr *helmv2.HelmRelease, events []Event, runs []v1alpha1.ReleaseRun) Detail {
	target := targetOf(hr)
	d := Detail{
		Release:          Brief(hr),
		ReleaseName:      target.Name,
		TargetNamespace:  target.Namespace,
		StorageNamespace: target.StorageNamespace,
		Source:           sourceOf(hr),
		ValuesFiles:      valuesFilesOf(hr),
		Conditions:       []Condition{},
		Objects:          []Node{},
		Events:           append([]Event{}, events...),
		Checks:           checksOf(hr, runs),
		Orphans:          []Object{},
		Kept:             []Kept{},
		Deletions:        []Object{},
		Omissions:        []string{},
	}
	if run := status.LastRun(hr); run.Phase != "" {
		d.LastRun = &Run{Phase: run.Phase, Since: metav1.NewTime(run.Since)}
		if record := releaserun.LastAttempt(runs); record != nil {
			d.LastRun.Name, d.LastRun.Engine = record.Name, record.Spec.Engine
		}
	}
	for _, c := range hr.Status.Conditions {
		if c.Type != status.LastRunCondition {
			d.Conditions = append(d.Conditions, Condition{c.Type, c.Status, c.Reason, c.Message, c.LastTransitionTime})
		}
	}
	if hr.Status.Inventory != nil {
		for _, entry := range hr.Status.Inventory.Entries {
			d.Objects = append(d.Objects, newNode(Object(decide.InventoryRef(entry))))
		}
	}
	return d
}

// targetOf returns the release that is installed, or else the one that is asked for.
func targetOf(hr *helmv2.HelmRelease) releaseref.Target {
	if recorded, ok := releaseref.RecordedTarget(hr); ok {
		return recorded
	}
	return releaseref.TargetOf(hr)
}

func valuesFilesOf(hr *helmv2.HelmRelease) (names []string) {
	for _, ref := range valuesfile.ValidRefs(hr) {
		names = append(names, ref.String())
	}
	return names
}

func sourceOf(hr *helmv2.HelmRelease) string {
	if inline := releaseref.InlineSource(&hr.Spec); inline != nil {
		return inline.URL
	}
	from, _ := releaseref.SourceOf(hr)
	return from.Kind + "/" + from.Namespace + "/" + from.Name
}

// Print lays the detail out for a person.
func (d Detail) Print(out *console.Console) {
	out.Heading("HelmRelease %s/%s", d.Namespace, d.Name)
	state, installed, run := d.state(), chart(d.Chart, d.ChartVersion), ""
	if state == unseenReason {
		// No condition says this.
		state += ": " + d.Message
	}
	if d.AppVersion != "" {
		installed += " (app " + d.AppVersion + ")"
	}
	if r := d.LastRun; r != nil {
		run = fmt.Sprintf("%s, %s ago", r.Phase, age(r.Since))
		if r.Name != "" {
			run = fmt.Sprintf("%s on %s: %s", r.Name, r.Engine, run)
		}
	}
	rows := [][]string{{"Ready", string(d.Ready)}, {"State", orDash(state)}}
	if d.Waiting != nil {
		rows = append(rows, []string{"Waits for", d.Waiting.String()})
	}
	rows = append(rows, []string{"Chart", orDash(installed)}, []string{"Source", d.Source})
	for _, file := range d.ValuesFiles {
		rows = append(rows, []string{"Values file", file})
	}
	out.Table(console.Table{Indent: "  ", Styles: styles, Rows: append(rows, [][]string{
		{"Release", fmt.Sprintf("%s/%s, stored in %s", d.TargetNamespace, d.ReleaseName, d.StorageNamespace)},
		{"Revision", orDash(number(d.Revision))},
		{"Last run", orDash(run)},
	}...)})

	var conditions [][]string
	for _, c := range d.Conditions {
		conditions = append(conditions, []string{c.Type + "=" + string(c.Status), c.Reason, age(c.Since), c.Message})
	}
	section(out, "Conditions", conditions)
	section(out, "Metric checks", checkRows(d.Checks))
	section(out, "Objects", treeRows(d.Objects, ""))
	section(out, "Left from earlier revisions", objectRows(d.Orphans))
	PrintKept(out, "Kept objects", d.Kept)
	section(out, "The next upgrade would delete", objectRows(d.Deletions))
	section(out, "Events", eventRows(d.Events))
}

func section(out *console.Console, title string, rows [][]string) {
	if len(rows) > 0 {
		out.Heading("\n%s", title)
		out.Table(console.Table{Indent: "  ", Styles: styles, Rows: rows})
	}
}
