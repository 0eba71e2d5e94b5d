package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxClusters is how many clusters a set may target. With more, its status might not fit in etcd.
const MaxClusters = 5000

// Members is what a set has written to its HelmReleases. It is kept here, and not on them, so that whoever may edit
// one can't make the set believe that it has had a revision, or a soak.
type Members struct {
	// +listType=atomic
	Groups []MemberGroup `json:"groups,omitempty"`
	// PendingMoves are stored before HelmReleases are created or given another revision or wave. After a crash they
	// tell the set's own write from someone's edit.
	// +listType=atomic
	PendingMoves []PendingMove `json:"pendingMoves,omitempty"`
}

// MemberGroup lists the HelmReleases that have the same assignment, which keeps the status small.
type MemberGroup struct {
	Assignment `json:",inline"`
	// +listType=atomic
	HelmReleases []WrittenRelease `json:"helmReleases"`
}

// Assignment is what a set has given to a HelmRelease.
type Assignment struct {
	// Revision is empty for an adopted HelmRelease that the set has not written yet, and so is wave.
	Revision string `json:"revision,omitempty"`
	Wave     string `json:"wave,omitempty"`
	// Labels are the keys of those that the revision has set.
	// +listType=atomic
	Labels []string `json:"labels,omitempty"`
	// Annotations are the keys of those that the revision has set.
	// +listType=atomic
	Annotations []string `json:"annotations,omitempty"`
	// ShardLabels are the keys of the labels that were passed on from the set.
	// +listType=atomic
	ShardLabels []string `json:"shardLabels,omitempty"`
	// KeepResources says that the annotation helmrun.dev/keep-resources was passed on from the set.
	KeepResources bool `json:"keepResources,omitempty"`
}

// WrittenRelease tells of a set's last write to one HelmRelease.
type WrittenRelease struct {
	Name string `json:"name"`
	// Desired is a digest of what the revision had for the cluster.
	Desired string `json:"desired,omitempty"`
	// Observed is a digest of the UID, generation, labels and annotations that the write left.
	// If they differ now, someone has edited the HelmRelease.
	Observed string `json:"observed,omitempty"`
	// ChangedAt is when the set last changed it. No soak starts earlier.
	ChangedAt metav1.Time `json:"changedAt,omitzero,omitempty"`
	// StaleRequest is a digest of status.lastHandledReconcileAt as the write found it. A new pin makes no new
	// generation, so it comes with a request to reconcile, and the conditions are stale until that field has moved on.
	StaleRequest string `json:"staleRequest,omitempty"`
}

// PendingMove is a write that the set has decided on, and may or may not have made.
type PendingMove struct {
	HelmRelease string `json:"helmRelease"`
	Revision    string `json:"revision"`
	Wave        string `json:"wave"`
}
