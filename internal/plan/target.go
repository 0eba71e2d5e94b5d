package plan

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/names"
)

// maxReleaseName is Helm's limit.
const maxReleaseName = 53

// Target identifies a Helm release.
type Target struct {
	Name             string `json:"name"`
	Namespace        string `json:"namespace"`
	StorageNamespace string `json:"storageNamespace"`
}

// TargetOf returns the release that hr's spec asks for.
func TargetOf(hr *helmv2.HelmRelease) Target {
	return Target{
		Name:             names.Shorten(hr.GetReleaseName(), maxReleaseName),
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

// SharesRecords says whether Helm keeps both releases under one key.
func (t Target) SharesRecords(other Target) bool {
	return t.Name == other.Name && t.StorageNamespace == other.StorageNamespace
}

func (t Target) String() string { return t.Namespace + "/" + t.Name }
