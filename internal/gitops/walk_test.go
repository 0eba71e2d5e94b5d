package gitops_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

const giveTeam = `patches:
- target: {kind: Kustomization}
  patch: |
    {kind: Kustomization, metadata: {name: any}, spec: {postBuild: {substitute: {team: blue}}}}`

func TestKustomizations(t *testing.T) {
	nested := layout{
		"cluster/apps.yaml":                 kustomization("apps", "./apps", giveTeam),
		"apps/kustomization.yaml":           "resources: [web/ks.yaml]\n",
		"apps/web/ks.yaml":                  kustomization("web", "apps/web/app", "targetNamespace: shop"),
		"apps/web/app/kustomization.yaml":   "resources: [../../../base]\npatches: [{path: more.yaml}]\n",
		"apps/web/app/more.yaml":            release("web", "{size: 2}"),
		"base/kustomization.yaml":           "resources: [web.yaml]\n",
		"base/web.yaml":                     release("web", `{team: "${team}", size: 1}`),
		"components/any/kustomization.yaml": "kind: Component\npatches: [{path: ../../apps/web/app/more.yaml}]\n",
	}
	patched := outcome{releases: are(`shop/web {"size":2,"team":"blue"} <apps <web`)}
	run(t, []scenario{
		{name: "a plain folder reads as with kubectl", files: layout{"cluster/a/web.yml": release("web", "{on: yes}")},
			outcome: outcome{releases: are(`apps/web {"true":true}`)}},
		{
			name: "a Kustomization reads as with kustomize",
			files: layout{
				"cluster/ks.yaml": kustomization("apps", "apps"),
				"apps/a/web.yml":  release("web", "{on: yes}"),
			},
			outcome: outcome{releases: are(`apps/web {"on":"yes"} <apps`)},
		},
		{
			name:    "one file",
			files:   layout{"web.yaml": release("web", "{}"), "db.yaml": release("db", "{}")},
			path:    "web.yaml",
			outcome: outcome{releases: are("apps/web {}")},
		},
		{name: "a parent patches its child", files: nested, outcome: patched},
		{name: "from the root, each release once and after its parents", files: nested, path: ".", outcome: patched},
		{name: "an overlay with no Kustomization", path: ".", files: layout{
			"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": release("web", "{}"),
			"live/kustomization.yaml": "resources: [../base]\nnamePrefix: live-\n",
		}, outcome: outcome{releases: are("apps/live-web {}")}},
		{name: "a child that lies outside its parent's folder", path: ".", files: layout{
			"a/web.yaml":              kustomization("web", "web"),
			"web/web.yaml":            release("web", "{team: '${team}'}"),
			"z/parent.yaml":           kustomization("parent", "list", giveTeam),
			"list/kustomization.yaml": "resources: [../a/web.yaml]\n",
		}, outcome: outcome{releases: are(`apps/web {"team":"blue"} <parent <web`)}},
		{name: "a parent that applies the root", path: ".", files: layout{
			"a/web.yaml": kustomization(
				"web",
				".web",
			),
			".web/web.yaml": release("web", "{team: '${team}'}"),
			"z.yaml":        kustomization("root", "./", giveTeam),
		}, outcome: outcome{releases: are(`apps/web {"team":"blue"} <root <web`)}},
		{name: "the spec's changes", files: layout{
			"cluster/ks.yaml": kustomization("apps", "/apps/", "targetNamespace: shop", "namePrefix: a-",
				"nameSuffix: -z", "images: [{name: nginx, newTag: '2'}]", "components: [../big, ../absent]",
				"ignoreMissingComponents: true"),
			"apps/kustomization.yaml": "resources: [web.yaml]\nnamespace: old\n" +
				"namePrefix: old-\nimages: [{name: nginx, newName: mirror}]\n",
			"apps/web.yaml":          release("web", "{containers: [{image: nginx}]}"),
			"big/kustomization.yaml": "kind: Component\npatches: [{path: big.yaml}]\n",
			"big/big.yaml":           release("web", "{size: 9}"),
		}, outcome: outcome{releases: are(`shop/a-web-z {"containers":[{"image":"mirror:2"}],"size":9} <apps`)}},
		{name: "a bootstrap that changes itself", files: layout{
			"cluster/flux-system/sync.yaml": join(
				gitRepository("flux-system", "https://git.example.com/fleet"),
				kustomization("flux-system", "./cluster",
					strings.Replace(giveTeam, "Kustomization}", "Kustomization, name: flux-system}", 1)),
			),
			"cluster/web.yaml": release("web", "{team: '${team}'}"),
		}, outcome: outcome{releases: are(`apps/web {"team":"blue"} <flux-system`)}},
		{name: "two that apply each other", files: layout{
			"cluster/a.yaml": kustomization(
				"a",
				"b",
			),
			"b/b.yaml":   kustomization("b", "cluster"),
			"b/web.yaml": release("web", "{}"),
		}, outcome: outcome{releases: are("apps/web {} <a")}},
		{name: "ones that multiply", files: layout{
			"cluster/a.yaml": kustomization("a", "loop", "postBuild: {substitute: {v: x}}"),
			"loop/a.yaml":    kustomization("${v}x", "loop", "postBuild: {substitute: {v: '${v}x'}}"),
		}, outcome: outcome{problems: are("go on making new ones")}},
		{name: "a release that two apply alike", files: layout{
			"cluster/ks.yaml": join(
				kustomization("a", "apps"),
				kustomization("b", "apps"),
			),
			"apps/web.yaml": release("web", "{}"),
		}, outcome: outcome{releases: are("apps/web {} <a")}},
		{name: "a release that two apply differently", files: layout{
			"cluster/ks.yaml": join(
				kustomization("a", "a"),
				kustomization("b", "b"),
			),
			"a/web.yaml": release("web", "{}"),
			"b/web.yaml": release("web", "{a: 1}"),
		}, outcome: outcome{releases: are("apps/web {} <a"),
			problems: are("b/web.yaml:1: HelmRelease apps/web (from Kustomization flux-system/b) " +
				"differs from the one at a/web.yaml:1")}},
		{name: "a stray copy", path: ".", files: layout{
			"cluster/ks.yaml": kustomization(
				"a",
				"a",
			),
			"a/web.yaml":   release("web", "{}"),
			"old/web.yaml": release("web", "{a: 1}"),
		}, outcome: outcome{releases: are("apps/web {} <a"),
			warnings: are("old/web.yaml:1: skipped HelmRelease apps/web")}},
		{name: "ignored files", files: layout{
			"cluster/ks.yaml": kustomization(
				"apps",
				"apps",
			),
			".sourceignore":     "old/\n",
			"apps/old/db.yaml":  release("db", "{}"),
			"apps/.hidden.yaml": "[",
			"apps/web.yaml":     release("web", "{}"),
		}, outcome: outcome{releases: are("apps/web {} <apps")}},
		{
			name:    "a file that Flux does not read",
			path:    ".",
			files:   layout{"ks.yaml": kustomization("apps", "apps"), "apps/web.YAML": release("web", "{}")},
			outcome: outcome{warnings: are("apps/web.YAML: skipped, as Flux reads only")},
		},
		{name: "dependencies", files: layout{
			"cluster/a.yaml":  release("a", "{}", "dependsOn: [{name: b}]"),
			"cluster/b.yaml":  release("b", "{}", "dependsOn: [{name: a}, {name: c, namespace: db}]"),
			"cluster/ks.yaml": kustomization("apps", "apps", "dependsOn: [{name: apps}, {name: infra}]"),
			"apps/README.md":  "",
		}, outcome: outcome{releases: are("apps/a {}", "apps/b {}"), problems: are(
			"cluster/b.yaml:12: HelmRelease apps/b depends on HelmRelease db/c, which was not found",
			"cluster/b.yaml:12: HelmReleases depend on one another in a cycle: apps/a -> apps/b -> apps/a",
			"cluster/ks.yaml:9: Kustomization flux-system/apps depends on Kustomization flux-system/infra, "+
				"which was not found",
			"cycle: flux-system/apps -> flux-system/apps",
		)}},
	})
}

func TestMetadataAndOrigin(t *testing.T) {
	for _, rare := range []string{"",
		"replacements: [{source: {kind: HelmRelease}, targets: [{select: {kind: None}}]}]\n"} {
		repo := walk(t, open(t, layout{
			"cluster/ks.yaml": kustomization("apps", "apps",
				"commonMetadata: {labels: {team: blue}, annotations: {note: hi}}", "namePrefix: a-"),
			"apps/kustomization.yaml": "resources: [web.yaml]\n" + rare,
			"apps/web.yaml":           "# The shop.\n---\n" + release("web", "{}"),
		}.write(t, t.TempDir())), "cluster", gitops.Options{})
		outcome{releases: are("apps/a-web {} <apps")}.check(t, repo)
		web := repo.Releases[0]
		want := []map[string]string{
			{
				"team":                                  "blue",
				"kustomize.toolkit.fluxcd.io/name":      "apps",
				"kustomize.toolkit.fluxcd.io/namespace": "flux-system",
			},
			{"note": "hi"},
		}
		diff := cmp.Diff(want, []map[string]string{web.Labels, web.Annotations})
		if diff != "" || web.Origin.String() != "apps/web.yaml:3" {
			t.Errorf("it is at %s, with %s", web.Origin, diff)
		}
	}
}

func TestFailedIsNotDeleted(t *testing.T) {
	web, gone := client.ObjectKey{Namespace: "apps", Name: "web"}, client.ObjectKey{Namespace: "apps", Name: "gone"}
	for text, want := range map[string][2]bool{
		"# Deleted.":                       {false, false},
		release("web", "{}", "suspnd: no"): {true, false},
		release("web", "{"):                {true, true},
	} {
		repo := walk(t,
			open(t, layout{"ks.yaml": kustomization("apps", "apps"), "apps/web.yaml": text}.write(t, t.TempDir())),
			".", gitops.Options{})
		if got := [2]bool{repo.MayHide(web), repo.MayHide(gone)}; got != want || len(repo.Releases) > 0 {
			t.Errorf("MayHide is %v, not %v, with %d releases, for\n%s", got, want, len(repo.Releases), text)
		}
	}
}

func TestARevisionAndTheWorkTree(t *testing.T) {
	root := layout{
		"cluster/ks.yaml": kustomization("apps", "apps"),
		"apps/web.yaml":   release("web", "{v: 1}"),
		".gitignore":      "*.dec.yaml\nkept.yaml\n",
		"apps/kept.yaml":  release("kept", "{}"),
	}.write(
		t,
		t.TempDir(),
	)
	git(t, root, "init")
	git(t, root, "add", "--force", ".")
	git(t, root, "commit", "-m", "first")
	layout{
		"apps/web.yaml":     release("web", "{v: 2}"),
		"apps/web.dec.yaml": release("web", "{}"),
		"new/db.yaml":       release("db", "{}"),
	}.write(
		t,
		root,
	)
	head, opts := open(t, root+"/cluster"), gitops.Options{Cache: &gitops.Cache{}}
	base, err := head.At("HEAD")
	if err != nil {
		t.Fatal(err)
	}
	outcome{releases: are("apps/kept {} <apps", `apps/web {"v":1} <apps`)}.check(t, walk(t, base, "cluster", opts))
	outcome{releases: are("apps/kept {} <apps", `apps/web {"v":2} <apps`)}.check(t, walk(t, head, "cluster", opts))
	if _, err := gitops.Walk(t.Context(), base, "new", opts); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a folder that the revision lacks gives %v", err)
	}
}

func TestTheRootOutsideGit(t *testing.T) {
	t.Chdir(
		layout{
			"fleet/clusters/live/ks.yaml": kustomization("apps", "./apps"),
			"fleet/apps/web.yaml":         release("web", "{}"),
		}.write(
			t,
			t.TempDir(),
		),
	)
	for _, path := range []string{".", "fleet", "fleet/clusters/live", "fleet/clusters/live/ks.yaml"} {
		files, within, err := repofs.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		want := outcome{releases: are("apps/web {} <apps")}
		if path == "." {
			want = outcome{releases: are("apps/web {}"), problems: are("A path begins at the root")}
		}
		want.check(t, walk(t, files, within, gitops.Options{}))
	}
}

func TestMermaid(t *testing.T) {
	repo := walk(t, open(t, layout{
		"ks.yaml": kustomization("apps", "apps"), "apps/db.yaml": release("db", "{}"),
		"apps/web.yaml": release("web", "{}", `dependsOn: [{name: db}, {name: 'x"]'}]`),
	}.write(t, t.TempDir())), ".", gitops.Options{})
	const want = `flowchart LR
  n0(["HelmRelease<br>apps/db"])
  n1(["HelmRelease<br>apps/web"]):::failed
  n2(["HelmRelease<br>apps/x#34;#93;<br>(not found)"]):::missing
  n3["Kustomization<br>flux-system/apps"]
  n0 ==> n1
  n2 ==> n1
  n3 --> n0
  n3 --> n1
`
	if got := repo.Mermaid(false); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s", got)
	}
	for _, part := range []string{`n0[("GitRepository<br>flux-system/flux-system")]` + "\n", "n0 -.-> n4",
		"OCIRepository<br>apps/chart<br>(not found)", "n5 -.-> n2"} {
		if got := repo.Mermaid(true); !strings.Contains(got, part) {
			t.Errorf("%s is not in\n%s", part, got)
		}
	}
}
