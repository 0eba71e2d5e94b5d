// Package affected finds the HelmReleases that a push to a repository may change.
package affected

import (
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// Releases returns the HelmReleases whose chart or values files come from one of the addresses.
// If namespace is not empty, it sees only the HelmReleases and sources in that one.
func Releases(
	ctx context.Context,
	objects client.Reader,
	namespace string,
	addresses []Address,
) ([]helmv2.HelmRelease, error) {
	var (
		releases helmv2.HelmReleaseList
		charts   sourcev1.HelmChartList
		git      sourcev1.GitRepositoryList
		helm     sourcev1.HelmRepositoryList
		oci      sourcev1.OCIRepositoryList
	)
	for _, list := range []client.ObjectList{&releases, &charts, &git, &helm, &oci} {
		if err := objects.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, fmt.Errorf("listing HelmReleases and their sources: %w", err)
		}
	}
	s := search{
		addresses: addresses,
		charts:    byKey(charts.Items),
		git:       byKey(git.Items),
		helm:      byKey(helm.Items),
		oci:       byKey(oci.Items),
	}
	return slices.DeleteFunc(releases.Items, func(hr helmv2.HelmRelease) bool { return !s.release(&hr) }), nil
}

func byKey[S any, T interface {
	*S
	client.Object
}](items []S) map[client.ObjectKey]T {
	index := make(map[client.ObjectKey]T, len(items))
	for i := range items {
		index[client.ObjectKeyFromObject(T(&items[i]))] = &items[i]
	}
	return index
}

// search follows references from a HelmRelease to URLs.
// One that leads nowhere matches nothing: the controller reports it.
type search struct {
	addresses []Address
	charts    map[client.ObjectKey]*sourcev1.HelmChart
	git       map[client.ObjectKey]*sourcev1.GitRepository
	helm      map[client.ObjectKey]*sourcev1.HelmRepository
	oci       map[client.ObjectKey]*sourcev1.OCIRepository
}

func (s search) release(hr *helmv2.HelmRelease) bool {
	return s.chart(hr) || slices.ContainsFunc(valuesfile.ValidRefs(hr), func(file valuesfile.Ref) bool {
		key := client.ObjectKey{Namespace: file.SourceNamespace(hr), Name: file.Source.Name}
		return s.source(file.Source.Kind, key, "")
	})
}

func (s search) chart(hr *helmv2.HelmRelease) bool {
	if inline := releaseref.InlineSource(&hr.Spec); inline != nil {
		return s.matches(inline.URL)
	}
	from, named := releaseref.SourceOf(hr)
	if !named {
		return false
	}
	key := client.ObjectKey{Namespace: from.Namespace, Name: from.Name}
	if template := hr.Spec.Chart; template != nil {
		return s.source(from.Kind, key, template.Spec.Chart)
	}
	if chart := s.charts[key]; from.Kind == sourcev1.HelmChartKind && chart != nil {
		key.Name = chart.Spec.SourceRef.Name
		return s.source(chart.Spec.SourceRef.Kind, key, chart.Spec.Chart)
	}
	return s.source(from.Kind, key, "")
}

func (s search) source(kind string, key client.ObjectKey, chart string) bool {
	switch kind {
	case sourcev1.GitRepositoryKind:
		return s.gitRepository(key, map[client.ObjectKey]bool{})
	case sourcev1.OCIRepositoryKind:
		return s.oci[key] != nil && s.matches(s.oci[key].Spec.URL)
	case sourcev1.HelmRepositoryKind:
		repository := s.helm[key]
		if repository != nil && repository.Spec.Type == sourcev1.HelmRepositoryTypeOCI {
			return s.matches(repository.Spec.URL + "/" + chart)
		}
		return repository != nil && s.matches(repository.Spec.URL)
	}
	return false
}

// gitRepository also looks at the repositories that it includes, which may form a cycle.
func (s search) gitRepository(key client.ObjectKey, seen map[client.ObjectKey]bool) bool {
	repository := s.git[key]
	if repository == nil || seen[key] {
		return false
	}
	seen[key] = true
	return s.matches(repository.Spec.URL) ||
		slices.ContainsFunc(repository.Spec.Include, func(include sourcev1.GitRepositoryInclude) bool {
			return s.gitRepository(
				client.ObjectKey{Namespace: key.Namespace, Name: include.GitRepositoryRef.Name},
				seen,
			)
		})
}

func (s search) matches(url string) bool {
	address, err := ParseAddress(url)
	return err == nil && slices.Contains(s.addresses, address)
}
