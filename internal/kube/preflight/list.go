package preflight

import (
	"context"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// minToList is how many objects of a kind make one list cheaper than a request for each.
const minToList = 4

// listLive reads the release's objects of each kind that it has many of, from the API server's cache.
// What it does not find, or may not list, is read one by one.
func (k *check) listLive(ctx context.Context) map[kube.Ref]*unstructured.Unstructured {
	counts := map[kube.Ref]int{}
	origin := labels.Set{}
	for _, w := range k.Writes {
		if w.Stage == Manifest && len(w.Previous) > 0 {
			kind := kube.RefOf(w.Want)
			kind.Name = ""
			counts[kind]++
			origin[names.OriginNameLabel] = w.Want.GetLabels()[names.OriginNameLabel]
		}
	}
	maps.DeleteFunc(counts, func(_ kube.Ref, count int) bool { return count < minToList })
	kinds := slices.Collect(maps.Keys(counts))
	var mu sync.Mutex
	live := map[kube.Ref]*unstructured.Unstructured{}
	each(len(kinds), func(i int) {
		var list unstructured.UnstructuredList
		list.SetAPIVersion(kinds[i].APIVersion)
		list.SetKind(kinds[i].Kind + "List")
		_ = k.Applier.Cluster.Client.List(ctx, &list, &client.ListOptions{
			Namespace:     kinds[i].Namespace,
			LabelSelector: origin.AsSelector(),
			Raw:           &metav1.ListOptions{ResourceVersion: "0"},
		})
		mu.Lock()
		defer mu.Unlock()
		for n := range list.Items {
			live[kube.RefOf(&list.Items[n])] = &list.Items[n]
		}
	})
	return live
}
