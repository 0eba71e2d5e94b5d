package release

import (
	"context"
	"slices"

	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/values"
)

// RekeyLastAttempt keeps a failed release's counters when a Secret comes back with the same data and a new UID,
// as after a restore. The keyed digest in the status has then changed, and only Helm's records show that the
// values have not.
func (r Release) RekeyLastAttempt(ctx context.Context, want plan.Desired, history plan.History) error {
	status := &r.Object.Status
	failed := status.InstallFailures+status.UpgradeFailures > 0
	rekeyed := plan.IsKeyed(status.LastAttemptedConfigDigest) && status.LastAttemptedConfigDigest != want.PublicDigest()
	attempt := history.BadRevision()
	if !failed || !rekeyed || attempt.Number == 0 {
		return nil
	}
	digest := attempt.Stamp.Values
	if !attempt.Stamped() {
		// Flux's rollback has no stamp to tell it from the attempt that it follows.
		newest := history[:min(len(history), 2)]
		if i := slices.IndexFunc(newest, func(r plan.Revision) bool { return r.State == plan.Failed }); i >= 0 {
			attempt = newest[i]
		}
		config, err := r.Values(ctx, attempt.Number)
		if err != nil {
			return err
		}
		digest = plan.ShortDigest(values.Digest(config))
	}
	if digest == plan.ShortDigest(want.Values) {
		status.LastAttemptedConfigDigest = want.PublicDigest()
	}
	return nil
}
