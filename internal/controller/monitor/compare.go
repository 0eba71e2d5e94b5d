package monitor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/release/status"
)

// otherVersion stands in for the digest of an object that was compared at another version than was read for its health.
// No object has that digest, so the next read leads to a comparison even if the object has been changed back.
const otherVersion = "other"

// comparison is what is known of a release's drift. It holds nothing for an object that simply matches its manifest.
type comparison struct {
	// complete says that every object has been compared since the last resync.
	complete bool
	// stale are the objects that must be compared again.
	stale  map[kube.ID]bool
	report drift.Report
	// retryAt is when the unchecked objects are next compared.
	retryAt time.Time
	// related is what else has been followed since the last resync, and relatedUnwatched says that not all can be.
	related          []kube.Ref
	relatedUnwatched bool

	drift       status.Drift
	correctable bool
}

// doubt has an object compared again.
func (c *comparison) doubt(id kube.ID) {
	if !c.complete {
		return
	}
	if c.stale == nil {
		c.stale = map[kube.ID]bool{}
	}
	c.stale[id] = true
}

// doubtFindings has all that has drifted or is unchecked compared again.
func (c *comparison) doubtFindings() {
	for _, object := range c.report.Objects {
		c.doubt(object.ID())
	}
	c.retryAt = time.Time{}
}

// beyondWatches says whether the outcome may well change with no event, as when a missing permission is granted.
func (c *comparison) beyondWatches() bool {
	return c.relatedUnwatched ||
		slices.ContainsFunc(c.report.Objects, func(o drift.Object) bool { return o.Obstacle != "" })
}

// compare brings c.compared up to date, and reports whether it could.
func (c *check) compare(ctx context.Context) bool {
	known := &c.compared
	c.doubtRelated()
	if len(known.report.Unchecked) > 0 {
		c.retryUnchecked()
	}
	if known.complete && len(known.stale) == 0 {
		return true
	}
	found, failed := c.helm.DriftOf(ctx, c.history, known.stale)
	if failed != nil && len(found.Unchecked) == 0 {
		// Nothing was compared, so what is stale stays so.
		known.drift, known.correctable = c.describe(ctx, found, failed), false
		c.requeueAfter(c.Poll)
		return true
	}
	if found.Drifted() {
		// An action that has begun meanwhile makes differences that are no drift.
		if now, err := c.helm.History(ctx, c.Objects, nil); err != nil || !slices.Equal(now, c.history) {
			c.requeueAfter(settleDelay)
			return false
		}
	}
	for i, state := range c.states {
		if version, compared := found.Versions[drift.Ref(state.Ref)]; compared && version != state.Version {
			c.states[i].Digest = otherVersion
		}
	}
	known.report = known.report.Update(found, known.stale)
	known.drift, known.correctable = c.describe(ctx, known.report, known.report.Err()), known.report.Correctable()
	if len(found.Unchecked) > 0 && !c.now.Before(known.retryAt) {
		known.retryAt = c.now.Add(c.Poll)
	}
	if len(known.report.Unchecked) > 0 {
		c.requeueAfter(known.retryAt.Sub(c.now))
	}
	c.followRelated(ctx)
	known.complete, known.stale = true, nil
	return true
}

// retryUnchecked polls. No watch sees the end of a missing right, or of a webhook's outage.
func (c *check) retryUnchecked() {
	if wait := c.compared.retryAt.Sub(c.now); wait > 0 {
		c.requeueAfter(wait)
		return
	}
	for _, object := range c.compared.report.Unchecked {
		c.compared.doubt(object.ID())
	}
}

// followRelated watches what can change the outcome while the release's objects stay the same: the objects of earlier
// revisions, admission and autoscalers. Until a resync it only adds, so that each edit does not open watches anew.
func (c *check) followRelated(ctx context.Context) {
	known := &c.compared
	related := map[kube.Ref]bool{}
	for _, ref := range known.related {
		related[ref] = true
	}
	for _, ref := range known.report.Dropped {
		related[kube.Ref(ref)] = true
	}
	for _, object := range known.report.Influenced {
		for _, kind := range object.Kinds() {
			related[kind] = true
		}
	}
	switch {
	case c.isRemote() || len(related) == 0:
		c.objectWatcher.ForgetRelated(c.key)
	case len(related) > len(known.related):
		known.related = slices.Collect(maps.Keys(related))
		c.objectWatcher.FollowRelated(ctx, c.key, known.related)
	}
}

// doubtRelated has the objects compared again on which a change of a related object bears.
func (c *check) doubtRelated() {
	known := &c.compared
	changed, unwatched := c.objectWatcher.RelatedChanged(c.key)
	known.relatedUnwatched = len(unwatched) > 0
	if len(changed) == 0 {
		return
	}
	for _, ref := range known.report.Dropped {
		if changed[kube.Ref(ref)] {
			known.doubt(ref.ID())
		}
	}
	for _, object := range known.report.Influenced {
		if slices.ContainsFunc(object.Kinds(), func(kind kube.Ref) bool { return changed[kind] }) {
			known.doubt(object.ID())
		}
	}
}

// describe words the Drifted condition. failed is why the report is incomplete, if it is.
func (c *check) describe(ctx context.Context, report drift.Report, failed error) status.Drift {
	var told []string
	reason := status.DriftUnknownReason
	if report.Drifted() {
		reason = helmv2.DriftDetectedReason
		told = append(told,
			fmt.Sprintf("The cluster differs from revision %d: %s", c.revision.Number, report.Summary()))
	}
	if failed != nil {
		told = append(told, "The comparison is incomplete: "+failed.Error())
	}
	if len(told) == 0 {
		return status.Drift{
			Reason:  helmv2.NoDriftDetectedReason,
			Message: fmt.Sprintf("The cluster matches revision %d", c.revision.Number),
		}
	}
	return status.Drift{Reason: reason, Message: c.mask(ctx, strings.Join(told, ". "))}
}
