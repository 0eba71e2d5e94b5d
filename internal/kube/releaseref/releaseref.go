// Package releaseref says which Helm release a HelmRelease stands for, and where its chart comes from.
package releaseref

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// MaxReleaseName is Helm's limit.
const MaxReleaseName = 53

// Target identifies a Helm release.
type Target struct {
	Name             string `json:"name"`
	Namespace        string `json:"namespace"`
	StorageNamespace string `json:"storageNamespace"`
}

// TargetOf returns the release that hr's spec asks for.
func TargetOf(hr *helmv2.HelmRelease) Target {
	return Target{
		Name:             names.Shorten(hr.GetReleaseName(), MaxReleaseName),
		Namespace:        hr.GetReleaseNamespace(),
		StorageNamespace: hr.GetStorageNamespace(),
	}
}

// RecordedTarget returns the release that hr's status describes, if it describes one.
func RecordedTarget(hr *helmv2.HelmRelease) (Target, bool) {
	latest := hr.Status.History.Latest()
	if latest == nil || hr.Status.StorageNamespace == "" {
		return Target{}, false
	}
	return Target{Name: latest.Name, Namespace: latest.Namespace, StorageNamespace: hr.Status.StorageNamespace}, true
}

// Targets returns the release that hr's spec asks for, and then the one that its status describes, if that has other
// records.
func Targets(hr *helmv2.HelmRelease) []Target {
	wanted := TargetOf(hr)
	if recorded, ok := RecordedTarget(hr); ok && !recorded.SharesRecords(wanted) {
		return []Target{wanted, recorded}
	}
	return []Target{wanted}
}

// Key is the release's namespace and name, with which Helm marks its objects.
func (t Target) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: t.Namespace, Name: t.Name}
}

// SharesRecords says whether Helm keeps both releases under one key.
func (t Target) SharesRecords(other Target) bool {
	return t.Name == other.Name && t.StorageNamespace == other.StorageNamespace
}

func (t Target) String() string { return t.Namespace + "/" + t.Name }
