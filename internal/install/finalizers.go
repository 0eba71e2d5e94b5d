package install

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
)

var setKind = v1alpha1.GroupVersion.WithKind(v1alpha1.HelmReleaseSetKind)

// free takes helmrun's finalizers off HelmReleases and their sets, and returns the objects that had one.
// HelmReleases go first: a set that is being deleted takes them along, and they must not hang.
func (r removal) free(ctx context.Context, dryRun bool) ([]string, error) {
	if err := r.listReleases(ctx); err != nil {
		return nil, err
	}
	sets, err := r.List(ctx, setKind)
	if err != nil {
		return nil, err
	}
	var objects []client.Object
	for i := range r.Releases {
		objects = append(objects, &r.Releases[i])
	}
	for i := range sets {
		objects = append(objects, &sets[i])
	}
	freed := []string{}
	for _, object := range objects {
		if len(r.remaining(object)) == len(object.GetFinalizers()) {
			continue
		}
		_, isSet := object.(*unstructured.Unstructured)
		subject := fmt.Sprintf("%s %s", helmv2.HelmReleaseKind, client.ObjectKeyFromObject(object))
		if isSet {
			subject = fmt.Sprintf("%s %s", setKind.Kind, client.ObjectKeyFromObject(object))
		}
		if freed = append(freed, subject); dryRun {
			if object.GetDeletionTimestamp() != nil {
				r.log.Warnf(
					"%s is being deleted. Unless the controller finishes that first, what it has deployed stays",
					subject,
				)
			}
			continue
		} else if err := r.dropFinalizers(ctx, object); err != nil {
			return nil, fmt.Errorf("removing the finalizer of %s: %w", subject, err)
		} else if object.GetDeletionTimestamp() != nil {
			r.log.Warnf(
				"%s was being deleted, and what it had deployed stays. To list such releases: helmrun cleanup",
				subject,
			)
		}
	}
	return freed, nil
}

func (r removal) dropFinalizers(ctx context.Context, object client.Object) error {
	stale := false
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if stale {
			if err := r.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
		}
		stale = true
		patch := client.MergeFromWithOptions(
			object.DeepCopyObject().(client.Object),
			client.MergeFromWithOptimisticLock{},
		)
		object.SetFinalizers(r.remaining(object))
		return r.Client.Patch(ctx, object, patch)
	}))
}

// warnOfStopped says which finalizers wait on a controller that is not running.
func (r removal) warnOfStopped() {
	for _, other := range r.Others {
		var held []string
		for i := range r.Releases {
			if hr := &r.Releases[i]; other.Stopped() && other.Scope.Has(hr) &&
				slices.Contains(hr.Finalizers, names.Finalizer) {
				held = append(held, hr.Namespace+"/"+hr.Name)
			}
		}
		if len(held) > 0 {
			r.log.Warnf(
				"%s is scaled to zero, and the finalizer of %s is left for it, so deleting those would hang. "+
					"Start it, or delete it and run this again",
				other, Some(held),
			)
		}
	}
}

// remaining returns the finalizers that an object keeps.
func (r removal) remaining(object client.Object) []string {
	hr, isRelease := object.(*helmv2.HelmRelease)
	var flux bool
	for _, other := range r.Others {
		if other.Scope.Has(object) && !other.Flux {
			return object.GetFinalizers()
		}
		flux = flux || other.Scope.Has(object)
	}
	// Flux's finalizer goes only where it is known to be ours: Flux may run where it can't be seen.
	shared := isRelease && !flux && (r.Own != nil && r.Own.Scope.Has(hr) || r.Own == nil && servedBefore(hr))
	return slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(finalizer string) bool {
		domain, _, _ := strings.Cut(finalizer, "/")
		return shared && finalizer == names.Finalizer || strings.HasSuffix("."+domain, "."+setKind.Group)
	})
}

// servedBefore says that helmrun, and not Flux, was the last to write hr's status or finalizer.
// It is all there is to go by without a controller.
// Other writes don't count: the command makes those to Flux's releases too.
func servedBefore(hr *helmv2.HelmRelease) bool {
	last := metav1.ManagedFieldsEntry{Time: &metav1.Time{}}
	for _, entry := range hr.ManagedFields {
		serving := entry.Subresource == "status" ||
			entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(names.Finalizer))
		if serving && (entry.Manager == names.FieldManager || entry.Manager == "helm-controller") &&
			entry.Time != nil &&
			!entry.Time.Before(last.Time) {
			last = entry
		}
	}
	return last.Manager == names.FieldManager
}
