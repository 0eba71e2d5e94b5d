package releaseset

import (
	"encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// legacyRecordAnnotation has a HelmRelease's record, as JSON, in sets that were stored without status.members.
// It is read until the status has the record, and is then removed.
const legacyRecordAnnotation = "helmrun.dev/set-record"

// HasLegacyRecord says whether a HelmRelease has the annotation that status.members replaces.
func HasLegacyRecord(hr *helmv2.HelmRelease) bool {
	return metav1.HasAnnotation(hr.ObjectMeta, legacyRecordAnnotation)
}

func legacyRecord(hr *helmv2.HelmRelease) (Record, error) {
	var legacy struct {
		Revision    string      `json:"revision"`
		Wave        string      `json:"wave"`
		Order       string      `json:"order"`
		At          metav1.Time `json:"at"`
		Generation  int64       `json:"generation"`
		Labels      []string    `json:"labels"`
		Annotations []string    `json:"annotations"`
		Metadata    string      `json:"metadata"`
		Before      *string     `json:"before"`
		Shard       []string    `json:"shard"`
		Kept        bool        `json:"kept"`
	}
	if err := json.Unmarshal([]byte(hr.Annotations[legacyRecordAnnotation]), &legacy); err != nil {
		return Record{}, err
	}
	record := Record{
		v1alpha1.Assignment{
			Revision:      legacy.Revision,
			Wave:          legacy.Wave,
			Labels:        legacy.Labels,
			Annotations:   legacy.Annotations,
			ShardLabels:   legacy.Shard,
			KeepResources: legacy.Kept,
		},
		v1alpha1.WrittenRelease{Desired: legacy.Order, ChangedAt: legacy.At},
	}
	if legacy.Before != nil {
		record.StaleRequest = digest(*legacy.Before)
	}
	unedited := legacy.Generation == hr.Generation && legacy.Metadata == digest(record.metadataValues(hr))
	if unedited {
		record.Observe(hr)
	}
	return record, nil
}

// CheckLegacyRecords returns a SpecError if a record that is still to move into the status can't be read.
func CheckLegacyRecords(set *v1alpha1.HelmReleaseSet, releases []helmv2.HelmRelease) error {
	if set.Status.Members != nil {
		return nil
	}
	for i := range releases {
		hr := &releases[i]
		if !Owns(set, hr) || !HasLegacyRecord(hr) {
			continue
		}
		if _, err := legacyRecord(hr); err != nil {
			return &SpecError{v1alpha1.UnreadableRecordReason, "HelmRelease " + hr.Name, fmt.Sprintf(
				"its annotation %s can't be read, so its revision is not known: %v. Restore the annotation, "+
					"or have the set go by its labels %s and %s: kubectl annotate helmrelease %s -n %s %[1]s-",
				legacyRecordAnnotation, err, v1alpha1.RevisionLabel, v1alpha1.WaveLabel, hr.Name, hr.Namespace)}
		}
	}
	return nil
}
