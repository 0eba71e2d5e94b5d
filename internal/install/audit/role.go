package audit

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
)

// aggregateLabel adds a ClusterRole's rules to the default namespace role.
const aggregateLabel = "helmrun.dev/aggregate-to-tenant"

// role is the rules of the policy's namespace role.
type role struct {
	rules []rbacv1.PolicyRule
	// unknown says that the auditor may not read them.
	unknown bool
}

// loadRole reads the role or, where helmrun's chart has yet to make it, the roles that it will aggregate.
func loadRole(ctx context.Context, objects client.Reader, rules policy.Policy) (role, error) {
	var all rbacv1.ClusterRoleList
	if err := objects.List(ctx, &all); apierrors.IsForbidden(err) {
		return role{unknown: true}, nil
	} else if err != nil {
		return role{}, fmt.Errorf("listing ClusterRoles: %w", err)
	}
	var aggregated role
	for _, each := range all.Items {
		if each.Name == rules.Role() {
			return role{rules: each.Rules}, nil
		} else if each.Name == "admin" || each.Labels[aggregateLabel] == "true" {
			aggregated.rules = append(aggregated.rules, each.Rules...)
		}
	}
	return aggregated, nil
}

// covers says whether the role lets an object be created. A kind that is not served needs no permission.
func (r role) covers(mapper meta.RESTMapper, object kube.Ref) bool {
	mapping, err := mapper.RESTMapping(object.ID().GroupKind)
	if err != nil || r.unknown {
		return true
	}
	resource := mapping.Resource
	return r.holds(rbacv1.PolicyRule{
		Verbs: []string{"create"}, APIGroups: []string{resource.Group}, Resources: []string{resource.Resource},
	})
}

// mayGrant says whether the role holds all that a live Role or RoleBinding grants. It is true for any other object.
func (r role) mayGrant(ctx context.Context, objects client.Reader, object kube.Ref) bool {
	if r.unknown || object.ID().Group != rbacv1.GroupName {
		return true
	}
	// What is missing, or may not be read, grants nothing that is known.
	var granted rbacv1.Role
	var binding rbacv1.RoleBinding
	var clusterRole rbacv1.ClusterRole
	switch {
	case object.Kind == "Role":
		_ = objects.Get(ctx, object.Key(), &granted)
	case objects.Get(ctx, object.Key(), &binding) == nil && binding.RoleRef.Kind == "Role":
		_ = objects.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: binding.RoleRef.Name}, &granted)
	case binding.RoleRef.Name != "":
		_ = objects.Get(ctx, client.ObjectKey{Name: binding.RoleRef.Name}, &clusterRole)
	}
	return r.holds(slices.Concat(granted.Rules, clusterRole.Rules)...)
}

func (r role) holds(rules ...rbacv1.PolicyRule) bool {
	covered, _ := validation.Covers(r.rules, rules)
	return covered
}
