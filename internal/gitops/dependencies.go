package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/manifest/kustomizelock"
	"github.com/helmrun/helmrun/internal/release/dependson"
)

// dependency is a release or Kustomization that another waits for.
type dependency struct {
	// id is a set's if that has no HelmRelease for the dependent's cluster.
	id ID
	// field is where the dependent names it.
	field string
}

// dependencies returns the releases or Kustomizations that an object waits for, in the order of its spec.
func (p *pass) dependencies(o *object) []dependency {
	var all []dependency
	switch value := o.value.(type) {
	case *helmv2.HelmRelease:
		for _, release := range dependson.Releases(value) {
			all = append(all, dependency{p.resolve(release.Target), release.Field})
		}
	case *kustomizev1.Kustomization:
		for i, ref := range value.Spec.DependsOn {
			id := ID{o.id.Kind, cmp.Or(ref.Namespace, o.id.Namespace), ref.Name}
			all = append(all, dependency{id, fmt.Sprintf("spec.dependsOn[%d]", i)})
		}
	}
	return all
}

func (p *pass) resolve(target dependson.Target) ID {
	found, _ := target.Resolve(func(key client.ObjectKey) (*helmv2.HelmRelease, error) {
		var hr *helmv2.HelmRelease
		if o := p.objects[ID{helmv2.HelmReleaseKind, key.Namespace, key.Name}]; o != nil {
			hr, _ = o.value.(*helmv2.HelmRelease)
		}
		return hr, nil
	})
	set := ID{v1alpha1.HelmReleaseSetKind, target.Key.Namespace, target.Key.Name}
	switch {
	case found != nil:
		return ID{helmv2.HelmReleaseKind, found.Namespace, found.Name}
	case target.Cluster != "" && p.objects[set] != nil:
		return set
	}
	return ID{helmv2.HelmReleaseKind, target.Key.Namespace, target.Key.Name}
}

// dependsOn returns the IDs of an object's dependencies.
func (p *pass) dependsOn(o *object) []ID {
	var ids []ID
	for _, d := range p.dependencies(o) {
		ids = append(ids, d.id)
	}
	return ids
}

// awaitedObjects returns the other objects that a release waits for. The repository need not have them,
// since a chart or a controller may make them.
func (o *object) awaitedObjects() []ID {
	hr, isRelease := o.value.(*helmv2.HelmRelease)
	if !isRelease {
		return nil
	}
	objects, _ := dependson.Objects(hr) // checkDependencies reports a mistake.
	var ids []ID
	for _, awaited := range objects {
		if isClusterScoped(yaml.TypeMeta{APIVersion: awaited.APIVersion, Kind: awaited.Kind}) {
			awaited.Namespace = ""
		}
		if !awaited.IsRelease(hr) {
			ids = append(ids, ID{awaited.Kind, awaited.Namespace, awaited.Name})
		}
	}
	return ids
}

// isClusterScoped knows only Kubernetes' own kinds.
func isClusterScoped(kind yaml.TypeMeta) (scoped bool) {
	_ = kustomizelock.Do(func() error {
		scoped = openapi.IsCertainlyClusterScoped(kind)
		return nil
	})
	return scoped
}

// checkAnnotation names a mistake in a release's list of objects to wait for.
func (p *pass) checkAnnotation(o *placed) {
	if hr, isRelease := o.value.(*helmv2.HelmRelease); isRelease {
		if _, err := dependson.Objects(hr); err != nil {
			at := o.places.At(dependson.AnnotationField)
			p.problems = append(p.problems, problemAt(at, o.id, "%s: %v", o.id, err))
		}
	}
}

// warnOfMissingMember tells of a release whose cluster the set that it depends on does not have.
// It says nothing of a stand-in for a wave, whose name means nothing to another set.
func (p *pass) warnOfMissingMember(o *placed, set ID) {
	hr := o.value.(*helmv2.HelmRelease)
	ref := hr.Spec.KubeConfig
	if ref != nil && ref.SecretRef != nil && p.objects[ID{secretKind, hr.Namespace, ref.SecretRef.Name}] == nil {
		return
	}
	p.warnings = append(p.warnings, problemAt(o.position(), o.id,
		"%s depends on %s, which has no HelmRelease for cluster %s. It waits until that set targets the cluster",
		o.id, set, dependson.ClusterOf(hr)))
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
		p.checkAnnotation(o)
		for _, d := range p.dependencies(o.object) {
			id := d.id
			at := func(format string, args ...any) Problem {
				return problemAt(o.places.At(d.field), o.id, format, args...)
			}
			switch start, circular := onPath[id]; {
			case circular:
				p.problems = append(
					p.problems,
					at("%ss depend on one another in a cycle: %s -> %s. Remove one dependsOn",
						id.Kind, strings.Join(path[start:], " -> "), path[start]),
				)
			case id.Kind == v1alpha1.HelmReleaseSetKind:
				p.warnOfMissingMember(o, id)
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
