package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/verify"
)

const (
	secretKind         = "Secret"
	serviceAccountKind = "ServiceAccount"
)

// ref names an object. Its zero value names none.
type ref struct{ Kind, Namespace, Name string }

func (r ref) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

func secretRef(namespace string, local *meta.LocalObjectReference) ref {
	if local == nil {
		return ref{}
	}
	return ref{secretKind, namespace, local.Name}
}

// getter reads an object, which the caller must not change.
type getter func(context.Context, ref) (client.Object, error)

// missingError says that an object does not exist.
type missingError struct{ ref }

func (e missingError) Error() string {
	return e.String() + " does not exist: create it, or correct the reference to it"
}

func reading(objects client.Reader) getter {
	return func(ctx context.Context, r ref) (client.Object, error) {
		obj := emptyObject(r.Kind)
		switch err := objects.Get(ctx, types.NamespacedName{Namespace: r.Namespace, Name: r.Name}, obj); {
		case apierrors.IsNotFound(err):
			return nil, failure.New(failure.SourceNotReady, "%w", missingError{r})
		case err != nil && failure.Of(err, "").Stalled:
			return nil, err
		case err != nil:
			return nil, failure.New(failure.SourceNotReady, "reading %s: %w", r, err)
		}
		return obj, nil
	}
}

func emptyObject(kind string) client.Object {
	switch kind {
	case sourcev1.HelmRepositoryKind:
		return &sourcev1.HelmRepository{}
	case sourcev1.OCIRepositoryKind:
		return &sourcev1.OCIRepository{}
	case sourcev1.GitRepositoryKind:
		return &sourcev1.GitRepository{}
	case sourcev1.BucketKind:
		return &sourcev1.Bucket{}
	case sourcev1.HelmChartKind:
		return &sourcev1.HelmChart{}
	case sourcev1.ExternalArtifactKind:
		return &sourcev1.ExternalArtifact{}
	case serviceAccountKind:
		return &corev1.ServiceAccount{}
	}
	return &corev1.Secret{}
}

// substance digests the part of an object that can change a chart.
func substance(obj client.Object) string {
	switch o := obj.(type) {
	case *corev1.Secret:
		return digestOf(o.Data, o.StringData)
	case *corev1.ServiceAccount:
		return digestOf(o.ImagePullSecrets, o.UID, o.Annotations)
	case *sourcev1.GitRepository:
		return digestOf(o.Spec, o.Annotations[meta.ReconcileRequestAnnotation])
	case *sourcev1.ExternalArtifact:
		return digestOf(o.Status.Artifact)
	}
	return "none"
}

// digestOf makes a key for memory. It may be derived from a Secret, so it is never shown.
func digestOf(parts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(fmt.Sprintf("source: a key holds something other than data: %v", err))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// secret returns a Secret's data. For the zero ref and a withheld Secret, Data is nil.
func (get getter) secret(ctx context.Context, r ref) (verify.Secret, error) {
	if r == (ref{}) {
		return verify.Secret{}, nil
	}
	obj, err := get(ctx, r)
	if errors.Is(err, errWithheld) {
		return verify.Secret{}, nil
	} else if err != nil {
		return verify.Secret{}, err
	}
	secret, data := obj.(*corev1.Secret), map[string][]byte{}
	for key, value := range secret.Data {
		data[key] = value
	}
	// A Secret that was read from a file has met no server to fold these in.
	for key, value := range secret.StringData {
		data[key] = []byte(value)
	}
	return verify.Secret{Name: r.Namespace + "/" + r.Name, Data: data}, nil
}
