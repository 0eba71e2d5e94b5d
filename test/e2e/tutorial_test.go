package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// helloChart is the tutorial's chart, as it is in examples/.
func helloChart(r *rig) testserver.Chart {
	r.T.Helper()
	chart := testserver.Chart{Name: "hello", Version: "0.1.0", Files: map[string]string{}}
	for _, name := range []string{
		"values.yaml", "templates/configmap.yaml", "templates/deployment.yaml", "templates/service.yaml",
	} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), "examples/hello/chart", name))
		r.Must(err)
		chart.Files[name] = string(text)
	}
	return chart
}

// readerShell has helmrun and kubectl, and takes the rig's namespace for the manual's.
func readerShell(r *rig) *manual.Shell {
	r.T.Helper()
	bin := r.T.TempDir()
	build := exec.CommandContext(r.T.Context(), "go", "-C", testenv.Root(), "build", "-o", bin, "./cmd/helmrun")
	if output, err := build.CombinedOutput(); err != nil {
		r.T.Fatalf("%v: %s", err, output)
	}
	r.Must(os.Symlink(testenv.Program(r.T, toolbox.Kubectl), filepath.Join(bin, "kubectl")))
	return &manual.Shell{
		T: r.T, Dir: bin, StandIns: []string{"shop", r.Namespace},
		Env: []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "KUBECONFIG=" + r.Kubeconfig},
	}
}

// TestTheTutorial, in internal/testing/manual, runs the parts that need no Tekton.
func TestTheTutorialsGate(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		sh, examples := readerShell(r), manual.Examples(r.T, 3)
		change, plan, approve := examples[0], examples[1], examples[2]
		r.Repo.Add(helloChart(r))
		r.Create("hello", "{chart: {spec: {chart: hello, version: 0.1.x}}, values: {greeting: Hello, image: '$IMAGE'}}")
		r.AwaitRevision("hello", 1)

		sh.Shows(plan, sh.Run(change))
		r.Equal("records before the approval", r.Records("hello"), "1:deployed")

		r.Must(lacking(r, sh.Run(approve), "index.html: Welcome"))
		r.Equal("records after it", r.Records("hello"), "1:superseded 2:deployed")
	})
}
