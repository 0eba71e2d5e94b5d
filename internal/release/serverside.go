package release

import (
	"encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmkube "helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"

	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/plan"
)

// serverSide resolves spec's mode, for an action that follows or restores the given revision.
func serverSide(mode helmv2.ServerSideApplyMode, after plan.Revision) bool {
	if mode == helmv2.ServerSideApplyEnabled || mode == helmv2.ServerSideApplyDisabled {
		return mode == helmv2.ServerSideApplyEnabled
	}
	return after.Stamped() && after.Stamp.ServerSide
}

// applyServerSide writes objects by server-side apply, which Helm 3 lacks.
func applyServerSide(target helmkube.ResourceList) (*helmkube.Result, error) {
	result := &helmkube.Result{}
	for _, info := range target {
		existed, err := applyOne(info)
		if err != nil {
			return result, fmt.Errorf("applying %s: %w", refOf(info), err)
		}
		if existed {
			result.Updated = append(result.Updated, info)
		} else {
			result.Created = append(result.Created, info)
		}
	}
	return result, nil
}

func applyOne(info *resource.Info) (existed bool, err error) {
	helper := resource.NewHelper(info.Client, info.Mapping).WithFieldManager(names.FieldManager)
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := helper.Get(info.Namespace, info.Name)
		if existed = err == nil; apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		patch, err := inheritFields(live)
		if err == nil && patch != nil {
			_, err = helper.Patch(info.Namespace, info.Name, types.JSONPatchType, patch, nil)
		}
		return err
	})
	if err != nil {
		return existed, err
	}
	body, err := json.Marshal(info.Object)
	if err != nil {
		return existed, err
	}
	applied, err := helper.Patch(info.Namespace, info.Name, types.ApplyPatchType, body, &metav1.PatchOptions{Force: new(true)})
	if err != nil {
		return existed, err
	}
	return existed, info.Refresh(applied, true)
}

// inheritFields returns a patch that hands us the fields which Helm, Flux or our own client-side patches wrote.
// The server removes a dropped field only if its sole owner is the one who applies.
func inheritFields(live runtime.Object) ([]byte, error) {
	predecessors := sets.New(names.FieldManager, "helm", "helm-controller", names.InstallFieldManager)
	object, err := meta.Accessor(live)
	if err != nil {
		return nil, err
	}
	entries := object.GetManagedFields()
	for i, entry := range entries {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Manager != names.FieldManager && predecessors.Has(entry.Manager) {
			// The library takes over updates only, and one entry for each name.
			entries[i].Operation, entries[i].Manager = metav1.ManagedFieldsOperationUpdate, entry.Manager+"-applied"
			predecessors.Insert(entries[i].Manager)
		}
	}
	object.SetManagedFields(entries)
	return csaupgrade.UpgradeManagedFieldsPatch(live, predecessors, names.FieldManager)
}
