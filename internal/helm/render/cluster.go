package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// Capabilities are the version of Kubernetes and the APIs that templates see.
type Capabilities = chartutil.Capabilities

// Discover asks a cluster what it serves now. Like Helm, it goes on without an aggregated API that is down.
func Discover(cluster discovery.DiscoveryInterface) (*Capabilities, error) {
	if cached, ok := cluster.(discovery.CachedDiscoveryInterface); ok {
		cached.Invalidate()
	}
	version, err := cluster.ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("reading the version of Kubernetes: %w", err)
	}
	groups, resources, err := cluster.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("listing the cluster's APIs: %w", err)
	}
	var served []string
	for _, group := range groups {
		for _, v := range group.Versions {
			served = append(served, v.GroupVersion)
		}
	}
	for _, list := range resources {
		for _, resource := range list.APIResources {
			served = append(served, list.GroupVersion+"/"+resource.Kind)
		}
	}
	slices.Sort(served)
	return &Capabilities{
		APIVersions: slices.Compact(served),
		KubeVersion: chartutil.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}, nil
}

// servedKinds holds resources by their group and version.
type servedKinds map[string][]metav1.APIResource

func kindsOf(crds []*unstructured.Unstructured) servedKinds {
	kinds := servedKinds{}
	for _, crd := range crds {
		if crd.GroupVersionKind().GroupKind() != crdKind {
			continue
		}
		field := func(path ...string) string {
			value, _, _ := unstructured.NestedString(crd.Object, path...)
			return value
		}
		resource := metav1.APIResource{
			Name:       field("spec", "names", "plural"),
			Kind:       field("spec", "names", "kind"),
			Namespaced: field("spec", "scope") != "Cluster",
		}
		versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
		list, _ := versions.([]any)
		for _, item := range list {
			version, _ := item.(map[string]any)
			if name, _ := version["name"].(string); version["served"] == true {
				groupVersion := field("spec", "group") + "/" + name
				kinds[groupVersion] = append(kinds[groupVersion], resource)
			}
		}
	}
	return kinds
}

func withKinds(capabilities *Capabilities, kinds servedKinds) *Capabilities {
	if capabilities == nil {
		capabilities = chartutil.DefaultCapabilities
	}
	if len(kinds) == 0 {
		return capabilities
	}
	served := slices.Clone(capabilities.APIVersions)
	for groupVersion, resources := range kinds {
		served = append(served, groupVersion)
		for _, resource := range resources {
			served = append(served, groupVersion+"/"+resource.Kind)
		}
	}
	slices.Sort(served)
	capabilities = capabilities.Copy()
	capabilities.APIVersions = slices.Compact(served)
	return capabilities
}

// lookupConfig sends the requests of lookup to the parent. It makes lookup find nothing, rather than fail, for a kind
// whose CRD is yet to come. The engine takes no client of ours together with EnableDNS, so this is a transport.
func lookupConfig(ask askFunc, coming servedKinds) *rest.Config {
	transport := func(request *http.Request) (*http.Response, error) {
		reply := ask(question{APIPath: request.URL.EscapedPath()})
		if err := reply.err(); err != nil {
			return nil, err
		}
		response := &http.Response{
			StatusCode: reply.Status, Header: reply.Header, Request: request,
			Body: io.NopCloser(bytes.NewReader(reply.Body)),
		}
		answered := reply.Status == http.StatusOK || reply.Status == http.StatusNotFound
		groupVersion := strings.TrimPrefix(request.URL.Path, "/apis/")
		if resources := coming[groupVersion]; answered && resources != nil {
			return announce(response, groupVersion, resources)
		}
		return response, nil
	}
	return &rest.Config{Host: "http://cluster", Transport: roundTripper(transport)}
}

// announce adds resources to the answer to a discovery request.
func announce(response *http.Response, groupVersion string, resources []metav1.APIResource) (*http.Response, error) {
	original := response.Body
	defer func() { _ = original.Close() }()
	list := metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: groupVersion,
	}
	if response.StatusCode == http.StatusOK {
		if err := json.NewDecoder(original).Decode(&list); err != nil {
			return nil, fmt.Errorf("reading the kinds of %s: %w", groupVersion, err)
		}
	}
	list.APIResources = append(list.APIResources, resources...)
	body, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	response.StatusCode, response.Header = http.StatusOK, http.Header{"Content-Type": {"application/json"}}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
