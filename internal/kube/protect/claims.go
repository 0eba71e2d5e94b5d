package protect

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
)

// leftClaim is a claim with data that stays in the cluster, and that the release will no longer use.
type leftClaim struct {
	kube.Ref
	// owner is the dropped object, such as an operator's resource, that the claim was made for, if there is one.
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
	d.owned = owned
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
		d.owned = owned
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
		if d.Live == nil || d.Foreign || !had[d.ID()] || d.ID().GroupKind == statefulSetKind {
			continue
		}
		secrets := userOf(d.Live).secrets
		for _, claim := range d.owned {
			j.leave(ctx, leftClaim{Ref: claim, owner: d, secrets: secrets})
		}
		if isCustom(d.ID().GroupKind) {
			j.leaveTemplateClaims(ctx, d, secrets)
		}
	}
}

// leaveTemplateClaims finds the claims of the StatefulSets that an operator has made for a resource.
// Nothing owns those.
func (j *Judgement) leaveTemplateClaims(ctx context.Context, owner *Decision, secrets []string) {
	// An identity that may not list claims has kept the resource already.
	claims, _ := j.view.dataClaims(ctx, owner.Namespace)
	if len(claims) == 0 {
		return
	}
	statefulSets, _ := j.view.list(ctx, statefulSetKind, owner.Namespace)
	for _, statefulSet := range statefulSets {
		if !slices.Contains(j.view.ancestry(ctx, statefulSet).uids, owner.Live.GetUID()) {
			continue
		}
		maker := userOf(statefulSet)
		for _, claim := range claims {
			if ref := kube.RefOf(claim); maker.makes(ref) && !slices.Contains(owner.owned, ref) {
				j.leave(ctx, leftClaim{Ref: ref, owner: owner, secrets: slices.Concat(secrets, maker.secrets)})
			}
		}
	}
}

// goingClaims are those that the action deletes, themselves or through an owner.
func (j *Judgement) goingClaims() map[kube.ID]bool {
	going := map[kube.ID]bool{}
	for _, d := range j.Decisions {
		if d.Outcome.Stays() {
			continue
		}
		going[d.ID()] = true
		for _, claim := range d.owned {
			going[claim.ID()] = true
		}
	}
	return going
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
	if j.goingClaims()[claim.ID()] || j.beyondSaving(claim.Ref) || d != nil && d.Foreign {
		return
	}
	var pods []*unstructured.Unstructured
	pods, claim.podsErr = j.view.list(ctx, podKind, claim.Namespace)
	claim.secrets = appendNames(slices.Clone(claim.secrets), j.used.secretsFor(claim.Ref)...)
	claim.secrets = appendNames(claim.secrets, usageOf(pods).secretsFor(claim.Ref)...)
	j.left = append(j.left, claim)

	// A claim whose owner stays is found through that.
	ownerGoes := claim.owner != nil && !claim.owner.Outcome.Stays()
	if d == nil && (ownerGoes || j.used.makes(claim.Ref)) {
		d = &Decision{Candidate: Candidate{Ref: claim.Ref}, Outcome: Keep, Reason: "it is bound to a volume"}
		if ownerGoes {
			d.madeFor = entries(claim.owner.Ref)
		}
		j.Decisions = append(j.Decisions, d)
	}
	if d != nil {
		d.secrets = appendNames(d.secrets, claim.secrets...)
	}
}

func namespacesOf(objects []kube.Ref) []string {
	var namespaces []string
	for _, object := range objects {
		namespaces = appendNames(namespaces, object.Namespace)
	}
	return namespaces
}
