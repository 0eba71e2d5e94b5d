package gitops_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/gitops"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

const canary = "hunter2-canary"

// layout is a repository's files. A text that begins with "-> " is a link.
type layout map[string]string

// release has its values on line 11.
func release(name, values string, more ...string) string {
	return fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: %s
  namespace: apps
spec:
  interval: 10m
  chartRef:
    kind: OCIRepository
    name: chart
  values: %s
%s`, name, values, indent(more))
}

// kustomization has its path on line 8.
func kustomization(name, path string, more ...string) string {
	return fmt.Sprintf(`apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: %s
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: %s
%s`, name, path, indent(more))
}

func from(kind, name, kustomization string) string {
	return strings.Replace(kustomization, "GitRepository, name: flux-system", kind+", name: "+name, 1)
}

func gitRepository(name, url string) string {
	return fmt.Sprintf(
		"apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n"+
			"metadata: {name: %s, namespace: flux-system}\nspec: {interval: 1m, url: %q}\n",
		name,
		url,
	)
}

func core(kind, name, rest string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata: {name: %s, namespace: flux-system}\n%s\n", kind, name, rest)
}

func indent(lines []string) (text string) {
	for _, line := range lines {
		text += "  " + strings.ReplaceAll(line, "\n", "\n  ") + "\n"
	}
	return text
}

func join(documents ...string) string { return strings.Join(documents, "---\n") }

func (l layout) write(t testing.TB, root string) string {
	t.Helper()
	for name, text := range l {
		full := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(full), 0o755)
		if target, link := strings.CutPrefix(text, "-> "); err == nil && link {
			err = os.Symlink(target, full)
		} else if err == nil {
			err = os.WriteFile(full, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func git(t testing.TB, root string, args ...string) {
	t.Helper()
	command := exec.CommandContext(
		t.Context(),
		"git",
		append([]string{"-C", root, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
}

func open(t testing.TB, root string) *repofs.Tree {
	t.Helper()
	opened, _, err := repofs.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func walk(t testing.TB, in *repofs.Tree, path string, opts gitops.Options) *gitops.Repository {
	t.Helper()
	repo, err := gitops.Walk(t.Context(), in, path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

// outcome has a line for each release, and a part of each problem and warning.
type outcome struct{ releases, problems, warnings []string }

func summary(repo *gitops.Repository) (lines []string) {
	for _, r := range repo.Releases {
		line := r.Namespace + "/" + r.Name
		if r.Spec.Values != nil {
			line += " " + string(r.Spec.Values.Raw)
		}
		for _, parent := range r.Origin.Parents {
			line += " <" + parent.Name
		}
		lines = append(lines, line)
	}
	return lines
}

func (want outcome) check(t *testing.T, repo *gitops.Repository) {
	t.Helper()
	if diff := cmp.Diff(want.releases, summary(repo)); diff != "" {
		t.Errorf("releases (-want +got):\n%s", diff)
	}
	match := func(what string, parts []string, got []gitops.Problem) {
		t.Helper()
		ok := len(parts) == len(got)
		for i, problem := range got {
			ok = ok && strings.Contains(problem.String(), parts[i]) && !strings.Contains(problem.String(), canary)
		}
		if !ok {
			t.Errorf("%s are\n%q\nwant\n%q", what, got, parts)
		}
	}
	match("problems", want.problems, repo.Problems)
	match("warnings", want.warnings, repo.Warnings)
}

type scenario struct {
	name  string
	files layout
	// path is "cluster" if empty.
	path string
	opts gitops.Options
	outcome
}

func run(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			if s.path == "" {
				s.path = "cluster"
			}
			outer := layout{
				"outside.yaml":                 release("outside", "{}"),
				"elsewhere/kustomization.yaml": "resources: [../outside.yaml]\n",
			}.write(
				t,
				t.TempDir(),
			)
			s.check(t, walk(t, open(t, s.files.write(t, filepath.Join(outer, "repository"))), s.path, s.opts))
		})
	}
}

func are(lines ...string) []string { return lines }
