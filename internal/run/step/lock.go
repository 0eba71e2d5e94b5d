package step

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
)

const (
	unlockTimeout = 10 * time.Second
	// freshFor is how long after asking for a lock it needs no renewal.
	freshFor = time.Second
)

// Acquire takes target's lock for this step and the later ones, in place of any that the run holds.
// The context that it returns ends, with lock.ErrLost as its cause, if the lock is lost.
func (s *Step) Acquire(ctx context.Context, target releaseref.Target, purpose lease.Purpose) (context.Context, error) {
	cluster, err := s.Target(ctx)
	if err != nil {
		return nil, err
	}
	s.Unlock(ctx)
	claim := lease.Lock{
		Namespace: target.StorageNamespace,
		Release:   target.Name,
		Token:     rand.Text(),
		Run:       s.State.Run,
		Purpose:   purpose,
	}
	asked := time.Now()
	err = claim.Acquire(ctx, cluster.Client, func(holder string) {
		s.Log.Progressf("%s holds the lock of release %s", holder, target)
	})
	if s.Unlocked = errors.Is(err, lease.ErrUnavailable); s.Unlocked {
		s.Log.Warnf("going on, though %v", err)
		return ctx, nil
	} else if err != nil {
		return nil, err
	}
	s.Lock = &claim
	if time.Since(asked) > freshFor {
		return s.Hold(ctx)
	}
	return s.keepInBackground(ctx, cluster.Client), nil
}

func (s *Step) keepInBackground(ctx context.Context, c client.Client) context.Context {
	held, cancel := context.WithCancelCause(ctx)
	stop := s.Lock.KeepFresh(ctx, c, cancel)
	s.stopKeep = func() { stop(); cancel(nil) }
	return held
}

// HoldToRead is Hold for a step that changes nothing, and so need not first make sure that the lock is still the run's.
// A step that ends before a renewal is due makes no request.
func (s *Step) HoldToRead(ctx context.Context) (context.Context, error) {
	if s.Lock == nil {
		return ctx, nil
	}
	cluster, err := s.Target(ctx)
	if err != nil {
		return nil, err
	}
	return s.keepInBackground(ctx, cluster.Client), nil
}

// Hold keeps the lock that an earlier step took. Its context is as Acquire's.
func (s *Step) Hold(ctx context.Context) (context.Context, error) {
	if s.Lock == nil {
		return ctx, nil
	}
	cluster, err := s.Target(ctx)
	if err != nil {
		return nil, err
	}
	held, cancel := context.WithCancelCause(ctx)
	stop, err := s.Lock.Keep(ctx, cluster.Client, cancel)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	s.stopKeep = func() { stop(); cancel(nil) }
	return held, nil
}

// PreemptedBy returns who asks this run to yield, or "".
func (s *Step) PreemptedBy(ctx context.Context) string {
	if s.Lock == nil && !s.Unlocked {
		return s.changeSinceStart(ctx)
	}
	if s.Lock == nil || s.target == nil {
		return ""
	}
	return s.Lock.PreemptedBy(ctx, s.target.Client)
}

// changeSinceStart says what has outdated a controller's run that has no lock yet to be asked through, or "".
func (s *Step) changeSinceStart(ctx context.Context) string {
	if s.Standalone || !s.StartedByController() {
		return ""
	}
	var live helmv2.HelmRelease
	switch err := s.Objects.Get(ctx, client.ObjectKeyFromObject(s.Release), &live); {
	case apierrors.IsNotFound(err), err == nil && !live.DeletionTimestamp.IsZero():
		return "the deletion of the HelmRelease"
	case err == nil && live.Generation > s.Release.Generation && !live.Spec.Suspend:
		return "a new desired state"
	}
	return ""
}

// Unlock frees the run's lock, if it holds one. A lock that can't be freed dies by itself.
func (s *Step) Unlock(ctx context.Context) {
	s.stopKeeping()
	if s.Lock == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unlockTimeout)
	defer cancel()
	cluster, err := s.Target(ctx)
	if err == nil {
		err = s.Lock.Free(ctx, cluster.Client)
	}
	if err != nil {
		s.Log.Warnf("the lock could not be freed, and will expire in %s: %v", lease.Lifetime, err)
	}
	s.Lock = nil
}

func (s *Step) stopKeeping() {
	if s.stopKeep != nil {
		s.stopKeep()
		s.stopKeep = nil
	}
}
