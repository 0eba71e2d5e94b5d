package values

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// withSnapshots returns a reader that gets the snapshots which a HelmReleaseSet has pinned on hr, in place of the
// ConfigMaps and Secrets that they are copies of.
func withSnapshots(objects client.Reader, hr *helmv2.HelmRelease) client.Reader {
	annotation, pinned := hr.Annotations[v1alpha1.SnapshotsAnnotation]
	if !pinned {
		return objects
	}
	return snapshotReader{Reader: objects, annotation: annotation}
}

type snapshotReader struct {
	client.Reader
	annotation string
}

func (r snapshotReader) Get(
	ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption,
) error {
	var snapshots v1alpha1.Snapshots
	if err := json.Unmarshal([]byte(r.annotation), &snapshots); err != nil {
		return fmt.Errorf("the annotation %s must be a JSON map of KIND/NAME to a name: correct or remove it",
			v1alpha1.SnapshotsAnnotation)
	}
	kind := configMapKind
	if _, isSecret := object.(*corev1.Secret); isSecret {
		kind = secretKind
	}
	name, pinned := snapshots[kind+"/"+key.Name]
	if !pinned {
		return r.Reader.Get(ctx, key, object, options...)
	}
	if name == "" {
		return apierrors.NewNotFound(corev1.Resource(strings.ToLower(kind)+"s"), key.Name)
	}
	err := r.Reader.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: name}, object, options...)
	if apierrors.IsNotFound(err) {
		// Not passed on as such, or an optional entry would drop its values from the release.
		return fmt.Errorf("its snapshot, %s %s, is gone: restore that, or let the HelmReleaseSet's latest revision "+
			"reach this cluster. If no set owns the HelmRelease, remove its annotation %s",
			kind, name, v1alpha1.SnapshotsAnnotation)
	}
	return err
}
