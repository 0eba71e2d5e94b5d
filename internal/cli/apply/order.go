package apply

import (
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/release/dependson"
)

// NewPlan keeps the order of the files wherever dependsOn allows it. It refuses a cycle.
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
			return fmt.Errorf(
				"%s: HelmRelease %s: spec.dependsOn makes a cycle: %s -> %s. Remove one of these dependencies",
				set.Position(hr), key, strings.Join(trail[start:], " -> "), key,
			)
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
