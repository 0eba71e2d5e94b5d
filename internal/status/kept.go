package status

import (
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"

	"github.com/helmrun/helmrun/internal/protect"
)

// DataKeptReason is that of the event for objects that an action has not deleted, since they are protected.
const DataKeptReason = "DataKept"

// KeptEvents returns the event that names the objects which a release has kept, if there are any.
func KeptEvents(release string, kept []protect.Kept) []Event {
	if len(kept) == 0 {
		return nil
	}
	sentences := make([]string, len(kept))
	for i, object := range kept {
		sentences[i] = fmt.Sprintf("Release %s has let go of %s, which is kept, as %s. To delete it: %s",
			release, object.Ref, object.Reason, object.Command())
	}
	return []Event{{Warning: true, Reason: DataKeptReason, Message: strings.Join(sentences, "\n")}}
}

// DataAtRisk says whether hr's last run stopped because its change would have left data behind.
func DataAtRisk(hr *helmv2.HelmRelease) bool {
	stalled := get(hr, fluxmeta.StalledCondition)
	return stalled != nil && stalled.Reason == string(protect.DataAtRisk)
}
