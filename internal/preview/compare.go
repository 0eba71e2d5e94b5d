package preview

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/diff"
)

// maxRounds is how often a release is rendered to tell what it makes at random.
const maxRounds = 3

// Difference is what happens to one release.
type Difference struct {
	Namespace   string        `json:"namespace"`
	Name        string        `json:"name"`
	Action      diff.Action   `json:"action"`
	ChartBefore string        `json:"chartBefore,omitempty"`
	ChartAfter  string        `json:"chartAfter,omitempty"`
	Objects     []diff.Change `json:"objects"`
	// Notes tell of changes whose effect on the objects can't be shown.
	Notes []string `json:"notes,omitempty"`
	// Reinstall says that the release is uninstalled and installed anew.
	Reinstall bool `json:"reinstall,omitempty"`
	// DataAtRisk are the claims, as Kind/name, that stall the change if they are bound.
	DataAtRisk []string `json:"dataAtRisk,omitempty"`
}

// Compare returns the releases that differ between two places. One that fails on either side is left out, and Close tells of it.
func (s *Session) Compare(ctx context.Context, before, after Place) ([]*Difference, error) {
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
	var samples [2]sample
	failed := false
	for i, j := range []*job{old, now} {
		if j != nil {
			samples[i] = sample{job: j, render: func() ([]object, error) { return j.renderWiped(ctx, true) }}
			failed = j.fail(j.fetch(ctx)) || !samples[i].add() || failed
		}
	}
	if failed {
		return nil
	}
	before, after := &samples[0], &samples[1]
	if old == nil || now == nil {
		return lone(before, after)
	}
	var changes []diff.Change
	for round := 1; ; round++ {
		changes = diff.Objects(plain(before.objects), plain(after.objects), now.target.Namespace)
		if len(changes) == 0 || round == maxRounds || round > 1 && !diff.HoldsRandom(changes) {
			break
		}
		if round == maxRounds-1 {
			now.awaitTick(ctx)
		}
		if !before.add() || !after.add() {
			return nil
		}
	}
	d := now.difference(diff.Changed, now.upgraded(changes, before.objects, after.objects))
	d.ChartBefore, d.ChartAfter = old.masked(old.chart.name), now.masked(now.chart.name)
	now.markData(d, now.hr,
		installed{old.target, old.chartName(), before.objects},
		installed{now.target, now.chartName(), after.objects})
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(old.unread)), maps.Keys(now.unread))))) {
		if old.unread[name] != now.unread[name] {
			d.Notes = append(d.Notes, now.masked("the encrypted values in "+name+" changed"))
		}
	}
	if len(d.Objects)+len(d.Notes) == 0 {
		return nil
	}
	return d
}

// lone describes a release that only one side has.
func lone(before, after *sample) *Difference {
	if after.job != nil {
		d := after.job.difference(diff.Added, diff.Objects(nil, plain(after.objects), after.job.target.Namespace))
		d.ChartAfter = after.job.masked(after.job.chart.name)
		return d
	}
	d := before.job.difference(diff.Removed, diff.Objects(plain(uninstalled(before.objects)), nil, before.job.target.Namespace))
	d.ChartBefore = before.job.masked(before.job.chart.name)
	before.job.markData(d, before.job.hr, installed{target: before.job.target, objects: before.objects}, installed{})
	return d
}

// uninstalled leaves out the CRDs of crds/, which Helm never removes.
func uninstalled(objects []object) []object {
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return o.template == "" })
}

func (j *job) difference(action diff.Action, changes []diff.Change) *Difference {
	key := j.shown()
	return &Difference{Namespace: key.Namespace, Name: key.Name, Action: action, Objects: append([]diff.Change{}, changes...)}
}

// upgraded drops the changes to crds/ that an upgrade would not make, and warns of those that a user may expect.
func (j *job) upgraded(changes []diff.Change, before, after []object) []diff.Change {
	policy := j.hr.GetUpgrade().CRDs
	return slices.DeleteFunc(changes, func(c diff.Change) bool {
		among := after
		if c.Action == diff.Removed {
			among = before
		}
		if c.Kind != crdKind || !slices.ContainsFunc(among, func(o object) bool { return o.template == "" && o.GetName() == c.Name }) {
			return false
		}
		if c.Action != diff.Removed && (policy == helmv2.CreateReplace || c.Action == diff.Added && policy != helmv2.Skip) {
			return false
		}
		if c.Action != diff.Removed {
			j.session.warnf("%s", j.say(fmt.Sprintf("the chart's CRD %s differs, and an upgrade leaves it as it is. To apply it, set spec.upgrade.crds to %s",
				c.Name, helmv2.CreateReplace)))
		}
		return true
	})
}

// sample is a release's objects, with diff.Random wherever its renders so far have differed.
type sample struct {
	job     *job
	render  func() ([]object, error)
	objects []object
	begun   bool
}

// add renders once more, and reports any failure.
func (s *sample) add() bool {
	objects, err := s.render()
	if s.job.fail(err) {
		return false
	}
	if !s.begun {
		s.objects, s.begun = objects, true
		return true
	}
	for i, other := range pair(s.objects, objects) {
		if other != nil {
			diff.Blend(s.objects[i].Object, other, diff.Random)
		}
	}
	return true
}

// awaitTick lets the next render see another second than those before it, if the chart looks at the time.
func (j *job) awaitTick(ctx context.Context) {
	if loaded, err := j.chart.load(); err != nil || !readsClock(loaded) {
		return
	}
	select {
	case <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
	case <-ctx.Done():
	}
}
