package releaseset

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

const recordAnnotation = "helmrun.dev/set-record"

// ShardLabel is Flux's, and passes from a set to its HelmReleases whatever the controller's selector is.
const ShardLabel = "sharding.fluxcd.io/key"

// Record is what a set notes on a HelmRelease as it writes it. It is a stored format.
type Record struct {
	Revision string `json:"revision,omitempty"`
	Wave     string `json:"wave,omitempty"`
	// Order is the DesiredMember's digest, and At when the HelmRelease was given it.
	Order string      `json:"order,omitempty"`
	At    metav1.Time `json:"at,omitzero"`
	// Generation is the one that the write made. Any other is someone else's edit.
	Generation int64 `json:"generation,omitempty"`
	// Labels and Annotations are the keys that the order has, and Metadata is a digest of their values.
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
	Metadata    string   `json:"metadata,omitempty"`
	// Before is status.lastHandledReconcileAt as it was when the annotations last changed. A new pin makes no new
	// generation, so it comes with a request to reconcile, and the conditions are stale until that field has moved on.
	Before *string `json:"before,omitempty"`
	// Shard has the labels that were passed on from the set, and Kept says that keep-resources was.
	Shard []string `json:"shard,omitempty"`
	Kept  bool     `json:"kept,omitempty"`
}

// RecordOf returns a zero Record for a HelmRelease that has none.
func RecordOf(hr *helmv2.HelmRelease) Record {
	var r Record
	if json.Unmarshal([]byte(hr.Annotations[recordAnnotation]), &r) != nil {
		return Record{}
	}
	return r
}

// Store puts the record on a HelmRelease.
func (r Record) Store(hr *helmv2.HelmRelease) {
	data, _ := json.Marshal(r) // It has only plain fields.
	metav1.SetMetaDataAnnotation(&hr.ObjectMeta, recordAnnotation, string(data))
}

func (r Record) metadataOf(hr *helmv2.HelmRelease) string {
	values := make([]string, 0, len(r.Labels)+len(r.Annotations))
	for _, key := range r.Labels {
		values = append(values, hr.Labels[key])
	}
	for _, key := range r.Annotations {
		values = append(values, hr.Annotations[key])
	}
	return digest(values)
}

func (r Record) edited(hr *helmv2.HelmRelease) bool {
	return hr.Generation != r.Generation || r.metadataOf(hr) != r.Metadata
}

// Keeps says whether a set leaves its releases installed.
func Keeps(set *v1alpha1.HelmReleaseSet) bool {
	return set.Spec.KeepResources || decide.KeepsResources(SourceQuery(set)) ||
		decide.KeepsResources(&helmv2.HelmRelease{ObjectMeta: set.ObjectMeta})
}

// Inherit returns a copy of hr with what passes from its set at once, whatever its wave: the owner, the labels with
// these keys, and whether to keep its release. It returns nil if hr has all that.
func Inherit(set *v1alpha1.HelmReleaseSet, hr *helmv2.HelmRelease, record Record, shard []string) *helmv2.HelmRelease {
	keys, keeps := slices.Concat(shard, record.Shard), Keeps(set)
	if metav1.IsControlledBy(hr, set) && (keeps && decide.KeepsResources(hr) || !keeps && !record.Kept) &&
		!slices.ContainsFunc(keys, func(key string) bool { return !sameLabel(set, hr, key) }) {
		return nil
	}
	hr = hr.DeepCopy()
	record.inherit(set, hr, shard)
	record.Store(hr)
	return hr
}

func sameLabel(set *v1alpha1.HelmReleaseSet, hr *helmv2.HelmRelease, key string) bool {
	want, wanted := set.Labels[key]
	got, has := hr.Labels[key]
	return want == got && wanted == has
}

func (r *Record) inherit(set *v1alpha1.HelmReleaseSet, hr *helmv2.HelmRelease, shard []string) {
	if !metav1.IsControlledBy(hr, set) {
		others := slices.DeleteFunc(hr.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return isFormerSelf(set, owner)
		})
		hr.OwnerReferences = slices.Concat(others, []metav1.OwnerReference{OwnerReference(set)})
	}
	keys := slices.Compact(slices.Sorted(slices.Values(slices.Concat(shard, r.Shard))))
	r.Shard = nil
	for _, key := range keys {
		if value, has := set.Labels[key]; has {
			metav1.SetMetaDataLabel(&hr.ObjectMeta, key, value)
			r.Shard = append(r.Shard, key)
		} else {
			delete(hr.Labels, key)
		}
	}
	switch keeps := Keeps(set); {
	case keeps && !decide.KeepsResources(hr):
		metav1.SetMetaDataAnnotation(&hr.ObjectMeta, names.KeepResourcesAnnotation, "true")
		r.Kept = true
	case !keeps && r.Kept:
		delete(hr.Annotations, names.KeepResourcesAnnotation)
		r.Kept = false
	}
}

// OwnerReference names a set as the controller of an object.
func OwnerReference(set *v1alpha1.HelmReleaseSet) metav1.OwnerReference {
	return *metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind(v1alpha1.HelmReleaseSetKind))
}

// Write returns what to store in place of live, which may be nil, and whether that changes more than the record.
// Labels and annotations that others have added stay.
func (d DesiredMember) Write(
	set *v1alpha1.HelmReleaseSet,
	live *helmv2.HelmRelease,
	shard []string,
	now time.Time,
) (*helmv2.HelmRelease, bool, error) {
	want, err := d.Release(set)
	if err != nil {
		return nil, false, err
	}
	delete(want.Annotations, names.KeepResourcesAnnotation)
	for _, key := range shard {
		delete(want.Labels, key)
	}
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: want.Namespace, Name: want.Name}}
	if live != nil {
		hr = live.DeepCopy()
	}
	record := RecordOf(hr)
	labels := replace(hr.Labels, record.Labels, want.Labels)
	annotations := replace(hr.Annotations, record.Annotations, want.Annotations)
	newSpec, newAnnotations := !sameJSON(hr.Spec, want.Spec), !maps.Equal(annotations, hr.Annotations)
	changed := newSpec || newAnnotations || !maps.Equal(labels, hr.Labels)
	hr.Labels, hr.Annotations, hr.Spec = labels, annotations, want.Spec

	if newAnnotations && live != nil {
		hr.Annotations[fluxmeta.ReconcileRequestAnnotation], record.Before = now.UTC().
			Format(time.RFC3339Nano),
			new(hr.Status.LastHandledReconcileAt)
	}
	if record.Generation = hr.Generation; newSpec {
		record.Generation++
	}
	if changed {
		record.At = metav1.NewTime(now)
	}
	record.Revision, record.Wave, record.Order = d.revision.ID(), d.wave, d.digest()
	record.Labels = slices.Sorted(maps.Keys(want.Labels))
	record.Annotations = slices.Sorted(maps.Keys(want.Annotations))
	record.inherit(set, hr, shard)
	record.Metadata = record.metadataOf(hr)
	record.Store(hr)
	return hr, changed, nil
}

func replace(live map[string]string, formerKeys []string, wanted map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, live)
	for _, key := range formerKeys {
		delete(merged, key)
	}
	maps.Copy(merged, wanted)
	return merged
}

func sameJSON(a, b helmv2.HelmReleaseSpec) bool {
	first, errFirst := json.Marshal(a)
	second, errSecond := json.Marshal(b)
	return errFirst == nil && errSecond == nil && jsonpatch.Equal(first, second)
}
