// Package releaserun stores and reads ReleaseRuns, the records of a HelmRelease's runs.
package releaserun

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Kept is how many ReleaseRuns of a HelmRelease are kept.
const Kept = 10

// Kind is that of a ReleaseRun.
var Kind = v1alpha1.GroupVersion.WithKind(v1alpha1.ReleaseRunKind)

// New returns the record of a run of hr that is about to begin.
func New(hr *helmv2.HelmRelease, spec v1alpha1.ReleaseRunSpec, phase v1alpha1.RunPhase) *v1alpha1.ReleaseRun {
	spec.HelmRelease = hr.Name
	spec.Cause.Message = fit(spec.Cause.Message, maxMessage)
	spec.Cause.Changed = spec.Cause.Changed[:min(len(spec.Cause.Changed), maxChanged)]
	run := &v1alpha1.ReleaseRun{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: hr.Namespace,
			// It must not block its owner's deletion, and the run that uninstalls has a record too.
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: helmv2.GroupVersion.String(),
				Kind:       helmv2.HelmReleaseKind,
				Name:       hr.Name,
				UID:        hr.UID,
				Controller: new(true),
			}},
		},
		Spec:   spec,
		Status: v1alpha1.ReleaseRunStatus{Phase: phase, StartTime: now(), LastUpdateTime: now()},
	}
	if spec.Attempt > 0 {
		run.Name = spec.Run.Name
	} else {
		run.GenerateName = names.RunStem(hr.Name) + "-manual-"
	}
	setLabels(run)
	return run
}

// setLabels repeats what the controller needs to know, so that it can watch metadata alone.
func setLabels(run *v1alpha1.ReleaseRun) {
	metav1.SetMetaDataLabel(&run.ObjectMeta, names.RunNameLabel, names.LabelValue(run.Spec.HelmRelease))
	metav1.SetMetaDataLabel(&run.ObjectMeta, names.RunEngineLabel, run.Spec.Engine)
	metav1.SetMetaDataLabel(&run.ObjectMeta, names.RunPhaseLabel, string(run.Status.Phase))
}

// PhaseOf returns a ReleaseRun's phase from its metadata.
func PhaseOf(run metav1.Object) v1alpha1.RunPhase {
	return v1alpha1.RunPhase(run.GetLabels()[names.RunPhaseLabel])
}

// BelongsTo is false for the record of an earlier HelmRelease of the same name.
// One that was restored from a backup may have no owner.
func BelongsTo(run metav1.Object, hr *helmv2.HelmRelease) bool {
	owner := metav1.GetControllerOfNoCopy(run)
	return owner == nil || owner.UID == hr.UID
}

// List returns hr's ReleaseRuns, oldest first.
func List(ctx context.Context, c client.Reader, hr *helmv2.HelmRelease) ([]v1alpha1.ReleaseRun, error) {
	var list v1alpha1.ReleaseRunList
	ofRelease := client.MatchingLabels{names.RunNameLabel: names.LabelValue(hr.Name)}
	if err := c.List(ctx, &list, client.InNamespace(hr.Namespace), ofRelease); err != nil {
		return nil, fmt.Errorf("listing the ReleaseRuns of HelmRelease %s: %w", client.ObjectKeyFromObject(hr), err)
	}
	runs := slices.DeleteFunc(list.Items, func(run v1alpha1.ReleaseRun) bool { return !BelongsTo(&run, hr) })
	slices.SortFunc(runs, func(a, b v1alpha1.ReleaseRun) int {
		return cmp.Or(
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			timeOf(a.Status.StartTime).Compare(timeOf(b.Status.StartTime)),
		)
	})
	return runs, nil
}

// LastAttempt returns the newest of the runs that the controller has started, or nil.
func LastAttempt(runs []v1alpha1.ReleaseRun) *v1alpha1.ReleaseRun {
	for i, run := range slices.Backward(runs) {
		if run.Spec.Attempt > 0 {
			return &runs[i]
		}
	}
	return nil
}

// ApprovalOf describes a plan and the decision on it.
func ApprovalOf(plan *v1alpha1.ReleasePlan) *v1alpha1.RunApproval {
	return &v1alpha1.RunApproval{
		Plan:     plan.ID(),
		Decision: string(plan.Status.Decision),
		By:       plan.Status.By,
		Reason:   plan.Status.Reason,
		Time:     plan.Status.Time,
	}
}

// Update stores run with what update adds to it. It fails with a conflict if run is out of date,
// and changes run only if it succeeds.
func Update(ctx context.Context, c client.Client, run *v1alpha1.ReleaseRun, update v1alpha1.ReleaseRunStatus) error {
	next := run.DeepCopy()
	if next.Spec.Attempt > 0 && !next.Status.Phase.Open() {
		// The controller has ended the run, and the HelmRelease tells of that outcome.
		update.Phase, update.Message = "", ""
	}
	merge(&next.Status, update)
	next.Status.LastUpdateTime = now()
	if update.Phase != "" {
		next.Status.Message, next.Status.CompletionTime = fit(update.Message, maxMessage), nil
		if !update.Phase.Open() {
			next.Status.CompletionTime = now()
		}
	}
	if !next.Status.Phase.Open() {
		stopChecks(next.Status.Checks)
	}
	setLabels(next)
	// One empty entry turns off the tracking of fields' owners. That is costly, and helmrun is the only writer.
	next.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	if err := c.Update(ctx, next, client.FieldOwner(names.FieldManager)); err != nil {
		return fmt.Errorf("writing ReleaseRun %s: %w", client.ObjectKeyFromObject(run), err)
	}
	next.ManagedFields = nil
	*run = *next
	return nil
}
