package action

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// recordReader reads one release's records, for us and for Helm's actions. Helm's own driver passes over a record
// that it can't decode, or panics, and hands on one that lacks what its callers dereference.
type recordReader struct {
	secrets corev1client.SecretInterface
	target  releaseref.Target
}

func recordName(target releaseref.Target, revision int) string {
	return "sh.helm.release.v1." + target.Name + ".v" + strconv.Itoa(revision)
}

// read tries the Secret's usual name first. The API server answers a list by looking at every Secret of the
// namespace, once its cache has caught up, which takes up to 100 ms.
func (r recordReader) read(ctx context.Context, revision int) (*helmrelease.Release, error) {
	name := recordName(r.target, revision)
	wanted := labels.Set{"owner": "helm", "name": r.target.Name, "version": strconv.Itoa(revision)}
	secret, err := r.secrets.Get(ctx, name, metav1.GetOptions{})
	if err == nil && wanted.AsSelector().Matches(labels.Set(secret.Labels)) {
		return decodeRecord(secret)
	}
	found, err := r.list(ctx, wanted)
	if err != nil {
		return nil, fmt.Errorf("reading Secret %s/%s: %w", r.target.StorageNamespace, name, err)
	}
	return decodeRecord(&found[0])
}

func (r recordReader) list(ctx context.Context, wanted labels.Set) ([]corev1.Secret, error) {
	list, err := r.secrets.List(ctx, metav1.ListOptions{LabelSelector: wanted.String()})
	if err != nil {
		return nil, err
	} else if len(list.Items) == 0 {
		return nil, driver.ErrReleaseNotFound
	}
	return list.Items, nil
}

func (r recordReader) Name() string { return driver.SecretsDriverName }

func (r recordReader) Get(key string) (*helmrelease.Release, error) {
	switch secret, err := r.secrets.Get(context.Background(), key, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		return nil, driver.ErrReleaseNotFound
	case err != nil:
		return nil, fmt.Errorf("reading Helm's record %s: %w", key, err)
	default:
		return decodeRecord(secret)
	}
}

func (r recordReader) List(filter func(*helmrelease.Release) bool) ([]*helmrelease.Release, error) {
	records, err := r.Query(map[string]string{"owner": "helm", "name": r.target.Name})
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	}
	return slices.DeleteFunc(records, func(record *helmrelease.Release) bool { return !filter(record) }), err
}

// Query fails for a damaged record that Helm may act on: the newest, or a deployed one.
// Of any other, Helm needs only the number, to prune or purge it.
func (r recordReader) Query(query map[string]string) ([]*helmrelease.Release, error) {
	secrets, err := r.list(context.Background(), query)
	if err != nil {
		return nil, err
	}
	newest := 0
	for i := range secrets {
		newest = max(newest, revisionOf(&secrets[i]))
	}
	records := make([]*helmrelease.Release, len(secrets))
	for i := range secrets {
		secret := &secrets[i]
		if records[i], err = decodeRecord(secret); err == nil {
			continue
		}
		state := helmrelease.Status(secret.Labels["status"])
		if revisionOf(secret) == newest || state == helmrelease.StatusDeployed {
			return nil, err
		}
		records[i] = &helmrelease.Release{
			Name: r.target.Name, Version: revisionOf(secret),
			Info: &helmrelease.Info{Status: state}, Chart: &chart.Chart{Metadata: &chart.Metadata{}},
		}
	}
	return records, nil
}

func revisionOf(secret *corev1.Secret) int {
	revision, _ := strconv.Atoi(secret.Labels["version"])
	return revision
}

// decodeRecord returns a record that is safe to use. Its error quotes nothing of the Secret's data.
func decodeRecord(secret *corev1.Secret) (*helmrelease.Release, error) {
	record := &helmrelease.Release{}
	damage := "it can't be decoded"
	if text, err := decompress(secret.Data["release"]); err == nil && json.Unmarshal(text, record) == nil {
		damage = damageOf(record, secret)
	}
	if damage != "" {
		return nil, damaged(secret.Namespace, secret.Name, damage)
	}
	record.Labels = secret.Labels
	return record, nil
}

func decompress(data []byte) ([]byte, error) {
	raw, err := base64.StdEncoding.AppendDecode(nil, data)
	if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(raw))
	if err != nil {
		return raw, nil //nolint:nilerr // Helm still reads a record that is not compressed.
	}
	return io.ReadAll(text)
}

// damageOf says what is wrong with a decoded record, or returns "".
func damageOf(record *helmrelease.Release, secret *corev1.Secret) string {
	switch {
	case record.Info == nil:
		return "it has no info"
	case record.Chart == nil || record.Chart.Metadata == nil:
		return "it has no chart"
	case record.Name != secret.Labels["name"] || record.Version != revisionOf(secret):
		return "its labels name another release or revision than its content does"
	case slices.Contains(record.Hooks, nil):
		return "one of its hooks is empty"
	case slices.Contains(record.Chart.Templates, nil), slices.Contains(record.Chart.Files, nil):
		return "one of its chart's files is empty"
	case slices.Contains(record.Chart.Metadata.Dependencies, nil):
		return "one of its chart's dependencies is empty"
	}
	return ""
}

var errDamaged = errors.New("a damaged Helm record")

func damaged(namespace, name, damage string) error {
	fix := fmt.Sprintf("Restore it from a backup, or delete it with: kubectl delete secret %s -n %s. "+
		"Objects that only its revision has are then yours to delete", name, namespace)
	return failure.Errorf("%s is %w, as %s. %s",
		failure.Object("Secret "+namespace+"/"+name), errDamaged, damage, failure.Hint{Text: fix, TaskText: fix})
}
