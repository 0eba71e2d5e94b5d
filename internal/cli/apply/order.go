package apply

import (
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/release/dependson"
)

// NewPlan keeps the order of the files wherever dependencies allow it.
// It refuses a cycle, and a mistake in the annotation that lists objects to wait for.
func NewPlan(set *decode.Set) (*Plan, error) {
	waiting := map[client.ObjectKey]*helmv2.HelmRelease{}
	for _, hr := range set.Releases {
		waiting[client.ObjectKeyFromObject(hr)] = hr
	}
	p := &Plan{set: set}
	var place func(key client.ObjectKey, trail []string) error
	place = func(key client.ObjectKey, trail []string) error {
		hr := waiting[key]
		if hr == nil {
			return nil
		}
		if start := slices.Index(trail, key.String()); start >= 0 {
			cycle := append(slices.Clip(trail[start:]), key.String())
			return fmt.Errorf("%s: HelmRelease %s: %s", set.Position(hr), key, dependson.DescribeCycle(hr, cycle))
		}
		if _, err := dependson.Objects(hr); err != nil {
			return fmt.Errorf("%s: HelmRelease %s: %w", set.Position(hr), key, err)
		}
		for _, dependency := range dependson.Dependencies(hr) {
			if err := place(dependency, append(trail, key.String())); err != nil {
				return err
			}
		}
		delete(waiting, key)
		p.releases = append(p.releases, hr)
		return nil
	}
	for _, hr := range set.Releases {
		if err := place(client.ObjectKeyFromObject(hr), nil); err != nil {
			return nil, err
		}
	}
	return p, nil
}
