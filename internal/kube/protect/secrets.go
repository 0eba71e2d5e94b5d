package protect

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube"
)

// secretData protects what is needed to read a claim's data, such as a database's generated password.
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
		ref := kube.RefOf(claim)
		if slices.Contains(j.secretsOfKept(ctx, claim), d.Name) || j.stillNeeded(d.Ref, ref) {
			return found("the pods of %s refer to it", ref)
		}
	}
	return finding{}
}

// secretsOfKept returns the Secrets of a claim that an earlier action has kept, itself or through its owner.
func (j *Judgement) secretsOfKept(ctx context.Context, claim *unstructured.Unstructured) []string {
	if j.goingClaims()[kube.IDOf(claim)] {
		return nil
	}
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

// stillNeeded says whether the release goes on using a claim, and a Secret that it drops may be needed for that.
// That is so if the claim's pods still name it, or now name one from outside the release, as with existingSecret:
// should that be a mistake, the old password is the way back. A Secret that the chart itself replaces is not needed.
func (j *Judgement) stillNeeded(secret, claim kube.Ref) bool {
	before, after := j.used.secretsFor(claim), j.willUse.secretsFor(claim)
	if !slices.Contains(before, secret.Name) {
		return false
	}
	remaining := kube.IDsOf(j.after)
	return slices.ContainsFunc(after, func(name string) bool {
		id := kube.ID{GroupKind: secretKind, Namespace: claim.Namespace, Name: name}
		return name == secret.Name || !slices.Contains(before, name) && !remaining[id]
	})
}
