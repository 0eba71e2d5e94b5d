package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// right is verbs on a resource, which may have a subresource after a slash. With no namespace, it is for all.
type right struct{ verbs, group, resource, namespace string }

// rights asks the API server about what no release can do without. What a chart's objects take is up to the operator.
func (c *checker) rights(ctx context.Context) error {
	helm, where := helmv2.GroupVersion.Group, c.Own.Scope.Namespace
	controller := []right{
		{"list watch patch create delete", helm, "helmreleases", where},
		{"patch", helm, "helmreleases/status", where},
		{"get list watch create update delete", v1alpha1.GroupVersion.Group, "releaseruns", ""},
		{"list watch", v1alpha1.GroupVersion.Group, "deploywindows", where},
		{"list watch patch", v1alpha1.GroupVersion.Group, "helmreleasesets", where},
		{"patch", v1alpha1.GroupVersion.Group, "helmreleasesets/status", where},
		{"list watch", sourcev1.GroupVersion.Group, "helmrepositories", where},
		{"get list watch", "", "secrets", where},
		{"get watch", "", "configmaps", c.Namespace},
		{"get impersonate", "", "serviceaccounts", where},
		{"create", "", "serviceaccounts/token", where},
		{"create patch", rbacv1.GroupName, "rolebindings", where},
		{"create", "", "events", where},
		{"create update", "coordination.k8s.io", "leases", c.Namespace},
	}
	if c.Own.SourceStatus {
		controller = append(controller, right{"patch", sourcev1.GroupVersion.Group, "helmrepositories/status", where})
	}
	var runner []right
	for _, engine := range c.Engines {
		if slices.Contains(c.Own.Engines, engine.Name) {
			controller = append(
				controller,
				right{"create watch delete", engine.Run.Group, strings.ToLower(engine.Run.Kind) + "s", c.Namespace},
			)
			runner = []right{
				{"get", helm, "helmreleases", where},
				{"patch", helm, "helmreleases/status", where},
				{"list", v1alpha1.GroupVersion.Group, "deploywindows", where},
				{"list", v1alpha1.GroupVersion.Group, "metricchecks", where},
				{"get", "", "configmaps", c.Namespace},
			}
		}
	}
	if err := c.expect(ctx, install.ControllerName, controller, c.install()); err != nil {
		return err
	}
	if err := c.expect(
		ctx,
		names.RunnerAccount,
		runner,
		"Grant that in the ClusterRole that the value runner.clusterRole names, then: "+c.install(),
	); err != nil {
		return err
	}
	if runner != nil {
		if err := c.runnerTokens(ctx); err != nil {
			return err
		}
	}
	if err := c.runnerRole(ctx); err != nil {
		return err
	}
	c.otherwise("%s and %s have those that every run takes", install.ControllerName, names.RunnerAccount)
	return nil
}

func (c *checker) expect(ctx context.Context, account string, rights []right, fix string) error {
	var lacking []string
	for _, right := range rights {
		resource, subresource, _ := strings.Cut(right.resource, "/")
		for verb := range strings.FieldsSeq(right.verbs) {
			request := authorizationv1.ResourceAttributes{
				Verb:        verb,
				Group:       right.group,
				Resource:    resource,
				Subresource: subresource,
				Namespace:   right.namespace,
			}
			if allowed, err := c.may(ctx, account, request); err != nil {
				return err
			} else if !allowed {
				lacking = append(lacking, verb+" "+right.resource)
			}
		}
	}
	if len(lacking) > 0 {
		c.fail(fix, "the account %s may not %s", account, install.Some(lacking))
	}
	return nil
}

// may asks the API server about one of helmrun's ServiceAccounts.
func (c *checker) may(ctx context.Context, account string, request authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               serviceaccount.MakeUsername(c.Namespace, account),
		Groups:             append(serviceaccount.MakeGroupNames(c.Namespace), user.AllAuthenticated),
		ResourceAttributes: &request,
	}}
	if err := c.Client.Create(ctx, review); err != nil {
		return false, fmt.Errorf("asking what %s may do: %w", account, err)
	}
	return review.Status.Allowed, nil
}

// runnerRole finds a binding to a role that doesn't exist, which the API server accepts.
func (c *checker) runnerRole(ctx context.Context) error {
	var bindings rbacv1.ClusterRoleBindingList
	if err := c.Client.List(ctx, &bindings, client.HasLabels{install.VersionLabel}); err != nil {
		return fmt.Errorf("listing ClusterRoleBindings: %w", err)
	}
	runner := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: names.RunnerAccount, Namespace: c.Namespace}
	for _, binding := range bindings.Items {
		if !slices.Contains(binding.Subjects, runner) {
			continue
		}
		if role, err := c.Metadata(
			ctx,
			rbacv1.SchemeGroupVersion.WithKind("ClusterRole"),
			"",
			binding.RoleRef.Name,
		); err != nil {
			return err
		} else if role == nil {
			c.fail(
				"Create it, or name another: "+c.install()+" --set runner.clusterRole=NAME",
				"the account %s is bound to ClusterRole %s, which does not exist",
				names.RunnerAccount, binding.RoleRef.Name,
			)
		}
	}
	return nil
}
