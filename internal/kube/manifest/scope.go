package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// clusterKinds are Kubernetes' own kinds that have no namespace, and some widespread ones whose names don't say so.
var clusterKinds = map[string][]string{
	"": {"Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"certificates.k8s.io":          {"CertificateSigningRequest"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"gateway.networking.k8s.io":    {"GatewayClass"},
	"networking.k8s.io":            {"IngressClass", "IPAddress", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"policy":                       {"PodSecurityPolicy"},
	"resource.k8s.io":              {"DeviceClass", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"snapshot.storage.k8s.io":      {"VolumeSnapshotClass", "VolumeSnapshotContent"},
	"storage.k8s.io": {
		"CSIDriver",
		"CSINode",
		"StorageClass",
		"VolumeAttachment",
		"VolumeAttributesClass",
	},
}

// Scopes says, with no cluster, which kinds have a namespace. It holds those that are known from their CRDs.
type Scopes map[schema.GroupKind]bool

// ScopesOf learns from the CustomResourceDefinitions among objects.
func ScopesOf(objects []*unstructured.Unstructured) Scopes {
	scopes := Scopes{}
	for _, object := range objects {
		if object.GetKind() == "CustomResourceDefinition" {
			scope, _, _ := unstructured.NestedString(object.Object, "spec", "scope")
			group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			scopes[schema.GroupKind{Group: group, Kind: kind}] = scope != "Cluster"
		}
	}
	return scopes
}

// Namespaced takes an unknown kind for namespaced, unless it is named like ClusterRole and ClusterIssuer.
func (s Scopes) Namespaced(kind schema.GroupKind) bool {
	if namespaced, known := s[kind]; known {
		return namespaced
	}
	for _, name := range clusterKinds[kind.Group] {
		if name == kind.Kind {
			return false
		}
	}
	rest, found := strings.CutPrefix(kind.Kind, "Cluster")
	return !found || rest == "" || kind.Group == "cluster.x-k8s.io" ||
		strings.HasSuffix(kind.Group, ".cluster.x-k8s.io")
}
