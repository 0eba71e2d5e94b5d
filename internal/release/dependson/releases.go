package dependson

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset"
)

var (
	releaseKind = helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind).GroupKind()
	setKind     = v1alpha1.GroupVersion.WithKind(v1alpha1.HelmReleaseSetKind).GroupKind()
)

// AnnotationField is the path of Annotation in a HelmRelease.
const AnnotationField = "metadata.annotations." + Annotation

// Release is a dependency on another release.
type Release struct {
	Target
	// Field is the path of the entry in the dependent HelmRelease.
	Field     string
	ReadyExpr string
	// asObject says that the entry's readiness is left to Object.Check.
	asObject bool
}

// Target is what a dependency names: a HelmRelease or, for a HelmRelease of a set, perhaps another set.
type Target struct {
	Key client.ObjectKey
	// Cluster is the dependent's, if it belongs to a set.
	Cluster string
	// setOnly rules out a HelmRelease that has the set's name.
	setOnly bool
}

// Releases returns the releases that hr depends on: those of spec.dependsOn in its order, and then those of Annotation.
func Releases(hr *helmv2.HelmRelease) []Release {
	cluster := ClusterOf(hr)
	releases := make([]Release, len(hr.Spec.DependsOn))
	for i, ref := range hr.Spec.DependsOn {
		key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, hr.Namespace), Name: ref.Name}
		releases[i] = Release{
			Target:    Target{Key: key, Cluster: cluster},
			Field:     "spec.dependsOn[" + strconv.Itoa(i) + "]",
			ReadyExpr: ref.ReadyExpr,
		}
	}
	objects, _ := parse(hr) // Objects reports a mistake.
	for _, o := range objects {
		switch {
		case o.isByCluster(hr):
			releases = append(releases, Release{Target: Target{o.Key(), cluster, true}, Field: AnnotationField})
		case o.IsRelease(hr):
			releases = append(releases, Release{Target: Target{Key: o.Key()}, Field: AnnotationField, asObject: true})
		}
	}
	return releases
}

// Dependencies returns every HelmRelease that hr may depend on. Those that exist decide which it does.
func Dependencies(hr *helmv2.HelmRelease) []client.ObjectKey {
	var keys []client.ObjectKey
	for _, release := range Releases(hr) {
		keys = append(keys, release.candidates()...)
	}
	return keys
}

// ClusterOf returns the cluster for which a set has made hr, as hr's name spells it, or "".
func ClusterOf(hr *helmv2.HelmRelease) string {
	set := hr.Labels[v1alpha1.SetLabel]
	if set == "" {
		return ""
	}
	// A label holds less than a name does.
	if cluster, found := strings.CutPrefix(hr.Name, set+"-"); found {
		return cluster
	}
	return hr.Labels[v1alpha1.ClusterLabel]
}

// IsRelease says whether the entry stands for a HelmRelease in hr's own cluster, so that Releases has it too.
func (o Object) IsRelease(hr *helmv2.HelmRelease) bool {
	return o.isByCluster(hr) || o.ID().GroupKind == releaseKind && hr.Spec.KubeConfig == nil
}

// isByCluster says whether the entry makes one set depend on another.
func (o Object) isByCluster(hr *helmv2.HelmRelease) bool {
	return o.ID().GroupKind == setKind && ClusterOf(hr) != ""
}

// member is the HelmRelease that a set of the target's name would have for the cluster.
func (t Target) member() client.ObjectKey {
	return client.ObjectKey{Namespace: t.Key.Namespace, Name: releaseset.ChildName(t.Key.Name, t.Cluster)}
}

func (t Target) candidates() []client.ObjectKey {
	switch {
	case t.Cluster == "":
		return []client.ObjectKey{t.Key}
	case t.setOnly:
		return []client.ObjectKey{t.member()}
	}
	return []client.ObjectKey{t.Key, t.member()}
}

// Resolve returns the HelmRelease that the target stands for, or nil. get returns nil for one that does not exist.
func (t Target) Resolve(get func(client.ObjectKey) (*helmv2.HelmRelease, error)) (*helmv2.HelmRelease, error) {
	for _, key := range t.candidates() {
		hr, err := get(key)
		if err != nil {
			return nil, err
		}
		if hr != nil && (key == t.Key || hr.Labels[v1alpha1.SetLabel] == names.LabelValue(t.Key.Name)) {
			return hr, nil
		}
	}
	return nil, nil
}

func (t Target) read(ctx context.Context, releases client.Reader) (*helmv2.HelmRelease, error) {
	return t.Resolve(func(key client.ObjectKey) (*helmv2.HelmRelease, error) {
		hr := &helmv2.HelmRelease{}
		err := releases.Get(ctx, key, hr)
		if kube.Missing(err) {
			return nil, nil
		}
		return hr, err
	})
}

// absence goes on from the target's name, where Resolve has found nothing.
func (t Target) absence() string {
	switch {
	case t.Cluster == "":
		return "does not exist. Create it, or correct spec.dependsOn"
	case t.setOnly:
		return fmt.Sprintf("has no HelmRelease for cluster %s yet. "+
			"Check that this HelmReleaseSet exists and targets the cluster", t.Cluster)
	}
	return fmt.Sprintf("does not exist, and no HelmReleaseSet of that name has a HelmRelease for cluster %s yet. "+
		"Check that the set targets the cluster, or correct spec.dependsOn", t.Cluster)
}
