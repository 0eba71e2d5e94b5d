package render

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// DefaultKubeVersion is that of the Kubernetes libraries in this build.
const DefaultKubeVersion = "1.37.0"

// firstClosedBeta is the minor version since which new beta APIs are off by default.
const firstClosedBeta = 24

// BuiltIn returns what Discover would find in a new cluster of some version, with more APIs.
// Helm's own defaults name no kinds, and hold APIs that no cluster serves any more.
func BuiltIn(kubeVersion string, more []string) (*Capabilities, error) {
	version, err := chartutil.ParseKubeVersion(cmp.Or(kubeVersion, DefaultKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("%q is not a version of Kubernetes, such as %s", kubeVersion, DefaultKubeVersion)
	}
	if strings.Count(version.Version, ".") == 1 {
		version.Version += ".0"
	}
	minor, _ := strconv.Atoi(version.Minor) // It was made from a number.
	apis := append([]string{"apiregistration.k8s.io/v1/APIService"}, more...)
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if object, ok := reflect.New(goType).Interface().(metav1.Object); ok && servedAt(minor, kind.Version, object) {
			apis = append(apis, kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	for _, api := range apis {
		// A kind is served in its group.
		if last := strings.LastIndex(api, "/"); last > 0 && strings.ToLower(api[last:]) != api[last:] {
			apis = append(apis, api[:last])
		}
	}
	slices.Sort(apis)
	return &Capabilities{
		APIVersions: slices.Compact(apis),
		KubeVersion: *version,
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}, nil
}

// HelmDefaults returns what helm template lets a chart see, with more APIs. kubeVersion may be empty.
func HelmDefaults(kubeVersion string, more []string) (*Capabilities, error) {
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, more)
	if kubeVersion == "" {
		return capabilities, nil
	}
	version, err := chartutil.ParseKubeVersion(kubeVersion)
	if err != nil {
		return nil, fmt.Errorf("%q is not a version of Kubernetes, such as %s", kubeVersion, DefaultKubeVersion)
	}
	capabilities.KubeVersion = *version
	return capabilities, nil
}

func servedAt(minor int, version string, object any) bool {
	introduced, removed := 0, 0
	if dated, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, introduced = dated.APILifecycleIntroduced()
	}
	if dated, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, removed = dated.APILifecycleRemoved()
	}
	switch {
	case strings.Contains(version, "alpha"), strings.HasPrefix(version, "_"), minor < introduced:
		return false
	case strings.Contains(version, "beta"):
		return introduced < firstClosedBeta && minor < removed
	}
	return true
}
