package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/release/releaseset"
)

// expandSets adds the HelmReleases that each set will have once its rollout is over.
func (p *pass) expandSets(ctx context.Context) {
	var sets []*placed
	secrets := map[string][]metav1.PartialObjectMetadata{}
	for _, o := range p.objects {
		switch value := o.value.(type) {
		case *v1alpha1.HelmReleaseSet:
			sets = append(sets, o)
		case *corev1.Secret:
			secrets[value.Namespace] = append(
				secrets[value.Namespace],
				metav1.PartialObjectMetadata{ObjectMeta: value.ObjectMeta},
			)
		}
	}
	slices.SortFunc(sets, func(a, b *placed) int { return compareIDs(a.id, b.id) })
	for _, o := range sets {
		set := o.value.(*v1alpha1.HelmReleaseSet)
		children, err := p.expand(ctx, o, set, releaseset.Clusters(secrets[set.Namespace], nil))
		if err != nil {
			p.fail(setProblem(o, err))
			continue
		}
		for _, child := range children {
			p.objects[child.id] = &placed{object: child, parent: o.parent, piece: o.piece}
		}
	}
}

func setProblem(o *placed, err error) Problem {
	at := o.position()
	if mistake, ok := errors.AsType[*releaseset.SpecError](err); ok {
		at = o.places.At(mistake.Field)
	}
	return problemAt(at, o.id, "%s %s: %v", o.id.Kind, o.id.Name, err)
}

// expand returns all of a set's HelmReleases or, as the controller changes none after a mistake, an error.
func (p *pass) expand(
	ctx context.Context,
	o *placed,
	set *v1alpha1.HelmReleaseSet,
	clusters []releaseset.Cluster,
) ([]*object, error) {
	revision := releaseset.Latest(set)
	if err := revision.Check(); err != nil {
		return nil, err
	}
	assigned, err := releaseset.Assign(set, clusters)
	if err != nil {
		return nil, err
	}
	var children []*object
	var standIns []string
	for i, target := range set.Spec.Targets {
		if target.Exclude {
			continue
		}
		if _, err := admitChild(o, set, revision.Sample(target.Name), i); err != nil {
			return nil, err
		}
		if len(clusters) == 0 && target.ClusterSelector != nil {
			assigned[i], standIns = append(assigned[i], standInFor(target)), append(standIns, target.Name)
		}
		if len(assigned[i]) == 0 && releaseset.HoldsLaterWaves(set.Spec.Targets, i) {
			p.warnings = append(p.warnings, setProblem(o, releaseset.Invalid(releaseset.TargetField(i),
				"wave %s matches none of the repository's clusters, and an empty wave holds up the waves after it. "+
					"Mend its clusterSelector, or set requireClusters: false on it", target.Name)))
		}
		for _, c := range assigned[i] {
			desired, err := revision.For(ctx, target.Name, c)
			if err != nil && len(clusters) == 0 && c.Secret != "" {
				p.warnings = append(
					p.warnings,
					setProblem(
						o,
						fmt.Errorf("skipped the stand-in for wave %s, which has only the labels of matchLabels: %w",
							target.Name, err),
					),
				)
				continue
			} else if err != nil {
				return nil, err
			}
			child, err := admitChild(o, set, desired, i)
			if err != nil {
				return nil, err
			}
			if other := p.objects[child.id]; other != nil {
				return nil, releaseset.Invalid(releaseset.TargetField(i),
					"cluster %s needs the name of %s, which is defined at %s. Remove that, or exclude the cluster",
					c.Name, child.id, other.position())
			}
			children = append(children, child)
		}
	}
	if len(standIns) > 0 {
		p.warnings = append(
			p.warnings,
			setProblem(
				o,
				fmt.Errorf("the repository has no Secret in namespace %s with the label %s, "+
					"so one cluster stands in for each wave: %s",
					set.Namespace, v1alpha1.ClusterLabel, strings.Join(standIns, ", ")),
			),
		)
	}
	return children, nil
}

// standInFor returns a cluster named after a wave, for a repository that does not hold its clusters' Secrets.
func standInFor(target v1alpha1.Target) releaseset.Cluster {
	labels := map[string]string{v1alpha1.ClusterLabel: target.Name}
	maps.Copy(labels, target.ClusterSelector.MatchLabels)
	return releaseset.Cluster{
		Name:        target.Name,
		Secret:      target.Name + "-kubeconfig",
		Labels:      labels,
		Annotations: map[string]string{},
	}
}

// admitChild checks a HelmRelease as an API server would. Only an override can be at fault, as the template has passed.
func admitChild(
	o *placed, set *v1alpha1.HelmReleaseSet, desired releaseset.DesiredMember, target int,
) (*object, error) {
	hr, err := desired.Release(set)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(hr)
	if err != nil {
		return nil, err
	}
	admission := decode.Draft{
		Content: content,
		Places:  o.places,
		Passed:  set.Spec.Targets[target].Overrides == nil,
		Subject: "in its HelmReleases",
	}.Admit(set.Namespace)
	if len(admission.Problems) > 0 {
		return nil, releaseset.Invalid(releaseset.TargetField(target)+".overrides", "%s", admission.Problems[0].Message)
	}
	id := ID{helmv2.HelmReleaseKind, hr.Namespace, hr.Name}
	return &object{id: id, places: o.places, value: admission.Object}, nil
}
