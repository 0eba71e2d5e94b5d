package v1alpha1

// What makes a Secret a cluster.
const (
	// ClusterLabel names the cluster whose kubeconfig a Secret holds. A set's HelmReleases have it too.
	ClusterLabel = "helmrun.dev/cluster"
	// KubeConfigKeyAnnotation names the Secret's key, where that is neither value nor value.yaml.
	KubeConfigKeyAnnotation = "helmrun.dev/kubeconfig-key"
	// LocalCluster is the name of the cluster that the set is in.
	LocalCluster = "local"
)

// Labels on a set's HelmReleases, beside ClusterLabel.
const (
	// SetLabel is the set's name, cut and hashed past 63 characters.
	SetLabel      = "helmrun.dev/set"
	WaveLabel     = "helmrun.dev/wave"
	RevisionLabel = "helmrun.dev/set-revision"
)

// A snapshot is an immutable copy of the keys that a set's valuesFrom reads from one ConfigMap or Secret.
const (
	// SnapshotLabel marks a snapshot, which has SetLabel too.
	SnapshotLabel = "helmrun.dev/values-snapshot"
	// SnapshotOfAnnotation, on a snapshot, names the object that was copied.
	SnapshotOfAnnotation = "helmrun.dev/snapshot-of"
	// SnapshotsAnnotation, on a HelmRelease, has Snapshots as JSON. Its valuesFrom reads those instead.
	SnapshotsAnnotation = "helmrun.dev/values-snapshots"
)

// ValuesFilesAnnotation pins the values files of a set's HelmRelease. It is a JSON list of ValuesFile.
const ValuesFilesAnnotation = "helmrun.dev/values-files"

// On a set.
const (
	// HoldAnnotation is what the controller makes of a request in helmrun.dev/rollback: TO@FROM, the revision that was
	// rolled back to and the one that is held off. Removing it lifts the hold.
	HoldAnnotation = "helmrun.dev/hold"
	// Finalizer keeps a set until its HelmReleases are gone.
	Finalizer = "helmrun.dev/set"
)

// A set's conditions.
const (
	// AcceptedCondition is False while a mistake keeps the set from changing any HelmRelease.
	AcceptedCondition = "Accepted"
	// PolledCondition tells of the latest poll of the chart's source.
	PolledCondition = "Polled"
	// WrittenCondition is present, and False, only while a HelmRelease can't be written.
	WrittenCondition = "Written"
	// ValuesCopiedCondition is present, and False, only while an object in valuesFrom is missing or can't be copied.
	ValuesCopiedCondition = "ValuesCopied"
	// ReadyCondition is True when every cluster is Ready and Healthy on the set's revision.
	ReadyCondition = "Ready"
)

// Reasons of conditions. Polled has those of a HelmRelease whose source fails.
const (
	SucceededReason        = "Succeeded"
	InvalidSpecReason      = "InvalidSpec"
	NameTakenReason        = "NameTaken"
	DuplicateClusterReason = "DuplicateCluster"
	UnreadableRecordReason = "UnreadableRecord"
	WriteFailedReason      = "WriteFailed"
	ProgressingReason      = "Progressing"
	SoakingReason          = "Soaking"
	AwaitingApprovalReason = "AwaitingApproval"
	WaveRejectedReason     = "WaveRejected"
	RemovalPendingReason   = "RemovalPending"
	RolloutFailedReason    = "RolloutFailed"
	UnreachableReason      = "ClusterUnreachable"
	NoClustersReason       = "NoClusters"
	SuspendedReason        = "Suspended"
	HeldReason             = "Held"
	DeletingReason         = "Deleting"
)

// Reasons that only events have.
const (
	NewChartVersionReason  = "NewChartVersion"
	NewValuesReason        = "NewValues"
	RemovalApprovedReason  = "RemovalApproved"
	RolloutStartedReason   = "RolloutStarted"
	RolloutSucceededReason = "RolloutSucceeded"
	WaveStartedReason      = "WaveStarted"
	WaveSucceededReason    = "WaveSucceeded"
	WaveEmptyReason        = "WaveEmpty"
	WaveFailedReason       = "WaveFailed"
	RollbackStartedReason  = "RollbackStarted"
	RollbackRefusedReason  = "RollbackRefused"
	RollbackSkippedReason  = "RollbackSkipped"
	ClusterRemovedReason   = "ClusterRemoved"
	UninstallSkippedReason = "UninstallSkipped"
	EditRevertedReason     = "EditReverted"
)
