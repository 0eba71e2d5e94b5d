package status

import (
	"fmt"
	"strings"

	"github.com/helmrun/helmrun/internal/kube/protect"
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
