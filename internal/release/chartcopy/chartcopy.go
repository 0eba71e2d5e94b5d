// Package chartcopy keeps a release's charts beside Helm's records, in Secrets. A record lacks a chart's subcharts,
// a source may be down, and a branch or bucket may lose a chart's files while its version stays.
//
// The Secrets' names, labels, annotation and keys are a stored format.
package chartcopy

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// ReleaseLabel holds the name of the release that a copy is for.
const ReleaseLabel = "helmrun.dev/chart-of"

const (
	secretType  = "helmrun.dev/chart.v1"
	archiveKey  = "chart"
	partsKey    = "parts"
	verifiedKey = "verified"
	// chartAnnotation, on the first part, is the chart as it was last fetched. Older copies lack it.
	chartAnnotation = "helmrun.dev/chart"

	// partSize leaves room for the other keys in a Secret's 1 MiB.
	partSize = 1000 << 10
	// maxSize spares etcd. It is the largest chart that Flux takes by default.
	maxSize = 10 << 20

	cleanupTimeout = 5 * time.Second
)

// ErrMissing says that there is no copy to be had.
var ErrMissing = errors.New("the copy is missing or damaged")

// ErrQuota says that a copy was left out so that it can't cost a later deploy.
var ErrQuota = errors.New("it might use up a quota")

// Copy is a chart's archive, with who had signed it.
type Copy struct {
	Archive  []byte
	Verified string
	// Query is the source.Query whose checks the archive has passed. Read sets it, and it is no part of the ID.
	Query string
}

// ID leaves out the words of Verified, which name a commit, so that an unrelated commit makes no second copy.
func (c Copy) ID() string {
	return decide.ShortDigest(fmt.Sprintf("%x", sha256.Sum256(c.Archive)), strconv.FormatBool(c.Verified != ""))
}

// Store is the copies of one release.
type Store struct {
	// Client acts as the release's identity, in its cluster.
	Client client.Client
	Target releaseref.Target
}

func (s Store) key(id string, part int) client.ObjectKey {
	name := fmt.Sprintf("helmrun.chart.%s.%s.%d", s.Target.Name, id, part)
	return client.ObjectKey{Namespace: s.Target.StorageNamespace, Name: name}
}

// Read returns the copy with an ID, which is checked.
func (s Store) Read(ctx context.Context, id string) (Copy, error) {
	found, first, err := s.read(ctx, id)
	if err != nil {
		return Copy{}, err
	}
	var chart artifact.Chart
	if json.Unmarshal([]byte(first.Annotations[chartAnnotation]), &chart) == nil {
		found.Query = chart.Query
	}
	return found, nil
}

func (s Store) read(ctx context.Context, id string) (found Copy, first *corev1.Secret, err error) {
	if id == "" {
		return Copy{}, nil, ErrMissing
	}
	for part, parts := 0, 1; part < parts && len(found.Archive) <= maxSize; part++ {
		secret, key := &corev1.Secret{}, s.key(id, part)
		if err := s.Client.Get(ctx, key, secret); apierrors.IsNotFound(err) {
			return Copy{}, nil, ErrMissing
		} else if err != nil {
			return Copy{}, nil, fmt.Errorf("reading Secret %s: %w", key, err)
		}
		if part == 0 {
			first = secret
		}
		parts, _ = strconv.Atoi(string(secret.Data[partsKey])) // A bad number fails the check below.
		found.Archive = append(found.Archive, secret.Data[archiveKey]...)
		found.Verified = string(secret.Data[verifiedKey])
	}
	if found.ID() != id {
		return Copy{}, nil, ErrMissing
	}
	return found, first, nil
}

// Write stores the copy that chart names. If it is there, only its description is brought up to date.
// One that would serve only in an outage may be left out, with ErrQuota.
func (s Store) Write(ctx context.Context, chart artifact.Chart, archive []byte) error {
	id, wanted := chart.Copy, Copy{Archive: archive, Verified: chart.Verified}
	if id == "" || id != wanted.ID() {
		return nil
	}
	if len(archive) > maxSize {
		return fmt.Errorf("it is larger than %s", bytesize.Format(maxSize))
	}
	description, err := json.Marshal(chart)
	if err != nil {
		return err
	}
	switch _, first, err := s.read(ctx, id); {
	case errors.Is(err, ErrMissing):
		if chart.Location == "" {
			if err := s.checkNoQuota(ctx); err != nil {
				return err
			}
		}
		return s.create(ctx, wanted, string(description))
	case err != nil || first.Annotations[chartAnnotation] == string(description):
		return err
	default:
		metav1.SetMetaDataAnnotation(&first.ObjectMeta, chartAnnotation, string(description))
		return s.Client.Update(ctx, first)
	}
}

func (s Store) create(ctx context.Context, c Copy, description string) error {
	id, parts := c.ID(), slices.Collect(slices.Chunk(c.Archive, partSize))
	for part, data := range parts {
		key := s.key(id, part)
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: key.Namespace, Name: key.Name,
				Labels: map[string]string{ReleaseLabel: s.Target.Name, decide.ChartCopyLabel: id},
			},
			Type: secretType,
			Data: map[string][]byte{
				archiveKey:  data,
				partsKey:    []byte(strconv.Itoa(len(parts))),
				verifiedKey: []byte(c.Verified),
			},
		}
		if part == 0 {
			secret.Annotations = map[string]string{chartAnnotation: description}
		}
		err := s.Client.Create(ctx, secret)
		if apierrors.IsAlreadyExists(err) {
			err = s.Client.Update(ctx, secret)
		}
		if err != nil {
			return errors.Join(fmt.Errorf("writing Secret %s: %w", key, err), s.deleteParts(ctx, id, part))
		}
	}
	return nil
}

// deleteParts deletes the first parts of a copy that can't be finished, which would only use up a quota.
func (s Store) deleteParts(ctx context.Context, id string, count int) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	for part := range count {
		key := s.key(id, part)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		if err := s.Client.Delete(ctx, secret); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Secret %s: %w", key, err)
		}
	}
	return nil
}

// checkNoQuota fails if a quota counts the namespace's Secrets. Room that is free now is not spare:
// the history of any release there may grow into it, and so may the Secrets of any chart.
func (s Store) checkNoQuota(ctx context.Context) error {
	var quotas corev1.ResourceQuotaList
	namespace := s.Target.StorageNamespace
	if err := s.Client.List(ctx, &quotas, client.InNamespace(namespace)); apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: the release's identity may not list the ResourceQuotas of %s", ErrQuota, namespace)
	} else if err != nil {
		return fmt.Errorf("listing the ResourceQuotas of %s: %w", namespace, err)
	}
	for _, quota := range quotas.Items {
		for _, name := range []corev1.ResourceName{corev1.ResourceSecrets, "count/secrets"} {
			if _, limited := quota.Spec.Hard[name]; limited {
				return fmt.Errorf("%w: ResourceQuota %s/%s counts Secrets", ErrQuota, namespace, quota.Name)
			}
		}
	}
	return nil
}
