package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HelmReleaseSetStatus tells of a rollout. Only members and a pending removal make it grow with the number of clusters.
//
// A revision is a short digest of all that a set hands to its waves: the chart, the template, the targets'
// names, overrides and expressions, the names of the snapshots of what valuesFrom reads,
// and the digests of the values files.
type HelmReleaseSetStatus struct {
	// ObservedGeneration is the generation that Ready and the counts are about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastHandledReconcileAt is the last value of the annotation reconcile.fluxcd.io/requestedAt that Ready has caught
	// up with.
	LastHandledReconcileAt string `json:"lastHandledReconcileAt,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Poll is what the source last gave.
	Poll Poll `json:"poll,omitzero,omitempty"`

	// ValuesFrom tells of the ConfigMaps and Secrets that the latest revision reads. It is absent if there are none.
	ValuesFrom *ValuesFromStatus `json:"valuesFrom,omitempty"`

	// Revision is the one that is being rolled out.
	Revision string `json:"revision,omitempty"`
	// Version is that revision's chart version.
	Version string `json:"version,omitempty"`
	// LatestRevision is the one that the spec and the source ask for. It differs from revision while a rollback holds.
	LatestRevision string `json:"latestRevision,omitempty"`
	// History lists the revisions that have been ready in every wave, newest first. A rollback goes to one of them.
	// +listType=atomic
	History []Revision `json:"history,omitempty"`

	// CurrentWave is the first that is not done.
	CurrentWave string `json:"currentWave,omitempty"`
	// +listType=atomic
	Waves []WaveStatus `json:"waves,omitempty"`

	// Members is the controller's record of what it has written to each HelmRelease.
	Members *Members `json:"members,omitempty"`

	// PendingRemoval lists the releases that the spec would uninstall. They stay until that is approved.
	PendingRemoval *Removal `json:"pendingRemoval,omitempty"`

	// DesiredClusters counts the clusters that the set targets.
	// +optional
	// +kubebuilder:default=0
	DesiredClusters int32 `json:"desiredClusters"`
	// ReadyClusters counts those that are Ready and Healthy on the revision.
	// +optional
	// +kubebuilder:default=0
	ReadyClusters int32 `json:"readyClusters"`
	// Clusters counts the clusters in each state that has any.
	Clusters map[ClusterState]int32 `json:"clusters,omitempty"`
	// Objects counts the objects of all the releases.
	Objects ObjectCounts `json:"objects,omitzero,omitempty"`
	// UnreadyClusters are the first ten that are not Ready, the worst first.
	// +listType=atomic
	UnreadyClusters []UnreadyCluster `json:"unreadyClusters,omitempty"`
}

// Poll is the last good answer of a set's source.
type Poll struct {
	// Chart is the chart's name.
	Chart   string `json:"chart,omitempty"`
	Version string `json:"version,omitempty"`
	// Digest tells apart charts of one name and version.
	Digest string `json:"digest,omitempty"`
	// Pin names this chart at its source.
	Pin string `json:"pin,omitempty"`
	// ValuesFiles is a JSON list of the files of the annotation helmrun.dev/values-from, with digest and revision.
	ValuesFiles string `json:"valuesFiles,omitempty"`
	// Query is a digest of the template's fields that this answers.
	Query string `json:"query,omitempty"`
	// RequestedAt is the last request to reconcile that a poll has followed.
	RequestedAt string `json:"requestedAt,omitempty"`
}

// ValuesFromStatus tells of the last look at the objects that valuesFrom names.
type ValuesFromStatus struct {
	// Snapshots are those that are part of the latest revision's ID.
	Snapshots Snapshots `json:"snapshots,omitempty"`
	// RequestedAt is the last request to reconcile that a look at the objects has followed.
	RequestedAt string `json:"requestedAt,omitempty"`
}

// Snapshots maps KIND/NAME of a ConfigMap or Secret to the name of its snapshot, which is of the same kind.
// The name is empty if the object was missing, or had none of the keys that are read.
type Snapshots map[string]string

// Removal is a list of releases to uninstall, which is approved as a whole.
type Removal struct {
	// ID is random. Each new list gets another, even one that equals an earlier list.
	ID string `json:"id"`
	// ObservedGeneration is the generation of the set that the list was made for.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=atomic
	Clusters []ClusterRemoval `json:"clusters"`
	// Approval is written by whoever approves.
	Approval *RemovalApproval `json:"approval,omitempty"`
	// Started says that the controller has accepted the approval. From then on, clusters only leave the list.
	Started bool `json:"started,omitempty"`
}

// ClusterRemoval is one release to uninstall.
type ClusterRemoval struct {
	// Name is the cluster's.
	Name        string `json:"name"`
	HelmRelease string `json:"helmRelease"`
	// Release describes the Helm release.
	Release string `json:"release"`
	// ReplacedBy describes the Helm release that is installed in its place. It is empty if no target has the cluster.
	ReplacedBy string `json:"replacedBy,omitempty"`
}

// RemovalApproval confirms one Removal.
type RemovalApproval struct {
	// ID is that of the Removal.
	ID string `json:"id"`
	// By is the approver's user name. The chart's admission policy refuses any other.
	// +kubebuilder:validation:MaxLength=1024
	By string `json:"by,omitempty"`
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`
}

// Revision is one that has been ready in every wave.
type Revision struct {
	Revision string `json:"revision"`
	// Version is the chart's.
	Version     string      `json:"version"`
	CompletedAt metav1.Time `json:"completedAt"`
}

// WavePhase says how far a wave is with the set's revision.
type WavePhase string

// The phases of a wave.
const (
	WaveWaiting          WavePhase = "Waiting"
	WaveAwaitingApproval WavePhase = "AwaitingApproval"
	WaveProgressing      WavePhase = "Progressing"
	WaveFailed           WavePhase = "Failed"
	WaveSoaking          WavePhase = "Soaking"
	WaveDone             WavePhase = "Done"
)

// WaveStatus tells of one target.
type WaveStatus struct {
	Name string `json:"name"`
	// Phase is Waiting, AwaitingApproval, Progressing, Failed, Soaking or Done.
	Phase WavePhase `json:"phase,omitempty"`
	// Revision is the last that was let into the wave.
	Revision string `json:"revision,omitempty"`
	// StableRevision is the last that was ready on all its clusters, but for a minority that was unreachable or
	// suspended.
	StableRevision string `json:"stableRevision,omitempty"`
	// SoakUntil is when the soak ends, if the clusters stay healthy.
	SoakUntil *metav1.Time `json:"soakUntil,omitempty"`
	// Approval is written by whoever approves. The controller removes it when the set's revision changes.
	Approval *Approval `json:"approval,omitempty"`
	// Rejection is written by whoever rejects, and removed like an approval. A later approval overrides it.
	// +optional
	Rejection *Approval `json:"rejection,omitempty"`

	DesiredClusters int32 `json:"desiredClusters,omitempty"`
	ReadyClusters   int32 `json:"readyClusters,omitempty"`
}

// Approval lets one revision into one wave. A rejection has the same fields.
type Approval struct {
	Revision string `json:"revision"`
	// By is the approver's user name. The chart's admission policy refuses any other.
	// +kubebuilder:validation:MaxLength=1024
	By string `json:"by,omitempty"`
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`
}

// ClusterState says how one cluster's release is doing.
type ClusterState string

// The states of a cluster, the worst first.
const (
	// ClusterFailed means that the HelmRelease is not Ready, and ClusterUnhealthy that it is Ready but not Healthy.
	ClusterFailed      ClusterState = "Failed"
	ClusterUnhealthy   ClusterState = "Unhealthy"
	ClusterUnreachable ClusterState = "Unreachable"
	ClusterSuspended   ClusterState = "Suspended"
	ClusterRemoving    ClusterState = "Removing"
	ClusterProgressing ClusterState = "Progressing"
	// ClusterPending has no HelmRelease yet, and ClusterOutdated is well on another revision.
	ClusterPending  ClusterState = "Pending"
	ClusterOutdated ClusterState = "Outdated"
	ClusterReady    ClusterState = "Ready"
)

// ObjectCounts counts objects by what the last look at them has shown.
type ObjectCounts struct {
	// Total is the sum of ready, unready and unknown.
	Total   int32 `json:"total,omitempty"`
	Ready   int32 `json:"ready,omitempty"`
	Unready int32 `json:"unready,omitempty"`
	Unknown int32 `json:"unknown,omitempty"`
	// Drifted counts those that differ from their release, where drift is detected.
	Drifted int32 `json:"drifted,omitempty"`
}

// UnreadyCluster says why a cluster is not Ready.
type UnreadyCluster struct {
	Name    string       `json:"name"`
	Wave    string       `json:"wave,omitempty"`
	State   ClusterState `json:"state"`
	Reason  string       `json:"reason,omitempty"`
	Message string       `json:"message,omitempty"`
}
