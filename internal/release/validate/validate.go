// Package validate checks a HelmRelease for what no attempt could get past, and lists what becomes of each of its
// fields.
package validate

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// Check returns a stall if hr asks for something that helmrun can't do.
func Check(hr *helmv2.HelmRelease) error {
	if err := checkChartTemplate(hr); err != nil {
		return err
	}
	if hr.GetDriftDetection().MustDetectChanges() {
		if err := drift.CheckRules(hr); err != nil {
			return err
		}
	}
	target := releaseref.TargetOf(hr)
	for _, name := range []struct {
		field, value string
		problems     []string
	}{
		{"targetNamespace", target.Namespace, validation.IsDNS1123Label(target.Namespace)},
		{"storageNamespace", target.StorageNamespace, validation.IsDNS1123Label(target.StorageNamespace)},
		{"releaseName", target.Name, validation.IsDNS1123Subdomain(target.Name)},
	} {
		if len(name.problems) > 0 {
			return failure.Stall(failure.ReconcileError,
				"spec.%s %q is not a valid name. Use lower-case letters, digits and dashes",
				name.field, name.value)
		}
	}
	if err := protect.CheckAnnotations(hr, failure.HelmReleaseUser); err != nil {
		return failure.Stall(failure.ReconcileError, "%w", err)
	}
	if _, err := dependson.Objects(hr); err != nil {
		return err
	}
	if _, err := valuesfile.Refs(hr); err != nil {
		return err
	}
	_, err := health.NewRules(hr.Spec)
	return err
}
