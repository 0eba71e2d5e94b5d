// Package gc finds what helmrun has left behind: finished runs, and releases whose HelmRelease is gone.
// Whatever is in doubt stays.
package gc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// ErrNoCRD means that HelmReleases can't be looked up, so that every release would seem to be an orphan.
var ErrNoCRD = errors.New("this cluster does not serve HelmReleases, so nothing can be known to be an orphan. " +
	"Install their CRD, or choose another cluster. What another cluster has deployed here is removed with " +
	"helm uninstall")

// Shard returns the mark of the controller that has this selector. It is "" for one that takes every HelmRelease.
func Shard(selector labels.Selector) string { return decide.ShortDigest(selector.String()) }

// Orphan is a Helm release that was made for a HelmRelease, and that none names now.
type Orphan struct {
	Target releaseref.Target
	// Last is its newest revision.
	Last decide.Revision
	// Why says what became of its HelmRelease.
	Why string
	// Doubt says why it must be left alone. Only a release with none is an orphan.
	Doubt string
	// inUse has the HelmRelease of each entry in this cluster's inventories.
	inUse map[string]string
}

// Owner returns what is known of the HelmRelease that the release was made for.
func (s Orphan) Owner() *helmv2.HelmRelease {
	recorded := s.Last.Labels
	return &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: recorded.Owner.Namespace,
			Name:      recorded.Owner.Name,
			UID:       types.UID(recorded.OwnerUID),
		},
	}
}

// Cleaner finds and removes the orphans of one shard.
type Cleaner struct {
	Home *kube.Cluster
	// Selector and WatchNamespace are the controller's.
	Selector       labels.Selector
	WatchNamespace string
	// Policy says what holds data, and where that may be deleted.
	Policy policy.Policy
	// Locks tells the lock of a live run from that of a dead one.
	Locks *lease.Observer
}

// FindOrphans returns the suspected orphans that are stored in a namespace, or in any for "".
// It reads no record's content.
// What it finds in a cache is only a suspicion, for Confirm to check.
func (c Cleaner) FindOrphans(ctx context.Context, from client.Reader, namespace string) ([]Orphan, error) {
	return c.findCandidates(ctx, from, namespace, client.MatchingLabels{"owner": "helm"})
}

// Confirm asks the API server about one release. It returns nil if that is not suspected, or is gone.
func (c Cleaner) Confirm(ctx context.Context, target releaseref.Target) (*Orphan, error) {
	orphans, err := c.findCandidates(
		ctx,
		c.Home.Client,
		target.StorageNamespace,
		client.MatchingLabels{"owner": "helm", "name": target.Name},
	)
	if len(orphans) == 0 {
		return nil, err
	}
	return &orphans[0], nil
}

func (c Cleaner) findCandidates(
	ctx context.Context,
	from client.Reader,
	namespace string,
	which client.MatchingLabels,
) ([]Orphan, error) {
	// Records first: a HelmRelease is there before its records are, and so can't be missed.
	marked, err := markedReleases(ctx, from, namespace, which)
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	var list helmv2.HelmReleaseList
	// Those of every namespace and shard, as any may name the release.
	switch err := from.List(ctx, &list, client.UnsafeDisableDeepCopy); {
	case kube.Missing(err):
		return nil, ErrNoCRD
	case err != nil:
		return nil, fmt.Errorf("listing the HelmReleases of every namespace, of which any may name a release: %w", err)
	}
	owners := map[types.NamespacedName]*helmv2.HelmRelease{}
	for i := range list.Items {
		hr := &list.Items[i]
		owners[decide.OwnerLabels(hr).Owner] = hr
		recorded, _ := releaseref.RecordedTarget(hr)
		delete(marked, recordsOf(releaseref.TargetOf(hr)))
		delete(marked, recordsOf(recorded))
	}
	if len(marked) == 0 {
		return nil, nil
	}
	cluster, err := c.Home.ID(ctx)
	if err != nil {
		return nil, err
	}
	orphans := slices.SortedFunc(maps.Values(marked), func(a, b Orphan) int {
		return cmp.Or(
			cmp.Compare(a.Target.StorageNamespace, b.Target.StorageNamespace),
			cmp.Compare(a.Target.Name, b.Target.Name),
		)
	})
	inUse := inventories(list.Items)
	for i := range orphans {
		orphan := &orphans[i]
		orphan.inUse = inUse
		owner := owners[orphan.Last.Labels.Owner]
		orphan.Why = whyOrphaned(*orphan, owner)
		orphan.Doubt = cmp.Or(orphan.Doubt, c.doubtOfRecord(orphan.Last, cluster), c.doubtOfOwner(*orphan, owner))
	}
	return orphans, nil
}

func inventories(releases []helmv2.HelmRelease) map[string]string {
	inUse := map[string]string{}
	for i := range releases {
		if hr := &releases[i]; hr.Spec.KubeConfig == nil && hr.Status.Inventory != nil {
			name := client.ObjectKeyFromObject(hr).String()
			for _, entry := range hr.Status.Inventory.Entries {
				inUse[entry.ID] = name
			}
		}
	}
	return inUse
}

func recordsOf(target releaseref.Target) types.NamespacedName {
	return types.NamespacedName{Namespace: target.StorageNamespace, Name: target.Name}
}

// markedReleases returns the installed releases whose newest record names a HelmRelease in a cluster.
// Those of a catalog Task or of helmrun apply never had one, and their records' labels have no UID.
func markedReleases(
	ctx context.Context,
	from client.Reader,
	namespace string,
	which client.MatchingLabels,
) (map[types.NamespacedName]Orphan, error) {
	records := &metav1.PartialObjectMetadataList{}
	records.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := from.List(ctx, records, client.InNamespace(namespace), which, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing Helm's records: %w", err)
	}
	marked := map[types.NamespacedName]Orphan{}
	for i := range records.Items {
		record := &records.Items[i]
		key := types.NamespacedName{Namespace: record.Namespace, Name: record.Labels["name"]}
		orphan := marked[key]
		if number, err := strconv.Atoi(record.Labels["version"]); err != nil || number < 1 {
			orphan.Doubt = fmt.Sprintf("the label version of Secret %s is not a revision's number", record.Name)
		} else if number > orphan.Last.Number {
			orphan.Last = decide.Revision{
				Number: number,
				State:  decide.State(record.Labels["status"]),
				Labels: decide.ParseLabels(record.Labels),
			}
			orphan.Target = releaseref.Target{
				Name:             key.Name,
				Namespace:        orphan.Last.Labels.Namespace,
				StorageNamespace: key.Namespace,
			}
		}
		marked[key] = orphan
	}
	maps.DeleteFunc(marked, func(_ types.NamespacedName, orphan Orphan) bool {
		recorded := orphan.Last.Labels
		return recorded.OwnerUID == "" || recorded.Owner.Namespace == "" || recorded.Owner.Name == "" ||
			orphan.Last.State == decide.Uninstalled
	})
	return marked, nil
}

func whyOrphaned(orphan Orphan, owner *helmv2.HelmRelease) string {
	if owner == nil {
		return "its HelmRelease is gone"
	}
	now := releaseref.TargetOf(owner)
	if now.StorageNamespace != orphan.Target.StorageNamespace {
		return fmt.Sprintf("its HelmRelease now names release %s, stored in namespace %s", now, now.StorageNamespace)
	}
	return fmt.Sprintf("its HelmRelease now names release %s", now)
}

func (c Cleaner) doubtOfRecord(last decide.Revision, cluster string) string {
	switch recorded := last.Labels; {
	case !last.Labelled():
		return fmt.Sprintf("revision %d was made by someone else, such as the Helm CLI or Flux", last.Number)
	case recorded.Kept:
		return "it was left on purpose when its HelmRelease was deleted"
	case recorded.Cluster == "":
		return "its record does not say that its HelmRelease was in this cluster. " +
			"Another management cluster may have deployed it"
	case recorded.Cluster != cluster:
		return "its HelmRelease is in another management cluster, or this cluster was restored from a backup"
	case recorded.Shard != Shard(c.Selector) || c.WatchNamespace != "" && recorded.Owner.Namespace != c.WatchNamespace:
		return "it was deployed by another shard, with another --watch-label-selector or --watch-namespace"
	}
	return ""
}

func (c Cleaner) doubtOfOwner(orphan Orphan, owner *helmv2.HelmRelease) string {
	if owner == nil {
		return ""
	}
	switch now := releaseref.TargetOf(owner); {
	case !c.Selector.Matches(labels.Set(owner.Labels)):
		return "its HelmRelease has moved to another shard"
	case owner.Spec.Suspend:
		return "its HelmRelease is suspended"
	case decide.KeepsResources(owner):
		return "its HelmRelease has the annotation " + names.KeepResourcesAnnotation
	case now.Name == orphan.Target.Name && now.Namespace == orphan.Target.Namespace:
		return "only the storage namespace has changed, so its objects are still in use"
	}
	return ""
}
