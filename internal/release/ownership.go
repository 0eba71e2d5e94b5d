package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	helmkube "helm.sh/helm/v3/pkg/kube"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/marks"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/status"
)

// parallelLookups bounds the requests in flight.
const parallelLookups = 16

// refuseTakeover fails if a revision that is about to be stored has an object of another HelmRelease.
// What the release has shared before, as it may have under Flux, is no takeover.
func (r Release) refuseTakeover(ctx context.Context, record *helmrelease.Release, history plan.History) error {
	if r.Peers == nil {
		return nil
	}
	objects, err := r.objects(record)
	if err != nil {
		return err
	}
	if base := history.Base(); base.State == plan.Deployed {
		deployed, err := r.record(ctx, base.Number)
		if err != nil {
			return err
		}
		// A manifest that can't be read has nothing to excuse.
		had, _ := r.objects(deployed)
		ids := map[string]bool{}
		for _, object := range had {
			ids[inventoryID(object)] = true
		}
		objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return ids[inventoryID(object)] })
	}
	refusals := make([]error, len(objects))
	var group errgroup.Group
	group.SetLimit(parallelLookups)
	for i, object := range objects {
		group.Go(func() error {
			refusals[i] = r.checkOwner(ctx, object)
			return nil
		})
	}
	_ = group.Wait()
	if refusals = slices.DeleteFunc(refusals, func(err error) bool { return err == nil }); len(refusals) > 1 {
		return fmt.Errorf("%w (and %d more objects)", refusals[0], len(refusals)-1)
	}
	return errors.Join(refusals...)
}

func (r Release) checkOwner(ctx context.Context, object *unstructured.Unstructured) error {
	if object.GetName() == "" {
		return nil
	}
	ref := refsOfObjects([]*unstructured.Unstructured{object})[0]
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	err := r.Cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), live)
	if kube.Missing(err) {
		return nil
	}
	owner := ""
	if err == nil {
		owner, err = r.ownerOf(ctx, live)
	}
	switch {
	case err != nil:
		return fmt.Errorf("finding out whether %s belongs to another HelmRelease: %w", ref, err)
	case owner != "":
		return fmt.Errorf("%s belongs to HelmRelease %s. Give it another name in one of the two, or remove it from one", ref, owner)
	}
	return nil
}

// ownerOf returns the other HelmRelease whose release has the object, if there is one. Marks alone prove nothing:
// operators copy them, and they stay on an object that a release has let go.
func (r Release) ownerOf(ctx context.Context, live *unstructured.Unstructured) (string, error) {
	namespace, marked, id := marks.Origin(live).Namespace, marks.Release(live), inventoryID(live)
	if r.Peers == nil || marked.Name == "" || marks.From(live, r.Object) {
		return "", nil
	}
	var list helmv2.HelmReleaseList
	err := r.Peers.List(ctx, &list, client.InNamespace(namespace))
	if kube.Missing(err) || apierrors.IsForbidden(err) && (namespace == "" || !marks.Foreign(live, r.Target.Key())) {
		// Nothing says that a HelmRelease with another release has it.
		return "", nil
	} else if err != nil {
		return "", err
	}
	for i := range list.Items {
		other := &list.Items[i]
		// An adopted release has no origin labels until its next upgrade.
		target, _ := plan.RecordedTarget(other)
		adopted := target.Key() == marked && r.sameCluster(other)
		// A HelmRelease that names these very records has handed them over, or plan.Next would have refused.
		if !marks.From(live, other) && !adopted || target.SharesRecords(r.Target) || client.ObjectKeyFromObject(other) == client.ObjectKeyFromObject(r.Object) {
			continue
		}
		// A run that is under way has not listed its objects yet.
		inventory := other.Status.Inventory
		if inventory == nil || status.LastRun(other).Phase.Open() || slices.ContainsFunc(inventory.Entries, func(e helmv2.ResourceRef) bool { return e.ID == id }) {
			return client.ObjectKeyFromObject(other).String(), nil
		}
	}
	return "", nil
}

func (r Release) sameCluster(other *helmv2.HelmRelease) bool {
	ours := r.Object.Spec.KubeConfig
	return equality.Semantic.DeepEqual(ours, other.Spec.KubeConfig) && (ours == nil || other.Namespace == r.Object.Namespace)
}

func inventoryID(object *unstructured.Unstructured) string {
	gvk := object.GroupVersionKind()
	// As in Flux, the colons of RBAC names are written as two underscores.
	return strings.Join([]string{object.GetNamespace(), strings.ReplaceAll(object.GetName(), ":", "__"), gvk.Group, gvk.Kind}, "_")
}

// withoutForeign leaves out of a removal the objects that another release has, or has taken over.
// One that can't be looked at is left out too, and named in the error.
func (c *kubeClient) withoutForeign(resources helmkube.ResourceList) (helmkube.ResourceList, error) {
	var errs []error
	ours := resources.Filter(func(info *resource.Info) bool {
		holder, err := c.otherHolder(info)
		if name := info.Mapping.GroupVersionKind.Kind + " " + info.Name; err != nil {
			errs = append(errs, fmt.Errorf("finding out whether %s belongs to another release: %w", name, err))
		} else if holder != "" {
			c.release.Log.Infof("kept", "%s, which %s has now", name, holder)
		}
		return holder == "" && err == nil
	})
	return ours, errors.Join(errs...)
}

func (c *kubeClient) otherHolder(info *resource.Info) (string, error) {
	if info.Name == "" {
		return "", nil
	}
	found, err := resource.NewHelper(info.Client, info.Mapping).Get(info.Namespace, info.Name)
	live, ok := found.(*unstructured.Unstructured)
	switch {
	case err != nil || !ok:
		return "", client.IgnoreNotFound(err)
	case marks.Foreign(live, c.release.Target.Key()):
		return "release " + marks.Release(live).String(), nil
	case marks.Origin(live).Name == "":
		return "", nil
	}
	// Two releases of one name may be stored in two namespaces. Helm's marks don't tell those apart.
	owner, err := c.release.ownerOf(c.ctx, live)
	if owner != "" {
		owner = "HelmRelease " + owner
	}
	return owner, err
}
