package source

import (
	"cmp"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

const (
	genericProvider = "generic"
	awsProvider     = "aws"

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
		if cloud.IsProvider(spec.Provider) && spec.Type != sourcev1.HelmRepositoryTypeOCI {
			return unsupported(owner, "provider", spec.Provider, "it applies only to type oci")
		}
		return refuseUnknownProvider(owner, spec.Provider, cloud.AWS, cloud.Azure, cloud.GCP)
	case *sourcev1.OCIRepository:
		return refuseUnknownProvider(owner, source.Spec.Provider, cloud.AWS, cloud.Azure, cloud.GCP)
	case *sourcev1.Bucket:
		return refuseProvider(owner, source.Spec.Provider, source.Spec.ServiceAccountName)
	case *sourcev1.GitRepository:
		if source.Spec.ServiceAccountName != "" && !cloud.IsProvider(source.Spec.Provider) {
			return unsupported(owner, "serviceAccountName", "", "remove it, or set spec.provider to aws or azure")
		}
		return refuseUnknownProvider(owner, source.Spec.Provider, cloud.AWS, cloud.Azure)
	}
	return nil
}

// refuseUnknownProvider is for a source that no API server has validated, or that a newer CRD has.
func refuseUnknownProvider(owner ref, provider string, known ...string) error {
	known = append([]string{genericProvider}, known...)
	if !slices.Contains(known, cmp.Or(provider, genericProvider)) {
		return unsupported(owner, "provider", provider, "use one of "+strings.Join(known, ", "))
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
