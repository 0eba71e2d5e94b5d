package action

import (
	"context"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Compare returns how the objects and hooks of one revision differ from those of another.
// It hides whatever either made of a Secret's value. now are the desired values.
func (r Release) Compare(
	ctx context.Context, history decide.History, from, to int, now values.Composed,
) ([]diff.Change, error) {
	before, err := r.record(ctx, from)
	if err != nil {
		return nil, err
	}
	after, err := r.record(ctx, to)
	if err != nil {
		return nil, err
	}
	var events []string
	for _, hook := range slices.Concat(before.Hooks, after.Hooks) {
		for _, event := range hook.Events {
			events = append(events, event.String())
		}
	}
	slices.Sort(events)
	events = slices.Compact(events)
	changes, err := r.recordChanges(ctx, now, history, before, after, events)
	changes = slices.DeleteFunc(changes, func(change diff.Change) bool { return change.Action == diff.Unchanged })
	return append(changes, r.hooksOnlyBefore(before, after, events)...), err
}

// hooksOnlyBefore names the hooks that after lacks. The diff of an action has none, since they will not run.
func (r Release) hooksOnlyBefore(before, after *helmrelease.Release, events []string) []diff.Change {
	backwards := diff.Compare(
		diff.Side{Hooks: r.hooksToCompare(after.Hooks)},
		diff.Side{Hooks: r.hooksToCompare(before.Hooks)},
		diff.Scope{Namespace: before.Namespace, Events: events},
	)
	var dropped []diff.Change
	for _, change := range backwards {
		if change.Action == diff.Added {
			change.Action, change.Fields, change.Hidden = diff.Removed, nil, false
			dropped = append(dropped, change)
		}
	}
	return dropped
}
