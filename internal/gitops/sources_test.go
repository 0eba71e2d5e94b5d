package gitops_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops"
)

func generator(spec ...string) string {
	return "apiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\n" +
		"metadata: {name: all, namespace: flux-system}\nspec:\n" +
		indent(
			append(spec, "sources: [{alias: repo, kind: GitRepository, name: flux-system}]"),
		)
}

func TestWhichSourcesAreTheCheckout(t *testing.T) {
	root := layout{
		"cluster/sources.yaml": join(
			gitRepository("own", "ssh://git@git.example.com:22/Team/fleet"),
			gitRepository("down", "https://git.example.com/down"),
			core("Secret", "login", "stringData: {}"),
			kustomization("sources", "sources", "postBuild: {substitute: {team: other}}"),
		),
		"sources/other.yaml": gitRepository("other", "https://git.example.com/${team}/fleet"),
		"cluster/ks.yaml": join(
			from("GitRepository", "own", kustomization("a", "a")),
			from("GitRepository", "other", kustomization("b", "a")),
			from("GitRepository", "other", kustomization("c", "c")),
			from("GitRepository", "down", kustomization("d", "a")),
			from("OCIRepository", "pushed", kustomization("e", ".")),
			from("Bucket", "nowhere", kustomization("f", "a")),
		),
		"a/a.yaml":      release("own", "{}"),
		"pushed/a.yaml": release("pushed", "{}"),
	}.write(t, t.TempDir())
	git(t, root, "init")
	git(t, root, "remote", "add", "origin", "git@git.example.com:team/fleet.git")
	var fetches atomic.Int32
	repo := walk(t, open(t, root), "cluster", gitops.Options{
		Sources: map[string]string{"flux-system/pushed": "./pushed"},
		Fetch: func(ctx context.Context, objects *gitops.Objects, source client.Object) (fs.FS, error) {
			if fetches.Add(1); source.(*sourcev1.GitRepository).Spec.URL != "https://git.example.com/other/fleet" {
				return nil, errors.New("it is down")
			}
			return fstest.MapFS{"a/a.yaml": {Data: []byte(release("other", "{}"))}, "c/a.yaml": {Data: []byte("\n[")}},
				objects.Get(ctx, client.ObjectKey{Namespace: "flux-system", Name: "login"}, &corev1.Secret{})
		},
	})
	outcome{releases: are("apps/other {} <b", "apps/own {} <a", "apps/pushed {} <e"), problems: are(
		"GitRepository flux-system/other:c/a.yaml:2: this is not valid YAML",
		"Kustomization flux-system/d: its source can't be fetched: it is down",
		"its source Bucket flux-system/nowhere is not in the repository")}.check(t, repo)
	if fetches.Load() != 2 || repo.Releases[2].Origin.File != "pushed/a.yaml" {
		t.Errorf("there were %d fetches, and the folder's release is at %s", fetches.Load(), repo.Releases[2].Origin)
	}
	for name, want := range map[string]bool{"own": true, "undefined": true, "other": false} {
		files, err := repo.Local(t.Context(), gitops.ID{"GitRepository", "flux-system", name})
		if (files != nil) != want || err != nil {
			t.Errorf("%s gives %v, %v", name, files, err)
		}
	}
}

func TestAForkIsStillTheCheckout(t *testing.T) {
	root := layout{
		"cluster/sync.yaml": join(
			gitRepository("fleet", "https://git.example.com/fleet"),
			from("GitRepository", "fleet", kustomization("all", "./cluster")),
		),
		"cluster/web.yaml": release("web", "{}"),
	}.write(t, t.TempDir())
	git(t, root, "init")
	git(t, root, "remote", "add", "origin", "https://git.example.com/fork")
	outcome{releases: are("apps/web {} <all")}.check(t, walk(t, open(t, root), "cluster", gitops.Options{}))
}

func TestArtifactRouting(t *testing.T) {
	routed := layout{
		"cluster/all.yaml": join(
			from("ExternalArtifact", "apps", kustomization("apps", "./live")),
			generator(
				`artifacts: [{name: apps, copy: [{from: "@repo/apps/base/**", to: "@artifact/base/"}, `+
					`{from: "@repo/apps/prod/**", to: "@artifact/live/"}]}]`,
			),
		),
		"apps/base/kustomization.yaml": "resources: [web.yaml]\n", "apps/base/web.yaml": release("web", "{}"),
		"apps/prod/kustomization.yaml": "resources: [../base]\nnamespace: shop\n",
	}
	run(t, []scenario{
		{name: "from the cluster", files: routed, outcome: outcome{releases: are("shop/web {} <apps")}},
		{name: "from the root", files: routed, path: ".", outcome: outcome{releases: are("shop/web {} <apps")}},
		{name: "by a pattern, from a generator that is found later", files: layout{
			"cluster/ks.yaml": join(
				from("ExternalArtifact", "web-live", kustomization("apps", ".")),
				kustomization("generators", "generators"),
			),
			"generators/a.yaml": generator(
				`pathPattern: "@repo/apps/{app}/{env}"`,
				`artifacts: [{name: "{app}-{env}", copy: [{from: "@repo/apps/{app}/{env}/**", to: "@artifact/"}]}]`,
			),
			"apps/Web/live/web.yaml": release("web", "{}"),
			"apps/Web/test/web.yaml": release("test", "{}"),
		}, outcome: outcome{releases: are("apps/web {} <apps")}},
		{
			name:  "nothing makes it",
			files: layout{"cluster/ks.yaml": from("ExternalArtifact", "apps", kustomization("apps", "."))},
			outcome: outcome{
				problems: are(
					"cluster/ks.yaml:7: Kustomization flux-system/apps: " +
						"no ArtifactGenerator in the repository makes ExternalArtifact flux-system/apps",
				),
			},
		},
		{
			name: "made of itself",
			files: layout{"cluster/ks.yaml": join(
				from("ExternalArtifact", "apps", kustomization("apps", ".")),
				from("ExternalArtifact", "apps",
					generator(`artifacts: [{name: apps, copy: [{from: "@repo/**", to: "@artifact/"}]}]`)),
			)},
			outcome: outcome{problems: are("in a circle")},
		},
	})
}

func TestArtifactCopies(t *testing.T) {
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	packer := tar.NewWriter(zipper)
	files := fstest.MapFS{"in/a.yaml": {Data: []byte("packed")}}
	if err := errors.Join(packer.AddFS(files), packer.Close(), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	const lower, upper = "a: {b: 1, c: 1}\n", "a: {c: 2}\n"
	const both = `{from: "@repo/chart/values.yaml", to: "@artifact/v"}, {from: "@repo/prod.yml.txt", to: "@artifact/v"`
	for copies, want := range map[string]any{
		`{from: "@repo/chart/", to: "@artifact/x/"}`: layout{"x/chart/values.yaml": lower, "x/chart/docs/a.md": ""},

		`{from: "@repo/chart/**", to: "@artifact/", exclude: ["*.md"]}`:    layout{"values.yaml": lower},
		`{from: "@repo/chart/**", to: "@artifact/", exclude: ["docs/**"]}`: layout{"values.yaml": lower},
		`{from: "@repo/chart/*.yaml", to: "@artifact/x"}`:                  layout{"x/chart/values.yaml": lower},
		`{from: "@repo/prod.yml.txt", to: "@artifact/x/"}`:                 layout{"x/prod.yml.txt": upper},
		`{from: "@repo/**/*.tgz", to: "@artifact/x", strategy: Extract}`:   layout{"x/in/a.yaml": "packed"},

		both + `}`:                  layout{"v": upper},
		both + `, strategy: Merge}`: layout{"v": "a:\n  b: 1\n  c: 2\n"},

		`{from: "@repo/none/**", to: "@artifact/"}`:  "nothing matches none/**",
		`{from: "@other/a", to: "@artifact/"}`:       "no source has the alias other",
		`{from: "@repo/../a", to: "@artifact/"}`:     "outside the repository",
		`{from: "@repo/chart", to: "@artifact/../"}`: "must be a path beneath",
	} {
		repo := walk(t, open(t, layout{
			"cluster/a.yaml": generator(
				"artifacts: [{name: made, copy: [" + copies + "]}]",
			),
			"chart/values.yaml": lower,
			"chart/docs/a.md":   "",
			"prod.yml.txt":      upper,
			"deep/er/a.tgz":     archive.String(),
		}.write(t, t.TempDir())), "cluster", gitops.Options{})
		made, err := repo.Local(t.Context(), gitops.ID{"ExternalArtifact", "flux-system", "made"})
		if part, fails := want.(string); fails || err != nil {
			if err == nil || !fails || !strings.Contains(err.Error(), part) {
				t.Errorf("%s gives %v", copies, err)
			}
			continue
		}
		got := layout{}
		err = fs.WalkDir(made, ".", func(name string, _ fs.DirEntry, err error) error {
			if data, unreadable := made.ReadFile(name); unreadable == nil {
				got[name] = string(data)
			}
			return err
		})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s gives %v\n%s", copies, err, diff)
		}
	}
}
