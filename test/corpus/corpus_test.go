package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/test/sandbox"
)

// asProgram makes the test binary the program, which has to be a process of its own to enter the sandbox's network.
const asProgram = "CORPUS_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestOwnCharts(t *testing.T) {
	sandbox.Require(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, "--charts=testdata")
	cmd.Env = append(os.Environ(), asProgram+"=1")
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		t.Errorf("got %v, want exit code 1 for the chart that differs", err)
	}
	for _, want := range []string{
		"match invasive objects: 4, hooks: 0 upgraded; no drift; edits caught and undone: 3, in 3 objects",
		"match* varying objects: 1, hooks: 1 varies: ConfigMap settings .data.app.conf line 2 " +
			"varies: ConfigMap settings .data.rendered varies: hook ConfigMap probe-",
		"MISMATCH different objects: 1, hooks: 0 ConfigMap identity .data.cluster has another value " +
			"varies: ConfigMap identity .data.token",
		"refused demanding execution error at (demanding/templates/objects.yaml:1:3): set a licence key " +
			"helmrun: Helm install failed",
		"refused invalid ", "(by the CLI's real install; its dry run passes)",
		"mistake misspelt ", "Service corpus/web, spec.selecter: unknown field",
		"refused library library charts are not installable",
		"skipped incomplete needs downloads: found in Chart.yaml, but missing in charts/ directory: database",
		"charts that do not match: 1; that could not be checked: 0; whose drift is wrong: 0",
	} {
		if !strings.Contains(oneLine(string(out)), want) {
			t.Errorf("the output lacks %q", want)
		}
	}
	t.Logf("output:\n%s", out)
}

func TestFindCharts(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"a", "a/charts/sub", "group/b", ".git/c"} {
		path := filepath.Join(root, dir, "Chart.yaml")
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for dir, want := range map[string][]string{root: {"a", "group/b"}, filepath.Join(root, "a"): {"a"},
		t.TempDir(): nil, "": nil} {
		folders, err := findCharts(dir)
		var got []string
		for _, f := range folders {
			got = append(got, f.name)
		}
		if !cmp.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("under %q: got %v and error %v, want %v", dir, got, err, want)
		}
	}
}
