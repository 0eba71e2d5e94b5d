// Package names holds the names that users' programs rely on. None of them may change.
package names

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// Where helmrun lives in a cluster.
const (
	Namespace       = "helmrun-system"
	RunnerAccount   = "helmrun-runner"
	PolicyConfigMap = "helmrun-policy"
)

// Finalizer is Flux's, so that a HelmRelease can move between the two controllers and still be deleted.
const Finalizer = "finalizers.fluxcd.io"

// FieldManager is the same for every binary, so that a step and the local engine own the same fields.
const FieldManager = "helmrun"

// HelmFieldManager is the Helm CLI's. A release's objects are applied server-side under that name too. Under any other,
// helm rollback and helm upgrade would stop at a conflict, and could never remove a field.
const HelmFieldManager = "helm"

// InstallFieldManager writes helmrun's namespace. It also marks a catalog that was applied beside the chart.
const InstallFieldManager = "helmrun-install"

// Labels on the controller's runs and their pods.
const (
	RunNamespaceLabel = "helmrun.dev/namespace"
	RunNameLabel      = "helmrun.dev/name"
	// ShardLabel is a digest of the controller's --watch-label-selector, if it has one.
	ShardLabel = "helmrun.dev/shard"
)

// Labels on a ReleaseRun, besides RunNameLabel.
const (
	RunEngineLabel = "helmrun.dev/engine"
	RunPhaseLabel  = "helmrun.dev/phase"
)

// Labels on a release's objects. They are Flux's, so that its tools can trace an object.
const (
	OriginNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
	OriginNameLabel      = "helm.toolkit.fluxcd.io/name"
)

// KeptByLabel marks an object that a release has let go and helmrun has kept. Its value is the HelmRelease's name.
const KeptByLabel = "helmrun.dev/kept-by"

// Annotations on a HelmRelease.
const (
	EngineAnnotation         = "helmrun.dev/engine"
	PipelineAnnotation       = "helmrun.dev/pipeline"
	SourceRevisionAnnotation = "helmrun.dev/source-revision"
	// RollbackAnnotation asks for a rollback to a revision's number, or to PreviousRevision.
	RollbackAnnotation = "helmrun.dev/rollback"
	PreviousRevision   = "previous"
	// RollbackRequestAnnotation takes its place where a manifest has RollbackAnnotation. The controller removes it.
	RollbackRequestAnnotation = "helmrun.dev/rollback-request"
	// RequestedByAnnotation is UID/REQUEST USER: a HelmRelease, its request to roll back or force, and who made that.
	// The chart's admission policy refuses any user's name but the writer's.
	RequestedByAnnotation = "helmrun.dev/requested-by"
	// KeepResourcesAnnotation, unless it is "false", leaves the release in place when the HelmRelease is deleted.
	KeepResourcesAnnotation = "helmrun.dev/keep-resources"
	// AllowDeleteAnnotation names the objects that may be deleted though they hold data.
	AllowDeleteAnnotation = "helmrun.dev/allow-delete"
	// StartEmptyAnnotation names the claims that an upgrade or a reinstall may leave behind.
	StartEmptyAnnotation = "helmrun.dev/start-empty"
	// RecreateAnnotation names the objects that are deleted and created again when an immutable field changes.
	RecreateAnnotation = "helmrun.dev/recreate"
	// PreflightAnnotation says what a pre-flight's problems do to a run: PreflightWarn or PreflightEnforce.
	PreflightAnnotation = "helmrun.dev/preflight"
	PreflightWarn       = "warn"
	PreflightEnforce    = "enforce"
	// WaitingAnnotation has the details of what a release waits for, as JSON. Only helmrun writes it.
	WaitingAnnotation = "helmrun.dev/waiting"
	// KeepRunsAnnotation, as "true", keeps all of a release's runs for as long as the HelmRelease is there.
	KeepRunsAnnotation = "helmrun.dev/keep-runs"
)

// HomeAnnotation is on helmrun's own CRDs, and is the namespace of the helmrun that has installed them.
const HomeAnnotation = "helmrun.dev/namespace"

// FreezeLabel is "true" on a DeployWindow that helmrun freeze has made.
const FreezeLabel = "helmrun.dev/freeze"

// SharedAnnotation is "true" on a source with credentials that the HelmReleases of any namespace may use.
const SharedAnnotation = "helmrun.dev/shared"

// Engines.
const (
	TektonEngine = "tekton"
	ArgoEngine   = "argo"
	LocalEngine  = "local"
	// CLIEngine is in the ReleaseRun of a run that the helmrun command has carried out itself.
	CLIEngine = "cli"
)

// MainStepAnnotation names, on a pod of Argo's, the step whose container had to be called main.
const MainStepAnnotation = "helmrun.dev/main-step"

// Pipelines and their parameters.
const (
	ReleasePipeline   = "helm-release"
	RollbackPipeline  = "helm-rollback"
	UninstallPipeline = "helm-uninstall"

	HelmReleaseParam    = "helmrelease"
	SourceRevisionParam = "source-revision"
	RevisionParam       = "revision"
)

const maxLabelValue = 63

// LabelValue fits an object's name into a label's value.
func LabelValue(name string) string { return Shorten(name, maxLabelValue) }

var notInLabel = regexp.MustCompile(`[^A-Za-z0-9]+`)

// ToLabelValue turns any text into a label's value.
func ToLabelValue(text string) string {
	return LabelValue(strings.Trim(notInLabel.ReplaceAllString(text, "-"), "-"))
}

// maxRunStem leaves room in 63 characters for the attempt, and for what an engine adds in the names of pods.
const maxRunStem = 28

// RunStem is what the names of a HelmRelease's runs begin with.
func RunStem(name string) string {
	return strings.TrimRight(strings.ReplaceAll(name[:min(len(name), maxRunStem)], ".", "-"), "-")
}

// Shorten returns name if it fits in limit bytes, or else its start, a dash and 12 hex digits of its SHA-256.
// Release names are shortened by the same rule as in Flux.
func Shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := hex.EncodeToString(sum[:6])
	// A dot before the dash would make an invalid DNS name.
	return strings.TrimRight(name[:limit-len(suffix)-1], ".") + "-" + suffix
}
