package validate

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/compat"
)

// Fields says how far each field of a HelmRelease's spec is honoured. The table in docs/flux.md is made from it:
//
//	go test ./internal/release/validate -run TestCompatibilityTable -update
var Fields = fields()

func fields() []compat.Field {
	var all []compat.Field
	add := func(support compat.Support, note string, paths ...string) {
		for _, path := range paths {
			all = append(all, compat.Field{Kind: helmv2.HelmReleaseKind, Path: path, Support: support, Note: note})
		}
	}
	honoured := func(paths ...string) { add(compat.Honoured, "", paths...) }
	noted := func(note string, paths ...string) { add(compat.Honoured, note, paths...) }
	reference := []string{"apiVersion", "kind", "name", "namespace"}
	selector := []string{"group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"}

	honoured(
		under(
			"chart.spec",
			"chart",
			"version",
			"reconcileStrategy",
			"ignoreMissingValuesFiles",
			"suspend",
			"verify.secretRef.name",
			"verify.trustedRootSecretRef.name",
			"verify.matchOIDCIdentity.issuer",
			"verify.matchOIDCIdentity.subject",
		)...)
	honoured("chart.kind")
	noted("only with `chart.kind: OCIRepository`; a template of a HelmChart that has one stalls",
		under("chart.spec", "url", "ref.digest", "ref.semver", "ref.semverFilter", "ref.tag", "layerSelector.mediaType",
			"layerSelector.operation", "provider", "secretRef.name", "serviceAccountName", "certSecretRef.name",
			"proxySecretRef.name", "timeout", "ignore", "insecure")...)
	honoured(under("chart.spec.sourceRef", reference...)...)
	honoured(under("chartRef", reference...)...)
	noted(
		"no effect: they are for a HelmChart or OCIRepository, and helmrun makes none",
		under("chart.metadata", "labels", "annotations")...)
	noted("paces a registry; other sources are polled at their own interval", "chart.spec.interval")
	noted("the version gets no suffix", "chart.spec.valuesFiles")
	add(compat.Partly, "refused outside a registry", "chart.spec.verify.provider")

	honoured(
		"interval",
		"timeout",
		"suspend",
		"releaseName",
		"targetNamespace",
		"storageNamespace",
		"maxHistory",
		"serviceAccountName",
		"kubeConfig.secretRef.name",
		"kubeConfig.secretRef.key",
		"dependsOn.name",
		"dependsOn.namespace",
		"dependsOn.readyExpr",
	)
	noted(
		"a cloud's token goes only to that cloud's clusters; generic needs a `serviceAccountName` and the policy's "+
			"`kubeConfig.allowAccountTokens`",
		"kubeConfig.configMapRef.name",
	)
	noted("no effect: each step makes its own client, which finds new kinds as they appear", "persistentClient")

	honoured("values", "commonMetadata.labels", "commonMetadata.annotations", "postRenderers.kustomize.patches.patch")
	honoured(under("valuesFrom", "kind", "name", "valuesKey", "optional", "literal")...)
	noted("always wins over inline `values`", "valuesFrom.targetPath")
	honoured(under("postRenderers.kustomize.patches.target", selector...)...)
	honoured(under("postRenderers.kustomize.images", "name", "newName", "newTag", "digest")...)
	noted("`combined` acts as `separate`", "postRenderStrategy")

	honoured("waitStrategy.name")
	honoured(under("healthCheckExprs", "apiVersion", "kind", "current", "inProgress", "failed")...)
	honoured(under("test", "enable", "timeout", "ignoreFailures", "filters.name", "filters.exclude")...)
	noted("drift is found when an object changes, not at each `interval`", "driftDetection.mode")
	honoured(under("driftDetection.ignore", append(under("target", selector...), "paths")...)...)

	for _, action := range []string{"install", "upgrade", "rollback", "uninstall"} {
		honoured(under(action, "timeout", "disableWait", "disableHooks")...)
	}
	for _, action := range []string{"install", "upgrade"} {
		honoured(
			under(
				action,
				"disableWaitForJobs",
				"disableSchemaValidation",
				"disableTakeOwnership",
				"strategy.name",
				"strategy.retryInterval",
				"remediation.retries",
				"remediation.ignoreTestFailures",
				"remediation.remediateLastFailure",
			)...)
	}
	honoured(under("install", "createNamespace", "replace", "crds")...)
	honoured(
		under(
			"upgrade",
			"force",
			"cleanupOnFail",
			"preserveValues",
			"chartNameChangeStrategy",
			"remediation.strategy",
		)...)
	honoured(under("rollback", "disableWaitForJobs", "force", "cleanupOnFail")...)
	honoured(under("uninstall", "keepHistory", "deletionPropagation")...)
	noted("without it, an unknown field that is already deployed only warns",
		"install.disableOpenAPIValidation", "upgrade.disableOpenAPIValidation")
	noted("acts as `crds: Skip` where `crds` is unset; Flux does not read it", "install.skipCRDs")
	noted("the default is `Create`, which never changes an existing CRD", "upgrade.crds")
	honoured("install.serverSideApply", "upgrade.serverSideApply", "rollback.serverSideApply")
	noted("no effect, as in Flux", "rollback.recreate")
	return all
}

func under(parent string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = parent + "." + name
	}
	return paths
}
