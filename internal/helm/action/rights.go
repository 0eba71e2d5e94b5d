package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmrelease "helm.sh/helm/v3/pkg/release"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// maxLacking is how many missing permissions a message names.
const maxLacking = 5

// CheckTarget refuses a release that is, or has its records, where its identity must not go.
func (r Release) CheckTarget() error {
	return r.Policy.CheckRelease(r.Object, r.Target.Namespace, r.Target.StorageNamespace)
}

// CheckUninstall refuses an uninstall that a confined release could do only in part.
func (r Release) CheckUninstall(ctx context.Context, history decide.History) error {
	if !r.Policy.Confines(r.Object) {
		return nil
	}
	from, err := r.footprint(ctx, history, 0)
	if err != nil {
		return err
	}
	hooks := slices.DeleteFunc(from.hooks, func(hook *unstructured.Unstructured) bool {
		return r.Object.GetUninstall().DisableHooks ||
			!strings.Contains(hook.GetAnnotations()[helmrelease.HookAnnotation], "-delete")
	})
	return r.checkRights(ctx, hooks, from.objects)
}

// checkCRDs refuses a chart's folder crds to a confined release, which can't even see whether they are installed.
func (r Release) checkCRDs(crds []*unstructured.Unstructured) error {
	crds = slices.DeleteFunc(slices.Clone(crds), func(object *unstructured.Unstructured) bool {
		return object.GetNamespace() == r.Object.Namespace
	})
	if len(crds) == 0 || !r.Policy.Confines(r.Object) {
		return nil
	}
	return fmt.Errorf(
		"if the chart's CRDs are installed, set spec.install.crds and spec.upgrade.crds to %s. Otherwise: %w",
		helmv2.Skip, r.Policy.Confined(r.Object, "write "+kube.RefOf(crds[0]).String()))
}

// checkRights refuses, before anything is written, an action for which a confined release lacks a permission.
// Such a refusal uses up no retry, so the release goes on by itself once its namespace is trusted.
func (r Release) checkRights(ctx context.Context, written, had []*unstructured.Unstructured) error {
	if !r.Policy.Confines(r.Object) {
		return nil
	}
	var lacking []string
	allowed := map[schema.GroupKind]bool{}
	check := func(actionType string, object *unstructured.Unstructured) error {
		ok, err := r.mayManage(ctx, object, allowed)
		if entry := actionType + " " + kube.RefOf(object).String(); !ok && !slices.Contains(lacking, entry) {
			lacking = append(lacking, entry)
		}
		return err
	}
	for _, object := range written {
		if err := check("write", object); err != nil {
			return err
		}
	}
	remaining := kube.IDsOf(written)
	for _, object := range had {
		if !remaining[kube.IDOf(object)] {
			if err := check("delete", object); err != nil {
				return err
			}
		}
	}
	if len(lacking) == 0 {
		return r.checkGrants(ctx, written)
	}
	if more := len(lacking) - maxLacking; more > 0 {
		lacking = append(lacking[:maxLacking], fmt.Sprintf("or change %d more objects", more))
	}
	return r.Policy.Confined(r.Object, strings.Join(lacking, ", "))
}

// mayManage asks once for each kind, and notes the answer in allowed.
func (r Release) mayManage(
	ctx context.Context, object *unstructured.Unstructured, allowed map[schema.GroupKind]bool,
) (bool, error) {
	kind := kube.IDOf(object).GroupKind
	if object.GetNamespace() != r.Object.Namespace {
		return false, nil
	} else if answer, asked := allowed[kind]; asked {
		return answer, nil
	}
	mapping, err := r.Cluster.Mapper.RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		// No permission would help. The pre-flight says that the kind is not served.
		return true, nil
	} else if err != nil {
		return false, err
	}
	allowed[kind], err = r.Cluster.Allows(ctx, authorizationv1.ResourceAttributes{
		Verb: "create", Group: kind.Group, Resource: mapping.Resource.Resource, Namespace: r.Object.Namespace,
	})
	return allowed[kind], err
}

// checkGrants refuses a Role or a RoleBinding that would grant more than the release holds.
// Only the API server can tell that, and it tells a dry run before it looks whether the object exists.
func (r Release) checkGrants(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if object.GroupVersionKind().Group != rbacv1.GroupName {
			continue
		}
		err := r.Cluster.Client.Create(ctx, object.DeepCopy(), client.DryRunAll)
		if apierrors.IsForbidden(err) && !apply.IsOutage(err) {
			// The connection has added the fixes to the server's message.
			return failure.Stall(failure.AccessDenied, "%w", err)
		}
	}
	return nil
}
