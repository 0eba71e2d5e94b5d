package source

import (
	"fmt"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// tag commits a chart at a date, and tags the commit with the chart's version.
func (g *gitWorld) tag(version, date string, flags ...string) {
	g.repo.Env = []string{"GIT_COMMITTER_DATE=" + date + "T00:00:00Z"}
	g.repo.Commit(webChart(version).In("web"))
	g.repo.Git(append([]string{"tag", version}, flags...)...)
}

func TestAnExactBuildIsThatBuildOrAnError(t *testing.T) {
	nine, ten := webChart("1.0.0+build.9"), webChart("1.0.0+build.10")
	index, registry := testserver.NewHelmRepository(t, serving{}, nine, ten), testserver.NewRegistry(t, serving{})
	registry.Push("charts", nine)
	registry.Push("charts", ten)
	g := newGitWorld(t, onMain)
	g.tag(nine.Version, "2026-01-01")
	g.tag(ten.Version, "2026-01-02")

	kinds := map[string]func(asked string) (kind, template string){
		"an index": func(asked string) (string, string) {
			g.source(helmKind, index.URL, "")
			return helmKind, "chart: web, version: " + asked
		},
		"a HelmRepository of type oci": func(asked string) (string, string) {
			g.source(helmKind, "oci://"+registry.Address+"/charts", "type: oci")
			return helmKind, "chart: web, version: " + asked
		},
		"an OCIRepository": func(asked string) (string, string) {
			g.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {semver: "+asked+"}")
			return ociKind, ""
		},
		"Git tags": func(asked string) (string, string) {
			g.source(gitKind, g.server+"/main", "ref: {semver: "+asked+"}")
			return gitKind, "chart: web"
		},
	}
	for name, ask := range kinds {
		t.Run(name, func(t *testing.T) {
			g.t = t
			for _, spelling := range []string{"'%s'", "'v%s'", "'=%s'", "'= %s'", "'2.x || %s'"} {
				g.gets(release(ask(fmt.Sprintf(spelling, nine.Version))), "", "web@"+nine.Version)
				missing := release(ask(fmt.Sprintf(spelling, "1.0.0+build.11")))
				g.refuses(missing, "", failure.SourceNotReady, "1.0.0+build.11", "1.0.0+build.9", "1.0.0+build.10")
			}
			g.gets(release(ask("1.x")), nine.Version, "web@"+nine.Version)
			g.refuses(release(ask("1.x")), "1.0.0+build.11", failure.SourceNotReady, "1.0.0+build.11")
			g.refuses(release(ask(nine.Version)), ten.Version, failure.SourceNotReady, "outside the range")
		})
	}
}

func TestAPinOfOneBuildAdmitsNoOther(t *testing.T) {
	g := newGitWorld(t, onMain)
	g.repo.Commit(webChart("1.0.0+build.9").In("web"))
	g.gets(release(gitKind, "chart: web"), "1.0.0+build.9", "web@1.0.0+build.9")
	g.refuses(release(gitKind, "chart: web"), "1.0.0+build.11", failure.SourceNotReady, "holds only web@1.0.0+build.9")

	registry := testserver.NewRegistry(t, serving{})
	nine := registry.Push("charts", webChart("1.0.0+build.9"))
	registry.Push("charts", webChart("1.0.0+build.11"))
	g.source(helmKind, "oci://"+registry.Address+"/charts", "type: oci")
	g.refuses(
		release(helmKind, "chart: web, version: 1.0.0+build.11"),
		nine,
		failure.SourceNotReady,
		"outside the range",
	)
}

func TestADependencyOnAnExactBuild(t *testing.T) {
	nine := Chart{Name: "db", Version: "1.0.0+build.9"}
	index, registry := testserver.NewHelmRepository(t, serving{}, nine), testserver.NewRegistry(t, serving{})
	registry.Push("charts", nine)
	g := newGitWorld(t, onMain)
	g.repo.Commit(nine.In("db"))
	for _, repository := range []string{index.URL, "oci://" + registry.Address + "/charts", "file://../db"} {
		for _, lock := range []string{"[]", "[{name: db, version: 1.0.0+build.9}]"} {
			dependOn := func(version string) {
				g.repo.Commit(Chart{
					Name:    "web",
					Version: "1.0.0",
					Files:   map[string]string{"Chart.lock": "dependencies: " + lock},
					Metadata: fmt.Sprintf(
						"dependencies: [{name: db, version: %s, repository: '%s'}]",
						version,
						repository,
					),
				}.In("web"))
			}
			dependOn(nine.Version)
			got := g.gets(release(gitKind, "chart: web"), "", "web@1.0.0").loaded.Dependencies()
			if len(got) != 1 || got[0].Metadata.Version != nine.Version {
				t.Errorf("from %s, the subcharts are %v", repository, got)
			}
			dependOn("1.0.0+build.11")
			g.refuses(release(gitKind, "chart: web"), "", failure.ArtifactFailed, "dependency db", "1.0.0+build.11")
		}
	}
}

func TestGitTagsThatTieGoByTheNewerCommit(t *testing.T) {
	g, hr := newGitWorld(t, "ref: {semver: 1.x}"), release(gitKind, "chart: web")
	g.tag("1.0.0+build.9", "2026-01-01")
	g.tag("1.0.0+build.10", "2026-01-02", "--message=annotated")
	g.tag("0.9.0", "2026-06-01")
	g.gets(hr, "", "web@1.0.0+build.10")

	g.tag("1.0.0", "2026-01-03")
	g.tag("1.0.0+again", "2026-01-04")
	g.tag("1.0.0+zebra", "2025-01-01")
	g.gets(hr, "", "web@1.0.0+again")
	g.gets(hr, "1.0.0", "web@1.0.0")

	g.tag("1.1.0+build.10", "2026-02-01")
	g.tag("1.1.0+build.9", "2026-02-01")
	g.gets(hr, "", "web@1.1.0+build.10")
	downloads := g.downloads.Load()
	if view := g.settled(hr, time.Now()); view.Err != nil || g.downloads.Load() != downloads {
		t.Errorf("a poll that found nothing new made %d downloads: %v", g.downloads.Load()-downloads, view.Err)
	}
}

func TestVersionsThatTieWithNoDateGoByTheHigherBuild(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	index := testserver.NewHelmRepository(t, serving{})
	entries := ""
	for _, version := range []string{"1.0.0+build.9", "1.0.0+build.10", "1.0.0+build.2"} {
		registry.Push("charts", webChart(version))
		index.Put(version+".tgz", webChart(version).Archive(t))
		entries += fmt.Sprintf("  - {name: web, version: %[1]s, urls: [%[1]s.tgz]}\n", version)
	}
	index.Put("index.yaml", []byte("apiVersion: v1\nentries:\n  web:\n"+entries))
	for url, spec := range map[string]string{index.URL: "", "oci://" + registry.Address + "/charts": "type: oci"} {
		w.source(helmKind, url, spec)
		w.gets(release(helmKind, "chart: web, version: 1.x"), "", "web@1.0.0+build.10")
		w.gets(release(helmKind, "chart: web, version: 1.0.0"), "", "web@1.0.0+build.10")
	}
}
