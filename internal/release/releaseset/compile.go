package releaseset

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/cel"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/suspension"
)

// TemplateField is the path of the template.
const TemplateField = "spec.template"

const requestPrefix = "reconcile.fluxcd.io/"

type compiled struct {
	matcher
	waves map[string]*waveSpec
	err   error
}

// waveSpec is what a revision has for one wave.
type waveSpec struct {
	spec  *helmv2.HelmReleaseSpec
	exprs []expression
}

type expression struct {
	*cel.Map
	field string
}

// Check returns the first SpecError that shows with no cluster.
func (r *Revision) Check() error {
	if r.compiled == nil {
		r.compiled = &compiled{waves: map[string]*waveSpec{}}
		r.compiled.err = r.compiled.compile(r)
	}
	return r.compiled.err
}

func (c *compiled) compile(r *Revision) (err error) {
	if err := checkTemplate(r.Template); err != nil {
		return err
	}
	if c.matcher, err = newMatcher(r.Targets); err != nil {
		return err
	}
	common, err := withExpression(nil, "spec.valuesExpr", r.ValuesExpr)
	if err != nil {
		return err
	}
	for i, target := range r.Targets {
		if target.Exclude {
			continue
		}
		made := &waveSpec{spec: &r.Template.Spec}
		if target.Overrides != nil {
			if made.spec, err = override(made.spec, target.Overrides.Raw, TargetField(i)+".overrides"); err != nil {
				return err
			}
		}
		if made.exprs, err = withExpression(common, TargetField(i)+".valuesExpr", target.ValuesExpr); err != nil {
			return err
		}
		c.waves[target.Name] = made
	}
	return nil
}

func withExpression(earlier []expression, field, source string) ([]expression, error) {
	if source == "" {
		return earlier, nil
	}
	program, err := compileExpression(source)
	if err != nil {
		return nil, Invalid(field, "%v", err)
	}
	return append(slices.Clip(earlier), expression{program, field}), nil
}

var compileExpression = cel.MapsOver("cluster")

func checkTemplate(template v1alpha1.Template) error {
	metadata, path := template.Metadata, field.NewPath(TemplateField, "metadata")
	errs := append(metavalidation.ValidateLabels(metadata.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(metadata.Annotations, path.Child("annotations"))...)
	if len(errs) > 0 {
		// They come in the order of a map, and a message that changed would be written again and again.
		first := slices.MinFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
		return Invalid(first.Field, "%s", first.ErrorBody())
	}
	for _, key := range slices.Sorted(maps.Keys(metadata.Annotations)) {
		isRollback := key == names.RollbackAnnotation || key == names.RollbackRequestAnnotation
		if isRollback || key == legacyRecordAnnotation || strings.HasPrefix(key, requestPrefix) {
			return Invalid(path.Child("annotations").String(),
				"%s can't be in a template. Remove it, and use helmrun reconcile or helmrun rollback on the set",
				key)
		}
		if key == v1alpha1.SnapshotsAnnotation || key == v1alpha1.ValuesFilesAnnotation {
			return Invalid(path.Child("annotations").String(),
				"the set writes %s itself. Remove it from the template", key)
		}
	}
	if suspension.Annotated(metadata.Annotations) {
		return Invalid(path.Child("annotations").String(),
			"%s and %s can't be in a template. Put them on the set itself, with its spec.suspend",
			suspension.ReasonAnnotation, suspension.UntilAnnotation)
	}
	return checkSpec(&template.Spec, TemplateField+".spec")
}

func checkSpec(spec *helmv2.HelmReleaseSpec, field string) error {
	switch {
	case spec.KubeConfig != nil:
		return Invalid(field+".kubeConfig", "each cluster's Secret gives that. Remove it, and label the Secret %s",
			v1alpha1.ClusterLabel)
	case spec.Suspend:
		return Invalid(
			field+".suspend",
			"a suspended HelmRelease would never let its wave pass. Remove it, and set the set's own spec.suspend",
		)
	case spec.Values != nil && !isObject(spec.Values.Raw):
		return Invalid(field+".values", "it must be a map")
	}
	return nil
}

func isObject(data []byte) bool { return len(data) > 0 && data[0] == '{' }

func override(template *helmv2.HelmReleaseSpec, patch []byte, field string) (*helmv2.HelmReleaseSpec, error) {
	if !isObject(patch) {
		return nil, Invalid(field, "it must be a map of the template's spec's fields, such as {values: {replicas: 2}}")
	}
	data, err := json.Marshal(template)
	if err == nil {
		data, err = jsonpatch.MergePatch(data, patch)
	}
	var spec helmv2.HelmReleaseSpec
	if err == nil {
		var unknown []error
		if unknown, err = strictjson.UnmarshalStrict(data, &spec); len(unknown) > 0 {
			return nil, Invalid(field,
				"%v. Overrides are a patch on a HelmRelease's spec, so a chart's values go under values",
				unknown[0])
		}
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, Invalid(strings.TrimSuffix(field+"."+mistyped.Field, "."),
			"it can't be a %s. See kubectl explain helmrelease.spec",
			mistyped.Value)
	} else if err != nil {
		return nil, Invalid(field, "%v", err)
	}
	if !equality.Semantic.DeepEqual(chartOf(&spec), chartOf(template)) {
		return nil, Invalid(
			field,
			"all of a set's clusters get one chart, so only its valuesFiles can be overridden. "+
				"For another chart or version, make another set",
		)
	}
	return &spec, checkSpec(&spec, field)
}

// chartOf returns the fields that must be the same in every wave.
func chartOf(spec *helmv2.HelmReleaseSpec) helmv2.HelmReleaseSpec {
	chart := releaseref.WithChartDefaults(spec.Chart)
	if chart != nil {
		chart.Spec.ValuesFiles, chart.Spec.IgnoreMissingValuesFiles = nil, false
	}
	return helmv2.HelmReleaseSpec{Chart: chart, ChartRef: spec.ChartRef}
}
