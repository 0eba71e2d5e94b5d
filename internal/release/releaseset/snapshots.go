package releaseset

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// The kinds that valuesFrom can name.
const (
	ConfigMapKind = "ConfigMap"
	SecretKind    = "Secret"
)

// ValuesObject is a ConfigMap or Secret in the set's namespace: one that valuesFrom names, or a snapshot.
type ValuesObject struct{ Kind, Name string }

// String returns the object's key in Snapshots.
func (o ValuesObject) String() string { return o.Kind + "/" + o.Name }

// ValuesSource is an object that valuesFrom names, with the keys that any wave reads from it.
type ValuesSource struct {
	ValuesObject
	Keys []string
	// Required has the keys that are not optional in a wave that has clusters.
	Required []string
}

// ValuesSources returns the objects that the valuesFrom of the revision's waves name, each once, in a stable order.
func (r *Revision) ValuesSources(s Observation) ([]ValuesSource, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	hasClusters := make(map[string]bool, len(s.Waves))
	for _, wave := range s.Waves {
		hasClusters[wave.Name] = len(wave.Members) > 0
	}
	byObject := map[ValuesObject]ValuesSource{}
	for wave, made := range r.compiled.waves {
		for _, ref := range made.spec.ValuesFrom {
			object := ValuesObject{Kind: ref.Kind, Name: ref.Name}
			source := byObject[object]
			source.ValuesObject = object
			source.Keys = insertSorted(source.Keys, ref.GetValuesKey())
			if hasClusters[wave] && !ref.Optional {
				source.Required = insertSorted(source.Required, ref.GetValuesKey())
			}
			byObject[object] = source
		}
	}
	byName := func(a, b ValuesSource) int { return strings.Compare(a.String(), b.String()) }
	return slices.SortedFunc(maps.Values(byObject), byName), nil
}

func insertSorted(keys []string, key string) []string {
	i, found := slices.BinarySearch(keys, key)
	if found {
		return keys
	}
	return slices.Insert(keys, i, key)
}

// WithSnapshots returns the revision that has these snapshots, and is otherwise the same.
func (r *Revision) WithSnapshots(snapshots v1alpha1.Snapshots) *Revision {
	other := *r
	other.Snapshots, other.LateSnapshots, other.id = snapshots, nil, ""
	return &other
}

// SnapshotsInUse returns the snapshots that the revision's HelmReleases read, or nil if it has none.
func (r *Revision) SnapshotsInUse() v1alpha1.Snapshots {
	if r.Snapshots != nil {
		return r.Snapshots
	}
	return r.LateSnapshots
}

// ChangedSources returns KIND/NAME of each object that the revision reads, and the other doesn't or has another
// snapshot of. A set keeps one snapshot of each content, so comparing their names is enough.
// It names the values files that differ too.
func (r *Revision) ChangedSources(other *Revision) []string {
	var changed []string
	for source, snapshot := range r.SnapshotsInUse() {
		if theirs, has := other.SnapshotsInUse()[source]; !has || theirs != snapshot {
			changed = append(changed, source)
		}
	}
	for file, content := range r.Files {
		if theirs, has := other.Files[file]; !has || theirs != content {
			changed = append(changed, file)
		}
	}
	slices.Sort(changed)
	return changed
}

// FormatSnapshots returns the value of the annotation v1alpha1.SnapshotsAnnotation.
func FormatSnapshots(snapshots v1alpha1.Snapshots) string {
	data, _ := json.Marshal(snapshots) // It has only strings.
	return string(data)
}

// SnapshotsOf returns the snapshots that a HelmRelease is pinned to. An annotation that can't be read pins none.
func SnapshotsOf(hr *helmv2.HelmRelease) v1alpha1.Snapshots {
	var snapshots v1alpha1.Snapshots
	if json.Unmarshal([]byte(hr.Annotations[v1alpha1.SnapshotsAnnotation]), &snapshots) != nil {
		return nil
	}
	return snapshots
}

// snapshotsAnnotation returns what pins the valuesFrom of one wave's spec, or "" if there is nothing to pin.
func (r *Revision) snapshotsAnnotation(spec *helmv2.HelmReleaseSpec) string {
	pinned := v1alpha1.Snapshots{}
	for _, ref := range spec.ValuesFrom {
		source := ValuesObject{Kind: ref.Kind, Name: ref.Name}.String()
		if snapshot, has := r.SnapshotsInUse()[source]; has {
			pinned[source] = snapshot
		}
	}
	if len(pinned) == 0 {
		return ""
	}
	return FormatSnapshots(pinned)
}

// PinLateSnapshots returns a copy of a member whose HelmRelease reads the revision's late snapshots, or false if it
// needs no change. Its values are the same as before, so it gets no new generation and no request to reconcile:
// a failed release is not tried again, and a soak goes on.
func (r *Revision) PinLateSnapshots(m Member) (Member, bool) {
	if r.LateSnapshots == nil || slices.Contains(m.Record.Annotations, v1alpha1.SnapshotsAnnotation) {
		return m, false
	}
	annotation := r.snapshotsAnnotation(&m.Child.Spec)
	if annotation == "" {
		return m, false
	}
	edited := m.Record.edited(m.Child)
	m.Child = m.Child.DeepCopy()
	metav1.SetMetaDataAnnotation(&m.Child.ObjectMeta, v1alpha1.SnapshotsAnnotation, annotation)
	m.Record.Annotations = insertSorted(slices.Clone(m.Record.Annotations), v1alpha1.SnapshotsAnnotation)
	if !edited {
		m.Record.Observe(m.Child)
	}
	return m, true
}
