package monitor

import (
	"context"

	"github.com/helmrun/helmrun/internal/kube/health"
)

func (c *check) isRemote() bool { return c.hr.Spec.KubeConfig != nil }

// readObjects brings states up to date. Between resyncs it reads only the objects that have changed, and those that
// are due to be polled.
func (c *check) readObjects(ctx context.Context) error {
	whole := !c.now.Before(c.resyncAt())
	if whole {
		if err := c.beginResync(ctx); err != nil {
			return err
		}
	}
	changed, unwatched := c.objectWatcher.Changed(c.key)
	pollsUnready, pollsUnwatched := !c.now.Before(c.schedule.unreadyAt), !c.now.Before(c.schedule.unwatchedAt)
	if pollsUnready {
		c.schedule.unreadyAt = c.now.Add(c.Poll / unreadyPollFactor)
	}
	if pollsUnwatched {
		c.schedule.unwatchedAt = c.now.Add(c.Poll)
	}
	if pollsUnwatched && len(unwatched) > 0 && !whole {
		// Their kind may be served by now.
		c.objectWatcher.Follow(ctx, c.key, c.refs())
	}

	var (
		places []int
		stale  []health.Ref
	)
	for i, state := range c.states {
		polled := pollsUnready && !state.Ready || pollsUnwatched && (unwatched[state.Ref] || state.Unlabelled)
		if whole || c.isRemote() || changed[state.Ref] || polled {
			places, stale = append(places, i), append(stale, state.Ref)
		}
	}
	fresh, err := c.helm.Check(ctx, stale)
	for i, state := range fresh {
		// Whether an object that stays missing can be created depends on whether its kind is served.
		kindMayDiffer := state.Version == "" && (changed[state.Ref] || unwatched[state.Ref])
		if state.Digest != c.states[places[i]].Digest || kindMayDiffer {
			c.compared.doubt(state.ID())
		}
		c.states[places[i]] = state
	}

	for _, state := range c.states {
		if c.isRemote() || unwatched[state.Ref] || state.Unlabelled {
			c.requeueAfter(c.schedule.unwatchedAt.Sub(c.now))
			break
		}
	}
	return err
}

// beginResync forgets what is known of the objects, and has them watched.
func (c *check) beginResync(ctx context.Context) (err error) {
	refs := c.refs()
	if c.states == nil {
		if refs, err = c.helm.Objects(ctx, c.revision.Number); err != nil {
			return err
		}
	}
	c.states, c.compared, c.lastMasked = make([]health.State, len(refs)), comparison{}, maskedText{}
	for i, ref := range refs {
		c.states[i].Ref = ref
	}
	c.schedule.noteResync(c.now)
	if c.isRemote() {
		c.objectWatcher.Forget(c.key)
	} else {
		c.objectWatcher.Follow(ctx, c.key, refs)
	}
	return nil
}

func (c *check) refs() []health.Ref {
	refs := make([]health.Ref, len(c.states))
	for i, state := range c.states {
		refs[i] = state.Ref
	}
	return refs
}
