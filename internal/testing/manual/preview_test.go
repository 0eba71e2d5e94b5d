package manual_test

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func previewed(version string) testserver.Chart {
	return testserver.Chart{Name: "app", Version: version, Files: map[string]string{"templates/configmap.yaml": `
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
stringData: {password: {{ .Values.message }} }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec: {template: {spec: {containers: [{name: app, image: "example.com/app:{{ .Chart.Version }}"}]}}}
`}}
}

func fluxRelease(name, source, version, more string) string {
	return `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ` + name + `, namespace: shop}
spec:
  interval: 10m
  chart: {spec: {chart: app, version: ` + version + `, sourceRef: {kind: HelmRepository, name: ` + source + `}}}
  ` + more + "\n"
}

// fleet is a checkout of a Flux repository, whose last commit upgrades the release web.
type fleet struct {
	*manual.Shell
	origins []*testserver.Server
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	t.Parallel()
	charts := testserver.NewHelmRepository(t, testserver.Options{}, previewed("1.0.0"), previewed("1.1.0"))
	registry := testserver.NewRegistry(t, testserver.Options{})
	registry.Push("charts", previewed("1.0.0"))
	repo := testserver.NewGitRepos(t).Init("fleet")
	f := &fleet{newShell(t), []*testserver.Server{charts.Server, registry.Server}}
	f.Dir, f.StandIns = repo.Dir, []string{"https://charts.example.com", charts.URL, "ghcr.io", registry.Address}

	base := repo.Commit(map[string]string{
		"clusters/production/apps.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {interval: 10m, path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}`,
		"apps/sources.yaml": f.Here(`apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: shop}
spec: {interval: 10m, url: "https://charts.example.com"}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: registry, namespace: shop}
spec: {type: oci, url: "oci://ghcr.io/charts"}`),
		"apps/db.yaml":  fluxRelease("db", "registry", "1.0.0", ""),
		"apps/web.yaml": fluxRelease("web", "charts", "1.0.0", "dependsOn: [{name: db}]"),
	})
	repo.Git("update-ref", "refs/remotes/origin/main", base)
	repo.Commit(
		map[string]string{
			"apps/web.yaml": fluxRelease(
				"web",
				"charts",
				"1.1.0",
				"dependsOn: [{name: db}]\n  values: {message: another}",
			),
		},
	)
	f.Env = append(f.Env, "CI_MERGE_REQUEST_DIFF_BASE_SHA="+base, "GITHUB_STEP_SUMMARY=summary.md")
	return f
}

// exits runs a script that must end with a code, and returns what it printed.
func (f *fleet) exits(code int, script string) string {
	f.T.Helper()
	output, err := f.Try(script)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != code {
		f.T.Errorf("got %v, want exit status %d, from %s:\n%s", err, code, script, output)
	}
	return output
}

func TestPreviewing(t *testing.T) {
	f, examples := newFleet(t), manual.Examples(t, 4)
	output := f.exits(1, examples[0].Text)
	wantIn(f.Shell, output, "image: example.com/app:1.0.0 ", "name: db")
	f.Shows(examples[1], output)
	f.Run(examples[2])

	write(f.Shell, "apps/db.yaml", fluxRelease("db", "registry", "1.0.0", "dependsOn: [{name: web}]"))
	write(f.Shell, "apps/queue.yaml", fluxRelease("queue", "registry", "1.0.0", "timeuot: 1m"))
	f.Shows(examples[3], f.exits(2, "helmrun render clusters/production"))
}

// No forge is at hand, so the test takes the commands out of each job.
func TestTheCIJobs(t *testing.T) {
	f, examples := newFleet(t), manual.Examples(t, 2)
	var github struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	var gitlab map[string]struct{ Script []string }
	err := errors.Join(
		yaml.Unmarshal([]byte(examples[0].Text), &github),
		yaml.Unmarshal([]byte(examples[1].Text), &gitlab),
	)
	if err != nil {
		t.Fatal(err)
	}
	jobs := map[string]string{
		"summary.md": github.Jobs["preview"].Steps[1].Run,
		"diff.md":    strings.Join(gitlab["helm-preview"].Script, "\n"),
	}
	for report, script := range jobs {
		f.Do(script)
		wantIn(f.Shell, f.Do("cat "+report), "```diff", "example.com/app:1.1.0")
	}
	write(f.Shell, "apps/web.yaml", fluxRelease("web", "charts", "9.9.9", ""))
	for _, script := range jobs {
		f.exits(1, script)
	}
}

func TestMirrors(t *testing.T) {
	f, mirror := newFleet(t), testserver.NewRegistry(t, testserver.Options{})
	mirror.Push("ghcr/charts", previewed("1.0.0"))
	mirror.Push("example", previewed("1.1.0"))
	f.StandIns = append(f.StandIns, "localhost:5000", mirror.Address)
	asked := func() int { return f.origins[0].Requests("") + f.origins[1].Requests("") }
	before := asked()
	wantIn(f.Shell, f.Run(manual.Examples(t, 1)[0]), "example.com/app:1.0.0", "example.com/app:1.1.0")
	if asked() != before {
		t.Error("the sources themselves were asked")
	}
}
