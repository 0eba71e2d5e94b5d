package decode

import (
	"fmt"
	"path"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	generatorv1 "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/deploy"
	"github.com/helmrun/helmrun/internal/kube"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

var scheme = kube.NewScheme()

// kind is one that a release can refer to.
type kind struct {
	schema.GroupVersionKind
	empty func() client.Object
	// rules are compiled when the first object of the kind is met.
	rules func() (*rules, error)
}

// rules are a kind's schema, in the forms that the API server's own libraries take.
type rules struct {
	structure *structural.Structural
	values    validation.SchemaValidator
	// expressions are slow to compile, and nil for a kind that has none.
	expressions func() *cel.Validator
}

type props = apiextensionsv1.JSONSchemaProps

var (
	textProps    = props{Type: "string"}
	textMapProps = props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{
		Allows: true, Schema: &props{Type: "string", Nullable: true},
	}}
)

// ExternalArtifact is not among them: all that it says is in its status, which only a cluster has.
var kinds = []kind{
	fluxKind(helmv2.GroupVersion, helmv2.HelmReleaseKind, "helmreleases"),
	fluxKind(sourcev1.GroupVersion, sourcev1.HelmRepositoryKind, "helmrepositories"),
	fluxKind(sourcev1.GroupVersion, sourcev1.OCIRepositoryKind, "ocirepositories"),
	fluxKind(sourcev1.GroupVersion, sourcev1.GitRepositoryKind, "gitrepositories"),
	fluxKind(sourcev1.GroupVersion, sourcev1.BucketKind, "buckets"),
	fluxKind(sourcev1.GroupVersion, sourcev1.HelmChartKind, "helmcharts"),
	crdKind(v1alpha1.GroupVersion, v1alpha1.MetricCheckKind, func() ([]byte, error) {
		return deploy.MetricCheckCRD, nil
	}),
	coreKind(configMapKind, map[string]props{"binaryData": textMapProps}),
	coreKind(secretKind, map[string]props{"stringData": textMapProps, "type": textProps}),
}

// repositoryKinds adds those that lead to releases, or to their credentials, in a Flux repository.
var repositoryKinds = append(
	slices.Clip(kinds),
	reflectedKind[kustomizev1.Kustomization](
		kustomizev1.GroupVersion,
		"spec",
		"spec.sourceRef",
		"spec.sourceRef.kind",
		"spec.sourceRef.name",
		"spec.dependsOn.name",
		"spec.postBuild.substituteFrom.kind",
		"spec.postBuild.substituteFrom.name",
	),
	reflectedKind[generatorv1.ArtifactGenerator](
		generatorv1.GroupVersion,
		"spec",
		"spec.sources",
		"spec.sources.alias",
		"spec.sources.kind",
		"spec.sources.name",
		"spec.artifacts",
		"spec.artifacts.name",
		"spec.artifacts.copy",
		"spec.artifacts.copy.from",
		"spec.artifacts.copy.to",
	),
	reflectedKind[corev1.ServiceAccount](corev1.SchemeGroupVersion),
	crdKind(v1alpha1.GroupVersion, v1alpha1.HelmReleaseSetKind, func() ([]byte, error) { return deploy.SetCRD, nil }),
)

func fluxKind(version schema.GroupVersion, name, plural string) kind {
	return crdKind(version, name, func() ([]byte, error) {
		return deploy.FluxCRDs.ReadFile(path.Join(deploy.FluxCRDFolder, version.Group+"_"+plural+".yaml"))
	})
}

func crdKind(version schema.GroupVersion, name string, read func() ([]byte, error)) kind {
	return kind{version.WithKind(name), emptyOf(version.WithKind(name)), sync.OnceValues(func() (*rules, error) {
		data, err := read()
		if err != nil {
			return nil, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(data, &crd); err != nil {
			return nil, err
		}
		for _, served := range crd.Spec.Versions {
			if served.Name == version.Version {
				root := served.Schema.OpenAPIV3Schema
				// A server would store an object with no spec, but nothing could be made of it.
				root.Required = append(root.Required, "spec")
				return compileObject(root)
			}
		}
		return nil, fmt.Errorf("it has no version %s", version.Version)
	})}
}

// coreKind describes a built-in kind as a CRD would, so that its mistakes are explained in the same words.
func coreKind(name string, fields map[string]props) kind {
	gvk := corev1.SchemeGroupVersion.WithKind(name)
	return kind{gvk, emptyOf(gvk), sync.OnceValues(func() (*rules, error) {
		fields["apiVersion"] = textProps
		fields["kind"] = textProps
		fields["data"] = textMapProps
		fields["immutable"] = props{Type: "boolean"}
		return compileObject(&props{Type: "object", Properties: fields})
	})}
}

func emptyOf(gvk schema.GroupVersionKind) func() client.Object {
	return func() client.Object {
		empty, _ := scheme.New(gvk)
		return empty.(client.Object)
	}
}

func compileObject(root *props) (*rules, error) {
	delete(root.Properties, "status")
	root.Required = append(root.Required, "metadata")
	root.Properties["metadata"] = props{Type: "object", Required: []string{"name"}, Properties: map[string]props{
		"name": textProps, "namespace": textProps, "labels": textMapProps, "annotations": textMapProps,
	}}
	return compile(root)
}

func compile(root *props) (*rules, error) {
	var internal apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, &internal, nil)
	if err != nil {
		return nil, err
	}
	structure, err := structural.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	values, _, err := validation.NewSchemaValidator(&internal)
	if err != nil {
		return nil, err
	}
	expressions := sync.OnceValue(func() *cel.Validator {
		return cel.NewValidator(structure, true, celconfig.PerCallLimit)
	})
	return &rules{structure: structure, values: values, expressions: expressions}, nil
}
