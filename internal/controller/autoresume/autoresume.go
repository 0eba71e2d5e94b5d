// Package autoresume ends a suspension when its time is up, and records an event when one begins, changes or ends.
// It serves HelmReleases and HelmReleaseSets alike. The time is on the object, so a restart loses nothing.
package autoresume

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/suspension"
)

const (
	// conflictDelay gives the cache time to catch up.
	conflictDelay = 50 * time.Millisecond
	// maxSleep bounds how late a suspension ends after the machine's clock has jumped.
	maxSleep = time.Minute
)

// Controller looks after the suspensions of one kind.
type Controller[T client.Object] struct {
	Writer client.Writer
	// New returns an empty object of the kind.
	New func() T
	// Suspended returns spec.suspend.
	Suspended func(T) bool
	// Ours says whether an object is in this controller's shard.
	Ours   func(T) bool
	Record func(context.Context, T, ...status.Event)

	cache client.Reader
	// announced holds what was last said of each object's suspension, or "" if it has none.
	announced sync.Map
}

// AddTo has mgr run the controller under a name.
func (c *Controller[T]) AddTo(mgr manager.Manager, name string) error {
	c.cache = mgr.GetCache()
	edited := predicate.Or[client.Object](
		predicate.GenerationChangedPredicate{},
		predicate.AnnotationChangedPredicate{},
		predicate.LabelChangedPredicate{},
	)
	return builder.ControllerManagedBy(mgr).Named(name).
		WithOptions(controller.Options{SkipNameValidation: new(true)}).
		For(c.New(), builder.WithPredicates(edited)).
		Complete(c)
}

// Reconcile implements reconcile.Reconciler.
func (c *Controller[T]) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := c.New()
	err := c.cache.Get(ctx, request.NamespacedName, object)
	// Whoever deletes a suspended object means to keep its release, and resuming would uninstall that.
	if err != nil || !c.Ours(object) || object.GetDeletionTimestamp() != nil {
		c.announced.Delete(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	again, err := c.reconcile(ctx, object)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{RequeueAfter: conflictDelay}, nil
	}
	return reconcile.Result{RequeueAfter: again}, err
}

func (c *Controller[T]) reconcile(ctx context.Context, object T) (again time.Duration, err error) {
	key := client.ObjectKeyFromObject(object)
	if !c.Suspended(object) {
		if before, known := c.announced.Swap(key, ""); known && before != "" {
			c.Record(ctx, object, status.Event{Reason: suspension.ResumedReason, Message: "Resumed"})
		}
		// Left behind by kubectl or flux resume, an old end would cut the next suspension short.
		if suspension.Annotated(object.GetAnnotations()) {
			return 0, c.resume(ctx, object)
		}
		return 0, nil
	}

	terms, mistake := suspension.Of(object)
	if terms.Expired(time.Now()) {
		if err := c.resume(ctx, object); err != nil {
			return 0, err
		}
		c.announced.Store(key, "")
		message := "Resumed, as it was suspended only" + terms.Clause()
		c.Record(ctx, object, status.Event{Reason: suspension.ResumedReason, Message: message})
		return 0, nil
	}

	// A suspension that is there at the first look may have been announced before a restart.
	message := suspension.Describe(object)
	if before, known := c.announced.Swap(key, message); before != message && (known || mistake != nil) {
		event := status.Event{Warning: mistake != nil, Reason: suspension.SuspendedReason, Message: message}
		c.Record(ctx, object, event)
	}
	if terms.Until.IsZero() {
		return 0, nil
	}
	return max(min(time.Until(terms.Until), maxSleep), time.Millisecond), nil
}

// resume removes spec.suspend and its terms. It fails with a conflict if the object has changed since it was read,
// so that a suspension which has just been extended stands.
func (c *Controller[T]) resume(ctx context.Context, object T) error {
	change := map[string]any{"metadata": map[string]any{
		"resourceVersion": object.GetResourceVersion(),
		"annotations":     suspension.Terms{}.Patch(),
	}}
	if c.Suspended(object) {
		change["spec"] = map[string]any{"suspend": nil}
	}
	data, err := json.Marshal(change)
	if err != nil {
		return err
	}
	patch := client.RawPatch(types.MergePatchType, data)
	if err := c.Writer.Patch(ctx, object, patch, client.FieldOwner(names.FieldManager)); err != nil {
		return fmt.Errorf("ending the suspension of %s: %w", client.ObjectKeyFromObject(object), err)
	}
	return nil
}
