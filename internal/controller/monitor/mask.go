package monitor

import (
	"context"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// maskedText is a text as the cluster has it, and as it may be shown.
type maskedText struct{ plain, masked string }

// mask takes the values of Secrets out of a text that may quote the cluster. They are never kept beyond a check.
func (c *check) mask(ctx context.Context, text string) string {
	if !c.maskerReady {
		if err := c.readSecrets(ctx); err != nil {
			return "The details are left out, as the values to mask in them can't be read: " + err.Error()
		}
		c.maskerReady = true
	}
	return c.masker.String(text)
}

// maskUnready is mask for a text that most polls of an unready release repeat. A repeat reads nothing.
func (c *check) maskUnready(ctx context.Context, text string) string {
	if text == c.lastMasked.plain {
		return c.lastMasked.masked
	}
	masked := c.mask(ctx, text)
	if c.maskerReady {
		c.lastMasked = maskedText{text, masked}
	}
	return masked
}

func (c *check) readSecrets(ctx context.Context) error {
	composed, err := c.helm.ComposeWithoutSources(ctx, c.Objects, 0)
	if err != nil {
		// Then every string in a record with values from a Secret counts as one of those.
		composed = values.Composed{FromSecret: true}
	}
	former, err := c.helm.FormerSecrets(ctx, composed, c.history)
	if err != nil {
		return err
	}
	c.masker.Add(append(former, composed.Secrets...)...)
	// This tells the masker of the Secrets that the chart makes.
	_, err = c.helm.Objects(ctx, c.revision.Number)
	return err
}

// keyLastAttempt keys a plain digest that Flux or an earlier version of helmrun has left in the status.
// The controller does that too, but not for a release that is suspended or blocked.
func (c *check) keyLastAttempt(ctx context.Context) {
	if !status.NeedsKeying(c.hr) {
		return
	}
	if composed, err := values.Compose(ctx, c.Objects, c.hr, 0); err == nil && composed.FromSecret {
		c.hr.Status.LastAttemptedConfigDigest = decide.KeyedDigest(composed.Key, c.hr.Status.LastAttemptedConfigDigest)
	}
}
