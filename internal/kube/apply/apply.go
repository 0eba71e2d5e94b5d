// Package apply writes one object so that the cluster holds what its manifest says, and nothing that the manifest
// has dropped. A dry run sends the client-side request, on which a real write falls back too.
package apply

import (
	"context"
	"maps"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// contended is the patience, about 3 s, with an object that others write between our read and our write.
var contended = wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// Method is how an object is written.
type Method int

// The methods.
const (
	// ClientSide creates an object, or patches it with a three-way merge.
	ClientSide Method = iota
	// ServerSide is server-side apply. An object that it can't express is written client-side.
	ServerSide
	// Replace puts the manifest's object in the place of the live one.
	Replace
)

// Object is one object of a manifest, in the namespace where it belongs.
type Object struct {
	Want *unstructured.Unstructured
	// Previous is the same object in each earlier manifest that may have been applied.
	Previous []*unstructured.Unstructured
	// Tolerated are objects whose unknown fields Want may have too, at the cost of a warning.
	Tolerated []*unstructured.Unstructured
	Method    Method
	// Live, if set, is the object as it was read a moment ago, and saves a request.
	Live *unstructured.Unstructured
}

// Applier writes objects as one identity.
type Applier struct {
	Cluster *kube.Cluster
	// Manager is the field manager of server-side apply. Other requests are always helmrun's.
	Manager string
	DryRun  bool
	// IgnoreUnknownFields has the API server drop them without a word.
	IgnoreUnknownFields bool
	// Sensitive says that any value of any object may have come from a Secret, and must not be quoted.
	Sensitive bool
	// Warn, if set, is given the API server's warnings, from any goroutine.
	Warn func(text string)
}

// Result is what became of an object.
type Result struct {
	// Before is nil if the object did not exist. It is also set with an error.
	Before *unstructured.Unstructured
	// After is the object as the API server returned it.
	After *unstructured.Unstructured
}

// Changed says whether the write made any difference to the object's content.
func (r Result) Changed() bool {
	content := func(object *unstructured.Unstructured) *unstructured.Unstructured {
		object = withoutManagedFields(object)
		object.SetResourceVersion("")
		return object
	}
	return r.Before == nil || r.Before != r.After && !reflect.DeepEqual(content(r.Before), content(r.After))
}

// withoutManagedFields returns an object that has metadata of its own, and shares the rest.
// The managed fields are often most of an object, and copying or encoding them is most of our work.
func withoutManagedFields(object *unstructured.Unstructured) *unstructured.Unstructured {
	content := maps.Clone(object.Object)
	if metadata, ok := content["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields")
		content["metadata"] = metadata
	}
	return &unstructured.Unstructured{Object: content}
}

// Apply creates or updates an object. Its error is a *Refusal.
func (a Applier) Apply(ctx context.Context, o Object) (Result, error) {
	w := a.begin(o)
	if w.Want.GetName() == "" {
		return w.Result, w.refusal(ctx, errNameless)
	}
	raced := func(err error) bool {
		deleted := w.Before != nil && apierrors.IsNotFound(err) && !kube.Unserved(err)
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || deleted
	}
	err := retry.OnError(contended, raced, func() (err error) {
		if w.Before, err = w.read(ctx); err != nil {
			return err
		}
		return w.run(ctx)
	})
	return w.Result, w.refusal(ctx, err)
}

// Create creates an object. In a dry run, one that exists is no obstacle: the caller is to delete it first.
func (a Applier) Create(ctx context.Context, o Object) (Result, error) {
	w := a.begin(o)
	err := retry.RetryOnConflict(contended, func() error { return w.validated(ctx, w.create) })
	if a.DryRun && apierrors.IsAlreadyExists(err) {
		w.After, err = withoutNulls(w.Want), nil
	}
	return w.Result, w.refusal(ctx, err)
}

// write is the writing of one object.
type write struct {
	Applier
	Object
	Result
	client client.Client
	// unknown are the fields that the API server does not know, and that are not tolerated.
	unknown []string
}

func (a Applier) begin(o Object) *write {
	w := &write{Applier: a, Object: o, client: client.WithFieldOwner(a.Cluster.Client, names.FieldManager)}
	w.Want, w.Previous = normalize(o.Want), nil
	for _, previous := range o.Previous {
		w.Previous = append(w.Previous, normalize(previous))
	}
	return w
}

func (w *write) ref() kube.Ref { return kube.RefOf(w.Want) }

// read returns nil if the object does not exist.
func (w *write) read(ctx context.Context) (*unstructured.Unstructured, error) {
	if live := w.Live; live != nil {
		// Should it be out of date, the write meets a conflict, and the object is read afresh.
		w.Live = nil
		return live, nil
	}
	live := w.ref().Stub()
	err := w.client.Get(ctx, w.ref().Key(), live)
	switch {
	case err == nil:
		return live, nil
	case apierrors.IsNotFound(err) && !kube.Unserved(err):
		return nil, nil
	}
	return nil, err
}

func (w *write) run(ctx context.Context) error {
	w.unknown = nil
	if w.Before == nil {
		if w.Method == ServerSide {
			return w.serverSide(ctx, w.create)
		}
		return w.validated(ctx, w.create)
	}
	if w.staysHeadless() {
		return errHeadless
	}
	if w.Method == Replace {
		return w.validated(ctx, w.replace)
	}
	merged := merger{}.object(w.Object, w.Before)
	unchanged := reflect.DeepEqual(merged.Object, w.Before.Object)
	switch {
	case unchanged && (w.DryRun || w.Method == ClientSide || w.hasApplied()) && !w.wasHook():
		w.After = w.Before
		return nil
	case w.Method == ServerSide || w.wasHook():
		return w.serverSide(ctx, w.patch)
	}
	return w.validated(ctx, w.patch)
}

// wasHook says that the live object is what a hook has left, perhaps of a revision that is no longer stored.
// Only the API server's record of who wrote which field can then tell what is to go.
func (w *write) wasHook() bool { return ownership.IsHook(w.Before) && !ownership.IsHook(w.Want) }

func (w *write) warn(text string) {
	if w.Warn != nil {
		w.Warn(w.quote(text))
	}
}
