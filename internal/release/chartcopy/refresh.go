package chartcopy

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/source/artifact"
)

// IsCurrent says whether the copy with an ID is known to answer chart's Query. It reads no archive.
// A copy that is missing has nothing to bring up to date, and counts as current.
func (s Store) IsCurrent(ctx context.Context, id string, chart artifact.Chart) (bool, error) {
	first := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	if err := s.Client.Get(ctx, s.key(id, 0), first); err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	var described artifact.Chart
	_ = json.Unmarshal([]byte(first.Annotations[chartAnnotation]), &described) // An older copy has no description.
	return described.Query == chart.Query && described.VerifiedUntil == chart.VerifiedUntil, nil
}

// Refresh lets the copy with an ID stand in for chart, which its source has just given for chart's Query.
// archive is the SHA-256 of what it gave. A check of those bytes vouches for no others, so the copy is then left as
// it is.
func (s Store) Refresh(ctx context.Context, id string, chart artifact.Chart, archive [sha256.Size]byte) error {
	found, first, err := s.read(ctx, id)
	if errors.Is(err, ErrMissing) {
		return nil
	} else if err != nil {
		return err
	}
	if chart.Verified != "" && sha256.Sum256(found.Archive) != archive {
		return nil
	}
	chart.Copy = id
	description, err := json.Marshal(chart)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&first.ObjectMeta, chartAnnotation, string(description))
	return s.Client.Update(ctx, first)
}
