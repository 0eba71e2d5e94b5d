package describe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/ui/console"
)

const recentEvents = 10

// Event is one that was recorded on a HelmRelease.
type Event struct {
	Time    metav1.Time `json:"time"`
	Type    string      `json:"type"`
	Reason  string      `json:"reason"`
	Message string      `json:"message"`
}

// Events returns an object's most recent events, oldest first.
func Events(ctx context.Context, cluster client.Reader, object client.Object) ([]Event, error) {
	var list corev1.EventList
	err := cluster.List(
		ctx,
		&list,
		client.InNamespace(object.GetNamespace()),
		client.MatchingFields{"involvedObject.uid": string(object.GetUID())},
	)
	if err != nil {
		return nil, fmt.Errorf("listing the events of %s: %w", client.ObjectKeyFromObject(object), err)
	}
	// Times are in whole seconds, but a name ends in nanoseconds.
	slices.SortFunc(list.Items, func(a, b corev1.Event) int {
		return cmp.Or(timeOf(a).Compare(timeOf(b).Time), cmp.Compare(a.Name, b.Name))
	})
	var events []Event
	for _, e := range list.Items[max(0, len(list.Items)-recentEvents):] {
		events = append(events, Event{Time: timeOf(e), Type: e.Type, Reason: e.Reason, Message: e.Message})
	}
	return events, nil
}

func timeOf(e corev1.Event) metav1.Time {
	switch {
	case e.Series != nil:
		return metav1.Time(e.Series.LastObservedTime)
	case !e.LastTimestamp.IsZero():
		return e.LastTimestamp
	}
	return e.CreationTimestamp
}

// PrintEvents prints a row for each event.
func PrintEvents(out *console.Console, events []Event) {
	out.Table(
		console.Table{Styles: styles, Header: []string{"AGE", "TYPE", "REASON", "MESSAGE"}, Rows: eventRows(events)},
	)
}

func eventRows(events []Event) [][]string {
	var rows [][]string
	for _, e := range events {
		rows = append(rows, []string{age(e.Time), e.Type, e.Reason, e.Message})
	}
	return rows
}
