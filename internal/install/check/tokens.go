package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/install"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

// tokenUse is a ServiceAccount whose token a release needs.
type tokenUse struct {
	account client.ObjectKey
	// annotated says that the ServiceAccount is read too, as its annotations name a cloud identity.
	annotated bool
}

// runnerTokens finds the ServiceAccounts that releases sign in as, and whose tokens a run in a pod may not ask for.
// The runner's role is the operator's, and needs that permission only where it is used, perhaps by name.
func (c *checker) runnerTokens(ctx context.Context) error {
	if everywhere, err := c.runnerMayUse(ctx, tokenUse{annotated: true}); everywhere || err != nil {
		return err
	}
	var refused []string
	seen := map[tokenUse]bool{}
	for i := range c.Releases {
		if !c.Own.Scope.Has(&c.Releases[i]) {
			continue
		}
		uses, err := c.tokenUses(ctx, &c.Releases[i])
		if err != nil {
			return err
		}
		for _, use := range uses {
			if seen[use] {
				continue
			}
			seen[use] = true
			if allowed, err := c.runnerMayUse(ctx, use); err != nil {
				return err
			} else if !allowed {
				refused = append(refused, use.account.String())
			}
		}
	}
	if slices.Sort(refused); len(refused) > 0 {
		c.fail("Grant it get on those serviceaccounts, and create on their serviceaccounts/token",
			"the account %s may not ask for tokens of these ServiceAccounts, which a source or a kubeConfig names: %s",
			names.RunnerAccount, install.Some(slices.Compact(refused)))
	}
	return nil
}

func (c *checker) tokenUses(ctx context.Context, hr *helmv2.HelmRelease) (uses []tokenUse, _ error) {
	for _, account := range source.CloudAccounts(ctx, c.Cluster.Client, hr) {
		uses = append(uses, tokenUse{account, true})
	}
	ref := hr.Spec.KubeConfig
	if ref == nil || ref.SecretRef != nil || ref.ConfigMapRef == nil {
		return uses, nil
	}
	var remote corev1.ConfigMap
	key := client.ObjectKey{Namespace: hr.Namespace, Name: ref.ConfigMapRef.Name}
	if err := c.Client.Get(ctx, key, &remote); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading ConfigMap %s: %w", key, err)
	}
	if key.Name = strings.TrimSpace(remote.Data["serviceAccountName"]); key.Name != "" {
		uses = append(uses, tokenUse{key, cloud.IsProvider(strings.TrimSpace(remote.Data["provider"]))})
	}
	return uses, nil
}

// runnerMayUse asks about every ServiceAccount if use names none.
func (c *checker) runnerMayUse(ctx context.Context, use tokenUse) (bool, error) {
	request := authorizationv1.ResourceAttributes{
		Verb:        "create",
		Resource:    "serviceaccounts",
		Subresource: "token",
		Namespace:   use.account.Namespace,
		Name:        use.account.Name,
	}
	if allowed, err := c.may(ctx, names.RunnerAccount, request); !allowed || !use.annotated {
		return allowed, err
	}
	request.Verb, request.Subresource = "get", ""
	return c.may(ctx, names.RunnerAccount, request)
}
