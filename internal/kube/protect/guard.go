package protect

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/kube"
)

// Guard protects the objects of one release.
type Guard struct {
	// Cluster acts as the release's identity.
	Cluster *kube.Cluster
	Rules
	// Owner is written on what is kept.
	Owner Owner
	// Terminating is a namespace that is being deleted. Nothing in it can be kept.
	Terminating string
}

// Removal is what one action takes out of a release.
type Removal struct {
	// Before and After are the release's objects as its manifests have them, each in the namespace where it belongs.
	Before, After []*unstructured.Unstructured
	// Candidates are the objects that the action would delete.
	Candidates []Candidate
}

// Candidate is an object that an action would delete.
type Candidate struct {
	kube.Ref
	// Live is the object in the cluster. It is nil if ReadErr kept it from being read.
	Live    *unstructured.Unstructured
	ReadErr error
	// Stays, if set, says why the object is not deleted even if it holds no data.
	Stays string
	// Foreign says that the object is another release's by now, and so for that one to protect.
	Foreign bool
	// Hook says that the object is what a hook has left. Helm leaves that alone, so it counts only if it holds data.
	Hook bool
}

// Outcome is what becomes of an object.
type Outcome string

// The outcomes.
const (
	// Delete is for an object that holds no data.
	Delete Outcome = "deleted"
	// DeleteWithData is for one whose protection is lifted.
	DeleteWithData Outcome = "deletedWithData"
	// Keep is for a protected object. It stays, labelled as kept.
	Keep Outcome = "kept"
	// Leave is for one that holds no data, and stays for the Candidate's own reason.
	Leave Outcome = "left"
	// KeepIfData is all that can be said with no cluster to look at.
	KeepIfData Outcome = "keptIfData"
)

// Stays says whether the object is certain to stay in the cluster.
func (o Outcome) Stays() bool { return o == Keep || o == Leave }

// Decision is what becomes of one object.
type Decision struct {
	Candidate
	Outcome Outcome
	// Reason completes "it is kept, as". For DeleteWithData, it is why the object would have been.
	Reason string
	// Unknown says that it is kept only because it could not be examined.
	Unknown bool

	// owned are the claims with data that would go with the object.
	owned []kube.Ref
	// madeFor is the resource, as Kind/name, for which an operator has made a kept claim.
	madeFor string
	// secrets are those that a kept claim's pods refer to.
	secrets []string
	// detach is set for a StatefulSet that may go only once its claims won't go with it.
	detach bool
}

// Judgement is the outcome of a Removal.
type Judgement struct {
	// Decisions has one for each candidate, and one for each claim that a StatefulSet or a hook leaves behind.
	Decisions []*Decision

	guard         Guard
	view          *view
	before, after []*unstructured.Unstructured
	used, willUse usage
	// left are the claims with data that stay in the cluster, and that the release will no longer use.
	left []leftClaim
}

// Judge decides what becomes of each object. It only reads. What it can't read counts in favour of keeping.
func (g Guard) Judge(ctx context.Context, removal Removal) *Judgement {
	j := &Judgement{
		guard:   g,
		view:    newView(g.Cluster.Client),
		before:  removal.Before,
		after:   removal.After,
		used:    usageOf(removal.Before),
		willUse: usageOf(removal.After),
	}
	for _, candidate := range removal.Candidates {
		d := &Decision{Candidate: candidate, Outcome: Delete}
		if candidate.Stays != "" {
			d.Outcome, d.Reason = Leave, candidate.Stays
		}
		j.Decisions = append(j.Decisions, d)
	}
	// Each round rests on what the earlier ones keep.
	j.judgeEach(ctx, j.ownData)
	j.findLeftClaims(ctx)
	j.Decisions = slices.DeleteFunc(j.Decisions, func(d *Decision) bool { return d.Hook && d.Outcome != Keep })
	j.judgeKind(ctx, secretKind, j.secretData)
	j.judgeKind(ctx, crdKind, j.crdData)
	j.judgeKind(ctx, namespaceKind, j.namespaceData)
	// A claim that is only left behind goes with its namespace, where that may be deleted.
	j.Decisions = slices.DeleteFunc(slices.Clone(j.Decisions), func(d *Decision) bool {
		namespace := j.decision(namespaceRef(d.Namespace))
		return d.Outcome == Keep && namespace != nil && !namespace.Outcome.Stays()
	})
	return j
}

// finding says why an object is protected. It is zero for one that is not.
type finding struct {
	reason string
	// firm says that deleting the object would take along one that stays, which allowing this one does not permit.
	firm bool
	// unknown says that the object could not be examined.
	unknown bool
}

func found(format string, args ...any) finding { return finding{reason: fmt.Sprintf(format, args...)} }

func unknown(err error) finding {
	return finding{reason: "it can't be found out whether it holds data: " + err.Error(), unknown: true}
}

// takesAlong is the finding for an object whose deletion would delete another that stays.
func takesAlong(other kube.Ref) finding {
	return finding{reason: other.String() + " would go with it", firm: true}
}

type examiner func(context.Context, *Decision) finding

func (j *Judgement) judgeKind(ctx context.Context, kind schema.GroupKind, examine examiner) {
	j.judgeEach(ctx, func(ctx context.Context, d *Decision) finding {
		if d.ID().GroupKind != kind {
			return finding{}
		}
		return examine(ctx, d)
	})
}

func (j *Judgement) judgeEach(ctx context.Context, examine examiner) {
	for _, d := range j.Decisions {
		going := j.beyondSaving(d.Ref) || d.Live != nil && d.Live.GetDeletionTimestamp() != nil
		if d.Outcome == Keep || d.Foreign || going {
			continue
		}
		switch f := examine(ctx, d); {
		case f.reason == "":
		case f.firm || j.protects(d.Ref):
			d.Outcome, d.Reason, d.Unknown = Keep, f.reason, f.unknown
		case d.Outcome == Delete:
			d.Outcome, d.Reason = DeleteWithData, f.reason
		}
	}
}

func (j *Judgement) beyondSaving(object kube.Ref) bool {
	return object.Namespace != "" && object.Namespace == j.guard.Terminating
}

// protects says whether nothing has lifted the protection of an object that holds data.
func (j *Judgement) protects(object kube.Ref) bool {
	d := j.decision(object)
	staysAnyway := j.view.annotatedToStay[object.ID()] || d != nil && d.Stays != "" && !d.Hook
	return (!j.guard.allows(object) || staysAnyway) && !j.beyondSaving(object)
}

// ownData examines what an object is and what it owns.
func (j *Judgement) ownData(ctx context.Context, d *Decision) finding {
	switch kind := d.ID().GroupKind; {
	case j.guard.protectsKind(kind):
		return found("the policy protects its kind")
	case d.Live == nil:
		return unknown(d.ReadErr)
	case kind == volumeKind && !j.guard.liftedIn(text(d.Live.Object, "spec", "claimRef", "namespace")):
		return found("it is a volume")
	case kind == claimKind && hasBeenBound(d.Live):
		return found("it is bound to a volume")
	case kind == statefulSetKind:
		return j.statefulSetData(ctx, d)
	case slices.Contains(storageKinds, kind):
		return finding{}
	}
	return j.ownedData(ctx, d)
}

// decision returns the decision on an object, or nil if it is no candidate.
func (j *Judgement) decision(object kube.Ref) *Decision {
	i := slices.IndexFunc(j.Decisions, func(d *Decision) bool { return d.Name == object.Name && d.ID() == object.ID() })
	if i < 0 {
		return nil
	}
	return j.Decisions[i]
}
