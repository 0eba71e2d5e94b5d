package window

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
)

const crdName = "deploywindows.helmrun.dev"

// FindHome returns helmrun's namespace, for someone outside it. The chart notes it on the CRD, and lets everyone read
// that. So where the CRD can't be read, the chart is not installed, and the namespace is the default one.
func FindHome(ctx context.Context, reader client.Reader) (string, error) {
	crd := &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
	}
	switch err := reader.Get(ctx, client.ObjectKey{Name: crdName}, crd); {
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		return names.Namespace, nil
	case err != nil:
		return "", fmt.Errorf("reading the CRD %s, which names helmrun's namespace: %w", crdName, err)
	case crd.Annotations[names.HomeAnnotation] == "":
		// A wrong guess would miss the windows of the whole cluster.
		return "", fmt.Errorf(
			"the CRD %[1]s does not name helmrun's namespace, which has the cluster's DeployWindows. "+
				"Have an administrator name it: kubectl annotate crd %[1]s %[2]s=NAMESPACE",
			crdName, names.HomeAnnotation)
	}
	return crd.Annotations[names.HomeAnnotation], nil
}
