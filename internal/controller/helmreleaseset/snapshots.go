package helmreleaseset

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset"
)

// snapshotAccount is the chart's ServiceAccount that may create and delete ConfigMaps and Secrets, and nothing else.
const snapshotAccount = "helmrun-snapshots"

// newSnapshotWriter impersonates snapshotAccount, as the controller's own ServiceAccount may write no Secret.
// A controller that runs with a user's credentials writes as that user.
func newSnapshotWriter(home *kube.Cluster, namespace string) (client.Writer, error) {
	if _, isServiceAccount := home.Account(); !isServiceAccount {
		return home.Client, nil
	}
	user := kube.AccountUser(types.NamespacedName{Namespace: namespace, Name: snapshotAccount})
	writer, err := home.With(func(config *rest.Config) {
		config.Impersonate = rest.ImpersonationConfig{UserName: user}
	})
	if err != nil {
		return nil, err
	}
	return writer.Client, nil
}

// snapshots makes one set's immutable copies of the ConfigMaps and Secrets that its valuesFrom names.
type snapshots struct {
	cache, live client.Reader
	writer      client.Writer
	// contents holds a content for each releaseset.ValuesObject that was looked at. Event handlers read its keys.
	contents sync.Map
	// known has the names of each source's snapshots.
	known map[string][]string
}

// content stands for an object's data, so that no Secret is kept in memory. Its digests are never stored or shown.
type content struct {
	// resourceVersion is empty for an object that does not exist.
	resourceVersion string
	digests         map[string][sha256.Size]byte
}

func (c *Controller) newSnapshots() *snapshots {
	return &snapshots{cache: c.cache, live: c.Home.Client, writer: c.snapshotWriter, known: map[string][]string{}}
}

func (s *snapshots) watches(object releaseset.ValuesObject) bool {
	_, watched := s.contents.Load(object)
	return watched
}

// remember makes a revision's snapshots candidates for reuse. A label alone does not make an object one: whoever may
// create a Secret could then test guesses at another's content.
func (s *snapshots) remember(snapshots v1alpha1.Snapshots) {
	for source, name := range snapshots {
		if i, found := slices.BinarySearch(s.known[source], name); !found && name != "" {
			s.known[source] = slices.Insert(s.known[source], i, name)
		}
	}
}

// forget drops all that is known of a snapshot that has been deleted.
func (s *snapshots) forget(snapshot releaseset.ValuesObject) {
	s.contents.Delete(snapshot)
	for source, known := range s.known {
		s.known[source] = slices.DeleteFunc(known, func(name string) bool { return name == snapshot.Name })
	}
}

// take returns a snapshot of each source, or nil if there is no source. It reuses those that have the same content.
func (s *snapshots) take(
	ctx context.Context, set *v1alpha1.HelmReleaseSet, sources []releaseset.ValuesSource,
) (v1alpha1.Snapshots, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	// Nothing is copied until all that is required is there.
	contents := make([]content, len(sources))
	for i, source := range sources {
		var err error
		if contents[i], err = s.contentOf(ctx, set.Namespace, source.ValuesObject); err != nil {
			return nil, err
		}
		if err := checkRequired(set.Namespace, source, contents[i]); err != nil {
			return nil, err
		}
	}
	taken := v1alpha1.Snapshots{}
	for i, source := range sources {
		name, err := s.takeOne(ctx, set, source, contents[i])
		if err != nil {
			return nil, err
		}
		taken[source.String()] = name
	}
	return taken, nil
}

// missingError is a required object or key that does not exist.
type missingError struct{ error }

func checkRequired(namespace string, source releaseset.ValuesSource, found content) error {
	for _, key := range source.Required {
		if found.resourceVersion == "" {
			return missingError{fmt.Errorf("valuesFrom names %s %s/%s, which was not found: "+
				"create it, or set optional: true",
				source.Kind, namespace, source.Name)}
		}
		if _, has := found.digests[key]; !has {
			return missingError{fmt.Errorf("valuesFrom names key %q of %s %s/%s, which was not found: "+
				"add it, correct valuesKey, or set optional: true", key, source.Kind, namespace, source.Name)}
		}
	}
	return nil
}

func (s *snapshots) takeOne(
	ctx context.Context, set *v1alpha1.HelmReleaseSet, source releaseset.ValuesSource, found content,
) (string, error) {
	wanted := onlyKeys(found.digests, source.Keys)
	if len(wanted) == 0 {
		return "", nil
	}
	for _, name := range s.known[source.String()] {
		candidate, err := s.contentOf(ctx, set.Namespace, releaseset.ValuesObject{Kind: source.Kind, Name: name})
		if err != nil || maps.Equal(candidate.digests, wanted) {
			return name, err
		}
	}
	data, version, err := s.read(ctx, set.Namespace, source.ValuesObject)
	if err != nil {
		return "", err
	}
	if version != found.resourceVersion {
		return "", errStaleCache
	}
	snapshot := newSnapshot(set, source.ValuesObject, onlyKeys(data, source.Keys))
	if err := s.writer.Create(ctx, snapshot, client.FieldOwner(names.FieldManager)); err != nil {
		return "", fmt.Errorf("the snapshot of %s %s/%s can't be created: %w",
			source.Kind, set.Namespace, source.Name, err)
	}
	s.remember(v1alpha1.Snapshots{source.String(): snapshot.GetName()})
	return snapshot.GetName(), nil
}

func onlyKeys[V any](data map[string]V, keys []string) map[string]V {
	kept := maps.Clone(data)
	maps.DeleteFunc(kept, func(key string, _ V) bool { return !slices.Contains(keys, key) })
	return kept
}

// contentOf asks the API server only if the cache, which has metadata, shows another version than the last one read.
func (s *snapshots) contentOf(ctx context.Context, namespace string, object releaseset.ValuesObject) (content, error) {
	// Watched first, so that no change after the read is missed.
	stored, _ := s.contents.LoadOrStore(object, content{})
	cached := metadataOf(namespace, object)
	if err := s.cache.Get(ctx, client.ObjectKeyFromObject(cached), cached); client.IgnoreNotFound(err) != nil {
		return content{}, err
	}
	if last := stored.(content); last.digests != nil && last.resourceVersion == cached.ResourceVersion {
		return last, nil
	}
	data, version, err := s.read(ctx, namespace, object)
	if err != nil {
		return content{}, err
	}
	found := content{resourceVersion: version, digests: make(map[string][sha256.Size]byte, len(data))}
	for key, value := range data {
		found.digests[key] = sha256.Sum256(value)
	}
	s.contents.Store(object, found)
	return found, nil
}

// read returns an object's data and its resourceVersion, which is empty if there is no such object.
func (s *snapshots) read(
	ctx context.Context, namespace string, object releaseset.ValuesObject,
) (data map[string][]byte, version string, err error) {
	key := client.ObjectKey{Namespace: namespace, Name: object.Name}
	if object.Kind == releaseset.SecretKind {
		var secret corev1.Secret
		err = s.live.Get(ctx, key, &secret)
		data, version = secret.Data, secret.ResourceVersion
	} else {
		var configMap corev1.ConfigMap
		err = s.live.Get(ctx, key, &configMap)
		data, version = map[string][]byte{}, configMap.ResourceVersion
		for name, text := range configMap.Data {
			data[name] = []byte(text)
		}
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, "", fmt.Errorf("reading %s %s: %w", object.Kind, key, err)
	}
	return data, version, nil
}

func metadataOf(namespace string, object releaseset.ValuesObject) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: corev1.SchemeGroupVersion.String(), Kind: object.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: object.Name},
	}
}

// newSnapshot returns an object of the source's own kind. Its name is random, so it tells nothing of the content.
func newSnapshot(set *v1alpha1.HelmReleaseSet, source releaseset.ValuesObject, data map[string][]byte) client.Object {
	owner := releaseset.OwnerReference(set)
	// That would take the right to update the set's finalizers.
	owner.BlockOwnerDeletion = nil
	metadata := metav1.ObjectMeta{
		Namespace:       set.Namespace,
		Name:            names.LabelValue(set.Name) + "-values-" + randomID(),
		Labels:          snapshotLabels(set),
		Annotations:     map[string]string{v1alpha1.SnapshotOfAnnotation: source.Name},
		OwnerReferences: []metav1.OwnerReference{owner},
	}
	if source.Kind == releaseset.SecretKind {
		return &corev1.Secret{ObjectMeta: metadata, Immutable: new(true), Data: data}
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metadata, Immutable: new(true), Data: map[string]string{}}
	for key, value := range data {
		configMap.Data[key] = string(value)
	}
	return configMap
}

func snapshotLabels(set *v1alpha1.HelmReleaseSet) map[string]string {
	return map[string]string{v1alpha1.SetLabel: names.LabelValue(set.Name), v1alpha1.SnapshotLabel: "true"}
}

// randomID returns 12 hex digits, the form of a revision's ID.
func randomID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}
