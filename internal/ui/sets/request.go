// Package sets does for a HelmReleaseSet what the commands do for a HelmRelease.
// The JSON of its types is promised: every field is always there, and a list is never null.
package sets

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/suspension"
	"github.com/helmrun/helmrun/internal/ui/request"
)

// Set is one in a cluster. Its methods keep it up to date with what they write.
type Set struct {
	*v1alpha1.HelmReleaseSet
	Client client.Client
	Mapper meta.RESTMapper
}

func (s Set) String() string { return "HelmReleaseSet " + s.Namespace + "/" + s.Name }

// Refusal is a request that can't be met, found before anything was changed.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

type object = map[string]any

func (s Set) patch(ctx context.Context, annotations, spec object) error {
	change := object{}
	if annotations != nil {
		change["metadata"] = object{"annotations": annotations}
	}
	if spec != nil {
		change["spec"] = spec
	}
	data, err := json.Marshal(change)
	if err != nil {
		return err
	}
	patched := &v1alpha1.HelmReleaseSet{ObjectMeta: *s.ObjectMeta.DeepCopy()}
	patched.Annotations = nil
	if err := s.Client.Patch(
		ctx,
		patched,
		client.RawPatch(types.MergePatchType, data),
		client.FieldOwner(names.FieldManager),
	); err != nil {
		return fmt.Errorf("patching %s: %w", s, err)
	}
	*s.HelmReleaseSet = *patched
	return nil
}

func token() string { return time.Now().UTC().Format(time.RFC3339Nano) }

// Suspend stops the rollout where it is. The options replace those of an earlier suspension.
func (s Set) Suspend(ctx context.Context, opts request.SuspendOptions) error {
	if err := opts.Check(time.Now()); err != nil {
		return refuse("suspending %s: %w", s, err)
	}
	return s.patch(ctx, opts.Patch(), object{"suspend": true})
}

// Resume ends a suspension and a hold, and says which.
func (s Set) Resume(ctx context.Context) (string, error) {
	done := "is resumed"
	if _, held := releaseset.HoldOf(s.HelmReleaseSet); held {
		done = "is resumed, which lifts its hold: what its spec asks for will be rolled out again, wave by wave"
	} else if !s.Spec.Suspend {
		done = "was not suspended, and will be reconciled"
	}
	annotations := suspension.Terms{}.Patch()
	annotations[fluxmeta.ReconcileRequestAnnotation] = token()
	annotations[v1alpha1.HoldAnnotation] = nil
	return done, s.patch(ctx, annotations, object{"suspend": nil})
}

// Reconcile asks for a poll. Extras go to the HelmReleases that have failed, and to no other: forcing those that are
// well would upgrade every wave at once. It returns how many they were.
func (s Set) Reconcile(ctx context.Context, extras request.Extras) (retried int, err error) {
	if s.Spec.Suspend {
		return 0, refuse("%s is suspended. Resume it first: helmrun resume hrset/%s -n %s", s, s.Name, s.Namespace)
	}
	if extras != (request.Extras{}) {
		releases, err := s.releases(ctx)
		if err != nil {
			return 0, err
		}
		var asked []*helmv2.HelmRelease
		for _, m := range releaseset.Children(s.HelmReleaseSet, releases) {
			if m.State != v1alpha1.ClusterFailed && m.State != v1alpha1.ClusterUnhealthy {
				continue
			}
			if err := request.Reconcile(ctx, s.Client, m.Child, extras); err != nil {
				return 0, err
			}
			asked = append(asked, m.Child)
		}
		s.awaitAnswers(ctx, asked)
		retried = len(asked)
	}
	return retried, s.patch(ctx, object{fluxmeta.ReconcileRequestAnnotation: token()}, nil)
}

// RollBack asks for a rollback, and waits until every cluster is ready on it.
func (s Set) RollBack(ctx context.Context, revision string, progress func(string)) (string, error) {
	to, err := s.AskForRollback(ctx, revision)
	if err != nil {
		return "", err
	}
	return s.follow(ctx, progress, func() (string, bool, error) { return s.checkRollback(to) })
}

// AskForRollback makes the request of RollBack, and does not wait for the answer.
func (s Set) AskForRollback(ctx context.Context, revision string) (to v1alpha1.Revision, err error) {
	if !s.DeletionTimestamp.IsZero() {
		return to, refuse("%s is being deleted, so it can't be rolled back", s)
	}
	accepted := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.AcceptedCondition)
	if accepted != nil && accepted.Reason != v1alpha1.SucceededReason {
		return to, refuse("%s is not accepted, so it changes no cluster. Mend this first: %s", s, accepted.Message)
	}
	to, err = releaseset.ChooseRollback(s.HelmReleaseSet, cmp.Or(revision, names.PreviousRevision))
	if err != nil {
		return to, Refusal{err}
	}
	// By its ID, so that two people who ask at once don't go back twice.
	return to, s.patch(ctx, object{rollbackrequest.Annotation(s): to.Revision}, nil)
}

func (s Set) releases(ctx context.Context) ([]helmv2.HelmRelease, error) {
	var list helmv2.HelmReleaseList
	if err := s.Client.List(ctx, &list, client.InNamespace(s.Namespace)); err != nil {
		return nil, fmt.Errorf("listing the HelmReleases of %s: %w", s, err)
	}
	return list.Items, nil
}
