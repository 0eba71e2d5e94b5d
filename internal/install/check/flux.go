package check

import (
	"context"
	"slices"

	"github.com/helmrun/helmrun/internal/install"
)

// flux finds the HelmReleases that two controllers serve, or none, and the NetworkPolicies that are in helmrun's way.
func (c *checker) flux(ctx context.Context) error {
	all := c.Others
	if c.Own != nil {
		all = append(slices.Clone(all), *c.Own)
		for _, other := range c.Others {
			if both := c.Contested(c.Own.Scope, other); len(both) > 0 {
				c.fail(
					install.SplitAdvice(c.Own.Scope, other),
					"%s serves %s too, and the two undo each other's work",
					other, install.Some(both),
				)
			} else if !other.Stopped() && (other.Scope == install.Scope{} || c.Own.Scope == install.Scope{}) {
				c.warn(
					install.SplitAdvice(c.Own.Scope, other),
					"%s serves %s, so one that is new or handed to helmrun may get both",
					other, other.Scope,
				)
			}
		}
	}
	var unserved []string
	for i := range c.Releases {
		hr := &c.Releases[i]
		if !slices.ContainsFunc(all, func(one install.Controller) bool { return !one.Stopped() && one.Scope.Has(hr) }) {
			unserved = append(unserved, hr.Namespace+"/"+hr.Name)
		}
	}
	if len(unserved) > 0 && c.Own != nil && !c.Own.Stopped() {
		c.warn(
			"Bring them within "+c.Own.Scope.String()+", or widen that: "+c.install()+" --watch-label-selector=''",
			"no controller serves %s",
			install.Some(unserved),
		)
	}
	if i := slices.IndexFunc(c.Others, func(other install.Controller) bool { return other.Flux }); i >= 0 {
		c.otherwise("%s %s, and has none of helmrun's", c.Others[i], c.Others[i].Doing())
	}
	c.otherwise("its helm-controller is not in this cluster")
	if c.Own == nil {
		return nil
	}
	return c.networkPolicies(ctx)
}
