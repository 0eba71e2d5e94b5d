package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/postrenderdigest"
)

// Held is the reason of a release that was rolled back on request, and stays so until a fix arrives.
const Held failure.Reason = "Held"

// Key is a digest of the whole desired state. It is a stored format: a hold is the key of the state that it holds off.
func (d Desired) Key(hr *helmv2.HelmRelease) string {
	return key(hr, d.Values, "resolved", d.Chart.Version, d.Chart.OCIDigest)
}

// PublicKey is Key for a Lease, which people may read who may not read Secrets.
func (d Desired) PublicKey(hr *helmv2.HelmRelease) string {
	return Desired{Chart: d.Chart, Values: d.PublicDigest()}.Key(hr)
}

// HoldKey is the key of hr's desired state as far as it can be known with no source. Where the status does not say
// what this spec resolves to, the key names what the spec asks for, and only an edit of that counts as a new chart.
func HoldKey(hr *helmv2.HelmRelease, values string) string {
	if status := hr.Status; status.LastAttemptedGeneration == hr.Generation && status.LastAttemptedRevision != "" {
		return key(hr, values, "resolved", status.LastAttemptedRevision, status.LastAttemptedRevisionDigest)
	}
	return askedKey(hr, values)
}

// Is says whether a key, of any form, names this desired state.
func (d Desired) Is(hr *helmv2.HelmRelease, other string) bool {
	public := Desired{Chart: d.Chart, Values: d.PublicDigest()}
	return slices.Contains(d.keys(hr), other) || slices.Contains(public.keys(hr), other)
}

func (d Desired) keys(hr *helmv2.HelmRelease) []string {
	keys := []string{d.Key(hr), askedKey(hr, d.Values)}
	if version := hr.Status.LastAttemptedRevision; d.Chart.HasVersion(version) {
		// The key may have been made from Flux's status, which spells the version its own way and may lack the digest.
		keys = append(
			keys, key(hr, d.Values, "resolved", version, d.Chart.OCIDigest), key(hr, d.Values, "resolved", version, ""),
		)
	}
	return keys
}

func askedKey(hr *helmv2.HelmRelease, values string) string {
	version := ""
	switch inline := releaseref.InlineSource(&hr.Spec); {
	case inline != nil && inline.Reference != nil:
		ref := inline.Reference
		version = ShortDigest(ref.Digest, ref.SemVer, ref.SemverFilter, ref.Tag)
	case hr.Spec.Chart != nil:
		version = hr.Spec.Chart.Spec.GetVersion()
	}
	return key(hr, values, "asked", version, hr.Annotations[names.SourceRevisionAnnotation])
}

func key(hr *helmv2.HelmRelease, values string, chart ...string) string {
	if inline := releaseref.InlineSource(&hr.Spec); inline != nil {
		chart = append(chart, inline.URL)
	} else if template := hr.Spec.Chart; template != nil {
		chart = append(append(chart, template.Spec.Chart), template.Spec.ValuesFiles...)
	} else if ref := hr.Spec.ChartRef; ref != nil {
		chart = append(chart, ref.Kind, ref.Name)
	}
	target := releaseref.TargetOf(hr)
	return ShortDigest(
		ShortDigest(chart...),
		values,
		ShortDigest(postrenderdigest.Of(hr)),
		target.Name,
		target.Namespace,
		target.StorageNamespace,
	)
}

// Held says whether the revision is a rollback that was asked for. Its hold may have been lifted since.
func (r Revision) Held() bool { return r.Labelled() && r.Labels.Hold != "" }

// HoldFailure says who holds a release, and how to lift that.
func HoldFailure(hr *helmv2.HelmRelease, held Revision) *failure.Error {
	return holdFailure(hr, held, "")
}

func holdFailure(hr *helmv2.HelmRelease, held Revision, whyStillHeld string) *failure.Error {
	return &failure.Error{Reason: Held, Stalled: true, Message: fmt.Sprintf(
		"Release %s is held at revision %d, a rollback to revision %d by run %s. %s%s",
		releaseref.TargetOf(hr), held.Number, held.Labels.RollbackTo, cmp.Or(held.Labels.HeldBy, "(unnamed)"),
		whyStillHeld, howToLift(hr))}
}

func (in Input) held() (Action, bool) {
	hr, last := in.Release, in.History.Last()
	switch {
	case !in.History.Installed() || !last.Labelled():
		return in.heldFromBefore()
	case !in.History.HoldsOff(hr, in.Want):
		return Action{}, false
	case last.Labels.FailureReason == ReasonInterrupted:
		return Action{
			Type:     Rollback,
			Revision: last.Labels.RollbackTo,
			Hold:     true,
			Why:      "the rollback that was asked for was interrupted",
		}, true
	}
	return refuse(holdFailure(hr, last, in.whyStillHeld())), true
}

// heldFromBefore keeps a hold through whatever is done to the release with the Helm CLI. Where that has removed
// the record of the hold, only the status still tells of it.
func (in Input) heldFromBefore() (Action, bool) {
	hr, last := in.Release, in.History.Last()
	if last.Matches || in.History.FluxSnapshot(hr) != nil {
		return Action{}, false
	}
	told := holdCondition(hr)
	held := told != nil && told.ObservedGeneration == hr.Generation && !in.Forced()
	whyStillHeld := ""
	if fromHold, found := in.History.NewestHold(); found {
		in.History = fromHold
		held, whyStillHeld = fromHold.HoldsOff(hr, in.Want), in.whyStillHeld()
	}
	since := fmt.Sprintf("revision %d has been made", last.Number)
	if last.Number == 0 || last.State == Uninstalled {
		since = "it has been uninstalled"
	}
	return refuse(failure.Stall(Held, "Release %s is held since a rollback, and %s outside helmrun. %s%s",
		releaseref.TargetOf(hr), since, whyStillHeld, howToLift(hr))), held
}

func holdCondition(hr *helmv2.HelmRelease) *metav1.Condition {
	stalled := apimeta.FindStatusCondition(hr.Status.Conditions, meta.StalledCondition)
	if stalled != nil && stalled.Reason == string(Held) {
		return stalled
	}
	return nil
}

func howToLift(hr *helmv2.HelmRelease) string {
	return fmt.Sprintf("To lift the hold, change the chart, spec.values or the post-renderers, "+
		"or run: helmrun resume %s -n %s", hr.Name, hr.Namespace)
}

// ChooseRollback checks the revision that someone asks to go back to.
// For 0 it picks the last good one before the current.
func (h History) ChooseRollback(hr *helmv2.HelmRelease, asked int) (int, error) {
	target, last := releaseref.TargetOf(hr), h.Last()
	switch {
	case last.ConflictingOwner != "":
		return 0, fmt.Errorf("release %s belongs to HelmRelease %s, so roll that one back",
			target, last.ConflictingOwner)
	case !h.Installed() || last.State == Uninstalling:
		return 0, fmt.Errorf("release %s is not installed, so it can't be rolled back", target)
	case hr.UID != "" && !h.Claimed(hr, target) &&
		(last.Namespace != target.Namespace || target.StorageNamespace != hr.Namespace):
		// A rollback needs no approval, so it must not be a way to deploy just any record.
		return 0, fmt.Errorf(
			"the release %s that namespace %s stores has never been this HelmRelease's. Let it be adopted first, "+
				"or roll it back with Helm",
			target.Name, target.StorageNamespace)
	case asked > 0 && h.Content(asked).Number > 0:
		return asked, nil
	case asked > 0:
		return 0, fmt.Errorf("release %s has no revision %d. It has: %s", target, asked, h)
	}
	current := last.Number
	if last.Labelled() && last.Labels.Action == Rollback {
		if last.State != Deployed {
			return last.Labels.RollbackTo, nil
		}
		// What a rollback has left behind is no good, so a second one goes further back.
		current = last.Labels.RollbackTo
	}
	if good := h.lastGood(current, IgnoresTests(hr)); good > 0 {
		return good, nil
	}
	return 0, fmt.Errorf("release %s has no good revision before revision %d. Name one of: %s", target, current, h)
}

// Content returns a record that holds the content of the revision numbered so, or a zero one. A rollback to it
// will do, where making that rollback has pushed the revision itself out of the history.
func (h History) Content(number int) Revision {
	i := slices.IndexFunc(h, func(r Revision) bool { return r.Number == number })
	if last := h.Last(); i < 0 && last.Labelled() && last.Labels.RollbackTo == number {
		return last
	} else if i < 0 {
		return Revision{}
	}
	return h[i]
}

// String lists the revisions, oldest first.
func (h History) String() string {
	var list []string
	for _, r := range slices.Backward(h) {
		list = append(list, fmt.Sprintf("%d (%s)", r.Number, r.State))
	}
	return strings.Join(list, ", ")
}

// ParseRevision reads the revision to roll back to. It gives 0 for the default, which is written "" or "previous".
func ParseRevision(text string) (int, error) {
	if text == "" || text == names.PreviousRevision {
		return 0, nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return 0, fmt.Errorf("the revision to roll back to is %q, but must be a number from 1 up, or %q",
			text, names.PreviousRevision)
	}
	return number, nil
}
