// Package policy reads the operator's rules, which bind the controller and every run in its namespace.
package policy

import (
	"context"
	"fmt"
	"path"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Key is where the policy stands in its ConfigMap.
const Key = "policy.yaml"

// Policy is the operator's rules.
type Policy struct {
	// Home is the namespace of the helmrun whose policy this is. Load sets it, whatever the ConfigMap says.
	Home string `json:"home,omitempty"`
	// TrustedNamespaces are globs. A release of theirs that names no identity has the runner's permissions.
	TrustedNamespaces []string `json:"trustedNamespaces,omitempty"`
	// NamespaceRole is the ClusterRole that such a release holds in any other namespace. See Role.
	NamespaceRole string `json:"namespaceRole,omitempty"`
	// DefaultServiceAccount is impersonated, in the HelmRelease's namespace, where the HelmRelease names none.
	DefaultServiceAccount   string      `json:"defaultServiceAccount"`
	AllowCrossNamespaceRefs bool        `json:"allowCrossNamespaceRefs"`
	RequireVerifiedCharts   bool        `json:"requireVerifiedCharts"`
	AllowRemoteSchemas      bool        `json:"allowRemoteSchemas"`
	AllowDNSLookups         bool        `json:"allowDNSLookups"`
	KubeConfig              KubeConfig  `json:"kubeConfig"`
	Namespaces              []Namespace `json:"namespaces"`
	// ProtectedKinds are never deleted, as Kind or Kind.group.
	ProtectedKinds []string `json:"protectedKinds,omitempty"`
	// Mirrors rewrite the URLs of sources and schemas.
	Mirrors mirror.List `json:"mirrors,omitempty"`
}

// KubeConfig says what a HelmRelease's kubeconfig may do.
type KubeConfig struct {
	AllowExec        bool `json:"allowExec"`
	AllowFiles       bool `json:"allowFiles"`
	AllowInsecureTLS bool `json:"allowInsecureTLS"`
	// AllowAccountTokens lets a HelmRelease have a token of an account in its namespace sent to an address of its
	// choice.
	AllowAccountTokens bool `json:"allowAccountTokens"`
}

// Namespace limits how the releases of some namespaces are run. The first rule that matches applies.
type Namespace struct {
	// Match is a glob over the namespace's name.
	Match string `json:"match"`
	// Engines and Pipelines list what may be used. Empty means any.
	Engines          []string `json:"engines"`
	Pipelines        []string `json:"pipelines"`
	RequiredPipeline string   `json:"requiredPipeline"`
	// AllowDelete lifts the protection of data for the releases that are installed in these namespaces.
	AllowDelete bool `json:"allowDelete,omitempty"`
	// Preflight stands for the annotation of that name, on the HelmReleases of these namespaces that lack it.
	Preflight string `json:"preflight,omitempty"`
}

// AllowsDelete says whether the releases that are installed in a namespace may delete their data.
func (p Policy) AllowsDelete(namespace string) bool { return p.rule(namespace).AllowDelete }

// kindPattern matches Kind and Kind.group. Anything else, such as a plural or an apiVersion, would protect nothing.
var kindPattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*(\.[a-z0-9.-]+)?$`)

// Default is what applies outside helmrun's namespace, and to fields that the ConfigMap leaves out.
func Default() Policy {
	return Policy{AllowCrossNamespaceRefs: true}
}

// Load reads the policy of the helmrun in namespace. A caller that gets an error must run nothing.
func Load(ctx context.Context, reader client.Reader, namespace string) (Policy, error) {
	key := client.ObjectKey{Namespace: namespace, Name: names.PolicyConfigMap}
	var configMap corev1.ConfigMap
	err := reader.Get(ctx, key, &configMap)
	var policy Policy
	if err == nil {
		policy, err = Parse(configMap.Data)
	}
	if err != nil {
		return Policy{}, failure.New(failure.AccessDenied,
			"nothing runs while the policy in ConfigMap %s can't be read: %w. Mend it, or install helmrun again",
			key, err)
	}
	policy.Home = namespace
	return policy, nil
}

// LoadIfReadable is Load for someone whom the policy does not bind, and who may have no right to read it.
func LoadIfReadable(ctx context.Context, reader client.Reader, namespace string) (Policy, error) {
	policy, err := Load(ctx, reader, namespace)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return Default(), nil
	}
	return policy, err
}

// Parse reads the data of the policy's ConfigMap.
func Parse(data map[string]string) (Policy, error) {
	text, ok := data[Key]
	if !ok {
		return Policy{}, fmt.Errorf("it has no key %s", Key)
	}
	policy := Default()
	// Strict, because a misspelt restriction must not pass for none.
	if err := yaml.UnmarshalStrict([]byte(text), &policy); err != nil {
		return Policy{}, err
	}
	for i, rule := range policy.Namespaces {
		if _, err := path.Match(rule.Match, ""); err != nil || rule.Match == "" {
			return Policy{}, fmt.Errorf("namespaces[%d].match is %q, which is not a pattern such as team-*",
				i, rule.Match)
		}
		if err := CheckPreflight(rule.Preflight); err != nil {
			return Policy{}, fmt.Errorf("namespaces[%d].preflight %w", i, err)
		}
	}
	for i, pattern := range policy.TrustedNamespaces {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return Policy{}, fmt.Errorf("trustedNamespaces[%d] is %q, which is not a pattern such as infra-*",
				i, pattern)
		}
	}
	for i, kind := range policy.ProtectedKinds {
		if !kindPattern.MatchString(kind) {
			return Policy{}, fmt.Errorf(
				"protectedKinds[%d] is %q, which is not a kind such as Cluster.postgresql.cnpg.io",
				i, kind)
		}
	}
	for i, each := range policy.Mirrors {
		if err := each.CheckShared(); err != nil {
			return Policy{}, fmt.Errorf("mirrors[%d] %w", i, err)
		}
	}
	return policy, nil
}
