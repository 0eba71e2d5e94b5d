package releaseset

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// maxHistory is how many revisions a set can be rolled back to, the present one included.
const maxHistory = 10

// Hold is a rollback, which lasts until the set's latest revision might be a fix for From.
type Hold struct{ To, From string }

func (h Hold) String() string { return h.To + "@" + h.From }

// HoldOf reads a set's hold, whether or not that still applies.
func HoldOf(set *v1alpha1.HelmReleaseSet) (Hold, bool) {
	text, held := set.Annotations[v1alpha1.HoldAnnotation]
	to, from, _ := strings.Cut(text, "@")
	return Hold{to, from}, held
}

// Applies says whether the hold keeps off the latest revision. revisions has those that are stored, by ID.
//
// Another chart or template lifts it. A change inside a ConfigMap, Secret or values file lifts it only if that
// differed between From and To: otherwise the rotation of a password would ship the bad revision again.
// A Secret counts only if nothing but Secrets differed, as it may have been rotated in between by chance.
func (h Hold) Applies(latestID string, revisions map[string]*Revision) bool {
	if h.To == "" || h.From == latestID {
		return h.To != ""
	}
	latest, bad, restored := revisions[latestID], revisions[h.From], revisions[h.To]
	if latest != nil && bad != nil && !latest.SameButForValues(bad) {
		return false
	}
	if latest == nil || bad == nil || restored == nil {
		// Nothing shows that the change is a fix.
		return true
	}
	suspects := bad.ChangedSources(restored)
	others := slices.DeleteFunc(slices.Clone(suspects), bad.isSecret)
	if len(others) > 0 || !bad.SameButForValues(restored) {
		suspects = others
	}
	return !slices.ContainsFunc(latest.ChangedSources(bad), func(source string) bool {
		return slices.Contains(suspects, source)
	})
}

// ChooseRollback returns the entry of the history that a request names: previous, a revision, or a chart's version.
func ChooseRollback(set *v1alpha1.HelmReleaseSet, request string) (v1alpha1.Revision, error) {
	current := set.Status.Revision
	// What a rollback has left behind is no good, so a second one goes further back.
	earlier := set.Status.History[placeOf(set, current)+1:]
	var listed []string
	for _, entry := range earlier {
		if request == "" || request == names.PreviousRevision || request == entry.Revision || request == entry.Version {
			return entry, nil
		}
		listed = append(listed, fmt.Sprintf("%s (%s)", entry.Revision, entry.Version))
	}
	if len(earlier) == 0 {
		return v1alpha1.Revision{}, fmt.Errorf(
			"HelmReleaseSet %s/%s has no earlier revision that has been through every wave. "+
				"Put the version that you want in its template",
			set.Namespace, set.Name)
	}
	return v1alpha1.Revision{}, fmt.Errorf(
		"HelmReleaseSet %s/%s has no earlier revision or version %q. Name one of: %s",
		set.Namespace, set.Name, request, strings.Join(listed, ", "))
}

func placeOf(set *v1alpha1.HelmReleaseSet, revision string) int {
	return slices.IndexFunc(set.Status.History, func(entry v1alpha1.Revision) bool {
		return entry.Revision == revision
	})
}

// Rewind drops from the history what came after a revision, and reports whether the history has that revision.
func Rewind(set *v1alpha1.HelmReleaseSet, revision string) bool {
	i := placeOf(set, revision)
	set.Status.History = set.Status.History[max(i, 0):]
	return i >= 0
}

// Complete puts the set's revision first in its history, and reports whether it was not there yet.
func Complete(set *v1alpha1.HelmReleaseSet, now time.Time) bool {
	status := &set.Status
	i := placeOf(set, status.Revision)
	if i == 0 {
		return false
	} else if i > 0 {
		status.History = slices.Delete(status.History, i, i+1)
	}
	entry := v1alpha1.Revision{Revision: status.Revision, Version: status.Version, CompletedAt: metav1.NewTime(now)}
	status.History = append([]v1alpha1.Revision{entry}, status.History[:min(len(status.History), maxHistory-1)]...)
	return true
}
