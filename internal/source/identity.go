package source

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// cloudIdentity returns who the source is in a cloud: a ServiceAccount of its own namespace, or if account is empty,
// helmrun itself. Whoever may write the source may also deploy as that ServiceAccount, so it gives them nothing new.
func (j *job) cloudIdentity(ctx context.Context, provider, account string) (*cloud.Identity, error) {
	if account == "" && j.Origin.Untrusted {
		return nil, errCloudIdentity
	}
	if account == "" {
		return j.session.clouds.Pod(provider), nil
	}
	obj, err := j.get(ctx, ref{serviceAccountKind, j.Origin.Ref.Namespace, account})
	if err != nil {
		return nil, err
	}
	return j.session.clouds.Account(provider, obj.(*corev1.ServiceAccount), j.lister)
}

// CloudAccount returns the ServiceAccount that the source of hr's chart signs in to a cloud as, if it names one.
// A source that can't be read names none.
func CloudAccount(ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease) (client.ObjectKey, bool) {
	w, err := describe(ctx, reading(objects), hr, "", Options{AllowCrossNamespace: true})
	if err != nil {
		return client.ObjectKey{}, false
	}
	var provider, account string
	switch from := w.Origin; {
	case from.OCI != nil:
		provider, account = from.OCI.Provider, from.OCI.ServiceAccountName
	case from.Git != nil:
		provider, account = from.Git.Provider, from.Git.ServiceAccountName
	case from.Bucket != nil:
		provider, account = from.Bucket.Provider, from.Bucket.ServiceAccountName
	}
	key := client.ObjectKey{Namespace: w.Origin.Ref.Namespace, Name: account}
	return key, account != "" && cloud.IsProvider(provider)
}

// authorizeGit has a cloud identity take the place of any login in the Secret or the URL.
func (j *job) authorizeGit(ctx context.Context, spec *sourcev1.GitRepositorySpec, opts *git.Options) error {
	identity, err := j.cloudIdentity(ctx, spec.Provider, spec.ServiceAccountName)
	if err != nil {
		return err
	}
	repository, err := transport.Parse(opts.URL, "https")
	if err != nil {
		return fmt.Errorf("with provider %s, spec.url %w", spec.Provider, err)
	}
	if err := identity.CheckGit(repository); err != nil {
		return err
	}
	ca, _, _ := certificatesIn(verify.Secret{Data: opts.Secret})
	opts.Authorize, opts.Identity = identity.AuthorizeGit, identity.ID()
	return cloud.Route{OwnAuthority: len(ca) > 0, OwnProxy: opts.Proxy != nil}.Check()
}
