package helmrelease

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// maxBlockedRollbacks is how often a rollback that changes nothing is tried. That outlasts a short outage,
// and does not keep a fix waiting for ever behind a request that can't be met.
const maxBlockedRollbacks = 4

// rollbackRequester is who has asked for a rollback to a revision. The annotation that names them no longer fits
// once the controller has put a number in the place of "previous".
type rollbackRequester struct{ revision, user string }

// acceptRollback sees to it that a request to roll back which comes from a manifest is carried out once.
func (r *reconcileRequest) acceptRollback(ctx context.Context) error {
	known := r.stored.Status.ObservedGeneration > 0 || len(r.stored.Status.Conditions) > 0
	value, skipped := r.hr.Annotations[names.RollbackAnnotation], false
	err := r.editMetadata(ctx, func(hr *helmv2.HelmRelease) {
		rollbackrequest.RestoreNotes(&hr.ObjectMeta, r.rollbackNotes)
		skipped = rollbackrequest.Accept(hr, known)
		releaserun.DropStaleRequester(hr)
	}, client.FieldOwner(rollbackrequest.FieldManager))
	if err != nil {
		return err
	}
	r.rollbackNotes = rollbackrequest.Notes(r.hr)
	if skipped {
		message := rollbackrequest.SkippedMessage(value, r.hr.Name, r.hr.Namespace)
		r.record(ctx, status.Event{Reason: v1alpha1.RollbackSkippedReason, Message: message})
	}
	return nil
}

// rollBack carries out the request in the HelmRelease's annotations, and reports whether there still is one.
//
// It rewrites the request as REVISION@RUN, so that a run which dies is repeated for the same revision,
// and removes it once that run has ended of its own accord. So a lost status can't make it fire again.
func (r *reconcileRequest) rollBack(ctx context.Context) (again time.Duration, pending bool, err error) {
	request, asked := rollbackrequest.Open(r.hr)
	taken := request.Run != ""
	if !taken || request.Revision != r.rollbackBy.revision {
		r.rollbackBy = rollbackRequester{request.Revision, releaserun.RollbackRequester(r.hr)}
	}
	if !asked {
		return 0, false, nil
	}
	if !taken {
		r.blockedRuns, r.hr.Status.Failures = 0, 0
		r.scheduler.SkipBackoff(keyOf(r.hr))
	}
	last := r.lastRun()
	repeat := last.Phase == v1alpha1.RunAborted ||
		last.Phase == v1alpha1.RunBlocked && r.blockedRuns < maxBlockedRollbacks
	if taken && last.Name == request.Run && !repeat {
		if last.Phase.Open() {
			return 0, false, nil
		}
		return 0, false, r.removeRequest(ctx, request)
	}

	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return r.markNotReady(err), true, nil
	}
	helm, err := r.reach(ctx, rules)
	if errors.Is(err, errCalling) {
		return 0, true, nil
	}
	var history decide.History
	if err == nil {
		history, err = helm.History(ctx, r.objects, nil)
	}
	if err != nil {
		return r.markNotReady(err), true, nil
	}
	route, err := rules.BuiltInRoute(r.hr, r.Engines, names.RollbackPipeline)
	revision := 0
	if err == nil {
		revision, err = decide.ParseRevision(request.Revision)
	}
	if err == nil {
		revision, err = history.ChooseRollback(r.hr, revision)
	}
	if err != nil {
		// The event comes first, for whoever is waiting for the request to go.
		r.record(ctx, status.Event{Warning: true, Reason: status.RollbackRefusedReason, Message: err.Error()})
		return 0, false, r.removeRequest(ctx, request)
	}

	request.Revision, request.Run = strconv.Itoa(revision), engine.RunName(r.hr, r.attempts+1)
	r.rollbackBy.revision = request.Revision
	if err := r.setRequest(ctx, request); err != nil {
		return 0, true, err
	}
	if err := r.preempt(ctx, helm, "a rollback", anyRollout); err != nil {
		return 0, true, err
	}
	if r.running {
		return preemptRecheck, true, r.checkStart(ctx, true)
	}
	cause := v1alpha1.Cause{
		Reason:  v1alpha1.CauseRollback,
		Message: fmt.Sprintf("a rollback to revision %d was asked for", revision),
		By:      r.rollbackBy.user,
	}
	again, err = r.start(ctx, route, helm, engine.Request{Revision: revision}, decide.Rollback, cause)
	return again, true, err
}

func (r *reconcileRequest) setRequest(ctx context.Context, request rollbackrequest.Request) error {
	return r.editMetadata(ctx, func(hr *helmv2.HelmRelease) { hr.Annotations[request.Annotation] = request.Value() })
}

func (r *reconcileRequest) removeRequest(ctx context.Context, request rollbackrequest.Request) error {
	return r.editMetadata(ctx, func(hr *helmv2.HelmRelease) {
		delete(hr.Annotations, request.Annotation)
		releaserun.DropStaleRequester(hr)
	})
}
