package helmreleaseset

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
)

// acceptRollback sees to it that a request to roll back which comes from a manifest is carried out once.
func (r *reconcileRequest) acceptRollback(ctx context.Context) error {
	// A set with no revision has just been created or restored, and came with the request that it bears.
	known := r.stored.Status.Revision != ""
	value, skipped := r.set.Annotations[names.RollbackAnnotation], false
	err := r.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) {
		rollbackrequest.RestoreNotes(&set.ObjectMeta, r.rollbackNotes)
		skipped = rollbackrequest.Accept(set, known)
	}, client.FieldOwner(rollbackrequest.FieldManager))
	if err != nil {
		return err
	}
	r.rollbackNotes = rollbackrequest.Notes(r.set)
	if skipped {
		message := rollbackrequest.SkippedMessage(value, "hrset/"+r.set.Name, r.set.Namespace)
		r.record(ctx, r.set, status.Event{Reason: v1alpha1.RollbackSkippedReason, Message: message})
	}
	return nil
}

// takeRollback turns a request into a hold, in one write.
func (r *reconcileRequest) takeRollback(ctx context.Context) error {
	request, asked := rollbackrequest.Open(r.set)
	if !asked {
		return nil
	}
	to, err := releaseset.ChooseRollback(r.set, request.Value())
	if err != nil {
		return r.refuseRollback(ctx, err.Error())
	} else if r.revisions.byID[to.Revision] == nil {
		return r.refuseRollback(
			ctx,
			"the ControllerRevision of revision "+to.Revision+" is gone. Put the version that you want in the template",
		)
	}
	return r.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) {
		delete(set.Annotations, request.Annotation)
		set.Annotations[v1alpha1.HoldAnnotation] = releaseset.Hold{
			To:   to.Revision,
			From: r.set.Status.LatestRevision,
		}.String()
	})
}

func (r *reconcileRequest) refuseRollback(ctx context.Context, why string) error {
	request, asked := rollbackrequest.Open(r.set)
	if !asked {
		return nil
	}
	// The event comes first, for whoever is waiting for the request to go.
	r.record(ctx, r.set, status.Event{Warning: true, Reason: v1alpha1.RollbackRefusedReason, Message: why})
	return r.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) { delete(set.Annotations, request.Annotation) })
}
