package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/repo"
)

// teamSize is how many releases one Kustomization has.
const teamSize = 10

// charts is a Helm repository on loopback, with one chart.
type charts struct {
	*httptest.Server
	name, version, archive string
}

func serve(chart, dir string) (*charts, error) {
	loaded, err := loader.Load(chart)
	if err != nil {
		return nil, fmt.Errorf("reading the chart %s: %w", chart, err)
	}
	dir = filepath.Join(dir, "charts")
	archive, err := chartutil.Save(loaded, dir)
	if err != nil {
		return nil, err
	}
	index, err := repo.IndexDirectory(dir, "")
	if err == nil {
		err = index.WriteFile(filepath.Join(dir, "index.yaml"), 0o600)
	}
	if err != nil {
		return nil, err
	}
	return &charts{
		httptest.NewServer(http.FileServer(http.Dir(dir))),
		loaded.Name(),
		loaded.Metadata.Version,
		archive,
	}, nil
}

func nameOf(i int) string { return fmt.Sprintf("app-%04d", i) }
func teamOf(i int) string { return fmt.Sprintf("team-%03d", i/teamSize) }
func fileOf(i int) string { return filepath.Join("apps", teamOf(i), nameOf(i)+".yaml") }

// valuesOf differ for each release, so that no render can stand in for another.
func valuesOf(i int) string {
	return fmt.Sprintf("{replicaCount: %d, podAnnotations: {owner: %s}, greeting: Hello from %[2]s}", 1+i%3, nameOf(i))
}

func releaseOf(i int, c *charts) string {
	return fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: %s
spec:
  interval: ${interval}
  chart:
    spec:
      chart: %s
      version: %q
      sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}
  values: %s
`, nameOf(i), c.name, c.version, valuesOf(i))
}

const (
	sourceText = `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {interval: 1h, url: %q}
`
	teamText = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./apps/%[1]s
  targetNamespace: %[1]s
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute: {interval: 10m}
`
)

// generate commits a Flux repository in which cluster/ has a Kustomization for each team, and each release has a file.
func generate(ctx context.Context, dir string, count int, c *charts) error {
	files := map[string]string{"cluster/charts.yaml": fmt.Sprintf(sourceText, c.URL)}
	for i := range count {
		list := filepath.Join("apps", teamOf(i), "kustomization.yaml")
		if files[list] == "" {
			files[list], files["cluster/"+teamOf(i)+".yaml"] = "resources:\n", fmt.Sprintf(teamText, teamOf(i))
		}
		files[list] += "- " + nameOf(i) + ".yaml\n"
		files[fileOf(i)] = releaseOf(i, c)
	}
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--message=Add the releases"}} {
		if err := git(ctx, dir, args...); err != nil {
			return err
		}
	}
	return nil
}

func git(ctx context.Context, dir string, args ...string) error {
	author := []string{"-c", "user.name=helmrun benchmark", "-c", "user.email=bench@example.com"}
	command := exec.CommandContext(ctx, "git", append(author, args...)...)
	command.Dir = dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w\n%s", args[0], err, out)
	}
	return nil
}

// share makes a clone that borrows all its objects from a packed one, as a CI system's cache does.
func share(ctx context.Context, origin, clone string) error {
	packed := clone + "-cache"
	if err := git(ctx, origin, "clone", "--bare", "--no-local", origin, packed); err != nil {
		return err
	}
	return git(ctx, origin, "clone", "--shared", packed, clone)
}

// edit changes one file of the work tree, in a way that shows in the objects of any chart.
func edit(dir string, c *charts) error {
	return os.WriteFile(
		filepath.Join(dir, fileOf(0)), []byte(releaseOf(0, c)+"  commonMetadata: {labels: {edited: 'true'}}\n"), 0o600,
	)
}
