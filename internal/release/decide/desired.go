package decide

import (
	"cmp"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmrun/helmrun/internal/release/postrenderdigest"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// Desired is the part of the desired state that lies outside the HelmRelease.
type Desired struct {
	Chart artifact.Chart `json:"chart"`
	// Values is the digest of the composed values. It goes only in the labels of Helm's records, which are Secrets.
	Values string `json:"values"`
	// Fingerprint is that digest, keyed if any value came from a Secret.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Sources says where they came from.
	Sources Sources `json:"sources,omitzero"`
	// ValuesCopy names the copy of the values files that a run is to keep.
	ValuesCopy string `json:"valuesCopy,omitempty"`
}

// PublicDigest is the digest of the values that anyone may see.
func (d Desired) PublicDigest() string { return cmp.Or(d.Fingerprint, d.Values) }

// Labels returns the labels of a revision that meets the desired state.
func (d Desired) Labels(hr *helmv2.HelmRelease) ReleaseLabels {
	labels := OwnerLabels(hr)
	labels.Namespace = hr.GetReleaseNamespace()
	labels.ChartName = ShortDigest(d.Chart.Name)
	labels.Chart = ShortDigest(d.Chart.Name, d.Chart.Version, d.Chart.OCIDigest, d.Chart.Variant)
	labels.ChartLocation, labels.ChartCopy = d.Chart.Location, d.Chart.Copy
	labels.Values = ShortDigest(d.Values)
	labels.Sources, labels.ValuesCopy = d.Sources, d.ValuesCopy
	labels.PostRender = ShortDigest(postrenderdigest.Of(hr))
	labels.Force = ForceDigest(hr)
	return labels
}

// ForceDigest is a short digest of the latest request to force.
func ForceDigest(hr *helmv2.HelmRelease) string {
	return ShortDigest(hr.Annotations[meta.ForceRequestAnnotation])
}

// Fresh says whether there is a spec, chart or values that has not been attempted yet, or a request to reset.
func Fresh(hr *helmv2.HelmRelease, want Desired) bool {
	// Flux and earlier versions of helmrun wrote the plain digest.
	attempted := hr.Status.LastAttemptedConfigDigest
	return freshBeyondValues(hr, want) || attempted != want.PublicDigest() && attempted != want.Values
}

// freshBeyondValues is Fresh, but for a change inside a referenced ConfigMap or Secret.
func freshBeyondValues(hr *helmv2.HelmRelease, want Desired) bool {
	status := &hr.Status
	return status.LastAttemptedGeneration != hr.Generation ||
		!want.Chart.HasVersion(status.LastAttemptedRevision) ||
		status.LastAttemptedRevisionDigest != "" && status.LastAttemptedRevisionDigest != want.Chart.OCIDigest ||
		requested(hr, helmv2.ResetRequestAnnotation, status.LastHandledResetAt)
}

// Begin notes in hr's status that want is being attempted, and zeroes the failure counters if it is fresh.
// Calling it again changes nothing.
func Begin(hr *helmv2.HelmRelease, want Desired) {
	status := &hr.Status
	if Fresh(hr, want) {
		status.ClearFailures()
	}
	if hold := holdCondition(hr); hold != nil && freshBeyondValues(hr, want) {
		// It was for an earlier desired state. Only Helm's records can tell whether it is for this one too.
		hold.ObservedGeneration = 0
	}
	status.LastAttemptedGeneration = hr.Generation
	// Flux's spelling of the version stays until something is attempted, or Flux would take it for a new one.
	if !want.Chart.HasVersion(status.LastAttemptedRevision) {
		status.LastAttemptedRevision = want.Chart.Version
	}
	status.LastAttemptedRevisionDigest = want.Chart.OCIDigest
	status.LastAttemptedConfigDigest = want.PublicDigest()
	//nolint:staticcheck // Cleared because they are deprecated.
	status.LastAttemptedValuesChecksum, status.LastReleaseRevision = "", 0
	echo(hr, helmv2.ResetRequestAnnotation, &status.LastHandledResetAt)
	if !requested(hr, meta.ForceRequestAnnotation, status.LastHandledForceAt) {
		SpendForce(hr)
	}
}

// SpendForce marks the request to force as handled. A request stands until an install or upgrade has been tried for it.
func SpendForce(hr *helmv2.HelmRelease) {
	echo(hr, meta.ForceRequestAnnotation, &hr.Status.LastHandledForceAt)
}

// RequestOpen says whether a request to force or reset is still to be handled.
// A new request to reconcile would cancel it.
func RequestOpen(hr *helmv2.HelmRelease) bool {
	return requested(hr, meta.ForceRequestAnnotation, hr.Status.LastHandledForceAt) ||
		requested(hr, helmv2.ResetRequestAnnotation, hr.Status.LastHandledResetAt)
}

// requested follows Flux: a request to force or reset counts only if it equals the request to reconcile.
func requested(hr *helmv2.HelmRelease, annotation, handled string) bool {
	value := hr.Annotations[annotation]
	return value != "" && value != handled && value == hr.Annotations[meta.ReconcileRequestAnnotation]
}

func echo(hr *helmv2.HelmRelease, annotation string, handled *string) {
	if value, ok := hr.Annotations[annotation]; ok {
		*handled = value
	}
}
