package preview

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/preflight"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Difference is what happens to one release.
type Difference struct {
	Namespace   string        `json:"namespace"`
	Name        string        `json:"name"`
	Action      diff.Action   `json:"action"`
	ChartBefore string        `json:"chartBefore,omitempty"`
	ChartAfter  string        `json:"chartAfter,omitempty"`
	Objects     []diff.Change `json:"objects"`
	// NewRevision says that a release which is installed gets a new revision, whether or not an object changes.
	NewRevision bool `json:"newRevision,omitempty"`
	// Notes tell of changes whose effect on the objects can't be shown.
	Notes []string `json:"notes,omitempty"`
	// Reinstall says that the release is uninstalled and installed anew.
	Reinstall bool `json:"reinstall,omitempty"`
	// DataAtRisk are the claims, as Kind/name, that stall the change if they are bound.
	DataAtRisk []string `json:"dataAtRisk,omitempty"`
	// Preflight is what the cluster says to a dry run of the change. Refused says that its problems stop the release.
	Preflight *preflight.Report `json:"preflight,omitempty"`
	Refused   bool              `json:"refused,omitempty"`
}

// Compare returns the releases that differ between two places.
// One that fails on either side is left out, and Close tells of it.
func (s *Session) Compare(ctx context.Context, before, after Location) ([]*Difference, error) {
	base, head, err := s.walkBoth(ctx, before, after)
	if err != nil {
		return nil, err
	}
	s.report(base)
	s.report(head)
	return each(ctx, s.choose(head, base), func(key client.ObjectKey) *Difference {
		old, now := s.prepare(ctx, base, key), s.prepare(ctx, head, key)
		if old == nil && base.repo.MayHide(key) || now == nil && head.repo.MayHide(key) || same(ctx, old, now) {
			return nil
		}
		return compareJobs(ctx, old, now)
	})
}

// compareJobs takes nil for a side that lacks the release.
func compareJobs(ctx context.Context, old, now *job) *Difference {
	if now != nil {
		now.warn()
	}
	failed := false
	for _, j := range []*job{old, now} {
		failed = j != nil && j.fail(j.fetch(ctx)) || failed
	}
	switch {
	case failed:
		return nil
	case old == nil:
		return now.added(ctx)
	case now == nil:
		return old.removed(ctx)
	}
	return changed(ctx, old, now)
}

// renderFor renders for the comparison of an install or an upgrade.
func (j *job) renderFor(ctx context.Context, actionType decide.ActionType) ([]object, error) {
	in, err := j.input()
	if err != nil {
		return nil, err
	}
	if actionType != decide.Install {
		in = j.asUpgrade(in)
	}
	return renderMarked(ctx, in, j.renderWiped)
}

func (j *job) added(ctx context.Context) *Difference {
	objects, err := j.renderFor(ctx, decide.Install)
	if j.fail(err) {
		return nil
	}
	changes := diff.Compare(diff.Side{}, j.sideOf(objects), j.scope(decide.Install))
	d := j.difference(diff.Added, append(j.crdChanges(nil, objects, decide.Install), changes...))
	d.ChartAfter = j.masked(j.chart.name)
	return d
}

func (j *job) removed(ctx context.Context) *Difference {
	objects, err := j.renderFor(ctx, decide.Install)
	if j.fail(err) {
		return nil
	}
	d := j.difference(diff.Removed, j.uninstallChanges(objects, j.target))
	d.ChartBefore = j.masked(j.chart.name)
	j.markData(d, j.hr, installed{target: j.target, objects: objects}, installed{})
	return d
}

// uninstallChanges leaves out the CRDs of crds/, which Helm never removes.
func (j *job) uninstallChanges(objects []object, target releaseref.Target) []diff.Change {
	side := j.sideOf(objects)
	scope := diff.Scope{Namespace: target.Namespace, Events: action.EventsOf(j.hr, decide.Uninstall)}
	return diff.Compare(side, diff.Side{Hooks: side.Hooks}, scope)
}

// changed returns nil for a change that does nothing.
func changed(ctx context.Context, old, now *job) *Difference {
	before := installed{target: old.target, chartName: old.chartName()}
	after := installed{target: now.target, chartName: now.chartName()}
	next := actionBetween(old, now)
	if whyReinstall(now.hr, before, after) != "" {
		next = plannedAction{actionType: decide.Install}
	}
	if next.actionType == decide.None {
		return nil
	}
	var ok bool
	if before.objects, after.objects, ok = renderBoth(ctx, old, now, next.actionType); !ok {
		return nil
	}
	d := now.difference(diff.Changed, append(
		now.crdChanges(before.objects, after.objects, next.actionType),
		diff.Compare(old.sideOf(before.objects), now.sideOf(after.objects), now.scope(next.actionType))...,
	))
	d.ChartBefore, d.ChartAfter = old.masked(old.chart.name), now.masked(now.chart.name)
	for _, name := range changedUnread(old, now) {
		d.Notes = append(d.Notes, now.masked("the encrypted values in "+name+" changed"))
	}
	return now.conclude(d, next, before, after)
}

// renderBoth renders both sides as for actionType, and reports any failure.
func renderBoth(ctx context.Context, old, now *job, actionType decide.ActionType) (before, after []object, ok bool) {
	before, oldErr := old.renderFor(ctx, actionType)
	after, newErr := now.renderFor(ctx, actionType)
	err := errors.Join(oldErr, newErr)
	if err != nil && actionType != decide.Install && !errors.Is(err, render.ErrLimit) {
		// Some charts refuse an upgrade unless lookup finds their passwords.
		if before, after, ok = renderBoth(ctx, old, now, decide.Install); ok {
			now.session.warnf("%s", now.say("it is compared as a first install renders it, since it does not render "+
				"as an upgrade without a cluster. To see the upgrade, use --live"))
		}
		return before, after, ok
	}
	oldFailed, newFailed := old.fail(oldErr), now.fail(newErr)
	return before, after, !oldFailed && !newFailed
}

func (j *job) scope(actionType decide.ActionType) diff.Scope {
	return diff.Scope{Namespace: j.target.Namespace, Events: action.EventsOf(j.hr, actionType)}
}

func (j *job) difference(what diff.Action, changes []diff.Change) *Difference {
	key := j.shown()
	objects := append([]diff.Change{}, changes...)
	return &Difference{Namespace: key.Namespace, Name: key.Name, Action: what, Objects: objects}
}
