package validate

import (
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// checkChartTemplate refuses an OCIRepository's field in the template of a HelmChart. Flux's CRD admits it there.
func checkChartTemplate(hr *helmv2.HelmRelease) error {
	if hr.Spec.Chart == nil || releaseref.InlineSource(&hr.Spec) != nil {
		return nil
	}
	misplaced := hr.Spec.Chart.Spec.OCIRepositorySpec
	// A HelmChart has these too.
	misplaced.Interval, misplaced.Verify, misplaced.Suspend = nil, nil, false
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&misplaced)
	if err != nil || len(fields) == 0 {
		return err
	}
	return failure.Stall(failure.Unsupported,
		"spec.chart.spec.%s applies only with spec.chart.kind OCIRepository. "+
			"Remove it, and configure the source that sourceRef names",
		slices.Min(slices.Collect(maps.Keys(fields))))
}
