package action

import (
	"context"
	"fmt"
	"maps"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
)

const (
	crdTimeout        = time.Minute
	discoveryInterval = 25 * time.Millisecond
)

// applyCRDs writes the objects of the chart's folder crds as the policy says, and returns once their kinds can be
// used. As for the Helm CLI, they may be of any kind.
func (s *session) applyCRDs(ctx context.Context, in Input, policy helmv2.CRDsPolicy) error {
	if policy == helmv2.Skip {
		return nil
	}
	loaded, err := in.load()
	if err != nil {
		return err
	}
	objects, err := render.CRDs(ctx, loaded, copyValues(in.Values.Values))
	if err != nil {
		return err
	}
	s.place(objects, s.Target.Namespace)
	if s.CheckNamespaces != nil {
		if err := s.CheckNamespaces(s.touchedNamespaces(&helmrelease.Release{}, objects)); err != nil {
			return err
		}
	}
	var written []*unstructured.Unstructured
	for _, object := range objects {
		live, err := s.Cluster.Live(ctx, kube.RefOf(object))
		if err != nil {
			return fmt.Errorf("reading %s: %w", kube.RefOf(object), err)
		} else if live != nil && !ReplacesCRD(policy, object) {
			continue
		}
		result, err := s.client.write(s.crdToApply(object), apply.Applier.Apply)
		if err != nil {
			return s.client.withFixes(err)
		}
		s.client.noteWritten(result)
		did, what := "created", kube.RefOf(object).String()
		if live != nil {
			did = "replaced"
		}
		if kube.IDOf(object).GroupKind == kube.CRDKind {
			what, written = object.GetName(), append(written, object)
		}
		s.Log.Infof("crd", "%s %s", did, what)
	}
	return s.awaitCRDs(ctx, written)
}

// ReplacesCRD says whether a policy writes an object of the folder crds over the live one. That is only so for a CRD:
// an object of another kind may be anyone's, and may hold data.
func ReplacesCRD(policy helmv2.CRDsPolicy, object *unstructured.Unstructured) bool {
	return policy == helmv2.CreateReplace && kube.IDOf(object).GroupKind == kube.CRDKind
}

func (r Release) crdToApply(object *unstructured.Unstructured) apply.Object {
	object = object.DeepCopy()
	ownership.Set(object, "labels", names.OriginNamespaceLabel, r.Object.Namespace)
	ownership.Set(object, "labels", names.OriginNameLabel, names.LabelValue(r.Object.Name))
	// These files are generated elsewhere, and no value can correct a field in them.
	return apply.Object{Want: object, Method: apply.Replace, Tolerated: []*unstructured.Unstructured{object}}
}

// storedCRDs returns the objects of the folder crds in a record, which has no subcharts.
func storedCRDs(record *helmrelease.Release) []*unstructured.Unstructured {
	var all []*unstructured.Unstructured
	for _, file := range record.Chart.CRDObjects() {
		// A file that can't be read has never been applied.
		objects, _ := manifest.Objects(string(file.File.Data))
		all = append(all, objects...)
	}
	return all
}

func (s *session) awaitCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(ctx, crdTimeout)
	defer cancel()
	if err := s.client.checker.Wait(ctx, refsOfObjects(crds), health.Options{}); err != nil {
		return err
	}
	// Discovery lags a moment behind a CRD's own status.
	for definition := range maps.Values(kube.Definitions(crds...)) {
		for _, version := range definition.Versions {
			err := wait.PollUntilContextCancel(ctx, discoveryInterval, true, func(context.Context) (bool, error) {
				_, err := s.Cluster.Mapper.RESTMapping(definition.GroupKind, version)
				return err == nil, nil
			})
			if err != nil {
				return fmt.Errorf("waiting for the API server to serve %s: %w", definition.WithVersion(version), err)
			}
		}
	}
	return nil
}
