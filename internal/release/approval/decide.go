package approval

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
)

// maxHistory is the CRD's limit on the earlier decisions of a plan.
const maxHistory = 100

// Decide stores a decision on the plan with this ID, unless a run has used it. An earlier one moves to the history.
// A decision that names nobody is given the caller's name.
func (s Store) Decide(
	ctx context.Context,
	id string,
	decision v1alpha1.PlanDecision,
) (decided *v1alpha1.ReleasePlan, err error) {
	if decision.By == "" {
		if decision.By, err = kube.Caller(ctx, s.Client); err != nil {
			return nil, err
		}
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		decided, err = s.decideOnce(ctx, id, decision)
		return err
	})
	return decided, err
}

func (s Store) decideOnce(
	ctx context.Context,
	id string,
	decision v1alpha1.PlanDecision,
) (*v1alpha1.ReleasePlan, error) {
	stored, err := s.Find(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case stored.Spec.UsedBy != "":
		return nil, usedError(stored)
	case len(stored.Status.History) >= maxHistory:
		return nil, fmt.Errorf("plan %s of HelmRelease %s has %d earlier decisions, which is the limit. "+
			"Change the HelmRelease to get a new plan", id, s.key(), maxHistory)
	}

	// Earlier decisions are copied as stored. Our own types would round a time, which counts as an edit.
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(Kind)
	if err := s.Client.Get(ctx, s.key(), object); apierrors.IsNotFound(err) {
		return nil, s.goneError(id)
	} else if err != nil {
		return nil, fmt.Errorf("reading ReleasePlan %s: %w", s.key(), err)
	}
	// The write conflicts unless this is still the plan that was checked.
	object.SetResourceVersion(stored.ResourceVersion)
	status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&decision)
	if err != nil {
		return nil, err
	}
	if stored.Status.Decision != "" {
		previous, _, _ := unstructured.NestedMap(object.Object, "status")
		history, _ := previous["history"].([]any)
		delete(previous, "history")
		status["history"] = append(history, previous)
	}
	object.Object["status"] = status
	if err := s.Client.Status().Update(ctx, object); err != nil {
		return nil, s.writeError(err)
	}
	return stored, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, stored)
}
