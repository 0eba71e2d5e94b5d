package helmrelease

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// notHelmRecords leaves out what most of a namespace's Secrets are.
var notHelmRecords, _ = labels.Parse("owner!=helm") // The selector is valid.

// liveVersions asks the API server for objects' versions, as a watch may lag behind it. However many objects there are,
// that takes one request for each kind and namespace. It is for one goroutine, and must not outlast a reconcile.
type liveVersions struct {
	reader client.Reader
	// listed has a kind and namespace, with no name, once they were asked for.
	listed   map[objectRef]bool
	versions objectVersions
}

func newLiveVersions(reader client.Reader) liveVersions {
	return liveVersions{reader, map[objectRef]bool{}, objectVersions{}}
}

// match says whether the objects are sure to have these versions still.
func (l liveVersions) match(ctx context.Context, objects objectVersions) bool {
	for ref, version := range objects {
		if l.list(ctx, ref.kind, ref.key.Namespace) != nil || l.versions[ref] != version {
			return false
		}
	}
	return true
}

func (l liveVersions) list(ctx context.Context, kind, namespace string) error {
	scope := objectRef{kind, client.ObjectKey{Namespace: namespace}}
	if l.listed[scope] {
		return nil
	}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind + "List"}}
	selector := client.MatchingLabelsSelector{Selector: notHelmRecords}
	if err := l.reader.List(ctx, list, client.InNamespace(namespace), selector); err != nil {
		return err
	}
	for _, object := range list.Items {
		l.versions[objectRef{kind, client.ObjectKeyFromObject(&object)}] = object.ResourceVersion
	}
	l.listed[scope] = true
	return nil
}
