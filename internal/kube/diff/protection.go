package diff

import (
	"slices"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/protect"
)

// stays marks the line of a removed object that is not deleted.
const stays Action = "stays"

// Protection is what becomes of an object that leaves its release, where that is not a plain deletion.
type Protection struct {
	Outcome protect.Outcome `json:"outcome"`
	Reason  string          `json:"reason,omitempty"`
}

// Stays says whether the object leaves the release, and stays in the cluster.
func (c Change) Stays() bool { return c.Protection != nil && c.Protection.Outcome.Stays() }

// WithDecisions notes on each removed object what becomes of it. It adds those that no manifest shows as removed:
// what only a failed revision had, and the claims of a StatefulSet.
func WithDecisions(changes []Change, decisions []*protect.Decision) []Change {
	for _, d := range decisions {
		i := slices.IndexFunc(changes, func(c Change) bool { return c.Action == Removed && c.isOf(d.Ref) })
		if i < 0 {
			i = len(changes)
			changes = append(changes, Change{
				Action: Removed, APIVersion: d.APIVersion, Kind: d.Kind, Namespace: d.Namespace, Name: d.Name,
			})
		}
		if d.Outcome != protect.Delete {
			changes[i].Protection = &Protection{Outcome: d.Outcome, Reason: d.Reason}
		}
	}
	sortChanges(changes)
	return changes
}

// isOf allows for a custom kind that has no namespace, which manifests alone can't tell.
func (c Change) isOf(object kube.Ref) bool {
	ref := kube.Ref{APIVersion: c.APIVersion, Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}
	if object.Namespace == "" || ref.Namespace == "" {
		ref.Namespace = object.Namespace
	}
	return ref.ID() == object.ID()
}

func (p *Protection) note() string {
	switch {
	case p == nil:
		return ""
	case p.Outcome == protect.DeleteWithData:
		return " (deleted with its data, as that is allowed)"
	case p.Outcome == protect.KeepIfData:
		return " (kept if " + p.Reason + ")"
	}
	return " (kept, as " + p.Reason + ")"
}
