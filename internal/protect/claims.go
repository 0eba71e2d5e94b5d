package protect

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube"
)

// leftClaim is a claim with data that stays in the cluster, and that the release will no longer use.
type leftClaim struct {
	kube.Ref
	// owner is the kept object that owns the claim, if there is one.
	owner *Decision
	// secrets are those that the claim's pods refer to. podsErr says that there may be more.
	secrets []string
	podsErr error
}

// ownedClaims returns the claims with data that the garbage collector would delete after the object.
// With an error, there may be more.
func (j *Judgement) ownedClaims(ctx context.Context, owner *unstructured.Unstructured) ([]kube.Ref, error) {
	if owner.GetNamespace() == "" && !isCustom(kube.IDOf(owner).GroupKind) {
		// A ClusterRole is not worth a list of all the cluster's claims.
		return nil, nil
	}
	claims, err := j.view.dataClaims(ctx, owner.GetNamespace())
	var owned []kube.Ref
	for _, claim := range claims {
		owners := j.view.ancestry(ctx, claim)
		if slices.Contains(owners.uids, owner.GetUID()) {
			owned = append(owned, kube.RefOf(claim))
		} else if owners.err != nil {
			err = owners.err
		}
	}
	return owned, err
}

// ownedData protects the owner of a claim, such as a database operator's resource.
func (j *Judgement) ownedData(ctx context.Context, d *Decision) finding {
	owned, err := j.ownedClaims(ctx, d.Live)
	for _, claim := range owned {
		releaseHasIt := j.decision(claim) != nil || j.willUse.makes(claim)
		if releaseHasIt && j.protects(claim) {
			return takesAlong(claim)
		}
	}
	if i := slices.IndexFunc(owned, j.protects); i >= 0 {
		return found("it owns %s", owned[i])
	}
	if err != nil && isCustom(d.ID().GroupKind) {
		return unknown(err)
	}
	j.noteDataGoes(d, owned)
	return finding{}
}

// noteDataGoes is for an owner that holds no protection of its own, as that of its claims is lifted.
func (j *Judgement) noteDataGoes(d *Decision, owned []kube.Ref) {
	if len(owned) > 0 && d.Outcome == Delete && !j.beyondSaving(owned[0]) {
		d.Outcome, d.Reason = DeleteWithData, "it owns "+owned[0].String()
	}
}

// statefulSetData lets a StatefulSet go, once its claims won't go with it.
func (j *Judgement) statefulSetData(ctx context.Context, d *Decision) finding {
	claims, err := j.view.dataClaims(ctx, d.Namespace)
	if err != nil && deletesClaims(d.Live) {
		return unknown(err)
	}
	var owned []kube.Ref
	for _, claim := range claims {
		if goesWith(claim, d.Live) {
			owned = append(owned, kube.RefOf(claim))
		}
	}
	if d.detach = slices.ContainsFunc(owned, j.protects); !d.detach {
		j.noteDataGoes(d, owned)
	}
	return finding{}
}

func deletesClaims(statefulSet *unstructured.Unstructured) bool {
	return text(statefulSet.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

// goesWith says whether a StatefulSet owns a claim, or will as soon as its controller gets to it.
func goesWith(claim, statefulSet *unstructured.Unstructured) bool {
	return ownerIndex(claim, statefulSet) >= 0 ||
		deletesClaims(statefulSet) && userOf(statefulSet).makes(kube.RefOf(claim))
}

// findLeftClaims finds the claims that the release leaves behind, and keeps those that it has made.
func (j *Judgement) findLeftClaims(ctx context.Context) {
	dropped := j.used.droppedBy(j.willUse)
	for _, namespace := range namespacesOf(dropped) {
		for _, claim := range j.claimsWithData(ctx, namespace, dropped) {
			if j.used.uses(claim) && !j.willUse.uses(claim) {
				j.leave(ctx, leftClaim{Ref: claim})
			}
		}
	}
	had := kube.IDsOf(j.before)
	for _, d := range slices.Clone(j.Decisions) {
		if d.Outcome != Keep || d.Live == nil || !had[d.ID()] {
			continue
		}
		// An error has made the owner's decision already.
		owned, _ := j.ownedClaims(ctx, d.Live)
		for _, claim := range owned {
			j.leave(ctx, leftClaim{Ref: claim, owner: d, secrets: userOf(d.Live).secrets})
		}
	}
}

// claimsWithData returns those of a namespace. If they can't be listed, each that the manifests name may be one.
func (j *Judgement) claimsWithData(ctx context.Context, namespace string, named []kube.Ref) []kube.Ref {
	live, err := j.view.dataClaims(ctx, namespace)
	var claims []kube.Ref
	for _, claim := range live {
		claims = append(claims, kube.RefOf(claim))
	}
	if err == nil {
		return claims
	}
	for _, ref := range named {
		if ref.Namespace != namespace {
			continue
		}
		claim := ref.Stub()
		err := j.view.client.Get(ctx, ref.Key(), claim)
		if err == nil && hasBeenBound(claim) || err != nil && !kube.Missing(err) {
			claims = append(claims, ref)
		}
	}
	return claims
}

func (j *Judgement) leave(ctx context.Context, claim leftClaim) {
	d := j.decision(claim.Ref)
	if !j.protects(claim.Ref) || d != nil && d.Foreign {
		return
	}
	var pods []*unstructured.Unstructured
	pods, claim.podsErr = j.view.list(ctx, podKind, claim.Namespace)
	claim.secrets = appendNames(claim.secrets, j.used.secretsFor(claim.Ref)...)
	claim.secrets = appendNames(claim.secrets, usageOf(pods).secretsFor(claim.Ref)...)
	j.left = append(j.left, claim)

	if d == nil && j.used.makes(claim.Ref) {
		d = &Decision{Candidate: Candidate{Ref: claim.Ref}, Outcome: Keep, Reason: "it is bound to a volume"}
		j.Decisions = append(j.Decisions, d)
	}
	if d != nil {
		d.secrets = appendNames(d.secrets, claim.secrets...)
	}
}

// secretData protects what is needed to read a kept claim, such as a database's generated password.
func (j *Judgement) secretData(ctx context.Context, d *Decision) finding {
	for _, claim := range j.left {
		switch {
		case claim.Namespace != d.Namespace:
		case slices.Contains(claim.secrets, d.Name):
			return found("the pods of %s refer to it", claim.Ref)
		case claim.owner != nil && claim.podsErr != nil:
			// An operator makes those pods, so no manifest tells what they refer to.
			return unknown(claim.podsErr)
		}
	}
	// An identity that may not list claims can't have labelled any.
	claims, _ := j.view.dataClaims(ctx, d.Namespace)
	for _, claim := range claims {
		if ref := kube.RefOf(claim); j.protects(ref) && slices.Contains(j.secretsOfKept(ctx, claim), d.Name) {
			return found("the pods of %s refer to it", ref)
		}
	}
	return finding{}
}

// secretsOfKept returns the Secrets of a claim that an earlier action has kept, itself or through its owner.
func (j *Judgement) secretsOfKept(ctx context.Context, claim *unstructured.Unstructured) []string {
	secrets := strings.Split(claim.GetAnnotations()[secretsAnnotation], ",")
	isKept := func(uid types.UID) bool {
		owner := j.view.owners[uid].object
		return owner != nil && IsLabelled(owner)
	}
	if slices.ContainsFunc(j.view.ancestry(ctx, claim).uids, isKept) {
		pods, _ := j.view.list(ctx, podKind, claim.GetNamespace())
		secrets = append(secrets, usageOf(pods).secretsFor(kube.RefOf(claim))...)
	}
	return secrets
}

func namespacesOf(objects []kube.Ref) []string {
	var namespaces []string
	for _, object := range objects {
		namespaces = appendNames(namespaces, object.Namespace)
	}
	return namespaces
}
