package helmreleaseset

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset"
)

// revisions keeps a set's revisions in ControllerRevisions, for clusters that join an older wave and for rollbacks.
type revisions struct {
	client client.Client
	// byID is nil until they are loaded.
	byID map[string]*releaseset.Revision
	last int64
}

func revisionObject(set *v1alpha1.HelmReleaseSet, id string) *appsv1.ControllerRevision {
	// The word keeps them apart from those of a StatefulSet with the set's name.
	return &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: names.LabelValue(set.Name) + "-set-" + id},
	}
}

func (r *revisions) load(ctx context.Context, set *v1alpha1.HelmReleaseSet) error {
	if r.byID != nil {
		return nil
	}
	var list appsv1.ControllerRevisionList
	if err := r.client.List(
		ctx,
		&list,
		client.InNamespace(set.Namespace),
		client.MatchingLabels{v1alpha1.SetLabel: names.LabelValue(set.Name)},
	); err != nil {
		return fmt.Errorf("listing the set's ControllerRevisions: %w", err)
	}
	byID := map[string]*releaseset.Revision{}
	for _, object := range list.Items {
		revision := &releaseset.Revision{Pin: object.Annotations[names.SourceRevisionAnnotation]}
		revision.FilePins = object.Annotations[v1alpha1.ValuesFilesAnnotation]
		// An ID is a digest, so content that someone has put under another's name is passed over.
		if json.Unmarshal(object.Data.Raw, revision) != nil || object.Name != revisionObject(set, revision.ID()).Name {
			continue
		}
		if late, has := object.Annotations[v1alpha1.SnapshotsAnnotation]; has {
			if err := json.Unmarshal([]byte(late), &revision.LateSnapshots); err != nil {
				return fmt.Errorf("the annotation %s of ControllerRevision %s must be a JSON map. "+
					"Restore or remove it: %w",
					v1alpha1.SnapshotsAnnotation, object.Name, err)
			}
		}
		if !metav1.IsControlledBy(&object, set) {
			// It is left from a set of this name that was deleted, or restored from a backup.
			object.OwnerReferences = []metav1.OwnerReference{releaseset.OwnerReference(set)}
			if err := r.client.Update(ctx, &object); err != nil {
				return err
			}
		}
		byID[revision.ID()], r.last = revision, max(r.last, object.Revision)
	}
	r.byID = byID
	return nil
}

// store keeps a revision. One that is kept already keeps its pins too, unless repin is set.
func (r *revisions) store(
	ctx context.Context,
	set *v1alpha1.HelmReleaseSet,
	revision *releaseset.Revision,
	repin bool,
) error {
	known, object := r.byID[revision.ID()], revisionObject(set, revision.ID())
	if known != nil && (!repin || known.Pin == revision.Pin && known.FilePins == revision.FilePins) {
		return nil
	}
	data, err := json.Marshal(revision)
	if err != nil {
		return err
	}
	object.Annotations = map[string]string{names.SourceRevisionAnnotation: revision.Pin}
	if revision.FilePins != "" {
		object.Annotations[v1alpha1.ValuesFilesAnnotation] = revision.FilePins
	}
	if revision.LateSnapshots != nil {
		object.Annotations[v1alpha1.SnapshotsAnnotation] = releaseset.FormatSnapshots(revision.LateSnapshots)
	}
	if known != nil {
		err = r.patchAnnotations(ctx, object)
	} else {
		object.Labels = map[string]string{
			v1alpha1.SetLabel:      names.LabelValue(set.Name),
			v1alpha1.RevisionLabel: revision.ID(),
		}
		object.OwnerReferences = []metav1.OwnerReference{releaseset.OwnerReference(set)}
		r.last++
		object.Data, object.Revision = runtime.RawExtension{Raw: data}, r.last
		if err = r.client.Create(ctx, object.DeepCopy()); apierrors.IsAlreadyExists(err) {
			// It was passed over, or the answer to an earlier try was lost.
			if err = r.client.Delete(ctx, object); err == nil {
				err = r.client.Create(ctx, object)
			}
		}
	}
	if err != nil {
		r.byID = nil
		return fmt.Errorf("storing revision %s: %w", revision.ID(), err)
	}
	r.byID[revision.ID()] = revision
	return nil
}

// addLateSnapshots gives snapshots to a stored revision that has none. Its ID stays.
func (r *revisions) addLateSnapshots(
	ctx context.Context, set *v1alpha1.HelmReleaseSet, id string, snapshots v1alpha1.Snapshots,
) error {
	object := revisionObject(set, id)
	object.Annotations = map[string]string{v1alpha1.SnapshotsAnnotation: releaseset.FormatSnapshots(snapshots)}
	if err := r.patchAnnotations(ctx, object); err != nil {
		r.byID = nil
		return fmt.Errorf("storing the snapshots of revision %s: %w", id, err)
	}
	r.byID[id].LateSnapshots = snapshots
	return nil
}

func (r *revisions) patchAnnotations(ctx context.Context, object *appsv1.ControllerRevision) error {
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": object.Annotations}})
	return r.client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

// prune deletes the revisions that nothing can be given any more.
func (r *revisions) prune(ctx context.Context, set *v1alpha1.HelmReleaseSet, observed releaseset.Observation) error {
	hold, _ := releaseset.HoldOf(set)
	used := map[string]bool{set.Status.Revision: true, set.Status.LatestRevision: true, hold.To: true, hold.From: true}
	for _, entry := range set.Status.History {
		used[entry.Revision] = true
	}
	for _, wave := range set.Status.Waves {
		used[wave.StableRevision] = true
	}
	for m := range observed.Members() {
		used[m.Record.Revision] = true
	}
	return r.keepOnly(ctx, set, used)
}

func (r *revisions) keepOnly(ctx context.Context, set *v1alpha1.HelmReleaseSet, used map[string]bool) error {
	for id := range r.byID {
		if used[id] {
			continue
		}
		if err := r.client.Delete(ctx, revisionObject(set, id)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting revision %s: %w", id, err)
		}
		delete(r.byID, id)
	}
	return nil
}
