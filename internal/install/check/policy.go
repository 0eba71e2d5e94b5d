package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
)

func (c *checker) policy(ctx context.Context) error {
	rules, err := policy.Load(ctx, c.Client, c.Namespace)
	if apierrors.IsForbidden(err) {
		return err
	} else if err != nil {
		c.fail(c.install(), "%v", err)
		return nil
	}
	for _, rule := range rules.Namespaces {
		if err := c.rule(ctx, rule); err != nil {
			return err
		}
	}
	if err := c.routes(ctx, rules); err != nil {
		return err
	}
	if err := c.tenancy(ctx, rules); err != nil {
		return err
	}
	if rules.DefaultServiceAccount != "" {
		c.otherwise(
			"it can be read; a release that names no service account acts as %s in its namespace",
			rules.DefaultServiceAccount,
		)
	}
	c.otherwise("it can be read; a release that names no service account is confined to its namespace, except in %s",
		strings.Join(append([]string{rules.Home}, rules.TrustedNamespaces...), ", "))
	return nil
}

func (c *checker) rule(ctx context.Context, rule policy.Namespace) error {
	allowed := slices.DeleteFunc(slices.Clone(c.Own.Engines), func(engine string) bool {
		return len(rule.Engines) > 0 && !slices.Contains(rule.Engines, engine)
	})
	if len(allowed) == 0 {
		c.fail(
			"Change the rule's engines, or add one of them: "+c.install()+" --engines ...",
			"the rule for %s allows only %s, which the controller does not run",
			rule.Match, strings.Join(rule.Engines, " and "),
		)
		return nil
	}
	if rule.RequiredPipeline == "" || rule.RequiredPipeline == names.ReleasePipeline {
		return nil
	}
	for _, engine := range allowed {
		found, err := c.hasPipeline(ctx, policy.Route{Engine: engine, Pipeline: rule.RequiredPipeline})
		if found || err != nil {
			return err
		}
	}
	c.fail(
		"Create it in namespace "+c.Namespace+", or change the rule",
		"the rule for %s requires Pipeline %s, which none of its engines has",
		rule.Match, rule.RequiredPipeline,
	)
	return nil
}

// routes finds the HelmReleases that could not be run. Theirs is a tenant's mistake, so it only warns.
func (c *checker) routes(ctx context.Context, rules policy.Policy) error {
	var refused, lost []string
	var reason error
	known := map[policy.Route]bool{}
	for i := range c.Releases {
		hr := &c.Releases[i]
		if !c.Own.Scope.Has(hr) || hr.Spec.Suspend {
			continue
		}
		route, err := rules.Route(hr, c.Own.Engines)
		if err != nil {
			refused, reason = append(refused, hr.Namespace+"/"+hr.Name), cmp.Or(reason, err)
			continue
		}
		if _, asked := known[route]; !asked {
			if known[route], err = c.hasPipeline(ctx, route); err != nil {
				return err
			}
		}
		if !known[route] && route.Pipeline != names.ReleasePipeline {
			lost = append(lost, route.Pipeline+" of "+hr.Namespace+"/"+hr.Name)
		}
	}
	if len(refused) > 0 {
		c.warn("For the first: "+reason.Error(), "no run can start for %s", install.Some(refused))
	}
	if len(lost) > 0 {
		c.warn(
			"Create them in namespace "+c.Namespace+", or correct the annotation "+names.PipelineAnnotation,
			"these Pipelines do not exist: %s",
			install.Some(lost),
		)
	}
	return nil
}

func (c *checker) hasPipeline(ctx context.Context, route policy.Route) (bool, error) {
	engine := c.Engine(route.Engine)
	// No object has a name with a slash, and the client would not even ask for one.
	if engine == nil || !engine.Present || strings.ContainsAny(route.Pipeline, "/%") ||
		strings.Trim(route.Pipeline, ".") == "" {
		return false, nil
	}
	found, err := c.Metadata(ctx, engine.Pipeline, c.Namespace, route.Pipeline)
	return found != nil, err
}
