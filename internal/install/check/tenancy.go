package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/install/audit"
	"github.com/helmrun/helmrun/internal/kube/policy"
)

// tenancy finds the releases that lack permissions, and the people who get too many.
func (c *checker) tenancy(ctx context.Context, rules policy.Policy) error {
	served := slices.DeleteFunc(slices.Clone(c.Releases), func(hr helmv2.HelmRelease) bool {
		return !c.Own.Scope.Has(&hr)
	})
	report, err := audit.Run(ctx, c.Cluster.Client, served, rules)
	if err != nil {
		return err
	}
	if len(report.Needs) > 0 {
		c.warn(report.Fix(), "%s. For one, %s", report.Summary(), report.Needs[0].Reason)
	}
	if rules.DefaultServiceAccount != "" {
		return nil
	}
	role, err := c.Metadata(ctx, rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), "", rules.Role())
	if err != nil {
		return err
	} else if role == nil {
		c.fail("Create it, or name another: "+c.install()+" --set policy.namespaceRole=NAME",
			"the namespace role, ClusterRole %s, does not exist", rules.Role())
	}
	return c.trustedEditors(ctx, rules)
}

// trustedEditors warns of people who may create HelmReleases with the runner's permissions.
func (c *checker) trustedEditors(ctx context.Context, rules policy.Policy) error {
	var bindings rbacv1.RoleBindingList
	if err := c.Client.List(ctx, &bindings); err != nil {
		return fmt.Errorf("listing RoleBindings: %w", err)
	}
	var found []string
	for _, binding := range bindings.Items {
		role := binding.RoleRef
		edits := role.Kind == "ClusterRole" && slices.Contains([]string{"edit", "admin", "cluster-admin"}, role.Name)
		if edits && rules.Trusts(binding.Namespace) && slices.ContainsFunc(binding.Subjects, isPerson) {
			found = append(found, binding.Namespace+"/"+binding.Name)
		}
	}
	if len(found) > 0 {
		c.warn("Take those namespaces out of policy.trustedNamespaces, or remove the bindings",
			"these RoleBindings let people edit a trusted namespace, and so give them the runner's permissions: %s",
			install.Some(found))
	}
	return nil
}

func isPerson(subject rbacv1.Subject) bool {
	return subject.Kind != rbacv1.ServiceAccountKind && !strings.HasPrefix(subject.Name, "system:serviceaccount")
}
