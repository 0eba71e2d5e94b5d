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
func (p *pass) acceptRollback(ctx context.Context) error {
	// A set with no revision has just been created or restored, and came with the request that it bears.
	known := p.stored.Status.Revision != ""
	value, skipped := p.set.Annotations[names.RollbackAnnotation], false
	err := p.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) {
		rollbackrequest.RestoreNotes(&set.ObjectMeta, p.rollbackNotes)
		skipped = rollbackrequest.Accept(set, known)
	}, client.FieldOwner(rollbackrequest.FieldManager))
	if err != nil {
		return err
	}
	p.rollbackNotes = rollbackrequest.Notes(p.set)
	if skipped {
		message := rollbackrequest.SkippedMessage(value, "hrset/"+p.set.Name, p.set.Namespace)
		p.record(ctx, p.set, status.Event{Reason: v1alpha1.RollbackSkippedReason, Message: message})
	}
	return nil
}

// takeRollback turns a request into a hold, in one write.
func (p *pass) takeRollback(ctx context.Context) error {
	request, asked := rollbackrequest.Open(p.set)
	if !asked {
		return nil
	}
	to, err := releaseset.ChooseRollback(p.set, request.Value())
	if err != nil {
		return p.refuseRollback(ctx, err.Error())
	} else if p.revisions.byID[to.Revision] == nil {
		return p.refuseRollback(
			ctx,
			"the ControllerRevision of revision "+to.Revision+" is gone. Put the version that you want in the template",
		)
	}
	return p.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) {
		delete(set.Annotations, request.Annotation)
		set.Annotations[v1alpha1.HoldAnnotation] = releaseset.Hold{
			To:   to.Revision,
			From: p.set.Status.LatestRevision,
		}.String()
	})
}

func (p *pass) refuseRollback(ctx context.Context, why string) error {
	request, asked := rollbackrequest.Open(p.set)
	if !asked {
		return nil
	}
	// The event comes first, for whoever is waiting for the request to go.
	p.record(ctx, p.set, status.Event{Warning: true, Reason: v1alpha1.RollbackRefusedReason, Message: why})
	return p.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) { delete(set.Annotations, request.Annotation) })
}
