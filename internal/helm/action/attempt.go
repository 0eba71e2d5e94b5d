package action

import (
	"context"
	"slices"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// RekeyLastAttempt keeps a failed release's counters when a Secret comes back with the same data and a new UID,
// as after a restore. The keyed digest in the status has then changed, and only Helm's records show that the
// values have not.
func (r Release) RekeyLastAttempt(ctx context.Context, want decide.Desired, history decide.History) error {
	status := &r.Object.Status
	failed := status.InstallFailures+status.UpgradeFailures > 0
	rekeyed := decide.IsKeyed(status.LastAttemptedConfigDigest) &&
		status.LastAttemptedConfigDigest != want.PublicDigest()
	attempt := history.BadRevision()
	if !failed || !rekeyed || attempt.Number == 0 {
		return nil
	}
	digest := attempt.Labels.Values
	if !attempt.Labelled() {
		// Flux's rollback has no labels to tell it from the attempt that it follows.
		newest := history[:min(len(history), 2)]
		if i := slices.IndexFunc(newest, func(r decide.Revision) bool { return r.State == decide.Failed }); i >= 0 {
			attempt = newest[i]
		}
		config, err := r.Values(ctx, attempt.Number)
		if err != nil {
			return err
		}
		digest = decide.ShortDigest(values.Digest(config))
	}
	if digest == decide.ShortDigest(want.Values) {
		status.LastAttemptedConfigDigest = want.PublicDigest()
	}
	return nil
}
