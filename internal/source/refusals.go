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

const genericProvider = "generic"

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
		return refuseUnsupportedBucket(owner, &source.Spec)
	case *sourcev1.GitRepository:
		if source.Spec.ServiceAccountName != "" && !cloud.IsProvider(source.Spec.Provider) {
			return unsupported(owner, "serviceAccountName", "", "remove it, or set spec.provider to aws or azure")
		}
		if source.Spec.Provider == sourcev1.GitProviderGitHub && source.Spec.SecretRef == nil {
			return unsupported(owner, "provider", "github with no spec.secretRef", "name the GitHub App's Secret there")
		}
		return refuseUnknownProvider(owner, source.Spec.Provider, cloud.AWS, cloud.Azure, sourcev1.GitProviderGitHub)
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
