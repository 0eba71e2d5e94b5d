package probe

import (
	"context"

	"github.com/helmrun/helmrun/internal/redact"
	"github.com/helmrun/helmrun/internal/values"
)

// wording is a text as the cluster has it, and as it may be shown.
type wording struct{ plain, masked string }

// mask takes the values of Secrets out of a text that may quote the cluster. They are never kept beyond a visit.
func (v *visit) mask(ctx context.Context, text string) string {
	if v.masker == nil {
		var err error
		if v.masker, err = v.newMasker(ctx); err != nil {
			return "The details are left out, as the values to mask in them can't be read: " + err.Error()
		}
	}
	return v.masker.String(text)
}

// maskUnready is mask for a text that most polls of an unready release repeat. A repeat reads nothing.
func (v *visit) maskUnready(ctx context.Context, text string) string {
	if text == v.told.plain {
		return v.told.masked
	}
	masked := v.mask(ctx, text)
	if v.masker != nil {
		v.told = wording{text, masked}
	}
	return masked
}

func (v *visit) newMasker(ctx context.Context) (*redact.Masker, error) {
	composed, err := values.Compose(ctx, v.Objects, v.hr, 0)
	if err != nil {
		// Then every string in a record with values from a Secret counts as one of those.
		composed = values.Composed{FromSecret: true}
	}
	masker := redact.New(composed.Secrets...)
	helm := v.helm
	helm.Conceal = masker.Add
	former, err := helm.FormerSecrets(ctx, composed, v.history)
	if err != nil {
		return nil, err
	}
	masker.Add(former...)
	// This tells Conceal of the Secrets that the chart makes.
	if _, err := helm.Objects(ctx, v.revision.Number); err != nil {
		return nil, err
	}
	return masker, nil
}
