package action

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// controllerDeployment is the name that helmrun's chart gives it.
const controllerDeployment = "helmrun-controller"

// Keep marks the newest revision as left on purpose, so that clean-up never removes the release.
func (r Release) Keep(ctx context.Context, last decide.Revision) error {
	last.Labels.Kept = true
	return r.relabel(ctx, last.Labels)
}

// WhyNotRemovable says why uninstalling a revision would take something that is not just its own, or returns "".
// inUse has the HelmRelease of each entry in the inventories of the cluster's other releases.
func (r Release) WhyNotRemovable(ctx context.Context, revision int, inUse map[string]string) (string, error) {
	record, err := r.record(ctx, revision)
	if err != nil {
		return "", err
	}
	objects, err := r.objects(record)
	if err != nil {
		return "", err
	}
	for _, object := range objects {
		live := &metav1.PartialObjectMetadata{}
		live.SetGroupVersionKind(object.GroupVersionKind())
		name := object.GetKind() + " " + object.GetName()
		switch err := r.Cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), live); {
		case apierrors.IsNotFound(err):
		case meta.IsNoMatchError(err):
			return fmt.Sprintf("the cluster does not serve %s of %s, so its CRD may be missing",
				object.GetKind(), object.GetAPIVersion()), nil
		case err != nil:
			return "", fmt.Errorf("reading %s: %w", name, err)
		case name == "Deployment "+controllerDeployment:
			return "it is helmrun itself", nil
		case !r.stillOwns(live):
			return name + " is not marked as its own, and may be in use by another", nil
		case ownership.Kept(object):
		case inUse[inventoryID(object)] != "":
			return fmt.Sprintf("%s is also an object of HelmRelease %s", name, inUse[inventoryID(object)]), nil
		case object.GetKind() == "Namespace" || object.GetKind() == "CustomResourceDefinition":
			return name + " may hold the objects of others, which would go with it", nil
		}
	}
	return "", nil
}

// stillOwns says whether a live object is the release's, by marks that whoever writes its records can't put on
// another's.
func (r Release) stillOwns(live metav1.Object) bool {
	if ownership.Release(live) != r.Target.Key() {
		return false
	}
	if ownership.Origin(live).Name == "" {
		// An adopted release has no origin labels until it is upgraded.
		return r.Target.Namespace == r.Target.StorageNamespace
	}
	return ownership.From(live, r.Object)
}

// UninstallOrphan removes a release that no HelmRelease vouches for, and returns what it has kept. Its record may say
// anything, so no hook is run, and an object is deleted only if it is itself marked as the release's.
func (r Release) UninstallOrphan(ctx context.Context) ([]protect.Kept, error) {
	history, err := r.Revisions(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the history of Helm release %s: %w", r.Target, err)
	}
	labels := decide.OwnerLabels(r.Object)
	labels.Action = decide.Uninstall
	how := settings{labels: labels, after: history, orphan: true}
	result := r.act(ctx, how, func(s *session, _ *status.ActionResult) error {
		uninstall := action.NewUninstall(s.config)
		uninstall.DisableHooks, uninstall.DeletionPropagation = true, "background"
		_, err := s.runUninstall(uninstall)
		return err
	})
	if result.Failed() {
		return result.Kept, errors.New(result.Message())
	}
	return result.Kept, nil
}
