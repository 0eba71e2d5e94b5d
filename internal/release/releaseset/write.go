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
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// ShardLabel is Flux's, and passes from a set to its HelmReleases whatever the controller's selector is.
const ShardLabel = "sharding.fluxcd.io/key"

// Keeps says whether a set leaves its releases installed.
func Keeps(set *v1alpha1.HelmReleaseSet) bool {
	return set.Spec.KeepResources || decide.KeepsResources(SourceQuery(set)) ||
		decide.KeepsResources(&helmv2.HelmRelease{ObjectMeta: set.ObjectMeta})
}

// Inherit returns a copy of the member with what passes from its set at once, whatever its wave: the owner, the labels
// with these keys, and whether to keep its release. It returns false if the member has all that.
func (m Member) Inherit(set *v1alpha1.HelmReleaseSet, shard []string) (Member, bool) {
	hr, keeps := m.Child, Keeps(set)
	keepsAsTheSet := keeps && decide.KeepsResources(hr) || !keeps && !m.Record.KeepResources
	differs := func(key string) bool { return !sameLabel(set, hr, key) }
	inTheSetsShard := !slices.ContainsFunc(slices.Concat(shard, m.Record.ShardLabels), differs)
	if metav1.IsControlledBy(hr, set) && keepsAsTheSet && inTheSetsShard && !HasLegacyRecord(hr) {
		return m, false
	}
	m.Child = hr.DeepCopy()
	m.Record.inherit(set, m.Child, shard)
	return m, true
}

func sameLabel(set *v1alpha1.HelmReleaseSet, hr *helmv2.HelmRelease, key string) bool {
	want, wanted := set.Labels[key]
	got, has := hr.Labels[key]
	return want == got && wanted == has
}

func (r *Record) inherit(set *v1alpha1.HelmReleaseSet, hr *helmv2.HelmRelease, shard []string) {
	delete(hr.Annotations, legacyRecordAnnotation)
	if !metav1.IsControlledBy(hr, set) {
		others := slices.DeleteFunc(hr.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return isFormerSelf(set, owner)
		})
		hr.OwnerReferences = slices.Concat(others, []metav1.OwnerReference{OwnerReference(set)})
	}
	keys := slices.Compact(slices.Sorted(slices.Values(slices.Concat(shard, r.ShardLabels))))
	r.ShardLabels = nil
	for _, key := range keys {
		if value, has := set.Labels[key]; has {
			metav1.SetMetaDataLabel(&hr.ObjectMeta, key, value)
			r.ShardLabels = append(r.ShardLabels, key)
		} else {
			delete(hr.Labels, key)
		}
	}
	switch keeps := Keeps(set); {
	case keeps && !decide.KeepsResources(hr):
		metav1.SetMetaDataAnnotation(&hr.ObjectMeta, names.KeepResourcesAnnotation, "true")
		r.KeepResources = true
	case !keeps && r.KeepResources:
		delete(hr.Annotations, names.KeepResourcesAnnotation)
		r.KeepResources = false
	}
}

// OwnerReference names a set as the controller of an object.
func OwnerReference(set *v1alpha1.HelmReleaseSet) metav1.OwnerReference {
	return *metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind(v1alpha1.HelmReleaseSetKind))
}

// Write returns the member with the HelmRelease to store in place of its own, which may be nil, and whether they
// differ. Labels and annotations that others have added stay. Once that is stored, the record must Observe it.
func (d DesiredMember) Write(
	set *v1alpha1.HelmReleaseSet,
	m Member,
	shard []string,
	now time.Time,
) (written Member, changed bool, err error) {
	want, err := d.Release(set)
	if err != nil {
		return m, false, err
	}
	delete(want.Annotations, names.KeepResourcesAnnotation)
	for _, key := range shard {
		delete(want.Labels, key)
	}
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: want.Namespace, Name: want.Name}}
	if m.Child != nil {
		hr = m.Child.DeepCopy()
	}
	record := m.Record
	labels := replace(hr.Labels, record.Labels, want.Labels)
	annotations := replace(hr.Annotations, record.Annotations, want.Annotations)
	newAnnotations := !maps.Equal(annotations, hr.Annotations)
	changed = newAnnotations || !sameJSON(hr.Spec, want.Spec) || !maps.Equal(labels, hr.Labels)
	hr.Labels, hr.Annotations, hr.Spec = labels, annotations, want.Spec

	if newAnnotations && m.Child != nil {
		hr.Annotations[fluxmeta.ReconcileRequestAnnotation] = now.UTC().Format(time.RFC3339Nano)
	}
	// If nothing has changed but the digest, this repeats a write whose record was lost, and whose time is not known.
	if desired := d.digest(); changed || desired != record.Desired {
		record.Desired, record.ChangedAt = desired, metav1.NewTime(now).Rfc3339Copy()
		record.awaitRequest(hr)
	}
	record.Name, record.Revision, record.Wave = hr.Name, d.revision.ID(), d.wave
	record.Labels = slices.Sorted(maps.Keys(want.Labels))
	record.Annotations = slices.Sorted(maps.Keys(want.Annotations))
	record.inherit(set, hr, shard)
	m.Child, m.Record = hr, record
	return m, changed, nil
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
	a.Chart, b.Chart = releaseref.WithChartDefaults(a.Chart), releaseref.WithChartDefaults(b.Chart)
	first, errFirst := json.Marshal(a)
	second, errSecond := json.Marshal(b)
	return errFirst == nil && errSecond == nil && jsonpatch.Equal(first, second)
}
