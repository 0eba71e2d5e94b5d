package sourcestatus

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/source"
)

const (
	// slowPoll is how long a poll may take before the status says that it is awaited.
	slowPoll = time.Second
	// policyRetry is for a failure to read the policy that no edit of it will end. Each source then asks for it.
	policyRetry = 30 * time.Second
	// The pause before a status that another writer has changed is put right doubles from the first to the longest.
	firstPause, longestPause = time.Second, time.Hour
)

// reconciler serves one kind.
type reconciler struct {
	*Controller
	kind  kind
	queue workqueue.TypedInterface[reconcile.Request]
	// states holds a *sourceState for each source.
	states sync.Map
}

// sourceState is what is remembered of a source.
type sourceState struct {
	uid                     types.UID
	firstSeen, pendingSince time.Time
	// written is the status that helmrun last wrote or agreed with, or nil. replaced is the version before that write.
	written  *sourceStatus
	replaced string
	// pause is the last that followed another writer's change, and ends at resumeAt.
	pause    time.Duration
	resumeAt time.Time
	// emptiedAt is the generation and the request at which the status of a static source was found emptied.
	emptiedAt string
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, object := request.NamespacedName, r.kind.newObject()
	err := r.cache.Get(ctx, key, object)
	isGone := apierrors.IsNotFound(err)
	if err != nil && !isGone {
		return reconcile.Result{}, err
	}
	if isGone || object.GetDeletionTimestamp() != nil || !r.Selector.Matches(labels.Set(object.GetLabels())) {
		r.Poller.ForgetSource(r.kind.name, key)
		r.states.Delete(key)
		return reconcile.Result{}, nil
	}
	s, err := r.kind.read(object)
	if err != nil {
		return reconcile.Result{}, err
	}
	again, err := r.reconcile(ctx, key, s)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// The watch brings the newer version.
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey, s *sourceObject) (time.Duration, error) {
	state := r.stateFor(key, s.UID)
	if cacheIsStale := s.ResourceVersion == state.replaced; cacheIsStale {
		return 0, nil
	}
	rules, policyErr := r.Policy(ctx)
	if policyErr != nil {
		rules = policy.Policy{Home: r.Namespace}
	}
	found, err := r.gather(ctx, s, rules)
	if err != nil {
		return 0, err
	}
	if ours, wait := found.claim(s, time.Since(state.firstSeen)); !ours {
		r.Poller.ForgetSource(r.kind.name, key)
		*state = sourceState{uid: state.uid, firstSeen: state.firstSeen}
		return wait, nil
	}
	if state.wasEmptied(s) {
		r.Poller.ForgetSource(r.kind.name, key)
		return 0, nil
	}
	if policyErr != nil {
		// The policy may name a mirror, so nothing is polled without it.
		r.Poller.ForgetSource(r.kind.name, key)
		wait, err := r.report(ctx, s, source.Health{Err: policyErr, Suspended: s.Spec.Suspend}, state)
		return max(wait, policyRetry), err
	}

	wake := func() { r.queue.Add(reconcile.Request{NamespacedName: key}) }
	health := r.Poller.LookAtSource(ctx, r.kind.name, key, source.Under(rules, r.Limits), wake)
	if wait := state.awaitPoll(health.Pending); wait > 0 {
		return wait, nil
	}
	return r.report(ctx, s, health, state)
}

// report writes the status if it has changed, or returns how long that must wait.
func (r *reconciler) report(
	ctx context.Context,
	s *sourceObject,
	health source.Health,
	state *sourceState,
) (time.Duration, error) {
	next := nextStatus(s, health, metav1.Now())
	if equality.Semantic.DeepEqual(next, s.Status) {
		state.written = &next
		return 0, nil
	}
	if wait := state.awaitTurn(s); wait > 0 {
		return wait, nil
	}
	if err := r.write(ctx, s, next, state); err != nil {
		return 0, err
	}
	r.record(ctx, s, next, health.Suspended)
	return 0, nil
}

func (r *reconciler) stateFor(key client.ObjectKey, uid types.UID) *sourceState {
	if known, ok := r.states.Load(key); ok && known.(*sourceState).uid == uid {
		return known.(*sourceState)
	}
	state := &sourceState{uid: uid, firstSeen: time.Now()}
	r.states.Store(key, state)
	return state
}

// wasEmptied finds the only sign that a source-controller leaves on a static source.
// It holds until the source is edited, or asked to reconcile.
func (state *sourceState) wasEmptied(s *sourceObject) bool {
	at := fmt.Sprint(s.Generation, " ", s.request())
	if s.isStatic() && s.Status.isEmpty() && state.written != nil && !state.written.isEmpty() {
		state.written, state.emptiedAt = nil, at
	}
	return state.emptiedAt == at
}

// awaitPoll returns how much longer a pending poll is left unmentioned.
func (state *sourceState) awaitPoll(pending bool) time.Duration {
	if !pending {
		state.pendingSince = time.Time{}
		return 0
	}
	if state.pendingSince.IsZero() {
		state.pendingSince = time.Now()
	}
	return slowPoll - time.Since(state.pendingSince)
}

// awaitTurn returns how long to leave a status that another writer has changed.
// Two controllers whose shards overlap would otherwise overwrite each other without end.
func (state *sourceState) awaitTurn(s *sourceObject) time.Duration {
	if state.written != nil && !equality.Semantic.DeepEqual(*state.written, s.Status) {
		if hasBeenQuiet := time.Since(state.resumeAt) > longestPause; hasBeenQuiet {
			state.pause = 0
		}
		state.pause = min(max(2*state.pause, firstPause), longestPause)
		state.written, state.resumeAt = nil, time.Now().Add(state.pause)
	}
	return time.Until(state.resumeAt)
}

// write replaces the whole status, so that no URL of a source-controller that is gone stays behind.
// It fails with a conflict if the source has changed since it was read, as by gaining Flux's finalizer.
func (r *reconciler) write(ctx context.Context, s *sourceObject, next sourceStatus, state *sourceState) error {
	data, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": s.ResourceVersion},
		{"op": "add", "path": "/status", "value": next},
	})
	if err != nil {
		return err
	}
	object := r.kind.newObject()
	object.SetNamespace(s.Namespace)
	object.SetName(s.Name)
	patch := client.RawPatch(types.JSONPatchType, data)
	if err := r.Home.Client.Status().Patch(ctx, object, patch, client.FieldOwner(names.FieldManager)); err != nil {
		if mayHaveLanded := !apierrors.IsConflict(err); mayHaveLanded {
			state.written = nil
		}
		return fmt.Errorf("writing the status of %s: %w", s, err)
	}
	stored, err := r.kind.read(object)
	if err != nil {
		return err
	}
	state.written = &stored.Status
	if stored.ResourceVersion != s.ResourceVersion {
		state.replaced = s.ResourceVersion
	}
	return nil
}
