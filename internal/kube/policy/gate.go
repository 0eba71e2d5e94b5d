package policy

import (
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Requirement is a Pipeline that the policy requires, and the namespace that it is required for.
// It is zero where the policy requires none.
type Requirement struct {
	Pipeline  string
	Namespace string
}

// IsGate says whether the requirement rules out the built-in Pipeline.
func (r Requirement) IsGate() bool { return r.Pipeline != "" && r.Pipeline != names.ReleasePipeline }

// RequiredPipeline returns what the policy requires of a change to hr's release, which also touches otherNamespaces.
// It fails if two of the namespaces require different gates, as one run can't pass both.
//
// Only names are compared, even for a release with a kubeconfig: that may lead back to this cluster.
func (p Policy) RequiredPipeline(hr *helmv2.HelmRelease, otherNamespaces ...string) (Requirement, error) {
	var strictest Requirement
	for _, namespace := range append(namespacesOf(hr), otherNamespaces...) {
		required := p.requirementIn(namespace)
		switch {
		case strictest.IsGate() && required.IsGate() && strictest.Pipeline != required.Pipeline:
			return Requirement{}, failure.Stall(failure.AccessDenied,
				"the policy requires Pipeline %s in namespace %s and Pipeline %s in namespace %s, and the release "+
					"is in both. Keep it to one of them, or have the policy require the same Pipeline in both",
				strictest.Pipeline, strictest.Namespace, required.Pipeline, required.Namespace)
		case strictest.Pipeline == "", required.IsGate() && !strictest.IsGate():
			strictest = required
		}
	}
	return strictest, nil
}

// requirementIn skips rules that require nothing, so that a rule about engines can't hide a gate by coming first.
func (p Policy) requirementIn(namespace string) Requirement {
	for _, rule := range p.Namespaces {
		if matches, _ := path.Match(rule.Match, namespace); matches && rule.RequiredPipeline != "" {
			return Requirement{Pipeline: rule.RequiredPipeline, Namespace: namespace}
		}
	}
	return Requirement{}
}

// namespacesOf returns the namespaces that hr's release is to be in, and those that it is in now.
// Leaving a namespace changes that namespace too.
func namespacesOf(hr *helmv2.HelmRelease) []string {
	wanted := releaseref.TargetOf(hr)
	recorded, _ := releaseref.RecordedTarget(hr)
	all := []string{
		hr.Namespace, wanted.Namespace, wanted.StorageNamespace, recorded.Namespace, recorded.StorageNamespace,
	}
	if inventory := hr.Status.Inventory; inventory != nil {
		for _, entry := range inventory.Entries {
			// An ID is NAMESPACE_NAME_GROUP_KIND.
			namespace, rest, _ := strings.Cut(entry.ID, "_")
			if name, isNamespace := strings.CutSuffix(rest, "__Namespace"); isNamespace {
				namespace = name
			}
			all = append(all, namespace)
		}
	}
	return slices.DeleteFunc(slices.Compact(all), func(namespace string) bool { return namespace == "" })
}
