package helmreleaseset

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/validate"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// accept returns the set's clusters, or what keeps it from changing any of them.
func (r *reconcileRequest) accept(ctx context.Context) (observed releaseset.Observation, err error) {
	if r.seen, err = r.clusters.in(ctx, r.set.Namespace); err != nil {
		return observed, err
	}
	if observed, err = releaseset.Observe(r.set, r.seen.clusters, r.releases); err != nil {
		return observed, err
	}
	if r.checked == nil || r.generation != r.set.Generation {
		r.checked, r.generation = releaseset.Latest(r.set.DeepCopy()), r.set.Generation
	}
	if err := observed.Check(ctx, r.checked); err != nil {
		return observed, err
	}
	return observed, r.checkSamples(ctx)
}

// checkSamples has each kind of HelmRelease that the set makes checked as the controller and the API server would.
// The policy binds the HelmReleases whatever is found here, but one that it refuses would stall in place of a good one.
func (r *reconcileRequest) checkSamples(ctx context.Context) error {
	rules, err := policy.Load(ctx, r.Home.Client, r.Namespace)
	if err != nil {
		return err
	}
	accepted := meta.FindStatusCondition(r.set.Status.Conditions, v1alpha1.AcceptedCondition)
	if accepted != nil && accepted.Status == metav1.ConditionTrue && accepted.ObservedGeneration == r.set.Generation {
		_, err := rules.Route(releaseset.SourceQuery(r.set), r.Engines)
		return refusal(releaseset.TemplateField+".metadata.annotations", err)
	}
	plainDone := false
	for i, target := range r.set.Spec.Targets {
		field := releaseset.TargetField(i) + ".overrides"
		if target.Exclude || target.Overrides == nil && plainDone {
			continue
		} else if target.Overrides == nil {
			field, plainDone = releaseset.TemplateField+".spec", true
		}
		hr, err := r.checked.Sample(target.Name).Release(r.set)
		if err != nil {
			return err
		}
		if _, err := rules.Route(hr, r.Engines); err != nil {
			return refusal(releaseset.TemplateField+".metadata.annotations", err)
		}
		if _, err := dependson.Objects(hr); err != nil {
			return refusal(releaseset.TemplateField+".metadata.annotations", err)
		}
		if _, err := valuesfile.Refs(hr); err != nil {
			return refusal(releaseset.TemplateField+".metadata.annotations", err)
		}
		if err := validate.Check(hr); err != nil {
			return refusal(field, err)
		}
		// A name is taken only after all else has passed.
		if err := r.Home.Client.Create(ctx, hr, client.DryRunAll); apierrors.IsInvalid(err) {
			return releaseset.Invalid(field, "the API server would refuse its HelmReleases: %s", causes(err))
		}
	}
	return nil
}

func refusal(field string, err error) error {
	if err == nil {
		return nil
	}
	return releaseset.Refused(field, err)
}

// causes lists what the API server has found invalid. Unlike the error's own text, it leaves out the sample's name.
func causes(err error) string {
	invalid, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || invalid.ErrStatus.Details == nil || len(invalid.ErrStatus.Details.Causes) == 0 {
		return err.Error()
	}
	var listed []string
	for _, cause := range invalid.ErrStatus.Details.Causes {
		// That is how the API server names the object as a whole.
		if cause.Field == "" || cause.Field == "<nil>" {
			listed = append(listed, cause.Message)
		} else {
			listed = append(listed, cause.Field+": "+cause.Message)
		}
	}
	return strings.Join(listed, "; ")
}

// refuse says why the set changes nothing.
func (r *reconcileRequest) refuse(ctx context.Context, why error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if mistake, ok := errors.AsType[*releaseset.SpecError](why); ok {
		r.markFalse(v1alpha1.AcceptedCondition, mistake.Reason, mistake.Error())
		if err := r.refuseRollback(ctx, "the set is not accepted: "+mistake.Error()); err != nil {
			return err
		}
	} else {
		r.markFalse(v1alpha1.AcceptedCondition, string(failure.Of(why, failure.ReconcileError).Reason), why.Error())
		r.requeueAt(r.now.Add(refusalDelay))
	}
	return r.commit(ctx)
}
