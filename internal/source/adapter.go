package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

// errWithheld stands for a Secret that is to be done without.
var errWithheld = errors.New("the Secret's values are not in the repository")

// adapter reads sources from files, less what only a cluster could give: pods' identities and withheld Secrets.
type adapter struct {
	*Files

	mu      sync.Mutex
	skipped []string
}

func (a *adapter) skip(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.skipped, text) {
		a.skipped = append(a.skipped, text)
	}
}

func (a *adapter) seal() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.skipped)
}

func (a *adapter) withholds(r ref) bool {
	return r.Kind == secretKind && a.Withheld(client.ObjectKey{Namespace: r.Namespace, Name: r.Name})
}

func (a *adapter) release(hr *helmv2.HelmRelease) *helmv2.HelmRelease {
	if inline := releaseref.InlineSource(&hr.Spec); inline != nil {
		repository := &sourcev1.OCIRepository{Spec: *inline.DeepCopy()}
		a.adapt(releaseRef(hr), repository, false)
		hr = hr.DeepCopy()
		hr.Spec.Chart.Spec.OCIRepositorySpec = repository.Spec
	}
	return hr
}

func (a *adapter) get(ctx context.Context, r ref) (client.Object, error) {
	if a.withholds(r) {
		return nil, errWithheld
	}
	tree, err := a.tree(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r, err)
	}
	obj, err := reading(a.Objects)(ctx, r)
	_, missing := errors.AsType[missingError](err)
	switch {
	case missing && (tree != nil || r.Kind == serviceAccountKind):
		return emptyObject(r.Kind), nil
	case missing && r.Kind == secretKind:
		return nil, fmt.Errorf(
			"%s is not in the repository: add it, or pass --allow-missing-secrets to go on without it",
			r)
	case err == nil:
		a.adapt(r, obj, tree != nil)
	}
	return obj, err
}

func (a *adapter) tree(r ref) (fs.FS, error) {
	treeless := []string{
		secretKind, serviceAccountKind, sourcev1.HelmRepositoryKind, sourcev1.HelmChartKind, helmv2.HelmReleaseKind,
	}
	if a.Tree == nil || slices.Contains(treeless, r.Kind) {
		return nil, nil
	}
	return a.Tree(r.Kind, client.ObjectKey{Namespace: r.Namespace, Name: r.Name})
}

// Get and List make the adapter the reader from which dependencies get their HelmRepositories.
func (a *adapter) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	return a.Objects.Get(ctx, key, into, opts...)
}

func (a *adapter) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := a.Objects.List(ctx, list, opts...)
	if repositories, ok := list.(*sourcev1.HelmRepositoryList); ok {
		for i := range repositories.Items {
			repositories.Items[i].Spec.Provider = ""
		}
	}
	return err
}

func (a *adapter) adapt(r ref, obj client.Object, local bool) {
	switch source := obj.(type) {
	case *sourcev1.HelmRepository:
		a.dropProvider(r, obj, &source.Spec.Provider)
	case *sourcev1.OCIRepository:
		if cloud.IsProvider(source.Spec.Provider) {
			source.Spec.ServiceAccountName = ""
		}
		a.dropProvider(r, obj, &source.Spec.Provider)
	case *sourcev1.GitRepository:
		a.adaptGit(r, &source.Spec, local)
	case *sourcev1.Bucket:
		// The user's own identity in that cloud stands in for the ServiceAccount's.
		if source.Spec.ServiceAccountName != "" && refuseUnsupported(r, obj) == nil {
			source.Spec.ServiceAccountName, source.Spec.STS = "", nil
		}
	}
}

func (a *adapter) adaptGit(r ref, spec *sourcev1.GitRepositorySpec, local bool) {
	if spec.Provider == cloud.AWS || spec.Provider == cloud.Azure {
		if !local {
			a.skip("%s is read without its provider %s: only a cluster has that identity", r, spec.Provider)
		}
		spec.Provider, spec.ServiceAccountName = "", ""
	}
	if refuseUnknownProvider(r, spec.Provider, sourcev1.GitProviderGitHub) != nil {
		a.skip("%s has the provider %s, which helmrun's controller refuses", r, spec.Provider)
		spec.Provider, spec.SecretRef, spec.ServiceAccountName = "", nil, ""
	}
	if local && len(spec.Include) > 0 {
		a.skip("spec.include of %s is left out: the chart is read from the checkout alone", r)
	}
	if spec.Verification == nil {
		return
	}
	if keys := secretRef(r.Namespace, &spec.Verification.SecretRef); local {
		a.skip("the signature check of %s was skipped: the chart is read from the checkout", r)
		spec.Verification = nil
	} else if a.lacks(keys) {
		spec.Verification = nil
	}
}

// dropProvider leaves the login to the user's own configuration, which has a helper for each cloud.
func (a *adapter) dropProvider(r ref, source client.Object, provider *string) {
	if refuseUnsupported(r, source) != nil {
		a.skip("%s has the provider %s, which helmrun's controller refuses", r, *provider)
	}
	*provider = ""
}

func (a *adapter) lacks(keys ref) bool {
	if !a.withholds(keys) {
		return false
	}
	a.skip("the signature check was skipped: the keys in %s are not at hand", keys)
	return true
}

// checks returns those whose keys are at hand.
func (a *adapter) checks(c checks) checks {
	if a.lacks(c.Keyring) {
		c.Keyring = ref{}
	}
	if a.lacks(c.Notation.Trust) {
		c.Notation = notationCheck{}
	}
	c.Cosign = slices.DeleteFunc(c.Cosign, func(check cosignCheck) bool {
		if check.Keys == (ref{}) && check.Root == (ref{}) {
			a.skip("the signature check was skipped: it is keyless, and no Secret holds its trusted root")
			return true
		}
		return a.lacks(cmp.Or(check.Keys, check.Root))
	})
	return c
}
