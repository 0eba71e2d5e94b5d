package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
)

// dependsOn returns the objects that a release or Kustomization waits for, in the order of its spec.
func (o *object) dependsOn() []ID {
	var ids []ID
	add := func(namespace, name string) {
		ids = append(ids, ID{o.id.Kind, cmp.Or(namespace, o.id.Namespace), name})
	}
	switch value := o.value.(type) {
	case *helmv2.HelmRelease:
		for _, ref := range value.Spec.DependsOn {
			add(ref.Namespace, ref.Name)
		}
	case *kustomizev1.Kustomization:
		for _, ref := range value.Spec.DependsOn {
			add(ref.Namespace, ref.Name)
		}
	}
	return ids
}

// checkDependencies names each missing dependency, and the circle that each backward reference closes.
func (p *pass) checkDependencies(ids []ID) {
	partial := slices.ContainsFunc(p.problems, func(problem Problem) bool { return problem.Hides }) ||
		len(p.claims.folders) > 0
	done, onPath := map[ID]bool{}, map[ID]int{}
	var path []string
	var visit func(o *placed)
	visit = func(o *placed) {
		if done[o.id] {
			return
		}
		onPath[o.id], path = len(path), append(path, o.id.Key().String())
		for i, id := range o.dependsOn() {
			at := func(format string, args ...any) Problem {
				return problemAt(o.places.At(fmt.Sprintf("spec.dependsOn[%d]", i)), o.id, format, args...)
			}
			switch start, circular := onPath[id]; {
			case circular:
				p.problems = append(
					p.problems,
					at("%ss depend on one another in a cycle: %s -> %s. Remove one dependsOn",
						id.Kind, strings.Join(path[start:], " -> "), path[start]),
				)
			case p.objects[id] != nil:
				visit(p.objects[id])
			case partial:
				p.warnings = append(
					p.warnings,
					at("%s depends on %s, which was not found. It may be in what could not be read", o.id, id),
				)
			default:
				p.problems = append(
					p.problems,
					at("%s depends on %s, which was not found. Correct dependsOn, "+
						"or start from a folder that leads to both",
						o.id, id),
				)
			}
		}
		delete(onPath, o.id)
		done[o.id], path = true, path[:len(path)-1]
	}
	for _, id := range ids {
		visit(p.objects[id])
	}
}
