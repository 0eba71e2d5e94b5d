package action

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmrun/helmrun/internal/release/decide"
)

// recordType is that of the Secrets that hold records.
const recordType = "helm.sh/release.v1"

// Helm 4's names for the ways to apply.
const (
	serverSideMethod = "ssa"
	clientSideMethod = "csa"
)

// recordWriter takes the place of Helm's driver for Secrets. Unlike that, it writes and keeps apply_method.
// Helm 4 and Flux go by that field of a record, and Helm 3 would erase it whenever it changes the record's status.
type recordWriter struct {
	recordReader
	// newMethod is for the record that is created. methods are those of the records that have been written, by name.
	newMethod string
	methods   map[string]string
}

func newRecordWriter(reader recordReader, serverSide bool) *recordWriter {
	w := &recordWriter{recordReader: reader, methods: map[string]string{}}
	if w.newMethod = clientSideMethod; serverSide {
		w.newMethod = serverSideMethod
	}
	return w
}

func (w *recordWriter) Create(key string, record *helmrelease.Release) error {
	secret, err := encodeRecord(key, record, w.newMethod, "createdAt", roomToGrow(record))
	if err == nil {
		_, err = w.secrets.Create(context.Background(), secret, metav1.CreateOptions{})
	}
	switch {
	case apierrors.IsAlreadyExists(err):
		return driver.ErrReleaseExists
	case err != nil:
		return fmt.Errorf("creating Helm's record %s: %w", key, err)
	}
	w.methods[key] = w.newMethod
	return nil
}

func (w *recordWriter) Update(key string, record *helmrelease.Release) (err error) {
	method, known := w.methods[key]
	if !known {
		if method, err = storedApplyMethod(context.Background(), w.secrets, key); err != nil {
			return err
		}
		w.methods[key] = method
	}
	secret, err := encodeRecord(key, record, method, "modifiedAt", 0)
	if err == nil {
		_, err = w.secrets.Update(context.Background(), secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("updating Helm's record %s: %w", key, err)
	}
	return nil
}

// Delete does not read the record, which may be damaged. Helm makes no use of the one that is returned.
func (w *recordWriter) Delete(key string) (*helmrelease.Release, error) {
	switch err := w.secrets.Delete(context.Background(), key, metav1.DeleteOptions{}); {
	case apierrors.IsNotFound(err):
		return nil, driver.ErrReleaseNotFound
	case err != nil:
		return nil, fmt.Errorf("deleting Helm's record %s: %w", key, err)
	}
	return nil, nil
}

// withApplyMethod is a record as Helm 4 stores it.
type withApplyMethod struct {
	*helmrelease.Release
	ApplyMethod string `json:"apply_method,omitempty"`
}

// compress returns a record in Helm's format: JSON, compressed, in base64.
func compress(record *helmrelease.Release, method string) ([]byte, error) {
	var compressed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	err := errors.Join(json.NewEncoder(compressor).Encode(withApplyMethod{record, method}), compressor.Close())
	return base64.StdEncoding.AppendEncode(nil, compressed.Bytes()), err
}

// encodeRecord returns a record's Secret, with room for so many more bytes.
func encodeRecord(key string, record *helmrelease.Release, method, timeLabel string, room int) (*corev1.Secret, error) {
	data, err := compressToFit(record, method, room)
	if err != nil {
		return nil, err
	}
	labels := map[string]string{timeLabel: strconv.FormatInt(time.Now().Unix(), 10)}
	maps.Copy(labels, record.Labels)
	maps.Copy(labels, map[string]string{
		"owner":   "helm",
		"name":    record.Name,
		"version": strconv.Itoa(record.Version),
		"status":  record.Info.Status.String(),
	})
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: key, Labels: labels},
		Type:       recordType,
		Data:       map[string][]byte{"release": data},
	}, nil
}

// storedApplyMethod returns a record's apply_method. Helm 3 writes none.
func storedApplyMethod(ctx context.Context, secrets corev1client.SecretInterface, key string) (string, error) {
	secret, err := secrets.Get(ctx, key, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading Helm's record %s: %w", key, err)
	}
	var stored struct {
		ApplyMethod string `json:"apply_method"`
	}
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	if errors.Is(err, gzip.ErrHeader) {
		// Helm still reads a record that is not compressed, but Helm 4 has never written one.
		return "", nil
	} else if err == nil {
		err = json.NewDecoder(text).Decode(&stored)
	}
	if err != nil {
		return "", fmt.Errorf("decoding Helm's record %s: %w", key, err)
	}
	return stored.ApplyMethod, nil
}

// wasAppliedServerSide goes by a revision's labels or its apply_method.
func (r Release) wasAppliedServerSide(ctx context.Context, revision decide.Revision) (bool, error) {
	if revision.Labelled() && revision.Labels.ServerSide {
		return true, nil
	}
	core, err := r.clientset()
	if err != nil {
		return false, err
	}
	method, err := storedApplyMethod(
		ctx, core.CoreV1().Secrets(r.Target.StorageNamespace), r.recordName(revision.Number),
	)
	return method == serverSideMethod, err
}
