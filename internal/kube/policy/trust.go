package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// DefaultNamespaceRole aggregates Kubernetes' role admin, and whatever an operator adds by label.
const DefaultNamespaceRole = "helmrun-tenant"

// Trusts says whether a namespace is helmrun's own, or one that the policy names.
// A policy that was not loaded from a cluster binds nobody: its holder acts with their own credentials.
func (p Policy) Trusts(namespace string) bool {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, namespace)
		return matched
	}
	return p.Home == "" || namespace == p.Home || slices.ContainsFunc(p.TrustedNamespaces, matches)
}

// Confines says whether hr's release has the namespace role in hr's namespace, and no permission elsewhere.
func (p Policy) Confines(hr *helmv2.HelmRelease) bool {
	return !p.namesIdentity(hr) && !p.Trusts(hr.Namespace)
}

func (p Policy) namesIdentity(hr *helmv2.HelmRelease) bool {
	return hr.Spec.KubeConfig != nil || hr.Spec.ServiceAccountName != "" || p.DefaultServiceAccount != ""
}

// Role returns the ClusterRole that a confined release holds in its namespace.
func (p Policy) Role() string { return cmp.Or(p.NamespaceRole, DefaultNamespaceRole) }

// UntrustedError is in each refusal that trusting a namespace would lift.
type UntrustedError struct {
	Namespace string
	// Why says what needs the trust.
	Why string
	// Other is a fix that does without.
	Other string
	// Command adds the namespace to the policy.
	Command string
}

func (e *UntrustedError) Error() string {
	return fmt.Sprintf("%s. %s, or have an operator trust namespace %s: %s", e.Why, e.Other, e.Namespace, e.Command)
}

// Untrusted stalls a release because a namespace is not trusted. other is a fix that does without.
func (p Policy) Untrusted(namespace, other, format string, args ...any) error {
	// A tenant may have written the name, and an operator will paste the command.
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return failure.Stall(failure.AccessDenied, "%q is not the name of a namespace. Correct it", namespace)
	}
	return failure.Stall(failure.AccessDenied, "%w", &UntrustedError{
		Namespace: namespace, Why: fmt.Sprintf(format, args...), Other: other, Command: p.TrustCommand(namespace),
	})
}

// Confined stalls a confined release that lacks a permission. lacks completes "it may not".
func (p Policy) Confined(hr *helmv2.HelmRelease, lacks string) error {
	return p.Untrusted(hr.Namespace, "Set spec.serviceAccountName to a ServiceAccount that may",
		"HelmRelease %s/%s has only the role %s in its own namespace, so it may not %s",
		hr.Namespace, hr.Name, p.Role(), lacks)
}

// TrustCommand returns the command that adds namespaces to those that are trusted.
func (p Policy) TrustCommand(namespaces ...string) string {
	command := "helmrun install"
	if p.Home != names.Namespace {
		command += " -n " + p.Home
	}
	all := strings.Join(slices.Concat(p.TrustedNamespaces, namespaces), ",")
	return fmt.Sprintf("%s --set-string 'policy.trustedNamespaces={%s}'", command, all)
}

// CheckInput refuses to let an untrusted namespace steer a release that has the runner's permissions.
// what is the thing in that namespace, such as the chart's source.
func (p Policy) CheckInput(hr *helmv2.HelmRelease, what, namespace string) error {
	if p.namesIdentity(hr) || !p.Trusts(hr.Namespace) || p.Trusts(namespace) {
		return nil
	}
	return p.Untrusted(namespace, "Move it to a trusted namespace, or set spec.serviceAccountName",
		"HelmRelease %s/%s has the runner's permissions, and %s is in namespace %s, whose editors could steer it",
		hr.Namespace, hr.Name, what, namespace)
}

// CheckRelease refuses a release whose objects or records are where hr's identity must not use them.
func (p Policy) CheckRelease(hr *helmv2.HelmRelease, targetNamespace, storageNamespace string) error {
	switch {
	case !p.Confines(hr):
		return p.CheckInput(hr, "its Helm history", storageNamespace)
	case targetNamespace != hr.Namespace:
		return p.Confined(hr, "have a release in namespace "+targetNamespace)
	case storageNamespace != hr.Namespace:
		return p.Confined(hr, "store Helm's records in namespace "+storageNamespace)
	}
	return nil
}

// CheckExpressions refuses a readyExpr that would read a HelmRelease of another namespace, values and all.
func (p Policy) CheckExpressions(hr *helmv2.HelmRelease) error {
	for i, dependency := range hr.Spec.DependsOn {
		elsewhere := cmp.Or(dependency.Namespace, hr.Namespace) != hr.Namespace
		if elsewhere && dependency.ReadyExpr != "" && !p.Trusts(hr.Namespace) {
			return p.Untrusted(hr.Namespace, "Remove the expression, to wait for the dependency's Ready condition",
				"spec.dependsOn[%d].readyExpr would read a HelmRelease of namespace %s", i, dependency.Namespace)
		}
	}
	return nil
}
