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

// CloudAccounts returns the ServiceAccounts that the sources of hr's chart and values files sign in to a cloud as.
// It passes over a source that can't be read, which is the release's to report.
func CloudAccounts(ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease) (accounts []client.ObjectKey) {
	askers := []*helmv2.HelmRelease{hr}
	files, _ := fileRequests(hr, nil)
	for _, file := range files {
		askers = append(askers, file.release)
	}
	for _, asker := range askers {
		w, err := describe(ctx, reading(objects), asker, "", Options{AllowCrossNamespace: true})
		if err != nil {
			continue
		}
		if provider, name := w.Origin.identity(); name != "" && cloud.IsProvider(provider) {
			accounts = append(accounts, client.ObjectKey{Namespace: w.Origin.Ref.Namespace, Name: name})
		}
	}
	return accounts
}

func (o origin) identity() (provider, account string) {
	switch {
	case o.OCI != nil:
		return o.OCI.Provider, o.OCI.ServiceAccountName
	case o.Git != nil:
		return o.Git.Provider, o.Git.ServiceAccountName
	case o.Bucket != nil:
		return o.Bucket.Provider, o.Bucket.ServiceAccountName
	}
	return "", ""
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
