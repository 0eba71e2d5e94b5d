package decide

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// ReleaseLabels is what helmrun notes in the labels of a Helm record. With it, a lost status never causes an upgrade.
// The labels, and the way that their digests are computed, are a stored format.
type ReleaseLabels struct {
	// Revision is the record's own number. Helm copies labels to later revisions,
	// so labels that name another revision mark someone else's work.
	Revision int
	// Owner is the HelmRelease, its name cut to fit a label.
	Owner types.NamespacedName
	// OwnerUID is empty where the HelmRelease came from a file.
	OwnerUID string
	// Action is the last that helmrun began on this record.
	Action ActionType
	// FailureReason is set once the revision has turned out not to be one to roll back to. Helm's own
	// status can't say so, as a failed or uninstalled record may later be marked superseded.
	FailureReason FailureReason
	Tests         TestResult
	// Checks is empty for a revision that no MetricCheck was meant for.
	Checks CheckResult `json:",omitempty"`
	// Written says how far a revision had got when it failed.
	Written Written `json:",omitempty"`
	// Cleared says that a failed revision had also removed what the revisions before it had left.
	Cleared bool `json:",omitempty"`
	// Namespace is the release's namespace.
	Namespace string
	// ChartName, Chart, Values and PostRender are short digests of what was asked for.
	ChartName, Chart, Values, PostRender string
	// ChartLocation and ChartCopy are the chart's Location and Copy. They never cause a revision.
	ChartLocation, ChartCopy string `json:",omitempty"`
	// ValuesCopy names the copy of the values files. It never causes a revision.
	ValuesCopy string `json:",omitempty"`
	// Sources says where the values came from. It never causes a revision.
	Sources Sources `json:",omitzero"`
	// Force is a short digest of the last request to force that had been made when the revision was.
	Force string
	// RollbackTo is the revision that a rollback restored.
	RollbackTo int
	// Hold is set on a rollback that was asked for, to the key of the desired state that it holds off.
	// HeldBy is its run.
	Hold, HeldBy string
	HeldOff      HeldOff `json:",omitzero"`
	// Began is when the run read what it acted on, in Unix milliseconds.
	Began int
	// ServerSide says that the revision was applied server-side.
	ServerSide bool
	// SecretValues says that some of its values came from a Secret.
	SecretValues bool
	// Lookups is empty for a revision that another tool, or an earlier version of helmrun, rendered.
	Lookups Lookups `json:",omitempty"`
	Origin
	// Kept says that the HelmRelease was deleted, and the release left on purpose.
	Kept bool
}

// Origin is what clean-up must know of a release once its HelmRelease is gone. It never causes a revision,
// and older records lack it.
type Origin struct {
	// Cluster is the ID of the cluster, if that holds the HelmRelease as well as the record.
	Cluster string `json:",omitempty"`
	// Shard marks the controller, if that has a label selector.
	Shard string `json:",omitempty"`
	// Account is the service account that was impersonated, in the owner's namespace.
	Account string `json:",omitempty"`
	// UnrecordedRun names the run, if that was started by hand and may not write a ReleaseRun.
	// The controller writes one for it.
	UnrecordedRun string `json:",omitempty"`
}

// FailureReason says what went wrong with a revision.
type FailureReason string

// The ways in which a revision can go wrong.
const (
	ReasonFailed      FailureReason = "failed"
	ReasonInterrupted FailureReason = "interrupted"
	ReasonUninstalled FailureReason = "uninstalled"
)

// Written says how many of a failed revision's objects were written. It is empty where that is not known.
type Written string

// The answers.
const (
	WrittenNot    Written = "none"
	WrittenPartly Written = "some"
	WrittenFully  Written = "all"
)

// Lookups says whether the template function lookup read a Secret when a revision was rendered.
type Lookups string

// The answers.
const (
	SecretsLookedUp   Lookups = "true"
	NoSecretsLookedUp Lookups = "false"
)

// TestResult is the outcome of a revision's tests. It is empty until they have run.
type TestResult string

// The outcomes of tests.
const (
	TestsPassed TestResult = "passed"
	TestsFailed TestResult = "failed"
)

// CheckResult is the verdict of a revision's MetricChecks.
type CheckResult string

// The verdicts.
const (
	// ChecksPending is stored with the record itself, so a run that dies at any point leaves the checks due.
	ChecksPending CheckResult = "pending"
	ChecksPassed  CheckResult = "passed"
	ChecksFailed  CheckResult = "failed"
)

// Unmet says that the revision has checks, and has not passed them.
func (c CheckResult) Unmet() bool { return c != "" && c != ChecksPassed }

// ChartCopyLabel is on a record, and on the Secrets that hold the copy of its chart.
const ChartCopyLabel = "helmrun.dev/chart-copy"

func (l *ReleaseLabels) textLabels() map[string]*string {
	return map[string]*string{
		names.RunNamespaceLabel:        &l.Owner.Namespace,
		names.RunNameLabel:             &l.Owner.Name,
		"helmrun.dev/uid":              &l.OwnerUID,
		"helmrun.dev/action":           (*string)(&l.Action),
		"helmrun.dev/spoilt":           (*string)(&l.FailureReason),
		"helmrun.dev/written":          (*string)(&l.Written),
		"helmrun.dev/tests":            (*string)(&l.Tests),
		"helmrun.dev/checks":           (*string)(&l.Checks),
		"helmrun.dev/target-namespace": &l.Namespace,
		"helmrun.dev/chart-name":       &l.ChartName,
		"helmrun.dev/chart":            &l.Chart,
		"helmrun.dev/chart-location":   &l.ChartLocation,
		ChartCopyLabel:                 &l.ChartCopy,
		"helmrun.dev/values":           &l.Values,
		"helmrun.dev/values-copy":      &l.ValuesCopy,
		"helmrun.dev/post-render":      &l.PostRender,
		"helmrun.dev/secret-lookups":   (*string)(&l.Lookups),
		"helmrun.dev/force":            &l.Force,
		"helmrun.dev/hold":             &l.Hold,
		"helmrun.dev/held-by":          &l.HeldBy,
		"helmrun.dev/hold-chart":       &l.HeldOff.Chart,
		"helmrun.dev/cluster":          &l.Cluster,
		names.ShardLabel:               &l.Shard,
		"helmrun.dev/service-account":  &l.Account,
		"helmrun.dev/unrecorded-run":   &l.UnrecordedRun,
	}
}

func (l *ReleaseLabels) numberLabels() map[string]*int {
	return map[string]*int{
		"helmrun.dev/revision":      &l.Revision,
		"helmrun.dev/rollback-to":   &l.RollbackTo,
		"helmrun.dev/rollback-from": &l.HeldOff.BadRevision,
		"helmrun.dev/began":         &l.Began,
	}
}

func (l *ReleaseLabels) flagLabels() map[string]*bool {
	return map[string]*bool{
		"helmrun.dev/server-side":   &l.ServerSide,
		"helmrun.dev/secret-values": &l.SecretValues,
		"helmrun.dev/kept":          &l.Kept,
		"helmrun.dev/cleared":       &l.Cleared,
	}
}

// ParseLabels returns helmrun's part of labels. It is the record's own only if its Revision is the record's.
func ParseLabels(labels map[string]string) ReleaseLabels {
	var s ReleaseLabels
	for label, field := range s.textLabels() {
		*field = labels[label]
	}
	for label, field := range s.numberLabels() {
		*field, _ = strconv.Atoi(labels[label])
	}
	s.Sources = revisionSourceLabels.read(labels)
	s.HeldOff.Sources = holdSourceLabels.read(labels)
	for label, field := range s.flagLabels() {
		*field = labels[label] == "true"
	}
	return s
}

// Onto returns a copy of labels in which helmrun's own are replaced by l.
func (l ReleaseLabels) Onto(labels map[string]string) map[string]string {
	labelled := map[string]string{}
	maps.Copy(labelled, labels)
	set := func(label, value string) {
		delete(labelled, label)
		if value != "" {
			labelled[label] = value
		}
	}
	flags := map[bool]string{true: "true"}
	for label, field := range l.textLabels() {
		set(label, *field)
	}
	for label, field := range l.numberLabels() {
		set(label, strings.TrimLeft(strconv.Itoa(*field), "0"))
	}
	revisionSourceLabels.write(labelled, l.Sources)
	holdSourceLabels.write(labelled, l.HeldOff.Sources)
	for label, field := range l.flagLabels() {
		set(label, flags[*field])
	}
	return labelled
}

// OwnerLabels returns labels that say only whose work a record is.
func OwnerLabels(hr *helmv2.HelmRelease) ReleaseLabels {
	return ReleaseLabels{Owner: ownerOf(hr), OwnerUID: string(hr.UID)}
}

// OwnedBy says whether the labels name hr as the owner.
func (l ReleaseLabels) OwnedBy(hr *helmv2.HelmRelease) bool { return l.Owner == ownerOf(hr) }

// OwnerMayBeCut says whether the owner's name is so long that it may have been cut to fit its label.
func (l ReleaseLabels) OwnerMayBeCut() bool {
	return len(l.Owner.Name) >= validation.LabelValueMaxLength-1
}

// Difference says in a phrase how what want asks for differs from what s did, or returns "".
func (l ReleaseLabels) Difference(want ReleaseLabels) string {
	switch {
	case l.Chart != want.Chart:
		return "the chart has changed"
	case l.Values != want.Values:
		return "the values have changed"
	case l.PostRender != want.PostRender:
		return "the post-renderers or common metadata have changed"
	}
	return ""
}

func ownerOf(hr *helmv2.HelmRelease) types.NamespacedName {
	return types.NamespacedName{Namespace: hr.Namespace, Name: names.LabelValue(hr.Name)}
}

// KeepsResources says whether hr asks for its release to outlive it. A misspelt value must not cost the objects.
func KeepsResources(hr *helmv2.HelmRelease) bool {
	value, set := hr.Annotations[names.KeepResourcesAnnotation]
	return set && value != "false"
}

// ShortDigest returns 128 bits of the SHA-256 of parts, or nothing if they are all empty.
func ShortDigest(parts ...string) string {
	if !slices.ContainsFunc(parts, func(part string) bool { return part != "" }) {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
