package releaseref

import (
	"cmp"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
)

// Source names the object from which a HelmRelease takes its chart.
type Source struct{ Kind, Namespace, Name string }

// SourceOf returns the source that hr names. It returns false if there is none, as when the source is inline.
func SourceOf(hr *helmv2.HelmRelease) (Source, bool) {
	if template := hr.Spec.Chart; template != nil && template.Spec.SourceRef != nil {
		ref := template.Spec.SourceRef
		return Source{ref.Kind, cmp.Or(ref.Namespace, hr.Namespace), ref.Name}, true
	}
	if ref := hr.Spec.ChartRef; ref != nil {
		return Source{ref.Kind, cmp.Or(ref.Namespace, hr.Namespace), ref.Name}, true
	}
	return Source{}, false
}

// InlineSource returns the OCIRepository's spec that a HelmRelease has in spec.chart, or nil. It is not a copy.
func InlineSource(spec *helmv2.HelmReleaseSpec) *sourcev1.OCIRepositorySpec {
	if spec.Chart == nil || spec.Chart.Kind != sourcev1.OCIRepositoryKind {
		return nil
	}
	return &spec.Chart.Spec.OCIRepositorySpec
}

// WithChartDefaults returns a copy of a chart template with its defaults spelled out. Flux's CRD does that for a
// HelmRelease before Flux 2.10, and not since, so only templates that have been through here can be compared.
func WithChartDefaults(template *helmv2.HelmChartTemplate) *helmv2.HelmChartTemplate {
	template = template.DeepCopy()
	if template != nil && template.Kind != sourcev1.OCIRepositoryKind {
		template.Kind = ""
		template.Spec.Version = template.Spec.GetVersion()
		template.Spec.ReconcileStrategy = template.Spec.GetReconcileStrategy()
	}
	return template
}
