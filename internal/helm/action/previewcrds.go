package action

import (
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// CRDPolicy returns what an install or an upgrade does with a chart's crds/.
func CRDPolicy(hr *helmv2.HelmRelease, actionType decide.ActionType) helmv2.CRDsPolicy {
	if actionType == decide.Install {
		return installCRDs(hr.GetInstall())
	}
	return hr.GetUpgrade().CRDs
}

// CRDsToApply returns each CRD once, as a policy leaves it if several subcharts have it.
func CRDsToApply(crds []*unstructured.Unstructured, policy helmv2.CRDsPolicy) []*unstructured.Unstructured {
	var distinct []*unstructured.Unstructured
	for _, crd := range crds {
		at := slices.IndexFunc(distinct, func(other *unstructured.Unstructured) bool {
			return kube.IDOf(other) == kube.IDOf(crd)
		})
		if at < 0 {
			distinct = append(distinct, crd)
		} else if ReplacesCRD(policy, crd) {
			distinct[at] = crd
		}
	}
	return distinct
}

// PreviewCRDs returns what a policy would do to the cluster with the CRDs of a chart's crds/.
func (r Release) PreviewCRDs(
	ctx context.Context, crds []*unstructured.Unstructured, policy helmv2.CRDsPolicy,
) ([]diff.Change, error) {
	if policy == helmv2.Skip {
		return nil, nil
	}
	var before, after []*unstructured.Unstructured
	var unread []diff.Change
	for _, crd := range CRDsToApply(crds, policy) {
		crd = crd.DeepCopy()
		r.place([]*unstructured.Unstructured{crd}, r.Target.Namespace)
		crd.SetLabels(labels.Merge(crd.GetLabels(), labels.Set{
			names.OriginNamespaceLabel: r.Object.Namespace, names.OriginNameLabel: names.LabelValue(r.Object.Name),
		}))
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(crd.GroupVersionKind())
		err := r.Cluster.Client.Get(ctx, client.ObjectKeyFromObject(crd), live)
		forbidden := apierrors.IsForbidden(err)
		switch {
		case kube.Missing(err), forbidden && !r.servesKindOf(crd):
			after = append(after, crd)
		case err != nil && !forbidden:
			return nil, fmt.Errorf("reading %s: %w", kube.RefOf(crd), err)
		case !ReplacesCRD(policy, crd):
		case forbidden:
			unread = append(unread, diff.Change{
				Action: diff.Changed, Role: diff.InCRDs, Hidden: true,
				APIVersion: crd.GetAPIVersion(), Kind: crd.GetKind(), Name: crd.GetName(),
			})
		default:
			before, after = append(before, asStored(live)), append(after, asStored(crd))
		}
	}
	return append(diff.CRDs(before, after), unread...), nil
}

// servesKindOf tells whether a CRD exists from discovery, which anyone may read.
func (r Release) servesKindOf(crd *unstructured.Unstructured) bool {
	for kind := range kube.Definitions(crd) {
		if _, err := r.Cluster.Mapper.RESTMapping(kind); err == nil {
			return true
		}
	}
	return false
}

// asStored returns what the replacement of a CRD sets, with the API server's defaults.
// A CRD that the server would refuse is returned as it is.
func asStored(crd *unstructured.Unstructured) *unstructured.Unstructured {
	var typed apiextensionsv1.CustomResourceDefinition
	if runtime.DefaultUnstructuredConverter.FromUnstructured(crd.Object, &typed) != nil {
		return crd
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&typed)
	typed.ObjectMeta = metav1.ObjectMeta{Name: typed.Name, Labels: typed.Labels, Annotations: typed.Annotations}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	if err != nil {
		return crd
	}
	delete(content, "status")
	return &unstructured.Unstructured{Object: content}
}
