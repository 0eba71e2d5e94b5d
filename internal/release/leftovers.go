package release

import (
	"encoding/json"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	helmkube "helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmrun/helmrun/internal/marks"
)

// withLeftovers adds to original the fields and objects that the unsettled revisions may have written.
// Helm compares with one revision only, so a fix that takes back a bad field would otherwise not remove it.
func (c *kubeClient) withLeftovers(original helmkube.ResourceList) helmkube.ResourceList {
	merged := append(helmkube.ResourceList{}, original...)
	for _, manifest := range c.footprint.unsettled {
		// What can't be built, for lack of its kind, can't be in the cluster either.
		resources, _ := c.Build(strings.NewReader(manifest), false)
		for _, info := range resources {
			known := merged.Get(info)
			if known == nil && c.owns(info) {
				merged = append(merged, info)
			} else if known != nil && known.Mapping.GroupVersionKind == info.Mapping.GroupVersionKind {
				// A copy, since Helm lists an object that it adopts as both original and target.
				widened := *known
				widened.Object = union(known, info.Object)
				merged = append(merged.Difference(helmkube.ResourceList{known}), &widened)
			}
		}
	}
	return merged
}

// owns says whether an object exists, is this release's, and is not marked to be kept.
func (c *kubeClient) owns(info *resource.Info) bool {
	found, err := resource.NewHelper(info.Client, info.Mapping).Get(info.Namespace, info.Name)
	if err != nil {
		return false
	}
	live, err := meta.Accessor(found)
	return err == nil && marks.Release(live) == c.release.Target.Key() && !marks.Kept(live)
}

// union returns an object with the fields of both. If they can't be merged, the server refused the other one too.
func union(info *resource.Info, other runtime.Object) runtime.Object {
	base, baseErr := json.Marshal(other)
	patch, patchErr := json.Marshal(info.Object)
	if baseErr != nil || patchErr != nil {
		return info.Object
	}
	merged, err := jsonpatch.MergePatch(base, patch)
	typed := helmkube.AsVersioned(info)
	if _, custom := typed.(runtime.Unstructured); !custom {
		merged, err = strategicpatch.StrategicMergePatch(base, patch, typed)
	}
	both := &unstructured.Unstructured{}
	if err != nil || both.UnmarshalJSON(merged) != nil {
		return info.Object
	}
	return both
}
