package window

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
)

const crdName = "deploywindows.helmrun.dev"

// FindHome returns helmrun's namespace, for someone outside it. The chart notes it on the CRD, and lets everyone read
// that. Without either, it is the default one.
func FindHome(ctx context.Context, reader client.Reader) (string, error) {
	crd := &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
	}
	err := reader.Get(ctx, client.ObjectKey{Name: crdName}, crd)
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return "", fmt.Errorf("reading the CRD %s, which names helmrun's namespace: %w", crdName, err)
	}
	return cmp.Or(crd.Annotations[names.HomeAnnotation], names.Namespace), nil
}
