package source

import (
	"context"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

func templateKinds() []string {
	return []string{sourcev1.HelmRepositoryKind, sourcev1.GitRepositoryKind, sourcev1.BucketKind}
}

func releaseRef(hr *helmv2.HelmRelease) ref {
	return ref{helmv2.HelmReleaseKind, hr.Namespace, hr.Name}
}

// firstSource returns the object that hr names. An inline source is in no object, and goes by hr's own name.
func firstSource(ctx context.Context, get getter, hr *helmv2.HelmRelease, opts Options) (ref, client.Object, error) {
	if (hr.Spec.Chart == nil) == (hr.Spec.ChartRef == nil) {
		return ref{}, nil, failure.Stall(failure.Unsupported,
			"%s must have exactly one of spec.chart and spec.chartRef", releaseRef(hr))
	}
	if inline := releaseref.InlineSource(&hr.Spec); inline != nil {
		repository := &sourcev1.OCIRepository{Spec: *inline}
		repository.Namespace, repository.Spec.Interval = hr.Namespace, new(hr.GetTemplateInterval())
		return releaseRef(hr), repository, nil
	}
	target, err := reference(hr, opts)
	if err != nil {
		return ref{}, nil, err
	}
	obj, err := get(ctx, target)
	return target, obj, err
}

// reference returns the object that hr names, if hr may use it.
func reference(hr *helmv2.HelmRelease, opts Options) (ref, error) {
	field := "chartRef"
	kinds := []string{sourcev1.OCIRepositoryKind, sourcev1.HelmChartKind, sourcev1.ExternalArtifactKind}
	if hr.Spec.Chart != nil {
		field, kinds = "chart.spec.sourceRef", templateKinds()
	}
	named, _ := releaseref.SourceOf(hr)
	target := ref(named)
	if !slices.Contains(kinds, target.Kind) {
		return ref{}, unsupported(releaseRef(hr), field+".kind", target.Kind, "use "+strings.Join(kinds, ", "))
	}
	if target.Namespace != hr.Namespace && !opts.AllowCrossNamespace {
		return ref{}, failure.Stall(failure.AccessDenied,
			"spec.%s names %s, and the policy forbids references across namespaces: "+
				"create the source in %s",
			field, target, hr.Namespace)
	}
	return target, nil
}

// templateSpec returns the HelmChart that Flux would make for hr, if any, and the signature that it asks for.
func templateSpec(hr *helmv2.HelmRelease) (sourcev1.HelmChartSpec, *sourcev1.OCIRepositoryVerification) {
	if hr.Spec.Chart == nil || releaseref.InlineSource(&hr.Spec) != nil {
		return sourcev1.HelmChartSpec{}, nil
	}
	t := hr.Spec.Chart.Spec
	return sourcev1.HelmChartSpec{
		Chart:                    t.Chart,
		Version:                  t.GetVersion(),
		Interval:                 hr.GetTemplateInterval(),
		ReconcileStrategy:        t.GetReconcileStrategy(),
		ValuesFiles:              t.ValuesFiles,
		IgnoreMissingValuesFiles: t.IgnoreMissingValuesFiles,
		Suspend:                  t.Suspend,
	}, t.Verify
}

func chartVerification(chart *sourcev1.HelmChartVerification) *sourcev1.OCIRepositoryVerification {
	if chart == nil {
		return nil
	}
	return &sourcev1.OCIRepositoryVerification{
		Provider:          chart.Provider,
		SecretRef:         chart.SecretRef,
		MatchOIDCIdentity: chart.MatchOIDCIdentity,
	}
}
