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
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/validate"
)

// accept returns the set's clusters, or what keeps it from changing any of them.
func (p *pass) accept(ctx context.Context) (survey releaseset.Observation, err error) {
	if p.seen, err = p.clusters.in(ctx, p.set.Namespace); err != nil {
		return survey, err
	}
	if survey, err = releaseset.Observe(p.set, p.seen.clusters, p.releases); err != nil {
		return survey, err
	}
	if p.checked == nil || p.generation != p.set.Generation {
		p.checked, p.generation = releaseset.Latest(p.set.DeepCopy()), p.set.Generation
	}
	if err := survey.Check(ctx, p.checked); err != nil {
		return survey, err
	}
	return survey, p.checkSamples(ctx)
}

// checkSamples has each kind of HelmRelease that the set makes checked as the controller and the API server would.
// The policy binds the HelmReleases whatever is found here, but one that it refuses would stall in place of a good one.
func (p *pass) checkSamples(ctx context.Context) error {
	rules, err := policy.Load(ctx, p.Home.Client, p.Namespace)
	if err != nil {
		return err
	}
	accepted := meta.FindStatusCondition(p.set.Status.Conditions, v1alpha1.AcceptedCondition)
	if accepted != nil && accepted.Status == metav1.ConditionTrue && accepted.ObservedGeneration == p.set.Generation {
		_, err := rules.Route(releaseset.SourceQuery(p.set), p.Engines)
		return refusal(releaseset.TemplateField+".metadata.annotations", err)
	}
	plainDone := false
	for i, target := range p.set.Spec.Targets {
		field := releaseset.TargetField(i) + ".overrides"
		if target.Exclude || target.Overrides == nil && plainDone {
			continue
		} else if target.Overrides == nil {
			field, plainDone = releaseset.TemplateField+".spec", true
		}
		hr, err := p.checked.Sample(target.Name).Release(p.set)
		if err != nil {
			return err
		}
		if _, err := rules.Route(hr, p.Engines); err != nil {
			return refusal(releaseset.TemplateField+".metadata.annotations", err)
		}
		if err := validate.Check(hr); err != nil {
			return refusal(field, err)
		}
		// A name is taken only after all else has passed.
		if err := p.Home.Client.Create(ctx, hr, client.DryRunAll); apierrors.IsInvalid(err) {
			return releaseset.Invalid(field, "%s", causes(err))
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

// causes leaves out the sample's name.
func causes(err error) string {
	_, why, _ := strings.Cut(err.Error(), " is invalid: ")
	return "the API server would refuse its HelmReleases: " + why
}

// refuse says why the set changes nothing.
func (p *pass) refuse(ctx context.Context, why error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if mistake, ok := errors.AsType[*releaseset.SpecError](why); ok {
		p.fault(v1alpha1.AcceptedCondition, mistake.Reason, mistake.Error())
		if err := p.refuseRollback(ctx, "the set is not accepted: "+mistake.Error()); err != nil {
			return err
		}
	} else {
		p.fault(v1alpha1.AcceptedCondition, string(failure.Of(why, failure.ReconcileError).Reason), why.Error())
		p.lookAgain(p.now.Add(refusalDelay))
	}
	return p.commit(ctx)
}
