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
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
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
func (s Store) Get(ctx context.Context) (*v1alpha1.ReleasePlan, error) {
	found, err := s.read(ctx)
	if found == nil || !s.owns(found) {
		return nil, err
	}
	return found, nil
}

// Find returns the plan with this ID.
func (s Store) Find(ctx context.Context, id string) (*v1alpha1.ReleasePlan, error) {
	found, err := s.Get(ctx)
	if err == nil && (found == nil || found.ID() != id) {
		return nil, s.goneError(id)
	}
	return found, err
}

// Offer stores a run's plan. If the release has that very plan already and nobody has used it, the run joins it,
// so that a decision outlasts the run that asked for it.
func (s Store) Offer(
	ctx context.Context,
	change v1alpha1.PlannedChange,
	needsApproval bool,
	run v1alpha1.PlanRun,
) (offered *v1alpha1.ReleasePlan, err error) {
	raced := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		old, err := s.read(ctx)
		if err != nil {
			return err
		}
		if old != nil && s.owns(old) && old.Spec.UsedBy == "" && old.Spec.NeedsApproval == needsApproval &&
			Difference(old.Spec.Change, change) == "" {
			others := slices.DeleteFunc(old.Spec.Runs, func(other v1alpha1.PlanRun) bool { return other == run })
			old.Spec.Runs, offered = slices.Concat(others[max(0, len(others)-maxRuns+1):], []v1alpha1.PlanRun{run}), old
			return s.writeError(s.Client.Update(ctx, old))
		}
		if old != nil {
			if err := s.Withdraw(ctx, old); err != nil {
				return err
			}
		}
		hr := s.Release
		offered = &v1alpha1.ReleasePlan{
			Spec: v1alpha1.ReleasePlanSpec{Change: change, NeedsApproval: needsApproval, Runs: []v1alpha1.PlanRun{run}},
		}
		offered.Namespace, offered.Name = hr.Namespace, hr.Name
		offered.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind, Name: hr.Name, UID: hr.UID},
		}
		return s.writeError(s.Client.Create(ctx, offered))
	})
	return offered, err
}

// Use marks the plan as used by a run, if check allows that. A plan is used once, whatever comes of it.
func (s Store) Use(ctx context.Context, id, run string, check func(*v1alpha1.ReleasePlan) error) error {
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
		return s.writeError(s.Client.Update(ctx, found))
	})
}

// Leave takes a run off the plan. It fails with a conflict if the plan has changed since it was read.
func (s Store) Leave(ctx context.Context, p *v1alpha1.ReleasePlan, name string) error {
	p.Spec.Runs = slices.DeleteFunc(p.Spec.Runs, func(run v1alpha1.PlanRun) bool { return run.Name == name })
	return s.writeError(s.Client.Update(ctx, p))
}

// Withdraw deletes the plan. It fails with a conflict if the plan has changed since it was read.
func (s Store) Withdraw(ctx context.Context, p *v1alpha1.ReleasePlan) error {
	unchanged := client.Preconditions{UID: &p.UID, ResourceVersion: &p.ResourceVersion}
	return s.writeError(client.IgnoreNotFound(s.Client.Delete(ctx, p, unchanged)))
}

func (s Store) goneError(id string) error {
	return fmt.Errorf("plan %s of HelmRelease %s %w", id, s.key(), ErrGone)
}

func usedError(p *v1alpha1.ReleasePlan) error {
	return fmt.Errorf("plan %s of HelmRelease %s/%s has been used already, by run %s",
		p.ID(), p.Namespace, p.Name, p.Spec.UsedBy)
}

func (s Store) key() client.ObjectKey { return client.ObjectKeyFromObject(s.Release) }

func (s Store) owns(p *v1alpha1.ReleasePlan) bool {
	return slices.ContainsFunc(p.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.UID == s.Release.UID
	})
}

// read returns the ReleasePlan that has the HelmRelease's name, or nil.
func (s Store) read(ctx context.Context) (*v1alpha1.ReleasePlan, error) {
	found := &v1alpha1.ReleasePlan{}
	switch err := s.Client.Get(ctx, s.key(), found); {
	case meta.IsNoMatchError(err):
		return nil, ErrNoCRD
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading ReleasePlan %s: %w", s.key(), err)
	}
	return found, nil
}

// writeError names the plan in the error of a write, if there is one.
func (s Store) writeError(err error) error {
	if err != nil {
		return fmt.Errorf("writing ReleasePlan %s: %w", s.key(), err)
	}
	return nil
}
