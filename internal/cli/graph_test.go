package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/cli"
)

func TestGraph(t *testing.T) {
	t.Parallel()
	graph := func(flag string, documents ...string) outcome {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "all.yaml"), []byte(join(documents...)), 0o600); err != nil {
			t.Fatal(err)
		}
		var out, err strings.Builder
		code := cli.Run(
			t.Context(),
			[]string{"graph", folder, flag, "--cache-dir", t.TempDir()},
			cli.Streams{Out: &out, Err: &err},
		)
		return outcome{t, code, out.String(), err.String()}
	}
	web := release("web", "dependsOn: [{name: db}]")
	graph(
		"--offline",
		web,
		release("db"),
	).want(0, "flowchart LR", `n0(["HelmRelease<br>default/db"])`, "n0 ==> n1", "n2 -.-> n0")
	cycle := graph(
		"--inputs=false",
		web,
		release("db", "dependsOn: [{name: web}]"),
	).want(2, "n1 ==> n0", "cycle: default/db -> default/web -> default/db")
	if strings.Contains(cycle.out, "-.->") || strings.Contains(cycle.out, "cycle") {
		t.Errorf("the drawing has inputs, or the error:\n%s", cycle.out)
	}
}
