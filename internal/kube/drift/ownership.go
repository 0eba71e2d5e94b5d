package drift

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// orphan looks for an object that only earlier revisions have.
func (c *check) orphan(ctx context.Context, dropped *unstructured.Unstructured) (finding, error) {
	if ownership.Kept(dropped) {
		return finding{}, nil
	}
	live, err := c.get(ctx, dropped)
	if kube.Unserved(err) {
		// The object may live on under another version of its kind.
		var mapping *meta.RESTMapping
		if mapping, err = c.Client.RESTMapper().RESTMapping(dropped.GroupVersionKind().GroupKind()); err == nil {
			dropped = dropped.DeepCopy()
			dropped.SetGroupVersionKind(mapping.GroupVersionKind)
			live, err = c.get(ctx, dropped)
		}
	}
	if err != nil {
		if kube.Unserved(err) {
			err = nil
		}
		return finding{}, client.IgnoreNotFound(err)
	}
	ours := ownership.Release(live) == c.Release && (ownership.Origin(live).Name == "" || ownership.From(live, c.Owner))
	kept := ownership.Kept(live) || live.GetLabels()[names.KeptByLabel] != ""
	if !ours || kept || optedOut(live) || live.GetDeletionTimestamp() != nil || ownership.IsHook(live) {
		return finding{}, nil
	}
	return finding{drift: Object{State: Orphaned}}, nil
}
