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
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// maxBlockedRollbacks is how often a rollback that changes nothing is tried. That outlasts a short outage,
// and does not keep a fix waiting for ever behind a request that can't be met.
const maxBlockedRollbacks = 4

// acceptRollback sees to it that a request to roll back which comes from a manifest is carried out once.
func (p *reconcileRequest) acceptRollback(ctx context.Context) error {
	known := p.stored.Status.ObservedGeneration > 0 || len(p.stored.Status.Conditions) > 0
	value, skipped := p.hr.Annotations[names.RollbackAnnotation], false
	err := p.editMetadata(ctx, func(hr *helmv2.HelmRelease) {
		rollbackrequest.RestoreNotes(&hr.ObjectMeta, p.rollbackNotes)
		skipped = rollbackrequest.Accept(hr, known)
	}, client.FieldOwner(rollbackrequest.FieldManager))
	if err != nil {
		return err
	}
	p.rollbackNotes = rollbackrequest.Notes(p.hr)
	if skipped {
		message := rollbackrequest.SkippedMessage(value, p.hr.Name, p.hr.Namespace)
		p.record(ctx, status.Event{Reason: v1alpha1.RollbackSkippedReason, Message: message})
	}
	return nil
}

// rollBack carries out the request in the HelmRelease's annotations, and reports whether there still is one.
//
// It rewrites the request as REVISION@RUN, so that a run which dies is repeated for the same revision,
// and removes it once that run has ended of its own accord. So a lost status can't make it fire again.
func (p *reconcileRequest) rollBack(ctx context.Context) (again time.Duration, pending bool, err error) {
	request, asked := rollbackrequest.Open(p.hr)
	if !asked {
		return 0, false, nil
	}
	taken := request.Run != ""
	if !taken {
		p.skipBackoff, p.blockedRuns, p.hr.Status.Failures = true, 0, 0
	}
	last := status.LastRun(p.hr)
	repeat := last.Phase == status.Aborted || last.Phase == status.Blocked && p.blockedRuns < maxBlockedRollbacks
	if taken && last.Name == request.Run && !repeat {
		if last.Phase.Open() {
			return 0, false, nil
		}
		return 0, false, p.removeRequest(ctx, request)
	}

	rules, err := p.loadPolicy(ctx)
	if err != nil {
		return p.markNotReady(err), true, nil
	}
	helm, err := p.reach(ctx, rules)
	if errors.Is(err, errCalling) {
		return 0, true, nil
	}
	var history decide.History
	if err == nil {
		history, err = helm.History(ctx, p.objects, nil)
	}
	if err != nil {
		return p.markNotReady(err), true, nil
	}
	route, err := rules.BuiltInRoute(p.hr, p.Engines, names.RollbackPipeline)
	revision := 0
	if err == nil {
		revision, err = decide.ParseRevision(request.Revision)
	}
	if err == nil {
		revision, err = history.ChooseRollback(p.hr, revision)
	}
	if err != nil {
		// The event comes first, for whoever is waiting for the request to go.
		p.record(ctx, status.Event{Warning: true, Reason: status.RollbackRefusedReason, Message: err.Error()})
		return 0, false, p.removeRequest(ctx, request)
	}

	request.Revision, request.Run = strconv.Itoa(revision), engine.RunName(p.hr, p.attempts+1)
	if err := p.setRequest(ctx, request); err != nil {
		return 0, true, err
	}
	if err := p.preempt(ctx, helm, "a rollback", anyRollout); err != nil {
		return 0, true, err
	}
	if p.running {
		return preemptRecheck, true, p.checkStart(ctx, true)
	}
	p.runQueue.prioritize(keyOf(p.hr))
	again, err = p.start(
		ctx,
		route,
		helm,
		engine.Request{Revision: revision},
		fmt.Sprintf("a rollback to revision %d was asked for", revision),
	)
	return again, true, err
}

func (p *reconcileRequest) setRequest(ctx context.Context, request rollbackrequest.Request) error {
	return p.editMetadata(ctx, func(hr *helmv2.HelmRelease) { hr.Annotations[request.Annotation] = request.Value() })
}

func (p *reconcileRequest) removeRequest(ctx context.Context, request rollbackrequest.Request) error {
	return p.editMetadata(ctx, func(hr *helmv2.HelmRelease) { delete(hr.Annotations, request.Annotation) })
}
