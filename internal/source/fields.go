package source

import (
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/compat"
)

// Fields says how far each field of each source's spec is honoured.
var Fields = fields()

func fields() []compat.Field {
	var all []compat.Field
	var kind string
	add := func(support compat.Support, path, note string) {
		all = append(all, compat.Field{Kind: kind, Path: path, Support: support, Note: note})
	}
	honoured := func(paths ...string) {
		for _, path := range paths {
			add(compat.Honoured, path, "")
		}
	}

	kind = sourcev1.HelmRepositoryKind
	honoured("url", "type", "secretRef.name", "certSecretRef.name", "insecure", "interval", "timeout", "suspend")
	add(compat.Honoured, "passCredentials", "never across a redirect to another host")
	add(compat.Partly, "provider",
		"aws, azure and gcp need type oci, as no cloud's token opens another kind; Flux ignores them there")
	add(compat.Honoured, "accessFrom.namespaceSelectors.matchLabels", "has no effect, as in Flux")

	kind = sourcev1.OCIRepositoryKind
	honoured(
		"url",
		"ref.digest",
		"ref.semver",
		"ref.semverFilter",
		"ref.tag",
		"layerSelector.mediaType",
		"layerSelector.operation",
		"secretRef.name",
		"certSecretRef.name",
		"proxySecretRef.name",
		"verify.secretRef.name",
		"verify.trustedRootSecretRef.name",
		"verify.matchOIDCIdentity.issuer",
		"verify.matchOIDCIdentity.subject",
		"insecure",
		"interval",
		"timeout",
		"suspend",
	)
	add(compat.Honoured, "ignore", "as in Flux, not with the operation copy")
	add(compat.Honoured, "provider", "a cloud's token goes only to that cloud's registries")
	honoured("serviceAccountName")
	honoured("verify.provider")

	kind = sourcev1.GitRepositoryKind
	honoured(
		"url",
		"ref.branch",
		"ref.tag",
		"ref.semver",
		"ref.name",
		"ref.commit",
		"proxySecretRef.name",
		"verify.mode",
		"verify.secretRef.name",
		"recurseSubmodules",
		"sparseCheckout",
		"include.repository.name",
		"include.fromPath",
		"include.toPath",
		"interval",
		"timeout",
		"suspend",
	)
	add(compat.Honoured, "ignore", "nothing is ignored by default")
	add(compat.Honoured, "secretRef.name", "as in Flux, a GitHub App's Secret needs the provider github")
	add(compat.Honoured, "provider", "a provider's token goes only to its own hosts")
	honoured("serviceAccountName")

	kind = sourcev1.BucketKind
	honoured(
		"bucketName",
		"endpoint",
		"region",
		"prefix",
		"insecure",
		"ignore",
		"secretRef.name",
		"certSecretRef.name",
		"proxySecretRef.name",
		"sts.provider",
		"sts.endpoint",
		"sts.secretRef.name",
		"sts.certSecretRef.name",
		"interval",
		"timeout",
		"suspend",
	)
	add(compat.Honoured, "provider", "a cloud's token goes only to its own hosts; for gcp, a Secret must hold "+
		"a service account's key, as other credential files can name programs to run")
	honoured("serviceAccountName")

	kind = sourcev1.HelmChartKind
	honoured(
		"chart",
		"version",
		"sourceRef.apiVersion",
		"sourceRef.kind",
		"sourceRef.name",
		"reconcileStrategy",
		"ignoreMissingValuesFiles",
		"verify.secretRef.name",
		"verify.matchOIDCIdentity.issuer",
		"verify.matchOIDCIdentity.subject",
		"suspend",
	)
	add(compat.Honoured, "interval", "paces a registry; other sources are polled at their own interval")
	add(compat.Honoured, "valuesFiles", "the version gets no suffix")
	add(compat.Partly, "verify.provider", "refused outside a registry")

	kind = sourcev1.ExternalArtifactKind
	for _, leaf := range []string{"apiVersion", "kind", "name", "namespace"} {
		add(compat.Honoured, "sourceRef."+leaf, "only names the producer")
	}
	return all
}
