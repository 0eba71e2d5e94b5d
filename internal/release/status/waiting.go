package status

import (
	"encoding/json"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/suspension"
)

// Flux's status has no field for what a release waits for. So Ready's reason says which kind of thing that is, and an
// annotation has the details. The annotation counts only while the reason agrees with it, and no decision rests on it.

// WaitKind is a kind of thing that a release can wait for.
type WaitKind string

// What a release can wait for.
const (
	ForWindow      WaitKind = "Window"
	ForDependency  WaitKind = "Dependency"
	ForApproval    WaitKind = "Approval"
	ForSuspension  WaitKind = "Suspension"
	ForMetricCheck WaitKind = "MetricCheck"
)

// WindowClosed is Ready's reason, and that of an event, while a DeployWindow holds a change back.
const WindowClosed failure.Reason = "WindowClosed"

// waitKinds has the reasons of Ready that tell of a wait.
var waitKinds = map[string]WaitKind{
	AwaitingApprovalReason:             ForApproval,
	AwaitingMetricsReason:              ForMetricCheck,
	string(failure.DependencyNotReady): ForDependency,
	string(WindowClosed):               ForWindow,
}

// Wait is what a release waits for. Its JSON is promised.
type Wait struct {
	For WaitKind `json:"for"`
	// Name is that of the object that is waited for, as namespace/name. It is empty if there is none.
	// A dependency that may be of any kind has its kind in front.
	Name string `json:"name"`
	// Reason is what the person who has caused the wait said of it, if anything.
	Reason string `json:"reason"`
	// Until is when the wait is due to end, or nil if that is not known.
	Until *metav1.Time `json:"until"`
}

// Waiting returns what a release waits for, or nil.
func Waiting(hr *helmv2.HelmRelease) *Wait {
	if hr.Spec.Suspend {
		return suspensionWait(hr)
	}
	kind := waitKind(hr)
	if kind == "" || Ready(hr).ObservedGeneration != hr.Generation {
		return nil
	}
	if noted := notedWait(hr); noted.For == kind {
		return &noted
	}
	wait := &Wait{For: kind}
	if kind == ForApproval {
		// A ReleasePlan has its HelmRelease's name.
		wait.Name = hr.Namespace + "/" + hr.Name
	}
	return wait
}

func suspensionWait(hr *helmv2.HelmRelease) *Wait {
	terms, _ := suspension.Of(hr) // With a mistake it has no end, and an event says why.
	wait := &Wait{For: ForSuspension, Reason: terms.Reason}
	if !terms.Until.IsZero() {
		wait.Until = new(metav1.NewTime(terms.Until))
	}
	return wait
}

// waitKind returns the kind of wait that Ready tells of, or "". A stall is no wait: it does not end by itself.
func waitKind(hr *helmv2.HelmRelease) WaitKind {
	if meta.IsStatusConditionTrue(hr.Status.Conditions, fluxmeta.StalledCondition) {
		return ""
	}
	return waitKinds[Ready(hr).Reason]
}

// notedWait returns a zero Wait if the annotation is missing or damaged.
func notedWait(hr *helmv2.HelmRelease) Wait {
	var wait Wait
	if json.Unmarshal([]byte(hr.Annotations[names.WaitingAnnotation]), &wait) != nil {
		return Wait{}
	}
	return wait
}

// NoteWait puts the details of a wait in hr's annotations. Store those before the status that tells of the wait.
func NoteWait(hr *helmv2.HelmRelease, wait Wait) {
	// A Wait holds nothing that JSON can't.
	text, _ := json.Marshal(wait)
	metav1.SetMetaDataAnnotation(&hr.ObjectMeta, names.WaitingAnnotation, string(text))
}

// HasStaleWaitNote says whether hr has the annotation of a wait that its status no longer tells of.
func HasStaleWaitNote(hr *helmv2.HelmRelease) bool {
	_, noted := hr.Annotations[names.WaitingAnnotation]
	kind := waitKind(hr)
	return noted && (kind == "" || kind != notedWait(hr).For)
}

// String describes the wait in a line.
func (w Wait) String() string {
	text := strings.TrimSpace(string(w.For) + " " + w.Name)
	if w.Until != nil {
		text += ", until " + w.Until.UTC().Format(time.RFC3339)
	}
	if w.Reason != "" {
		text += ": " + w.Reason
	}
	return text
}
