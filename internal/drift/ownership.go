package drift

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/marks"
	"github.com/helmrun/helmrun/internal/names"
)

// orphan looks for an object that only earlier revisions have.
func (c *check) orphan(ctx context.Context, dropped *unstructured.Unstructured) (finding, error) {
	if marks.Kept(dropped) {
		return finding{}, nil
	}
	live, err := c.get(ctx, dropped)
	if unserved(err) {
		// The object may live on under another version of its kind.
		var mapping *meta.RESTMapping
		if mapping, err = c.Client.RESTMapper().RESTMapping(dropped.GroupVersionKind().GroupKind()); err == nil {
			dropped = dropped.DeepCopy()
			dropped.SetGroupVersionKind(mapping.GroupVersionKind)
			live, err = c.get(ctx, dropped)
		}
	}
	if err != nil {
		if unserved(err) {
			err = nil
		}
		return finding{}, client.IgnoreNotFound(err)
	}
	ours := marks.Release(live) == c.Release && (marks.Origin(live).Name == "" || marks.From(live, c.Owner))
	kept := marks.Kept(live) || live.GetLabels()[names.KeptByLabel] != ""
	if !ours || kept || optedOut(live) || live.GetDeletionTimestamp() != nil || marks.IsHook(live) {
		return finding{}, nil
	}
	return finding{drift: Object{State: Orphaned}}, nil
}
