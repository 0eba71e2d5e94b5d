package preview_test

import "testing"

const brokenFolder = "resources: [absent.yaml]"

// brokenRig has the release web in the Kustomization apps, and a Kustomization infra that can't be built.
func brokenRig(t *testing.T) *rig {
	r := newRig(t, app("1.0.0"))
	r.write("cluster.yaml", kustomization("apps", "apps"), kustomization("infra", "infra"))
	r.write("apps/web.yaml", release("web"))
	r.write("infra/kustomization.yaml", brokenFolder)
	r.commit()
	return r
}

func TestANamedReleaseIsReportedOnItsOwnMerits(t *testing.T) {
	r := brokenRig(t)
	const told = "warning: infra/kustomization.yaml:1: absent.yaml does not exist"
	r.render("web").expect(0, told, "!error").has("ConfigMap shop/web-app")
	r.diff("web").expect(0, told, "No changes.", "!at HEAD")
	r.write("apps/web.yaml", release("web", "values: {message: edited}"), release("new"))
	r.diff("web").expect(1, told, "hello -> edited", "!Incomplete")
	r.diff("new").expect(1, told, "shop/new added")
	r.write("apps/web.yaml", release("new"))
	r.diff("web").expect(1, told, "shop/web removed")

	for name, text := range map[string]string{
		"notes.yaml":   "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [",
		"source.yaml":  sourceOf("OCIRepository", "typo", "urll: x"),
		"missing.yaml": kustomization("missing", "nowhere"),
		"waiting.yaml": kustomization("waiting", "infra", "dependsOn: [{name: waiting}]"),
		"variables.yaml": kustomization("variables", "infra",
			"postBuild: {substituteFrom: [{kind: Secret, name: absent}]}"),
	} {
		r.write(name, text)
		r.render("new").expect(0, "warning: "+name, "!error")
	}
}

func TestAFailureStaysAnErrorWhereItCouldMatter(t *testing.T) {
	r := brokenRig(t)
	const failed = "error: infra/kustomization.yaml:1: absent.yaml does not exist"
	// What could not be built may hold any release.
	for _, filter := range [][]string{{}, {"-n", "shop"}, {"-l", "is=web"}, {"web", "unseen"}} {
		r.render(filter...).expect(2, failed)
		r.diff(filter...).expect(2, failed)
	}
	r.write("apps/new.yaml", release("new"))
	r.diff().expect(2, failed, "shop/new added")

	for _, needs := range []string{
		"dependsOn: [{name: unseen}]", "valuesFrom: [{kind: ConfigMap, name: unseen, optional: true}]",
		from("HelmRepository", "unseen", "app"),
	} {
		r.write("apps/web.yaml", release("web", needs))
		r.render("web").expect(2, failed)
	}
	r.write("apps/web.yaml", release("web"))
	for _, needs := range []string{
		"dependsOn: [{name: infra}]", "dependsOn: [{name: between}]",
		"postBuild: {substituteFrom: [{kind: ConfigMap, name: unseen, optional: true}]}",
	} {
		r.write("cluster.yaml", kustomization("apps", "apps", needs), kustomization("infra", "infra"),
			kustomization("between", "apps", "dependsOn: [{name: infra}]"))
		r.render("web").expect(2, failed)
	}

	// Flux applies nothing of a Kustomization that it can build only in part.
	r.write("cluster.yaml", kustomization("apps", "apps"), kustomization("infra", "infra"))
	r.write("infra/kustomization.yaml", "resources: [absent.yaml, values.yaml]")
	r.write("infra/values.yaml",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: $NS}, data: {values.yaml: ''}}")
	r.write("apps/web.yaml", release("web", "valuesFrom: [{kind: ConfigMap, name: shared}]"))
	r.render("web").expect(2, failed)
	r.render("new").expect(0)
	r.write("apps/sibling/kustomization.yaml", brokenFolder)
	r.render("new").expect(2, "error: apps/sibling/kustomization.yaml:1", "warning: infra/")
}

func TestAReleaseThatAFailureHidesIsNeitherAddedNorRemoved(t *testing.T) {
	r := brokenRig(t)
	r.write("infra/kustomization.yaml", "misspelt: true")
	r.commit()
	r.git.Git("mv", "apps/web.yaml", "infra/web.yaml")
	r.write("apps/new.yaml", release("new"))
	r.diff("web").expect(2, "error: infra/kustomization.yaml:1", "!shop/web removed")
	r.git.Git("mv", "infra/web.yaml", "apps/web.yaml")

	r.write("apps/kustomization.yaml", brokenFolder)
	r.diff("web").expect(2, "error: apps/kustomization.yaml:1", "!removed")
	r.commit()
	r.write("apps/kustomization.yaml", "resources: [web.yaml]")
	r.diff("web").expect(2, "error: at HEAD: apps/kustomization.yaml:1", "!added")

	// The same failure on both sides may still hide a release on one, if it is in that release's Kustomization.
	r.write("apps/kustomization.yaml", "resources: [absent.yaml, web.yaml]")
	r.diff("web").expect(2, "error: apps/kustomization.yaml:1", "!added")
}
