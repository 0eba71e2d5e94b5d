package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// parallelLookups bounds the requests in flight.
const parallelLookups = 16

// ErrUnreadable is in the error for an object that might be taken over, and can't be looked at.
var ErrUnreadable = errors.New("can't be read, to find out whether it belongs to another release")

// admit checks a revision that is about to be stored, and notes in it what it takes over.
func (s *session) admit(ctx context.Context, record *helmrelease.Release, crds []*unstructured.Unstructured) error {
	next, err := s.contentsOf(record, crds)
	if err != nil {
		return err
	}
	s.client.next = next
	objects, action := next.objects, s.client.how.labels.Action
	if err := s.checkNamespaces(record, objects); err != nil {
		return err
	}
	if action == decide.Upgrade {
		// The render step has checked this too, but not under the lock, and not on the manifest that is applied.
		what := removal{from: s.client.footprint, next: next}
		if err := s.judge(ctx, what).CheckUpgrade(ctx); err != nil {
			return err
		}
	}
	adopted, err := s.takeovers(ctx, action, objects, s.client.footprint)
	noteAdopted(record, adopted)
	return err
}

var takeOwnership = failure.Hint{
	Text:     "Remove the object, or turn off disableTakeOwnership to adopt it",
	TaskText: "Remove the object, or set take-ownership to adopt it",
}

// takeovers returns the inventory IDs of the objects that exist and that the release did not make.
// It fails if one belongs to another release. What the release has shared before, as under Flux, is no takeover.
func (r Release) takeovers(
	ctx context.Context, action decide.ActionType, objects []*unstructured.Unstructured, from footprint,
) ([]string, error) {
	takesAny := action == decide.Rollback || action == decide.Install && !r.Object.GetInstall().DisableTakeOwnership ||
		action == decide.Upgrade && !r.Object.GetUpgrade().DisableTakeOwnership
	attempted := kube.IDsOf(from.objects)
	adopted := make([]string, len(objects))
	refusals := make([]error, len(objects))
	var group errgroup.Group
	group.SetLimit(parallelLookups)
	for i, object := range objects {
		id := kube.IDOf(object)
		if from.adopted[inventoryID(object)] {
			adopted[i] = inventoryID(object)
		}
		if from.deployed[id] {
			continue
		}
		group.Go(func() error {
			live, err := r.Cluster.Live(ctx, kube.RefOf(object))
			if err != nil {
				refusals[i] = fmt.Errorf("%s %w: %w", kube.RefOf(object), ErrUnreadable, err)
			} else if live != nil {
				marked := ownership.Release(live) == r.Target.Key()
				refusals[i] = r.checkOwner(ctx, live)
				if refusals[i] == nil && !takesAny && !marked && !r.isOwnHook(live, from) {
					refusals[i] = fmt.Errorf("%s exists, and has invalid ownership metadata for release %s. %s",
						kube.RefOf(live), r.Target, r.Audience.Advise(takeOwnership))
				}
				if !attempted[id] || !marked {
					adopted[i] = inventoryID(object)
				}
			}
			return nil
		})
	}
	_ = group.Wait()
	if refusals = slices.DeleteFunc(refusals, func(err error) bool { return err == nil }); len(refusals) > 1 {
		return nil, fmt.Errorf("%w (and %d more objects)", refusals[0], len(refusals)-1)
	}
	return slices.DeleteFunc(adopted, func(id string) bool { return id == "" }), errors.Join(refusals...)
}

// checkOwner fails if a live object belongs to another HelmRelease, or to another Helm release that is installed.
func (r Release) checkOwner(ctx context.Context, live *unstructured.Unstructured) error {
	const fix = "Give it another name in one of the two, or remove it from one"
	ref := kube.RefOf(live)
	switch owner, err := r.ownerOf(ctx, live); {
	case err != nil:
		return fmt.Errorf("finding out whether %s belongs to another HelmRelease: %w", ref, err)
	case owner != "":
		return fmt.Errorf("%s belongs to HelmRelease %s. %s", ref, owner, fix)
	}
	switch held, err := r.heldByMarkedRelease(ctx, live); {
	case err != nil:
		return fmt.Errorf("%s is marked as an object of Helm release %s, whose records can't be read: %w. "+
			"If that release has let it go, remove its annotation %s",
			ref, ownership.Release(live), err, ownership.ReleaseNameAnnotation)
	case held:
		return fmt.Errorf("%s belongs to Helm release %s. %s", ref, ownership.Release(live), fix)
	}
	return nil
}

// heldByMarkedRelease says whether an object is marked with another Helm release that is installed and still has it.
func (r Release) heldByMarkedRelease(ctx context.Context, live *unstructured.Unstructured) (bool, error) {
	marked := ownership.Release(live)
	if !ownership.Foreign(live, r.Target.Key()) || marked.Namespace == "" || protect.IsLabelled(live) {
		return false, nil
	}
	other := Release{Cluster: r.Cluster, Object: r.Object}
	other.Target = releaseref.Target{Name: marked.Name, Namespace: marked.Namespace, StorageNamespace: marked.Namespace}
	history, err := other.Revisions(ctx)
	if err != nil {
		return false, err
	}
	theirs, err := other.footprint(ctx, history, 0)
	return kube.IDsOf(theirs.objects)[kube.IDOf(live)], err
}

// ownerOf returns the other HelmRelease whose release has the object, if there is one. Marks alone prove nothing:
// operators copy them, and they stay on an object that a release has let go.
func (r Release) ownerOf(ctx context.Context, live *unstructured.Unstructured) (string, error) {
	namespace, marked, id := ownership.Origin(live).Namespace, ownership.Release(live), inventoryID(live)
	if r.Peers == nil || marked.Name == "" || ownership.From(live, r.Object) {
		return "", nil
	}
	var list helmv2.HelmReleaseList
	err := r.Peers.List(ctx, &list, client.InNamespace(namespace))
	if kube.Missing(err) ||
		apierrors.IsForbidden(err) && (namespace == "" || !ownership.Foreign(live, r.Target.Key())) {
		// Nothing says that a HelmRelease with another release has it.
		return "", nil
	} else if err != nil {
		return "", err
	}
	for i := range list.Items {
		other := &list.Items[i]
		// An adopted release has no origin labels until its next upgrade.
		target, _ := releaseref.RecordedTarget(other)
		adopted := target.Key() == marked && r.sameCluster(other)
		// A HelmRelease that names these very records has handed them over, or decide.Next would have refused.
		if !ownership.From(live, other) && !adopted || target.SharesRecords(r.Target) ||
			client.ObjectKeyFromObject(other) == client.ObjectKeyFromObject(r.Object) {
			continue
		}
		// A run that is under way has not listed its objects yet.
		inventory := other.Status.Inventory
		if inventory == nil || status.LastRun(other).Phase.Open() ||
			slices.ContainsFunc(inventory.Entries, func(e helmv2.ResourceRef) bool { return e.ID == id }) {
			return client.ObjectKeyFromObject(other).String(), nil
		}
	}
	return "", nil
}

func (r Release) sameCluster(other *helmv2.HelmRelease) bool {
	ours := r.Object.Spec.KubeConfig
	return equality.Semantic.DeepEqual(ours, other.Spec.KubeConfig) &&
		(ours == nil || other.Namespace == r.Object.Namespace)
}

func inventoryID(object *unstructured.Unstructured) string {
	gvk := object.GroupVersionKind()
	// As in Flux, the colons of RBAC names are written as two underscores.
	return strings.Join(
		[]string{object.GetNamespace(), strings.ReplaceAll(object.GetName(), ":", "__"), gvk.Group, gvk.Kind},
		"_",
	)
}

// otherHolder names the other release that has a live object, or has taken it over, or returns "".
func (r Release) otherHolder(ctx context.Context, live *unstructured.Unstructured) (string, error) {
	switch {
	case ownership.Foreign(live, r.Target.Key()):
		return "release " + ownership.Release(live).String(), nil
	case ownership.Origin(live).Name == "":
		return "", nil
	}
	// Two releases of one name may be stored in two namespaces. Helm's marks don't tell those apart.
	owner, err := r.ownerOf(ctx, live)
	if owner != "" {
		owner = "HelmRelease " + owner
	}
	return owner, err
}
