package releaseset

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
)

// revisionContent is what a revision's ID is a digest of. IDs are stored, so the order of the fields in these types is
// a stored format: it must not follow a change of order in Flux's types. An outer field hides an embedded one.
type revisionContent struct {
	Chart      string             `json:"chart"`
	Version    string             `json:"version"`
	Digest     string             `json:"digest,omitempty"`
	Template   templateContent    `json:"template"`
	ValuesExpr string             `json:"valuesExpr,omitempty"`
	Targets    []v1alpha1.Target  `json:"targets"`
	Snapshots  v1alpha1.Snapshots `json:"snapshots,omitempty"`
	Files      map[string]string  `json:"files,omitempty"`
}

type templateContent struct {
	Metadata v1alpha1.TemplateMetadata `json:"metadata,omitzero"`
	Spec     specContent               `json:"spec"`
}

type specContent struct {
	Chart *chartContent `json:"chart,omitempty"`
	helmv2.HelmReleaseSpec
}

type chartContent struct {
	Kind     string                              `json:"kind,omitempty"`
	Metadata *helmv2.HelmChartTemplateObjectMeta `json:"metadata,omitempty"`
	Spec     chartSpecContent                    `json:"spec"`
}

type chartSpecContent struct {
	Chart             string                                `json:"chart,omitempty"`
	Version           string                                `json:"version,omitempty"`
	SourceRef         *helmv2.CrossNamespaceObjectReference `json:"sourceRef,omitempty"`
	Interval          *metav1.Duration                      `json:"interval,omitempty"`
	ReconcileStrategy string                                `json:"reconcileStrategy,omitempty"`
	ValuesFiles       []string                              `json:"valuesFiles,omitempty"`
	IgnoreMissing     bool                                  `json:"ignoreMissingValuesFiles,omitempty"`
	Verify            *sourcev1.OCIRepositoryVerification   `json:"verify,omitempty"`
	helmv2.HelmChartTemplateSpec
}

func templateContentOf(template v1alpha1.Template) templateContent {
	return templateContent{
		Metadata: template.Metadata,
		Spec:     specContent{Chart: chartContentOf(template.Spec.Chart), HelmReleaseSpec: template.Spec},
	}
}

func chartContentOf(template *helmv2.HelmChartTemplate) *chartContent {
	if template = releaseref.WithChartDefaults(template); template == nil {
		return nil
	}
	spec := template.Spec
	return &chartContent{Kind: template.Kind, Metadata: template.ObjectMeta, Spec: chartSpecContent{
		Chart:                 spec.Chart,
		Version:               spec.Version,
		SourceRef:             spec.SourceRef,
		Interval:              spec.Interval,
		ReconcileStrategy:     spec.ReconcileStrategy,
		ValuesFiles:           spec.ValuesFiles,
		IgnoreMissing:         spec.IgnoreMissingValuesFiles,
		Verify:                spec.Verify,
		HelmChartTemplateSpec: spec,
	}}
}
