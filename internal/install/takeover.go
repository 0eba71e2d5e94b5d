package install

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// review refuses a manifest that would overwrite an object which is not helmrun's.
func (j *job) review(ctx context.Context, text string) error {
	objects, err := manifest.Objects(text)
	if err != nil {
		return err
	}
	own := j.releaseKey()
	for _, object := range objects {
		subject := object.GetKind() + " " + object.GetName()
		isCRD := object.GroupVersionKind() == CRDKind
		live, err := j.Metadata(ctx, object.GroupVersionKind(), object.GetNamespace(), object.GetName())
		switch {
		case meta.IsNoMatchError(err):
			return refuse(
				"the values ask for %s, but the cluster does not serve %s. Install its CRD, or turn it off",
				subject, object.GetAPIVersion(),
			)
		case err != nil:
			return err
		case live == nil:
		case isCRD && Ours(live) && !j.hasSiblings():
		case isCRD && (!Ours(live) || ownership.Foreign(live, own)):
			return refuse(
				"the CRD %s is not this installation's, and is left alone. Set crds.install to auto",
				object.GetName(),
			)
		case ownership.Foreign(live, own):
			return refuse("%s belongs to Helm release %s. Uninstall that first", subject, ownership.Release(live))
		case ownership.Release(live) != own && !Ours(live):
			return refuse(
				"%s exists, and is not helmrun's. Delete it, or let helmrun overwrite it by labelling it %s=%s",
				subject, partOfLabel, product,
			)
		}
	}
	return nil
}

// claimCRDs marks as the release's those that came with the plain manifest, or the chart would never upgrade them.
func (j *job) claimCRDs(ctx context.Context) error {
	crds, err := CRDs()
	if err != nil {
		return err
	}
	own := j.releaseKey()
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{
		ownership.ReleaseNameAnnotation: own.Name, ownership.ReleaseNamespaceAnnotation: own.Namespace,
	}}})
	if err != nil {
		return err
	}
	for _, crd := range crds {
		live, err := j.Metadata(ctx, CRDKind, "", crd.Name)
		if err != nil {
			return err
		} else if live == nil || !Ours(live) {
			continue
		}
		// One that an uninstalled release of another name has left has no other keeper either.
		marked := ownership.Release(live)
		if marked == own || marked.Name != "" && j.hasSiblings() {
			continue
		}
		if err := j.Client.Patch(
			ctx,
			live,
			client.RawPatch(types.MergePatchType, patch),
			client.FieldOwner(names.InstallFieldManager),
		); err != nil {
			return fmt.Errorf("taking over the CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

// hasSiblings says whether helmrun is installed in another namespace too.
func (s *ClusterState) hasSiblings() bool { return len(s.elsewhere) > 0 }
