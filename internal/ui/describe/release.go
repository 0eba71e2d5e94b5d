// Package describe describes HelmReleases for people and for programs. The JSON of its types is promised:
// every field is always there, and a list is never null.
package describe

import (
	"cmp"
	"strconv"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/suspension"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Release is a HelmRelease in brief.
type Release struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Ready is Unknown while the condition is about an earlier spec.
	Ready     metav1.ConditionStatus `json:"ready"`
	Reason    string                 `json:"reason"`
	Message   string                 `json:"message"`
	Suspended bool                   `json:"suspended"`
	Stalled   bool                   `json:"stalled"`
	// Waiting is nil if the release waits for nothing.
	Waiting *status.Wait `json:"waiting"`
	// Chart, ChartVersion, AppVersion and Revision are those of the newest revision.
	Chart        string      `json:"chart"`
	ChartVersion string      `json:"chartVersion"`
	AppVersion   string      `json:"appVersion"`
	Revision     int         `json:"revision"`
	Created      metav1.Time `json:"created"`
}

// unseenReason stands in for the reason of a spec that no controller has answered.
const unseenReason = "Pending"

// Brief describes hr.
func Brief(hr *helmv2.HelmRelease) Release {
	ready := status.Ready(hr)
	r := Release{
		Namespace: hr.Namespace, Name: hr.Name, Created: hr.CreationTimestamp, Suspended: hr.Spec.Suspend,
		Ready: ready.Status, Reason: ready.Reason, Message: ready.Message,
		Stalled: meta.IsStatusConditionTrue(hr.Status.Conditions, fluxmeta.StalledCondition),
		Waiting: status.Waiting(hr),
	}
	if ready.ObservedGeneration != hr.Generation && hr.Status.ObservedGeneration != hr.Generation && !r.Suspended {
		r.Ready, r.Reason, r.Stalled = metav1.ConditionUnknown, unseenReason, false
		r.Message = "No controller has taken up this spec yet"
	}
	if latest := hr.Status.History.Latest(); latest != nil {
		r.Chart, r.ChartVersion = latest.ChartName, latest.ChartVersion
		r.AppVersion, r.Revision = latest.AppVersion, latest.Version
	}
	return r
}

func (r Release) state() string {
	switch {
	case r.Suspended:
		return "Suspended"
	case r.Stalled && r.Reason == string(decide.Held):
		return r.Reason
	case r.Stalled:
		return "Stalled"
	}
	return r.Reason
}

// summary is the message, or the terms of a suspension that has any.
func (r Release) summary() string {
	if !r.Suspended || r.Waiting == nil {
		return r.Message
	}
	terms := suspension.Terms{Reason: r.Waiting.Reason}
	if r.Waiting.Until != nil {
		terms.Until = r.Waiting.Until.Time
	}
	if terms == (suspension.Terms{}) {
		return r.Message
	}
	return "Suspended" + terms.Clause()
}

var styles = map[string]console.Style{
	"True":        console.Good,
	"False":       console.Bad,
	"Unknown":     console.Notable,
	"Stalled":     console.Bad,
	"Held":        console.Notable,
	"Suspended":   console.Notable,
	"Warning":     console.Notable,
	"deployed":    console.Good,
	"failed":      console.Bad,
	"Current":     console.Good,
	"InProgress":  console.Notable,
	"Terminating": console.Notable,
	"Failed":      console.Bad,
	"Passed":      console.Good,
	"NotFound":    console.Bad,
	"modified":    console.Bad,
	"missing":     console.Bad,
}

// PrintReleases prints a row for each release.
func PrintReleases(out *console.Console, releases []Release, withNamespace bool) {
	first := 1
	if withNamespace {
		first = 0
	}
	table := console.Table{
		Styles: styles,
		Header: []string{"NAMESPACE", "NAME", "READY", "STATE", "CHART", "REVISION", "AGE", "MESSAGE"}[first:],
	}
	for _, r := range releases {
		table.Rows = append(table.Rows, []string{
			r.Namespace, r.Name, string(r.Ready), r.state(), chart(r.Chart, r.ChartVersion), number(r.Revision),
			age(r.Created), console.FirstLine(r.summary()),
		}[first:])
	}
	out.Table(table)
}

func chart(name, version string) string {
	if name == "" {
		return ""
	}
	return name + "@" + version
}

func number(revision int) string {
	if revision == 0 {
		return ""
	}
	return strconv.Itoa(revision)
}

func age(of metav1.Time) string {
	if of.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(time.Since(of.Time), 0))
}

func orDash(text string) string { return cmp.Or(text, "-") }
