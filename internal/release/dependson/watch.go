package dependson

import (
	"context"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"github.com/helmrun/helmrun/internal/kube"
)

// brokenDelay keeps a server that ends every watch at once from being asked without a pause.
const brokenDelay = time.Second

var (
	crds = schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	}
	// discoveryLag is how a kind is looked for after its CRD has changed. Discovery has it a little later.
	discoveryLag = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 6}
)

// Watch returns a channel that is closed when the object is worth another look, or when ctx ends.
// No change since the object was read is missed.
//
// The object is watched as the identity that read it. A kind that is not served is awaited by watching the names of
// CRDs through definitions, a connection to the same cluster, since few identities may do that.
func (e *ObjectError) Watch(ctx context.Context, definitions *kube.Cluster) (<-chan struct{}, error) {
	if e.cluster == nil || e.Unreadable {
		return nil, errors.New("the object has not been read from a cluster")
	}
	var (
		events watch.Interface
		err    error
	)
	await := e.awaitChange
	if e.Unserved {
		await = e.awaitKind
		events, err = watchCRDs(ctx, definitions)
	} else {
		events, err = e.watchObject(ctx)
	}
	if err != nil {
		return nil, err
	}
	changed := make(chan struct{})
	go func() {
		defer close(changed)
		defer events.Stop()
		if !await(ctx, events) {
			select {
			case <-ctx.Done():
			case <-time.After(brokenDelay):
			}
		}
	}()
	return changed, nil
}

// watchObject begins with the object's present state. Its own resourceVersion may be too old to start a watch from.
func (e *ObjectError) watchObject(ctx context.Context) (watch.Interface, error) {
	objects, err := metadata.NewForConfigAndClient(e.cluster.Config, e.cluster.HTTP)
	if err != nil {
		return nil, err
	}
	byName := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", e.Ref.Name).String()}
	return objects.Resource(e.resource).Namespace(e.Ref.Namespace).Watch(ctx, byName)
}

func watchCRDs(ctx context.Context, cluster *kube.Cluster) (watch.Interface, error) {
	objects, err := metadata.NewForConfigAndClient(cluster.Config, cluster.HTTP)
	if err != nil {
		return nil, err
	}
	now, err := objects.Resource(crds).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	return objects.Resource(crds).Watch(ctx, metav1.ListOptions{ResourceVersion: now.ResourceVersion})
}

// awaitChange returns false if the watch ends first.
func (e *ObjectError) awaitChange(_ context.Context, events watch.Interface) bool {
	return awaitEvent(events, func(object metav1.Object) bool { return object.GetResourceVersion() != e.version })
}

// awaitKind returns false if the watch ends first.
func (e *ObjectError) awaitKind(ctx context.Context, events watch.Interface) bool {
	kind := e.Ref.GroupVersionKind()
	isServed := func(ctx context.Context) (bool, error) {
		served, _ := discover(ctx, e.cluster, kind) // The next Check reports an error.
		return served.resource != nil || served.misspelt != "", nil
	}
	inGroup := func(crd metav1.Object) bool { return strings.HasSuffix(crd.GetName(), "."+kind.Group) }
	for wait.ExponentialBackoffWithContext(ctx, discoveryLag, isServed) != nil {
		if !awaitEvent(events, inGroup) {
			return false
		}
	}
	return true
}

func awaitEvent(events watch.Interface, matters func(metav1.Object) bool) bool {
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*metav1.PartialObjectMetadata)
		if !isObject {
			return false
		}
		if matters(object) {
			return true
		}
	}
	return false
}
