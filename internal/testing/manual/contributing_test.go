package manual_test

import (
	"encoding/json"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/hack/gen/catalog/generator"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// exampleStep is the folder that CONTRIBUTING.md adds.
const exampleStep = "steps/label"

func TestAddingAStep(t *testing.T) {
	t.Parallel()
	sh, examples := newShell(t), manual.Examples(t, 3)

	// The overlay lets Go build it as part of the checkout, which stays as it is.
	write(sh, "main.go", examples[0].Text)
	write(sh, "overlay.json", string(must(json.Marshal(map[string]any{
		"Replace": map[string]string{
			filepath.Join(testenv.Root(), exampleStep, "main.go"): filepath.Join(sh.Dir, "main.go"),
		},
	}))))
	build := exec.CommandContext(t.Context(), "go", "-C", testenv.Root(), "build", "-ldflags=-s -w",
		"-overlay", filepath.Join(sh.Dir, "overlay.json"), "-o", filepath.Join(sh.Dir, "label"), "./"+exampleStep)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	sources := fstest.MapFS{exampleStep + "/stepaction.yaml": {Data: []byte(examples[1].Text)}}
	for _, name := range files() {
		if strings.HasPrefix(name, "steps/") || name == "deploy/helmrun/Chart.yaml" {
			sources[name] = &fstest.MapFile{Data: must(fs.ReadFile(checkout(), name))}
		}
	}
	indented := regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(examples[2].Text, "    $1")
	sources["tasks/labelled.yaml"] = &fstest.MapFile{Data: []byte(strings.NewReplacer(
		"name: helm-release\n",
		"name: labelled\n",
		"    - name: render\n",
		indented+"    - name: render\n",
	).Replace(read("tasks/helm-release.yaml")))}
	generated := must(generator.Generate(sources))
	wantIn(sh, string(generated["argo/labelled/labelled.yaml"]), "/usr/local/bin/label")
	args := regexp.MustCompile(`(?s)--key=team\s+- --work-dir=/helmrun/work\s+- --defer-failure=true`).
		Find(generated["task/labelled/labelled.yaml"])
	if args == nil {
		t.Fatalf("the Task does not call the step:\n%s", generated["task/labelled/labelled.yaml"])
	}

	for team, problem := range map[string]string{"web": "", "": "HelmRelease shop/web has no label team. Add one"} {
		path := t.TempDir()
		work := must(workdir.Open(path))
		hr := &helmv2.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: map[string]string{"team": team}},
		}
		if err := work.SetState(workdir.State{Release: hr}); err != nil {
			t.Fatal(err)
		}
		sh.StandIns = []string{"/helmrun/work", path}
		log := sh.Do("./label " + strings.Join(regexp.MustCompile(`--\S+`).FindAllString(string(args), -1), " "))
		if state := must(work.State()); state.Report.Problem() != problem {
			t.Errorf("the later steps learn %q, want %q. The log:\n%s", state.Report.Problem(), problem, log)
		}
	}
}
