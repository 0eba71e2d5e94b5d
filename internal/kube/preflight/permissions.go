package preflight

import (
	"context"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
)

// may says whether the identity has a permission. Where that can't be found out, the refusal is taken at its word.
func (k *check) may(ctx context.Context, verb string, object kube.Ref) bool {
	kind := object.GroupVersionKind()
	mapping, err := k.Applier.Cluster.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return true
	}
	asked := authorizationv1.ResourceAttributes{
		Verb: verb, Group: kind.Group, Resource: mapping.Resource.Resource, Namespace: object.Namespace,
	}
	if verb != "create" {
		asked.Name = object.Name
	}
	allowed, err := k.Applier.Cluster.Allows(ctx, asked)
	return allowed || err != nil
}

// missingPermission returns the verb for lack of which a write was refused, or "".
// A quota and an admission policy answer Forbidden too.
func (k *check) missingPermission(ctx context.Context, o outcome) string {
	if !apierrors.IsForbidden(o.refusal) {
		return ""
	}
	verbs := []string{"create", "get"}
	switch {
	case o.Before == nil || o.Anew:
	case o.Method == apply.Replace:
		verbs = []string{"update"}
	default:
		verbs = []string{"patch"}
	}
	for _, verb := range verbs {
		if !k.may(ctx, verb, kube.RefOf(o.Want)) {
			return verb
		}
	}
	return ""
}

func (k *check) excuseMissingPermission(ctx context.Context, i int, verb string) string {
	if k.ReadOnly {
		return "this preview may not " + verb + " it"
	}
	review := &authenticationv1.SelfSubjectReview{}
	if k.Applier.Cluster.Client.Create(ctx, review) != nil {
		return ""
	}
	grant := k.firstWritten(i, func(earlier outcome) bool { return k.grantsTo(earlier, review.Status.UserInfo) })
	if grant != nil {
		return makesFirst(grant)
	}
	return ""
}

// grantsTo says whether a write is of one of the release's bindings of a user, or of the role in such a binding.
func (k *check) grantsTo(o outcome, user authenticationv1.UserInfo) bool {
	if kube.IDOf(o.Want).Group != rbacv1.GroupName {
		return false
	}
	return slices.ContainsFunc(k.outcomes, func(other outcome) bool {
		var binding rbacv1.RoleBinding
		if kube.IDOf(other.Want).Group != rbacv1.GroupName ||
			runtime.DefaultUnstructuredConverter.FromUnstructured(other.Want.Object, &binding) != nil {
			return false
		}
		isItsRole := binding.RoleRef.Kind == o.Want.GetKind() && binding.RoleRef.Name == o.Want.GetName()
		isUser := func(s rbacv1.Subject) bool { return isSubject(s, binding.Namespace, user) }
		return (other.Want == o.Want || isItsRole) && slices.ContainsFunc(binding.Subjects, isUser)
	})
}

func isSubject(subject rbacv1.Subject, namespace string, user authenticationv1.UserInfo) bool {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		if subject.Namespace != "" {
			namespace = subject.Namespace
		}
		return serviceaccount.MatchesUsername(namespace, subject.Name, user.Username)
	case rbacv1.GroupKind:
		return slices.Contains(user.Groups, subject.Name)
	}
	return subject.Name == user.Username
}
