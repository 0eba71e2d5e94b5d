package action

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Helm's record lacks a chart's subcharts, and a branch or bucket may lose a chart's files while its version stays.
// So a copy of such a chart lies beside the records, in Secrets. Their names, labels and keys are a stored format.
const (
	copyType         = "helmrun.dev/chart.v1"
	copyReleaseLabel = "helmrun.dev/chart-of"
	copyArchiveKey   = "chart"
	copyPartsKey     = "parts"
	copyVerifiedKey  = "verified"

	// copyPartSize leaves room for the other keys in a Secret's 1 MiB.
	copyPartSize = 1000 << 10
	// maxCopySize spares etcd. It is the largest chart that Flux takes by default.
	maxCopySize = 10 << 20
)

var errNoCopy = errors.New("the copy is missing or damaged")

// chartCopy is a chart's archive, with who had signed it.
type chartCopy struct {
	archive  []byte
	verified string
}

// id leaves out the words of verified, which name a commit, so that an unrelated commit makes no second copy.
func (c chartCopy) id() string {
	return decide.ShortDigest(fmt.Sprintf("%x", sha256.Sum256(c.archive)), strconv.FormatBool(c.verified != ""))
}

func (r Release) copyKey(id string, part int) client.ObjectKey {
	name := fmt.Sprintf("helmrun.chart.%s.%s.%d", r.Target.Name, id, part)
	return client.ObjectKey{Namespace: r.Target.StorageNamespace, Name: name}
}

func (r Release) readCopy(ctx context.Context, id string) (chartCopy, error) {
	if id == "" {
		return chartCopy{}, errNoCopy
	}
	var found chartCopy
	for part, parts := 0, 1; part < parts && len(found.archive) <= maxCopySize; part++ {
		var secret corev1.Secret
		key := r.copyKey(id, part)
		if err := r.Cluster.Client.Get(ctx, key, &secret); apierrors.IsNotFound(err) {
			return chartCopy{}, errNoCopy
		} else if err != nil {
			return chartCopy{}, fmt.Errorf("reading Secret %s: %w", key, err)
		}
		parts, _ = strconv.Atoi(string(secret.Data[copyPartsKey])) // A bad number fails the check below.
		found.archive = append(found.archive, secret.Data[copyArchiveKey]...)
		found.verified = string(secret.Data[copyVerifiedKey])
	}
	if found.id() != id {
		return chartCopy{}, errNoCopy
	}
	return found, nil
}

// StoreChartCopy stores the copy that the next revision's labels will name, if they name one.
func (r Release) StoreChartCopy(ctx context.Context, in Input) error {
	wanted := chartCopy{archive: in.Archive, verified: in.Want.Chart.Verified}
	id := in.Want.Chart.Copy
	if id == "" || id != wanted.id() {
		return nil
	}
	if len(wanted.archive) > maxCopySize {
		return fmt.Errorf("it is larger than %s", bytesize.Format(maxCopySize))
	}
	if _, err := r.readCopy(ctx, id); !errors.Is(err, errNoCopy) {
		return err
	}
	parts := slices.Collect(slices.Chunk(wanted.archive, copyPartSize))
	for part, data := range parts {
		key := r.copyKey(id, part)
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: key.Namespace, Name: key.Name,
				Labels: map[string]string{copyReleaseLabel: r.Target.Name, decide.ChartCopyLabel: id},
			},
			Type: copyType,
			Data: map[string][]byte{
				copyArchiveKey:  data,
				copyPartsKey:    []byte(strconv.Itoa(len(parts))),
				copyVerifiedKey: []byte(wanted.verified),
			},
		}
		err := r.Cluster.Client.Create(ctx, secret)
		if apierrors.IsAlreadyExists(err) {
			err = r.Cluster.Client.Update(ctx, secret)
		}
		if err != nil {
			return fmt.Errorf("writing Secret %s: %w", key, err)
		}
	}
	return nil
}

// TidyChartCopies deletes the copies that no record names. It makes the others belong to their records,
// so that they also go when another tool removes the release.
func (r Release) TidyChartCopies(ctx context.Context) error {
	copies := &metav1.PartialObjectMetadataList{}
	copies.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := r.Cluster.Client.List(ctx, copies,
		client.InNamespace(r.Target.StorageNamespace), client.MatchingLabels{copyReleaseLabel: r.Target.Name})
	if err != nil || len(copies.Items) == 0 {
		return err
	}
	history, err := r.Revisions(ctx)
	if err != nil {
		return err
	}
	owners := map[string][]metav1.OwnerReference{}
	for _, revision := range history {
		id := revision.Labels.ChartCopy
		owners[id] = append(owners[id], metav1.OwnerReference{
			APIVersion: "v1", Kind: "Secret", Name: r.recordName(revision.Number), UID: types.UID(revision.UID),
		})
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

// setOwners updates, since Helm needs no permission to patch Secrets.
func (r Release) setOwners(ctx context.Context, key client.ObjectKey, owners []metav1.OwnerReference) error {
	var secret corev1.Secret
	if err := r.Cluster.Client.Get(ctx, key, &secret); err != nil {
		return err
	}
	secret.OwnerReferences = owners
	return r.Cluster.Client.Update(ctx, &secret)
}
