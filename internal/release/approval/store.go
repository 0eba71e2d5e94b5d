package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxRuns is how many runs a plan remembers.
const maxRuns = 10

var (
	// ErrGone is in the error for a plan that was withdrawn, or replaced by a newer one.
	ErrGone = errors.New("was withdrawn, or replaced by a newer one")
	// ErrNoCRD is in the error from a cluster that has no ReleasePlans.
	ErrNoCRD = errors.New(
		"this cluster does not serve ReleasePlans. Install or upgrade helmrun's chart, which has their CRD",
	)
)

// Store keeps the plan of one HelmRelease.
type Store struct {
	Client  client.Client
	Release *helmv2.HelmRelease
}

// Get returns the release's plan, or nil. One that an earlier HelmRelease of that name left behind does not count.
func (s Store) Get(ctx context.Context) (*Plan, error) {
	found, err := s.read(ctx)
	if found == nil || !s.owns(found) {
		return nil, err
	}
	return found, nil
}

// Find returns the plan with this ID.
func (s Store) Find(ctx context.Context, id string) (*Plan, error) {
	found, err := s.Get(ctx)
	if err == nil && (found == nil || found.ID() != id) {
		return nil, s.goneError(id)
	}
	return found, err
}

// Offer stores a run's plan. If the release has that very plan already and nobody has used it, the run joins it,
// so that a decision outlasts the run that asked for it.
func (s Store) Offer(ctx context.Context, change Change, needsApproval bool, run Run) (offered *Plan, err error) {
	raced := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		old, err := s.read(ctx)
		if err != nil {
			return err
		}
		if old != nil && s.owns(old) && old.Spec.UsedBy == "" && old.Spec.NeedsApproval == needsApproval &&
			old.Spec.Change.Difference(change) == "" {
			others := slices.DeleteFunc(old.Spec.Runs, func(other Run) bool { return other == run })
			old.Spec.Runs, offered = slices.Concat(others[max(0, len(others)-maxRuns+1):], []Run{run}), old
			return s.update(ctx, old)
		}
		if old != nil {
			if err := s.Withdraw(ctx, old); err != nil {
				return err
			}
		}
		hr := s.Release
		offered = &Plan{Spec: Spec{Change: change, NeedsApproval: needsApproval, Runs: []Run{run}}}
		offered.Namespace, offered.Name = hr.Namespace, hr.Name
		offered.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind, Name: hr.Name, UID: hr.UID},
		}
		return s.write(offered, func(object client.Object) error { return s.Client.Create(ctx, object) })
	})
	return offered, err
}

// Use marks the plan as used by a run, if check allows that. A plan is used once, whatever comes of it.
func (s Store) Use(ctx context.Context, id, run string, check func(*Plan) error) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		found, err := s.Find(ctx, id)
		if err != nil {
			return err
		} else if found.Spec.UsedBy != "" {
			return usedError(found)
		} else if err := check(found); err != nil {
			return err
		}
		found.Spec.UsedBy = run
		return s.update(ctx, found)
	})
}

// Leave takes a run off the plan. It fails with a conflict if the plan has changed since it was read.
func (s Store) Leave(ctx context.Context, p *Plan, name string) error {
	p.Spec.Runs = slices.DeleteFunc(p.Spec.Runs, func(run Run) bool { return run.Name == name })
	return s.update(ctx, p)
}

// Withdraw deletes the plan. It fails with a conflict if the plan has changed since it was read.
func (s Store) Withdraw(ctx context.Context, p *Plan) error {
	return s.write(p, func(object client.Object) error {
		return client.IgnoreNotFound(
			s.Client.Delete(ctx, object, client.Preconditions{UID: &p.UID, ResourceVersion: &p.ResourceVersion}),
		)
	})
}

func (s Store) goneError(id string) error {
	return fmt.Errorf("plan %s of HelmRelease %s %w", id, s.key(), ErrGone)
}

func usedError(p *Plan) error {
	return fmt.Errorf("plan %s of HelmRelease %s/%s has been used already, by run %s",
		p.ID(), p.Namespace, p.Name, p.Spec.UsedBy)
}

func (s Store) key() client.ObjectKey { return client.ObjectKeyFromObject(s.Release) }

func (s Store) owns(p *Plan) bool {
	return slices.ContainsFunc(p.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.UID == s.Release.UID
	})
}

// readObject returns the ReleasePlan as the API server has it, or nil.
func (s Store) readObject(ctx context.Context) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(Kind)
	switch err := s.Client.Get(ctx, s.key(), object); {
	case meta.IsNoMatchError(err):
		return nil, ErrNoCRD
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading ReleasePlan %s: %w", s.key(), err)
	}
	return object, nil
}

func (s Store) read(ctx context.Context) (*Plan, error) {
	object, err := s.readObject(ctx)
	if object == nil {
		return nil, err
	}
	return s.decode(object)
}

func (s Store) decode(object *unstructured.Unstructured) (*Plan, error) {
	found := &Plan{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, found); err != nil {
		return nil, fmt.Errorf("reading ReleasePlan %s: %w", s.key(), err)
	}
	return found, nil
}

func (s Store) update(ctx context.Context, p *Plan) error {
	return s.write(p, func(object client.Object) error { return s.Client.Update(ctx, object) })
}

// write sends the plan, and updates it from the answer.
func (s Store) write(p *Plan, send func(client.Object) error) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(p)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(Kind)
	if err := send(object); err != nil {
		return fmt.Errorf("writing ReleasePlan %s: %w", s.key(), err)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, p)
}
