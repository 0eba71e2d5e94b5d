package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReleaseRunKind is the kind of a ReleaseRun.
const ReleaseRunKind = "ReleaseRun"

// ReleaseRun is the record of one run of a HelmRelease: why it was started, what it did, and its log.
// It is in the HelmRelease's namespace and is owned by it. Only helmrun writes it, and it holds no Secret's value.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=hrrun
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.spec.helmRelease`
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.status.action`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Chart",type=string,JSONPath=`.status.chart.version`
// +kubebuilder:printcolumn:name="Revision",type=integer,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Cause",type=string,JSONPath=`.spec.cause.reason`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.cause.by`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Engine",type=string,JSONPath=`.spec.engine`,priority=1
// +kubebuilder:printcolumn:name="Why",type=string,JSONPath=`.spec.cause.message`,priority=1
type ReleaseRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ReleaseRunSpec `json:"spec"`
	// Status is no subresource: the object has one kind of writer, who would otherwise need two requests to create it.
	// +optional
	Status ReleaseRunStatus `json:"status,omitzero"`
}

// ReleaseRunList is a list of ReleaseRuns.
//
// +kubebuilder:object:root=true
type ReleaseRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ReleaseRun `json:"items"`
}

// ReleaseRunSpec is what was known of a run when it was started.
type ReleaseRunSpec struct {
	// HelmRelease is the name of the HelmRelease, in the same namespace.
	HelmRelease string `json:"helmRelease"`
	// Attempt counts the runs that the controller has started for the HelmRelease. A run started by hand has none.
	// +optional
	Attempt int `json:"attempt,omitempty"`
	// Engine is tekton, argo, local, or cli for the helmrun command.
	// +optional
	Engine string `json:"engine,omitempty"`
	// Run is the engine's run, such as a PipelineRun or a Workflow.
	// +optional
	Run EngineRun `json:"run,omitzero"`
	// Pipeline is the Pipeline that the controller chose.
	// +optional
	Pipeline string `json:"pipeline,omitempty"`
	// Cause is why the run was started.
	Cause Cause `json:"cause"`
	// ValuesFiles are the files of the annotation helmrun.dev/values-from as the controller saw them.
	// The run takes no others.
	// +optional
	ValuesFiles []ValuesFile `json:"valuesFiles,omitempty"`
}

// ValuesFile names one content of a values file.
type ValuesFile struct {
	// Name is KIND/NAME:PATH, or KIND/NAMESPACE/NAME:PATH for a source in another namespace.
	Name string `json:"name"`
	// Digest is that of the file as its source has it. It is empty if there is no such file.
	// +optional
	Digest string `json:"digest,omitempty"`
	// Revision is that of the source, for a GitRepository or an OCIRepository.
	// +optional
	Revision string `json:"revision,omitempty"`
}

// EngineRun names the engine's own object for a run.
type EngineRun struct {
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// +optional
	Name string `json:"name,omitempty"`
}

// CauseReason is a kind of cause.
type CauseReason string

// The causes of a run.
const (
	// CauseNotInstalled means that there was no Helm release.
	CauseNotInstalled CauseReason = "NotInstalled"
	// CauseChanged means that an input differs from that of the newest revision.
	CauseChanged CauseReason = "Changed"
	// CauseRetry means that the last attempt with the same inputs failed.
	CauseRetry CauseReason = "Retry"
	// CauseForced means that an install or upgrade was asked for.
	CauseForced CauseReason = "Forced"
	// CauseRollback means that a rollback was asked for.
	CauseRollback CauseReason = "RollbackRequested"
	// CauseDrift means that objects no longer match the manifest.
	CauseDrift CauseReason = "Drift"
	// CauseDeleted means that the HelmRelease is being deleted.
	CauseDeleted CauseReason = "Deleted"
	// CauseReleaseState means that Helm's records call for a run, as when another tool has made a revision.
	CauseReleaseState CauseReason = "ReleaseState"
	// CauseManual means that someone other than the controller started the run.
	CauseManual CauseReason = "Manual"
	// CauseUnknown is for a run that the controller found without a ReleaseRun.
	CauseUnknown CauseReason = "Unknown"
)

// Cause is why a run was started.
type Cause struct {
	// Reason is NotInstalled, Changed, Retry, Forced, RollbackRequested, Drift, Deleted, ReleaseState, Manual or
	// Unknown.
	Reason CauseReason `json:"reason"`
	// Changed lists the inputs that differ from those of the newest revision: chart, spec.values, ConfigMap/NAME or
	// Secret/NAME of spec.valuesFrom, KIND/NAME:PATH of a values file, values if the source of the change is not known,
	// and postRenderers.
	// +optional
	Changed []string `json:"changed,omitempty"`
	// Message says the same for people.
	// +optional
	Message string `json:"message,omitempty"`
	// By is the user who asked for the run, if the API server has confirmed that.
	// +optional
	By string `json:"by,omitempty"`
	// Drifted holds the objects that the run is to correct. Without it, a correction compares every object.
	// +optional
	Drifted *DriftedObjects `json:"drifted,omitempty"`
}

// DriftedObjects are some of the objects of a Helm revision. They are not named, as a name may hold a Secret's value.
type DriftedObjects struct {
	// Revision is the number of the Helm revision.
	Revision int `json:"revision"`
	// Positions count the objects of its manifest that have a name, from 0.
	// +optional
	Positions []int `json:"positions,omitempty"`
}

// RunPhase says how far a run has come.
type RunPhase string

// The phases of a run. All but RunPlanned are also reasons of the HelmRelease's LastRun condition.
const (
	RunRunning RunPhase = "Running"
	// RunRunningPipeline is the phase of a team's own Pipeline until helmrun's steps have succeeded in it.
	RunRunningPipeline RunPhase = "RunningPipeline"
	// RunReported is the phase of such a Pipeline afterwards.
	RunReported RunPhase = "Reported"
	// RunPlanned means that the run has planned its change, and has not set out to apply it.
	RunPlanned RunPhase = "Planned"

	RunSucceeded RunPhase = "Succeeded"
	// RunFailed means that a Helm action changed the release and failed.
	RunFailed RunPhase = "Failed"
	// RunBlocked means that the run failed and changed nothing.
	RunBlocked RunPhase = "Blocked"
	// RunPreempted means that the run gave way to another.
	RunPreempted RunPhase = "Overtaken"
	// RunAborted means that the run was interrupted, died, or failed in a team's own Task.
	RunAborted RunPhase = "Aborted"
)

// Open says whether the run's outcome is still to come.
func (p RunPhase) Open() bool {
	return p == RunRunning || p == RunRunningPipeline || p == RunReported || p == RunPlanned
}

// ReleaseRunStatus is what a run has found and done so far.
type ReleaseRunStatus struct {
	// Phase is Running, RunningPipeline, Reported or Planned while the outcome is still to come.
	// Then it is Succeeded, Failed, Blocked, Overtaken or Aborted.
	// +optional
	Phase RunPhase `json:"phase,omitempty"`
	// Message says why the run did not succeed.
	// +optional
	Message string `json:"message,omitempty"`
	// Action is what the run set out to do, such as install, upgrade, rollback, uninstall or correct-drift.
	// +optional
	Action string `json:"action,omitempty"`
	// +optional
	StartTime *metav1.MicroTime `json:"startTime,omitempty"`
	// LastUpdateTime is renewed at least once a minute while one of helmrun's steps is at work.
	// +optional
	LastUpdateTime *metav1.MicroTime `json:"lastUpdateTime,omitempty"`
	// +optional
	CompletionTime *metav1.MicroTime `json:"completionTime,omitempty"`
	// Steps are helmrun's steps, in the order in which they began.
	// +optional
	Steps []RunStep `json:"steps,omitempty"`
	// Chart is the chart that the run fetched, or that it rolled back to.
	// +optional
	Chart *RunChart `json:"chart,omitempty"`
	// Revision is the newest Helm revision after the run.
	// +optional
	Revision int `json:"revision,omitempty"`
	// Results has an entry for each Helm action, such as an upgrade and the rollback that remediated it.
	// +optional
	Results []ActionResult `json:"results,omitempty"`
	// Diff is the change to the release's objects, with the values of Secrets masked.
	// +optional
	Diff string `json:"diff,omitempty"`
	// +optional
	Preflight *Preflight `json:"preflight,omitempty"`
	// +optional
	Approval *RunApproval `json:"approval,omitempty"`
	// Checks has the readings of each MetricCheck that the run has applied.
	// +optional
	Checks []RunCheck `json:"checks,omitempty"`
	// Log is what the steps and the chart's hooks printed, with the values of Secrets masked.
	// A long log keeps its start and its end.
	// +optional
	Log []LogEntry `json:"log,omitempty"`
}

// RunStep is one step of a run.
type RunStep struct {
	Name      string           `json:"name"`
	StartTime metav1.MicroTime `json:"startTime"`
	// +optional
	CompletionTime *metav1.MicroTime `json:"completionTime,omitempty"`
	// +optional
	Failed bool `json:"failed,omitempty"`
}

// RunChart describes a chart.
type RunChart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Digest is the chart's OCI digest, or else that of its archive.
	// +optional
	Digest string `json:"digest,omitempty"`
	// SourceRevision is the revision of the source, such as a Git commit.
	// +optional
	SourceRevision string `json:"sourceRevision,omitempty"`
}

// ActionResult is the outcome of one Helm action.
type ActionResult struct {
	Action string `json:"action"`
	// Revision is the Helm revision that the action made or acted on, if it came that far.
	// +optional
	Revision int `json:"revision,omitempty"`
	// Chart is that revision's chart, as name@version.
	// +optional
	Chart string `json:"chart,omitempty"`
	// +optional
	Failed bool `json:"failed,omitempty"`
}

// Preflight is what the API server's dry runs have found.
type Preflight struct {
	// Writes counts the objects that would be created or changed.
	Writes int `json:"writes"`
	// Deletions counts the objects that would be deleted.
	Deletions int `json:"deletions"`
	// Findings has the problems first.
	// +optional
	Findings []Finding `json:"findings,omitempty"`
	// Omitted counts the findings that did not fit.
	// +optional
	Omitted int `json:"omitted,omitempty"`
}

// FindingType is a kind of finding.
type FindingType string

// The kinds of finding.
const (
	// FindingProblem is a reason why the change would fail.
	FindingProblem FindingType = "Problem"
	// FindingRecreated names an object that is deleted and created again.
	FindingRecreated FindingType = "Recreated"
	// FindingWarning is a warning from the API server.
	FindingWarning FindingType = "Warning"
	// FindingUnchecked names an object of which a dry run can tell nothing.
	FindingUnchecked FindingType = "Unchecked"
)

// Finding is one thing that a pre-flight has found.
type Finding struct {
	// Type is Problem, Recreated, Warning or Unchecked.
	Type FindingType `json:"type"`
	// +optional
	Object string `json:"object,omitempty"`
	// +optional
	Field string `json:"field,omitempty"`
	// +optional
	Cause string `json:"cause,omitempty"`
	// +optional
	Fix string `json:"fix,omitempty"`
}

// RunApproval is the ReleasePlan that a run made or applied, and the decision on it.
type RunApproval struct {
	// Plan is the plan's ID.
	Plan string `json:"plan"`
	// Decision is Approved or Rejected. It is empty until there is one, and for a plan that needs none.
	// +optional
	Decision string `json:"decision,omitempty"`
	// By is the approver's user name. It is empty for a Workflow that was resumed with Argo's own tools.
	// +optional
	By string `json:"by,omitempty"`
	// +optional
	Reason string `json:"reason,omitempty"`
	// +optional
	Time *metav1.Time `json:"time,omitempty"`
}

// LogEntry is one thing that a step has printed.
type LogEntry struct {
	// Number counts the run's entries from 1. A gap shows where entries were dropped.
	Number int              `json:"number"`
	Time   metav1.MicroTime `json:"time"`
	Step   string           `json:"step"`
	// Level is info, progress, warning, error, or text for a block to show as it is.
	// An entry of the level diff has no message, and marks where the run's diff was printed.
	Level string `json:"level"`
	// Topic is one word that says what the message is about.
	// +optional
	Topic string `json:"topic,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
}
