package helmrelease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// The controller watches only the metadata of ReleaseRuns, since their diffs and logs would fill its memory.
// No run depends on its ReleaseRun: a namespace that is being deleted takes no new object, and nor may its quota.

const (
	// recordsIndex finds a HelmRelease's ReleaseRuns.
	recordsIndex = "release"
	// maxSilence is how long a run that was started by hand may leave its ReleaseRun unwritten.
	maxSilence = 5 * releaserun.Heartbeat
)

type recordMetadata = metav1.PartialObjectMetadata

func emptyRecord() *recordMetadata {
	record := &recordMetadata{}
	record.SetGroupVersionKind(releaserun.Kind)
	return record
}

func recordsKey(namespace, release string) string { return namespace + "/" + names.LabelValue(release) }

func releaseOfRecord(record client.Object) []string {
	return []string{recordsKey(record.GetNamespace(), record.GetLabels()[names.RunNameLabel])}
}

// slimRecord keeps only what the controller reads, and shares the strings that a release's records have in common.
func slimRecord(record *recordMetadata) {
	shared := func(text string) string { return unique.Make(text).Value() }
	labels := map[string]string{}
	for _, key := range []string{names.RunNameLabel, names.RunEngineLabel, names.RunPhaseLabel} {
		labels[key] = shared(record.Labels[key])
	}
	var owners []metav1.OwnerReference
	if owner := metav1.GetControllerOfNoCopy(record); owner != nil {
		uid := types.UID(shared(string(owner.UID)))
		owners = []metav1.OwnerReference{{Name: shared(owner.Name), UID: uid, Controller: owner.Controller}}
	}
	record.ObjectMeta = metav1.ObjectMeta{
		Namespace:         shared(record.Namespace),
		Name:              record.Name,
		ResourceVersion:   record.ResourceVersion,
		CreationTimestamp: record.CreationTimestamp,
		Labels:            labels,
		OwnerReferences:   owners,
	}
}

// readRecords finds the release's ReleaseRuns in the cache, oldest first.
func (r *reconcileRequest) readRecords(ctx context.Context) error {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.ReleaseRunKind + "List"))
	ofRelease := client.MatchingFields{recordsIndex: recordsKey(r.hr.Namespace, r.hr.Name)}
	if err := r.cache.List(ctx, list, ofRelease, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing ReleaseRuns from the cache: %w", err)
	}
	r.records = slices.DeleteFunc(list.Items, func(record recordMetadata) bool {
		return !releaserun.BelongsTo(&record, r.hr)
	})
	slices.SortFunc(r.records, func(a, b recordMetadata) int {
		// Within one second, the controller's names end in a rising number.
		return cmp.Or(
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(len(a.Name), len(b.Name)),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return nil
}

// findRecord returns the metadata of one of the release's ReleaseRuns, or nil.
func (r *reconcileRequest) findRecord(name string) *recordMetadata {
	if i := slices.IndexFunc(r.records, func(record recordMetadata) bool { return record.Name == name }); i >= 0 {
		return &r.records[i]
	}
	return nil
}

// recordOf returns the ReleaseRun of one of the controller's runs, to be created.
func (r *reconcileRequest) recordOf(run status.Run, pipeline string, cause v1alpha1.Cause) *v1alpha1.ReleaseRun {
	spec := v1alpha1.ReleaseRunSpec{
		Attempt:  run.Attempt,
		Engine:   run.Engine,
		Run:      v1alpha1.EngineRun{Namespace: r.Namespace, Name: run.Name},
		Pipeline: pipeline,
		Cause:    cause,
	}
	return releaserun.New(r.hr, spec, run.Phase)
}

// lateRecordOf returns the ReleaseRun of a run that was started without one, perhaps long ago.
func (r *reconcileRequest) lateRecordOf(run status.Run) *v1alpha1.ReleaseRun {
	record := r.recordOf(run, "", v1alpha1.Cause{Reason: v1alpha1.CauseUnknown})
	if since := (&metav1.MicroTime{Time: run.Since}); run.Phase.Open() {
		record.Status.StartTime = since
	} else {
		record.Status.StartTime, record.Status.CompletionTime = nil, since
	}
	return record
}

// createRecord stores a ReleaseRun and returns it, or returns nil if it can't.
func (r *reconcileRequest) createRecord(ctx context.Context, record *v1alpha1.ReleaseRun) *v1alpha1.ReleaseRun {
	err := r.home.Client.Create(ctx, record, client.FieldOwner(names.FieldManager))
	if err == nil {
		return record
	}
	if !apierrors.IsAlreadyExists(err) && r.hr.DeletionTimestamp.IsZero() {
		r.log.Error(err, "going on without a ReleaseRun", "helmrelease", keyOf(r.hr).String(), "name", record.Name)
	}
	return nil
}

// noteRunByHand sees to the ReleaseRun of a run that has made the newest revision, and may not write one itself.
// While the lock is held, that run may still test the revision or roll it back.
func (r *reconcileRequest) noteRunByHand(ctx context.Context, found observation) {
	last, target := found.history.Last(), found.helm.Target
	byHand := last.Labels.UnrecordedRun != "" && last.BelongsTo(r.hr)
	// An adoption notes no time, and an uninstall leaves the labels of an earlier run.
	described := last.Labels.Began != 0 && last.Labels.FailureReason != decide.ReasonUninstalled
	if !byHand || !described || last.State.Unfinished() || r.recordedBegan == last.Labels.Began {
		return
	}
	r.unrecorded = &last
	holder, err := r.locks.FindHolder(ctx, found.helm.Cluster.Client, target.StorageNamespace, target.Name)
	if holder == nil && err == nil {
		r.recordRunByHand(ctx)
	}
}

// recordRunByHand writes the ReleaseRun that noteRunByHand has found to be missing, if any. The lock must be free.
func (r *reconcileRequest) recordRunByHand(ctx context.Context) {
	last := r.unrecorded
	if last == nil {
		return
	}
	r.unrecorded, r.recordedBegan = nil, last.Labels.Began
	began := time.UnixMilli(int64(last.Labels.Began))
	name := names.RunStem(r.hr.Name) + "-manual-" + decide.ShortDigest(r.hr.Name, strconv.Itoa(last.Labels.Began))[:8]
	pruned := len(r.records) >= releaserun.Kept && r.records[0].CreationTimestamp.After(began)
	if !pruned && r.findRecord(name) == nil {
		r.createRecord(ctx, releaserun.FromRevision(r.hr, name, *last))
	}
}

// tidyRecords closes the ReleaseRuns whose runs have ended without doing so, and deletes all but the newest.
// What fails is only logged, and is tried again.
func (r *reconcileRequest) tidyRecords(ctx context.Context) {
	var errs []error
	var again time.Duration
	surplus := len(r.records) - releaserun.Kept
	for i := range r.records {
		record := &r.records[i]
		phase, attempt := releaserun.PhaseOf(record), engine.Attempt(r.hr, record.Name)
		// A run by hand that has made a plan may wait for days, or may have been meant to do no more.
		atWork := phase.Open() && (attempt > 0 || phase != v1alpha1.RunPlanned)
		switch {
		case atWork && attempt > 0:
			errs = append(errs, r.closeRecord(ctx, record.Name, attempt))
		case atWork:
			// A run by hand may die with no event.
			again = releaserun.Heartbeat
			errs = append(errs, r.closeSilentRecord(ctx, record))
		case attempt > 0 && attempt == r.run.Attempt:
			// It tells the count of attempts.
		case surplus > 0:
			surplus--
			stored := &v1alpha1.ReleaseRun{}
			stored.Namespace, stored.Name = record.Namespace, record.Name
			errs = append(errs, client.IgnoreNotFound(r.home.Client.Delete(ctx, stored)))
		}
	}
	if err := errors.Join(errs...); err != nil {
		again = min(max(2*r.tidyAgain, retryDelay), releaserun.Heartbeat)
		if ctx.Err() == nil {
			r.log.Error(err, "tidying ReleaseRuns", "helmrelease", keyOf(r.hr).String())
		}
	}
	r.tidyAgain = again
}

// closeRecord gives the ReleaseRun of one of the controller's runs the outcome that the HelmRelease has.
func (r *reconcileRequest) closeRecord(ctx context.Context, name string, attempt int) error {
	phase, message := v1alpha1.RunAborted, "The run has ended, and its outcome is not known"
	switch last := r.lastRun(); {
	case attempt == last.Attempt && (r.running || last.Phase.Open()):
		return nil
	case attempt == last.Attempt && last.Phase == v1alpha1.RunSucceeded:
		phase, message = last.Phase, ""
	case attempt == last.Attempt && last.Phase != "":
		phase, message = last.Phase, status.Ready(r.hr).Message
	}
	record, err := r.openRecord(ctx, name)
	if record == nil {
		return err
	}
	outcome := v1alpha1.ReleaseRunStatus{Phase: phase, Message: message}
	if _, planned := r.plan.Run(name); planned {
		outcome.Approval = releaserun.ApprovalOf(r.plan)
	}
	return releaserun.Update(ctx, r.home.Client, record, outcome)
}

// closeSilentRecord closes the ReleaseRun of a run by hand that seems to have died. No engine can be asked about it:
// it may be a TaskRun in any namespace, or the helmrun command.
func (r *reconcileRequest) closeSilentRecord(ctx context.Context, cached *recordMetadata) error {
	record, err := r.openRecord(ctx, cached.Name)
	if record == nil {
		return err
	}
	if heard := record.Status.LastUpdateTime; heard != nil && time.Since(heard.Time) < maxSilence {
		return nil
	}
	return releaserun.Update(ctx, r.home.Client, record, v1alpha1.ReleaseRunStatus{
		Phase:   v1alpha1.RunAborted,
		Message: fmt.Sprintf("The run has been silent for %s. It was killed, or has no status step", maxSilence),
	})
}

// openRecord returns a ReleaseRun from the API server if it is still open, and otherwise nil.
func (r *reconcileRequest) openRecord(ctx context.Context, name string) (*v1alpha1.ReleaseRun, error) {
	record := &v1alpha1.ReleaseRun{}
	err := r.home.Client.Get(ctx, client.ObjectKey{Namespace: r.hr.Namespace, Name: name}, record)
	if err != nil || !record.Status.Phase.Open() {
		return nil, client.IgnoreNotFound(err)
	}
	return record, nil
}
