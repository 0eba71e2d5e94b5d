package decode

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/helmrun/helmrun/internal/kube"
)

// Reader returns a reader of the set's objects, as Go types, and of the cluster's where the set has none of that name.
// A kind that the cluster does not serve counts as having no objects. cluster may be nil.
func (s *Set) Reader(cluster client.Reader) client.Reader { return reader{s, cluster} }

type reader struct {
	set     *Set
	cluster client.Reader
}

func (r reader) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	gvk, err := apiutil.GVKForObject(into, scheme)
	if err != nil {
		return err
	}
	if found, ok := r.set.objects[identity{gvk.Kind, key}]; ok {
		if reflect.TypeOf(into) != reflect.TypeOf(found.object) {
			return fmt.Errorf("%s %s can't be read from a file into a %T", gvk.Kind, key, into)
		}
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(found.object.DeepCopyObject()).Elem())
		return nil
	}
	where := "not in the files"
	if r.cluster != nil {
		if err := r.cluster.Get(ctx, key, into, options...); !kube.Missing(err) {
			return err
		}
		where = "neither in the files nor in the cluster"
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound,
		Details: &metav1.StatusDetails{Group: gvk.Group, Kind: gvk.Kind, Name: key.Name},
		Message: fmt.Sprintf("%s %s is %s", gvk.Kind, key, where),
	}}
}

func (r reader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	gvk, err := apiutil.GVKForObject(list, scheme)
	if err != nil {
		return err
	}
	kind, scope := strings.TrimSuffix(gvk.Kind, "List"), new(client.ListOptions).ApplyOptions(options)
	if scope.FieldSelector != nil {
		return fmt.Errorf("files can't be searched for %s by field", gvk.Kind)
	}
	var items []runtime.Object
	if r.cluster != nil {
		if err := r.cluster.List(ctx, list, options...); err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		if items, err = meta.ExtractListWithAlloc(list); err != nil {
			return err
		}
	}
	items = slices.DeleteFunc(items, func(item runtime.Object) bool {
		_, shadowed := r.set.objects[identity{kind, keyOf(item)}]
		return shadowed
	})
	for id, found := range r.set.objects {
		if id.kind == kind && (scope.Namespace == "" || scope.Namespace == id.Namespace) &&
			(scope.LabelSelector == nil || scope.LabelSelector.Matches(labels.Set(found.object.GetLabels()))) {
			items = append(items, found.object.DeepCopyObject())
		}
	}
	slices.SortFunc(items, func(a, b runtime.Object) int {
		return strings.Compare(keyOf(a).String(), keyOf(b).String())
	})
	return meta.SetList(list, items)
}

func keyOf(item runtime.Object) client.ObjectKey {
	object, _ := item.(client.Object)
	return client.ObjectKeyFromObject(object)
}
