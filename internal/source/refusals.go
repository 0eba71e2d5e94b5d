package source

import (
	"cmp"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

const (
	genericProvider = "generic"
	awsProvider     = "aws"

	useSecret      = "use generic, with a Secret"
	useSecretOrAWS = "use generic with a Secret, or aws"
	usePodIdentity = "remove it, and provider aws uses the identity of helmrun's own pods"
)

func unsupported(owner ref, path, value, fix string) error {
	if value != "" {
		path += " " + value
	}
	return failure.Stall(failure.Unsupported, "%s: spec.%s is not supported: %s", owner, path, fix)
}

// refuseUnsupported stalls on the fields that Fields lists as refused, or partly so.
// Those of verification are refused where checks are described.
func refuseUnsupported(owner ref, obj client.Object) error {
	switch source := obj.(type) {
	case *sourcev1.HelmRepository:
		spec := source.Spec
		if spec.Provider == awsProvider && spec.Type != sourcev1.HelmRepositoryTypeOCI {
			return unsupported(owner, "provider", spec.Provider, "it applies only to type oci")
		}
		return refuseProvider(owner, spec.Provider, "")
	case *sourcev1.OCIRepository:
		// With the generic provider, the account only lends its pull secrets.
		if source.Spec.Provider != awsProvider {
			return refuseProvider(owner, source.Spec.Provider, "")
		}
		return refuseProvider(owner, source.Spec.Provider, source.Spec.ServiceAccountName)
	case *sourcev1.Bucket:
		return refuseProvider(owner, source.Spec.Provider, source.Spec.ServiceAccountName)
	case *sourcev1.GitRepository:
		if cmp.Or(source.Spec.Provider, genericProvider) != genericProvider {
			return unsupported(owner, "provider", source.Spec.Provider, useSecret)
		}
		if source.Spec.ServiceAccountName != "" {
			return unsupported(owner, "serviceAccountName", "", "remove it, and name a Secret in secretRef")
		}
	}
	return nil
}

func refuseProvider(owner ref, provider, account string) error {
	if provider = cmp.Or(provider, genericProvider); provider != genericProvider && provider != awsProvider {
		return unsupported(owner, "provider", provider, useSecretOrAWS)
	}
	if account != "" {
		return unsupported(owner, "serviceAccountName", "", usePodIdentity)
	}
	return nil
}
