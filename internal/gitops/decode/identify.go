package decode

import (
	"fmt"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

const (
	fluxDomain = "fluxcd.io"
	noKind     = "this object has no kind. Add one, such as kind: HelmRelease"
)

// removedVersions are those that Flux's CRDs once served.
var removedVersions = []string{"v1alpha1", "v1beta1", "v1beta2", "v2alpha1", "v2beta1", "v2beta2"}

// ownKinds are those of helmrun's that people write. Not every command reads each.
var ownKinds = []string{v1alpha1.HelmReleaseSetKind, v1alpha1.DeployWindowKind, v1alpha1.MetricCheckKind}

// misnomer is a mistake in the field apiVersion or kind.
type misnomer struct{ field, message string }

// identify tells one of the known kinds, from one of them that is misnamed, from any other, for which it returns two
// nils. For a version that Flux has removed it returns both the kind and the mistake.
func identify(head *unstructured.Unstructured, known []kind) (*kind, *misnomer) {
	name, apiVersion := head.GetKind(), head.GetAPIVersion()
	matches := func(k kind) bool { return k.Kind == name && k.GroupVersion().String() == apiVersion }
	if i := slices.IndexFunc(known, matches); i >= 0 {
		return &known[i], nil
	}
	group, version, _ := strings.Cut(apiVersion, "/")
	object := strings.TrimSpace(name + " " + head.GetName())
	var ofGroup []string
	for _, k := range known {
		wanted := k.GroupVersion().String()
		switch {
		case k.Kind == name && group == k.Group && strings.HasSuffix(group, fluxDomain) &&
			slices.Contains(removedVersions, version):
			return &k, &misnomer{
				"apiVersion",
				fmt.Sprintf("%s: Flux has removed the API version %s. Change it to %s", object, apiVersion, wanted),
			}
		case k.Kind == name && (version == "" || closest(group, []string{k.Group}) != "" ||
			k.Group != "" && strings.HasSuffix(group, "."+fluxDomain)):
			return nil, &misnomer{
				"apiVersion",
				fmt.Sprintf("%s: apiVersion is %q. Change it to %s", object, apiVersion, wanted),
			}
		case apiVersion == wanted && strings.EqualFold(k.Kind, name):
			return nil, &misnomer{"kind", fmt.Sprintf("there is no kind %s. Did you mean %s?", name, k.Kind)}
		case k.Group != "" && k.Group == group:
			ofGroup = append(ofGroup, k.Kind)
		}
	}
	if group == v1alpha1.GroupVersion.Group && len(ofGroup) > 0 {
		ofGroup = ownKinds
	}
	if len(ofGroup) > 0 && name != sourcev1.ExternalArtifactKind && !scheme.Recognizes(head.GroupVersionKind()) {
		return nil, &misnomer{
			"kind",
			fmt.Sprintf("%s has no kind %s. Use one of: %s", group, name, strings.Join(ofGroup, ", ")),
		}
	}
	return nil, nil
}
