package action

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/chartcopy"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// ChartCopies returns the copies of the release's charts.
func (r Release) ChartCopies() chartcopy.Store {
	return chartcopy.Store{Client: r.Cluster.Client, Target: r.Target}
}

// ValuesFiles returns the copy of the files that the release was last installed or upgraded with, or nil.
func (r Release) ValuesFiles(ctx context.Context) ([]valuesfile.File, error) {
	if len(valuesfile.ValidRefs(r.Object)) == 0 {
		return nil, nil
	}
	files, err := r.ChartCopies().Values(ctx, r.Object)
	if errors.Is(err, chartcopy.ErrMissing) {
		return nil, nil
	}
	return files, err
}

// ComposeWithoutSources is values.Compose with those files. It tells what to mask, and is not for a new revision.
func (r Release) ComposeWithoutSources(
	ctx context.Context, objects client.Reader, limit int64,
) (values.Composed, error) {
	files, err := r.ValuesFiles(ctx)
	if err != nil {
		return values.Composed{}, err
	}
	return values.Compose(ctx, objects, r.Object, limit, files...)
}

// TidyChartCopies deletes the copies that no record names. It makes the others belong to their records,
// so that they also go when another tool removes the release. known is the history, if it was read after the action.
func (r Release) TidyChartCopies(ctx context.Context, known decide.History) error {
	copies := &metav1.PartialObjectMetadataList{}
	copies.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := r.Cluster.Client.List(ctx, copies,
		client.InNamespace(r.Target.StorageNamespace), client.MatchingLabels{chartcopy.ReleaseLabel: r.Target.Name})
	if err != nil || len(copies.Items) == 0 {
		return err
	}
	owners := r.ownersOfCopies(known)
	isUnowned := func(part metav1.PartialObjectMetadata) bool {
		return len(owners[part.Labels[decide.ChartCopyLabel]]) == 0
	}
	if slices.ContainsFunc(copies.Items, isUnowned) {
		// Nothing is deleted on the word of a history that is older than the list of copies.
		history, err := r.Revisions(ctx)
		if err != nil {
			return err
		}
		owners = r.ownersOfCopies(history)
	}
	for _, part := range copies.Items {
		secret := &corev1.Secret{ObjectMeta: part.ObjectMeta}
		switch wanted := owners[part.Labels[decide.ChartCopyLabel]]; {
		case len(wanted) == 0:
			err = r.Cluster.Client.Delete(ctx, secret)
		case !slices.Equal(wanted, part.OwnerReferences):
			err = r.setOwners(ctx, client.ObjectKeyFromObject(secret), wanted)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// ownersOfCopies returns the records that name each copy, by its ID.
func (r Release) ownersOfCopies(history decide.History) map[string][]metav1.OwnerReference {
	owners := map[string][]metav1.OwnerReference{}
	for _, revision := range history {
		record := metav1.OwnerReference{
			APIVersion: "v1", Kind: "Secret", Name: r.recordName(revision.Number), UID: types.UID(revision.UID),
		}
		owners[revision.Labels.ChartCopy] = append(owners[revision.Labels.ChartCopy], record)
		if id := revision.Labels.ValuesCopy; id != "" {
			owners[id] = append(owners[id], record)
		}
	}
	return owners
}

// setOwners updates, since Helm needs no permission to patch Secrets.
func (r Release) setOwners(ctx context.Context, key client.ObjectKey, owners []metav1.OwnerReference) error {
	var secret corev1.Secret
	if err := r.Cluster.Client.Get(ctx, key, &secret); err != nil {
		return err
	}
	secret.OwnerReferences = owners
	return r.Cluster.Client.Update(ctx, &secret)
}
