package action

import (
	"context"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// examineHold sets SinceBadRevision on a hold that has nothing but a key, once the desired state has another.
// The key can't tell a fix from a rotated Secret, so the records' values have to.
func (r Release) examineHold(ctx context.Context, history decide.History, in *Input) error {
	history, held := history.NewestHold()
	if !held || in == nil || !decide.HasReferences(r.Object) {
		return nil
	}
	hold, bad := history.Last().Labels, history.BadRevision()
	if hold.HeldOff.Sources.Known() || in.Want.Is(r.Object, hold.Hold) || bad.Number == 0 {
		return nil
	}
	record, err := r.record(ctx, bad.Number)
	if err != nil {
		return err
	}
	restored, err := r.Values(ctx, history.Last().Number)
	if err != nil {
		return err
	}
	changes := in.Values.ChangesSince(r.Object, record.Config, restored)

	badValues := values.Digest(record.Config)
	switch want := in.Want.Labels(r.Object); {
	case decide.Desired{Chart: in.Want.Chart, Values: badValues}.Is(r.Object, hold.Hold):
		// With the bad revision's values the key would fit, so only the values have changed.
	case bad.Labelled():
		sameChart := want.Chart == bad.Labels.Chart && want.PostRender == bad.Labels.PostRender
		changes.Fix = changes.Fix || !sameChart || want.Namespace != bad.Labels.Namespace
	default:
		// Such a record does not show its post-renderers. If all else is as it was, they are what has changed.
		sameChart := record.Chart.Name() == in.Want.Chart.Name &&
			in.Want.Chart.HasVersion(record.Chart.Metadata.Version)
		changes.Fix = changes.Fix || !sameChart || in.Want.Values == badValues
	}
	history[0].SinceBadRevision = &changes
	return nil
}
