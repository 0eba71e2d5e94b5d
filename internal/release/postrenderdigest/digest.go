// Package postrenderdigest sums up the parts of a HelmRelease that change a chart's output.
// It links neither Helm nor kustomize.
package postrenderdigest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

// Of returns the values of status.observedPostRenderersDigest and status.observedCommonMetadataDigest, as Flux
// computes them. Each is empty if its field is unset.
func Of(hr *helmv2.HelmRelease) (postRenderers, commonMetadata string) {
	// An empty list counts as unset, since it becomes so on its first trip through JSON.
	if len(hr.Spec.PostRenderers) > 0 {
		postRenderers = sum(hr.Spec.PostRenderers)
	}
	if hr.Spec.CommonMetadata != nil {
		commonMetadata = sum(hr.Spec.CommonMetadata)
	}
	return postRenderers, commonMetadata
}

func sum(field any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(field) // Structs of strings always encode.
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
