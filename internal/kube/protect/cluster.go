package protect

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
)

// pageSize bounds the memory that one list takes.
const pageSize = 500

// view reads what one judgement needs of the cluster, each thing once.
type view struct {
	client *watchedClient
	lists  map[listKey]listResult
	owners map[types.UID]ownerResult
	// annotatedToStay are the listed objects that have Helm's resource policy keep.
	annotatedToStay map[kube.ID]bool
}

type listKey struct {
	kind      schema.GroupKind
	namespace string
}

type listResult struct {
	objects []*unstructured.Unstructured
	err     error
}

type ownerResult struct {
	// object is nil if the owner is gone.
	object *metav1.PartialObjectMetadata
	err    error
}

func newView(c client.Client) *view {
	return &view{
		client:          &watchedClient{Client: c},
		lists:           map[listKey]listResult{},
		owners:          map[types.UID]ownerResult{},
		annotatedToStay: map[kube.ID]bool{},
	}
}

// list returns the objects of a kind at v1 in a namespace, or in all for "", but for those that are being deleted.
func (v *view) list(
	ctx context.Context,
	kind schema.GroupKind,
	namespace string,
) ([]*unstructured.Unstructured, error) {
	key := listKey{kind, namespace}
	result, known := v.lists[key]
	if known {
		return result.objects, result.err
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(listKind(kind.WithVersion("v1")))
	result.err = v.client.List(ctx, list, client.InNamespace(namespace))
	for i := range list.Items {
		if object := &list.Items[i]; object.GetDeletionTimestamp() == nil {
			result.objects = append(result.objects, object)
			v.annotatedToStay[kube.IDOf(object)] = ownership.Kept(object)
		}
	}
	v.lists[key] = result
	return result.objects, result.err
}

// dataClaims returns the claims that hold data. A pod's ephemeral volume is meant to go with the pod.
func (v *view) dataClaims(ctx context.Context, namespace string) ([]*unstructured.Unstructured, error) {
	claims, err := v.list(ctx, claimKind, namespace)
	isPod := func(owner metav1.OwnerReference) bool { return owner.APIVersion == "v1" && owner.Kind == podKind.Kind }
	return slices.DeleteFunc(slices.Clone(claims), func(claim *unstructured.Unstructured) bool {
		return !hasBeenBound(claim) || slices.ContainsFunc(claim.GetOwnerReferences(), isPod)
	}), err
}

// hasBeenBound also holds for a claim that names its volume and is not bound yet, as one from a backup does.
func hasBeenBound(claim *unstructured.Unstructured) bool {
	phase := text(claim.Object, "status", "phase")
	return text(claim.Object, "spec", "volumeName") != "" || phase == "Bound" || phase == "Lost"
}

// find returns the first object of a kind that passes a test and is not being deleted, or nil.
func (v *view) find(
	ctx context.Context, kind schema.GroupVersionKind, namespace string, test func(kube.Ref, metav1.Object) bool,
) (*kube.Ref, error) {
	for next := ""; ; {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(listKind(kind))
		err := v.client.List(ctx, list, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			object := &list.Items[i]
			if ref := refOf(kind, object); object.DeletionTimestamp == nil && test(ref, object) {
				return &ref, nil
			}
		}
		if next = list.Continue; next == "" {
			return nil, nil
		}
	}
}

// ancestry is an object's owners, and theirs in turn.
type ancestry struct {
	uids []types.UID
	// abandoned says that one of them is gone or going, so that the garbage collector will take the object.
	abandoned bool
	// err says that some could not be read.
	err error
}

func (v *view) ancestry(ctx context.Context, object metav1.Object) ancestry {
	var found ancestry
	for queue := []metav1.Object{object}; len(queue) > 0; queue = queue[1:] {
		for _, reference := range queue[0].GetOwnerReferences() {
			if slices.Contains(found.uids, reference.UID) {
				continue
			}
			found.uids = append(found.uids, reference.UID)
			switch owner := v.owner(ctx, queue[0].GetNamespace(), reference); {
			case owner.err != nil:
				found.err = owner.err
			case owner.object == nil || owner.object.DeletionTimestamp != nil:
				found.abandoned = true
			default:
				queue = append(queue, owner.object)
			}
		}
	}
	return found
}

func (v *view) owner(ctx context.Context, namespace string, reference metav1.OwnerReference) ownerResult {
	result, known := v.owners[reference.UID]
	if known {
		return result
	}
	owner := &metav1.PartialObjectMetadata{}
	owner.APIVersion, owner.Kind = reference.APIVersion, reference.Kind
	err := v.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: reference.Name}, owner)
	if err == nil && owner.UID == reference.UID {
		result.object = owner
	} else if err != nil && !kube.Missing(err) {
		result.err = fmt.Errorf("reading %s %s: %w", reference.Kind, reference.Name, err)
	}
	v.owners[reference.UID] = result
	return result
}

func listKind(kind schema.GroupVersionKind) schema.GroupVersionKind {
	return kind.GroupVersion().WithKind(kind.Kind + "List")
}

func refOf(kind schema.GroupVersionKind, object metav1.Object) kube.Ref {
	return kube.Ref{
		APIVersion: kind.GroupVersion().String(),
		Kind:       kind.Kind,
		Namespace:  object.GetNamespace(),
		Name:       object.GetName(),
	}
}
