package monitor

import (
	"context"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// wording is a text as the cluster has it, and as it may be shown.
type wording struct{ plain, masked string }

// mask takes the values of Secrets out of a text that may quote the cluster. They are never kept beyond a visit.
func (v *check) mask(ctx context.Context, text string) string {
	if !v.maskerReady {
		if err := v.readSecrets(ctx); err != nil {
			return "The details are left out, as the values to mask in them can't be read: " + err.Error()
		}
		v.maskerReady = true
	}
	return v.masker.String(text)
}

// maskUnready is mask for a text that most polls of an unready release repeat. A repeat reads nothing.
func (v *check) maskUnready(ctx context.Context, text string) string {
	if text == v.told.plain {
		return v.told.masked
	}
	masked := v.mask(ctx, text)
	if v.maskerReady {
		v.told = wording{text, masked}
	}
	return masked
}

func (v *check) readSecrets(ctx context.Context) error {
	composed, err := values.Compose(ctx, v.Objects, v.hr, 0)
	if err != nil {
		// Then every string in a record with values from a Secret counts as one of those.
		composed = values.Composed{FromSecret: true}
	}
	former, err := v.helm.FormerSecrets(ctx, composed, v.history)
	if err != nil {
		return err
	}
	v.masker.Add(append(former, composed.Secrets...)...)
	// This tells the masker of the Secrets that the chart makes.
	_, err = v.helm.Objects(ctx, v.revision.Number)
	return err
}

// keyLastAttempt keys a plain digest that Flux or an earlier version of helmrun has left in the status.
// The controller does that too, but not for a release that is suspended or blocked.
func (v *check) keyLastAttempt(ctx context.Context) {
	if !status.NeedsKeying(v.hr) {
		return
	}
	if composed, err := values.Compose(ctx, v.Objects, v.hr, 0); err == nil && composed.FromSecret {
		v.hr.Status.LastAttemptedConfigDigest = decide.KeyedDigest(composed.Key, v.hr.Status.LastAttemptedConfigDigest)
	}
}
