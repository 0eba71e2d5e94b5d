package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func inShop(text string) string { return strings.ReplaceAll(text, "$NS", "shop") }

// basesRig serves the repository team/bases, whose release has the message that its ref stands for.
func basesRig(t *testing.T, opts testserver.GitOptions) (r *rig, bases *testserver.GitRepo, url string) {
	r = newRig(t, app("1.0.0"))
	bases = r.repos.Init("team/bases")
	commit := func(message string) {
		bases.Commit(files{"shared/web.yaml": inShop(release("web", "values: {message: "+message+"}"))})
	}
	bases.Commit(files{
		// Only source-controller obeys this file.
		".sourceignore":               "/shared\n",
		"kustomization.yaml":          "resources: [apps/web]",
		"apps/web/kustomization.yaml": "resources: [../../shared/web.yaml]",
		"prefix/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, " +
			"kind: Component, namePrefix: my-}",
	})
	commit("tag")
	bases.Git("tag", "v1")
	commit("branch")
	bases.Git("branch", "release/1")
	commit("head")
	return r, bases, testserver.GitHTTP(t, r.repos, opts)
}

func TestRemoteBasesInGit(t *testing.T) {
	r, bases, url := basesRig(t, testserver.GitOptions{})
	r.write("cluster.yaml", kustomization("apps", "apps"))
	mirrors := []string{"--mirror=https://github.com=" + url, "--mirror=ssh://git.invalid=" + url}
	for address, want := range map[string]string{
		url + "/team/bases":                  "head",
		url + "/team/bases/apps/web":         "head",
		url + "/team/bases//apps/web?ref=v1": "tag",
		url + "/team/bases//apps/web/?ref=release/1&timeout=90&submodules=no":  "branch",
		url + "/team/bases//apps/web?ref=" + bases.Git("rev-parse", "v1"):      "tag",
		"git::" + url + "/team/bases/apps/web?version=refs/tags/v1&timeout=2m": "tag",
		"github.com/team/bases/apps/web?ref=v1":                                "tag",
		"git@git.invalid:team/bases//apps/web?ref=v1":                          "tag",
		"ssh://git@git.invalid/team/bases//apps/web":                           "head",
	} {
		r.write("apps/kustomization.yaml", "resources: ['"+address+"']")
		r.render(mirrors...).expect(0, "message: "+want).has("ConfigMap shop/web-app")
	}

	r.write("apps/kustomization.yaml", fmt.Sprintf(`bases: ['%[1]s/team/bases//apps/web?ref=v1']
components: ['%[1]s/team/bases//prefix']
patches: [{target: {kind: HelmRelease}, patch: '- {op: replace, path: /spec/values/message, value: patched}'}]
`, url))
	r.render().expect(0, "message: patched").has("ConfigMap shop/my-web-app")

	r.write("apps/kustomization.yaml", "resources: ['"+url+"/team/bases?ref=v1']")
	r.commit()
	r.write("apps/kustomization.yaml", "resources: ['"+url+"/team/bases?ref=main']")
	r.diff().expect(1, "tag -> head")
	bases.Commit(files{"shared/web.yaml": inShop(release("web", "values: {message: moved}"))})
	r.render("--offline").expect(2, "apps/kustomization.yaml:1", "never cached")
	r.render().expect(0, "message: moved")
}

func TestRemoteFiles(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	r.charts.Put("web.yaml", []byte(inShop(release("web"))))
	r.charts.Put("latest/download", []byte(inShop(release("db"))))
	r.charts.Put("patch.yaml", []byte(inShop(release("web", "values: {message: patched}"))))
	r.write("apps/kustomization.yaml", `resources: ['https://files.invalid/web.yaml?token=`+canary+`',
  https://files.invalid/latest/download]
patches: [{path: 'https://files.invalid/patch.yaml'}]`)
	r.commit()
	mirror := "--mirror=https://files.invalid=" + r.charts.URL
	r.render(mirror, "--offline").expect(2, "apps/kustomization.yaml:1", "never cached", "!"+canary)
	r.diff(mirror).expect(0, "No changes")
	if got := r.charts.Requests("/web.yaml"); got != 1 {
		t.Errorf("the two sides of a diff made %d downloads", got)
	}
	r.render(mirror).expect(0, "message: patched").has("ConfigMap shop/db-app", "ConfigMap shop/web-app")
	requests := r.charts.Requests("")
	r.render(mirror, "--offline").expect(2, "never cached")
	if r.charts.Requests("") != requests {
		t.Error("a request was made offline")
	}

	r.charts.Put("web.yaml", []byte(inShop(release("web")+"\n---\n"+secret("login", files{"password": canary}))))
	r.render(mirror).expect(0, "!"+canary)
	if names := r.cached(canary); len(names) > 0 {
		t.Errorf("a Secret or a token is in the cache: %v", names)
	}
}

func TestRemoteBasesThatFail(t *testing.T) {
	r, bases, url := basesRig(t, testserver.GitOptions{})
	base := url + "/team/bases//"
	bases.Commit(files{
		"out/kustomization.yaml":  "resources: [../../fleet/charts.yaml]",
		"loop/kustomization.yaml": "resources: ['" + base + "loop']",
		"typo/kustomization.yaml": "resources: [web.yaml]",
		"typo/web.yaml":           "\n" + inShop(release("web", "valeus: {}")),
	})
	r.charts.Put("page.yaml", []byte("<html>"+canary))
	r.write("db.yaml", release("db"))
	withLogin := strings.Replace(url, "://", "://robot:"+canary+"@", 1)
	for address, want := range map[string]string{
		base + "apps/web?ref=v2": `there is no branch or tag "v2"`,
		base + "absent":          "absent does not exist",
		base + "shared":          "has no kustomization.yaml",
		base + "shared/web.yaml": "must name a folder",
		base + "../fleet":        "outside the repository",
		base + "out":             "outside the repository",
		base + "loop":            "include one another",
		base + "typo?ref=main": url +
			"/team/bases@main:typo/web.yaml:2: HelmRelease web: there is no field",
		withLogin + "/team/absent.git/web":       url + "/team/absent.git",
		withLogin + "/%zz":                       "is not a valid URL",
		r.charts.URL + "/absent.yaml":            "404",
		r.charts.URL + "/page.yaml":              "web page",
		"git@git.invalid:team/bases.git/web":     "--mirror",
		"file://" + bases.Dir + "//apps/web":     "must begin with https://",
		"git::file://" + bases.Dir + "/apps/web": "must begin with https://",
	} {
		r.write("apps/kustomization.yaml", "resources: ['"+address+"']")
		r.render().expect(2, want, "!"+canary).has("ConfigMap shop/db-app")
		r.render("db").expect(0)
	}

	r.charts.Put("large.yaml", []byte(strings.Repeat("# more\n", 1000)))
	for _, address := range []string{base + "apps/web", r.charts.URL + "/large.yaml"} {
		r.write("apps/kustomization.yaml", "resources: ['"+address+"']")
		r.render("--max-checkout-size=200").expect(2, "--max-checkout-size")
	}
	// Kustomize would download these itself, past the mirrors and limits.
	requests := r.charts.Requests("large.yaml")
	for _, settings := range []string{
		"configMapGenerator: [{name: a, files: ['a=@']}]", "crds: ['@']", "transformers: ['@']",
	} {
		r.write("apps/kustomization.yaml", strings.Replace(settings, "@", r.charts.URL+"/large.yaml", 1))
		r.render().expect(2, "remote address", "Copy the file")
	}
	if r.charts.Requests("large.yaml") != requests {
		t.Error("an address that is refused was asked for")
	}
}

func TestARemoteBasesPasswordStaysOnItsHost(t *testing.T) {
	r, _, url := basesRig(t, testserver.GitOptions{Username: "robot", Password: canary})
	server := testserver.NewHelmRepository(t, locked)
	server.Put("db.yaml", []byte(inShop(release("db"))))
	for home, path := range map[string]string{url: "/team/bases//apps/web", server.URL: "/db.yaml"} {
		login := "://robot:" + canary + "@"
		r.write("apps/kustomization.yaml", "resources: ['"+strings.Replace(home, "://", login, 1)+path+"']")
		r.render().expect(0, "message: ", "!"+canary)
		r.write("apps/kustomization.yaml", "resources: ['https"+login+"far.invalid"+path+"']")
		r.render("--mirror=https://far.invalid="+home).expect(2, "far.invalid", "!"+canary)
	}
	if names := r.cached(canary); len(names) > 0 {
		t.Errorf("a password is in the cache: %v", names)
	}
}
