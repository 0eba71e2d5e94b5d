package helmrelease

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/unknownfields"
)

// reader gets HelmReleases and sources from the cache, and all else from the API server, so that no Secret is cached.
type reader struct {
	client.Client
	cache client.Reader
	// fields keeps a source with a field that this build doesn't know from being read as if it had none.
	fields *unknownfields.Checker
	// namespace is the only one that the cache holds, if set.
	namespace string
	// sources has an empty object of each source kind that the cluster serves.
	sources map[schema.GroupVersionKind]client.Object
}

func newReader(home *kube.Cluster, cache client.Reader, namespace string) *reader {
	r := &reader{
		Client:    home.Client,
		cache:     cache,
		fields:    unknownfields.NewChecker(home),
		namespace: namespace,
		sources:   map[schema.GroupVersionKind]client.Object{},
	}
	for kind, object := range map[string]client.Object{
		sourcev1.HelmRepositoryKind:   &sourcev1.HelmRepository{},
		sourcev1.OCIRepositoryKind:    &sourcev1.OCIRepository{},
		sourcev1.GitRepositoryKind:    &sourcev1.GitRepository{},
		sourcev1.BucketKind:           &sourcev1.Bucket{},
		sourcev1.HelmChartKind:        &sourcev1.HelmChart{},
		sourcev1.ExternalArtifactKind: &sourcev1.ExternalArtifact{},
	} {
		// The CRDs of an older Flux lack some kinds.
		gvk := sourcev1.GroupVersion.WithKind(kind)
		if _, err := home.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version); err == nil {
			r.sources[gvk] = object
		}
	}
	return r
}

func (r *reader) Get(
	ctx context.Context,
	key client.ObjectKey,
	object client.Object,
	options ...client.GetOption,
) error {
	gvk, err := r.GroupVersionKindFor(object)
	cached := err == nil && (gvk.Kind == helmv2.HelmReleaseKind || r.sources[gvk] != nil)
	from := client.Reader(r.Client)
	if cached && r.watches(key.Namespace) {
		from = r.cache
	}
	return r.fields.CheckingSources(from).Get(ctx, key, object, options...)
}

// shared returns a reader whose HelmReleases may be the cache's own, which must not be changed.
// A walk along dependsOn reads every ancestor, and would spend most of its time on copies.
func (r *reader) shared() client.Reader { return sharedReader{r} }

type sharedReader struct{ *reader }

func (r sharedReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if _, isRelease := into.(*helmv2.HelmRelease); isRelease && r.watches(key.Namespace) {
		return r.cache.Get(ctx, key, into, client.UnsafeDisableDeepCopy)
	}
	return r.reader.Get(ctx, key, into)
}

func (r *reader) watches(namespace string) bool { return r.namespace == "" || r.namespace == namespace }
