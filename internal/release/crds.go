package release

import (
	"context"
	"fmt"
	"maps"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/health"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/render"
)

const (
	crdTimeout        = time.Minute
	discoveryInterval = 25 * time.Millisecond
)

// applyCRDs writes the chart's crds/ as the policy says, and returns once their kinds can be used.
func (s *session) applyCRDs(ctx context.Context, in Input, policy helmv2.CRDsPolicy) error {
	if policy == helmv2.Skip {
		return nil
	}
	loaded, err := in.load()
	if err != nil {
		return err
	}
	crds, err := render.CRDs(ctx, loaded, copyValues(in.Values.Values))
	if err != nil {
		return err
	}
	var written []*unstructured.Unstructured
	for _, crd := range crds {
		labels := map[string]string{}
		maps.Copy(labels, crd.GetLabels())
		labels[names.OriginNamespaceLabel], labels[names.OriginNameLabel] = s.Object.Namespace, names.LabelValue(s.Object.Name)
		crd.SetLabels(labels)
		crd.SetNamespace("")
		did, err := s.applyCRD(ctx, crd, policy)
		if err != nil {
			return fmt.Errorf("applying CustomResourceDefinition %s: %w", crd.GetName(), err)
		}
		if did != "" {
			s.Log.Infof("crd", "%s %s", did, crd.GetName())
			written = append(written, crd)
		}
	}
	return s.awaitCRDs(ctx, written)
}

func (s *session) applyCRD(ctx context.Context, crd *unstructured.Unstructured, policy helmv2.CRDsPolicy) (did string, err error) {
	c := client.WithFieldOwner(s.Cluster.Client, names.FieldManager)
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultBackoff, raced, func() error {
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(crd.GroupVersionKind())
		switch err := c.Get(ctx, client.ObjectKeyFromObject(crd), live); {
		case apierrors.IsNotFound(err):
			did = "created"
			return c.Create(ctx, crd)
		case err != nil || policy != helmv2.CreateReplace:
			did = ""
			return err
		}
		did = "replaced"
		crd.SetResourceVersion(live.GetResourceVersion())
		return c.Update(ctx, crd)
	})
	return did, err
}

func (s *session) awaitCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(ctx, crdTimeout)
	defer cancel()
	if err := s.client.checker.Wait(ctx, refsOfObjects(crds), health.Options{}); err != nil {
		return err
	}
	// Discovery lags a moment behind a CRD's own status.
	for _, crd := range crds {
		for _, gvk := range servedKinds(crd) {
			err := wait.PollUntilContextCancel(ctx, discoveryInterval, true, func(context.Context) (bool, error) {
				_, err := s.Cluster.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
				return err == nil, nil
			})
			if err != nil {
				return fmt.Errorf("waiting for the API server to serve %s: %w", gvk, err)
			}
		}
	}
	return nil
}

func servedKinds(crd *unstructured.Unstructured) []schema.GroupVersionKind {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	var kinds []schema.GroupVersionKind
	for _, entry := range versions {
		if version, _ := entry.(map[string]any); version["served"] == true {
			kinds = append(kinds, schema.GroupVersionKind{Group: group, Version: fmt.Sprint(version["name"]), Kind: kind})
		}
	}
	return kinds
}
