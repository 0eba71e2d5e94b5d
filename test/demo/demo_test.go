package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	m.Run()
}

func buildHelmrun(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "helmrun")
	if out, err := exec.CommandContext(t.Context(), "go", "-C", testenv.Root(), "build", "-o", path, "./cmd/helmrun").
		CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

// expect runs the demo, and returns its output, which must match each pattern, in order.
func expect(t *testing.T, o options, patterns ...string) string {
	t.Helper()
	var out strings.Builder
	if err := o.run(t.Context(), &out); err != nil {
		t.Fatalf("%v, after:\n%s", err, &out)
	}
	rest := out.String()
	for _, pattern := range patterns {
		found := regexp.MustCompile(pattern).FindStringIndex(rest)
		if found == nil {
			t.Fatalf("nothing matches %q at its place in:\n%s", pattern, &out)
		}
		rest = rest[found[1]:]
	}
	return out.String()
}

const (
	installSteps = `(?sU)fetch +chart +hello@0.1.0.*render .*install .*` +
		`Helm install succeeded for release \S+/hello.v1 .*health .*status .*Ready=True`
	conditions   = `(?sU)\$ bin/helmrun status hello.*Ready=True +InstallSucceeded.*Released=True`
	upgradeSteps = `(?sU)~ .*index.html.*Hello from helmrun.* -> .*Hello again.*` +
		`Helm upgrade succeeded for release \S+/hello.v2 `
)

func TestWithPodsTwice(t *testing.T) {
	cluster, err := kube.New(sandbox.Require(t).Config)
	if err != nil {
		t.Fatal(err)
	}
	space, err := rig.NewSpace(t.Context(), cluster, "demo-test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := space.Remove(t.Context()); err != nil {
			t.Error(err)
		}
	})
	o := options{namespace: space.Name, helmrun: buildHelmrun(t)}
	readme := manual.Shell{T: t, StandIns: []string{"demo", space.Name}}
	for _, opening := range []string{`with Tekton\nPushed`, `with Tekton\nUninstalling the last demo's release`} {
		output := expect(
			t,
			o,
			opening,
			`\$ kubectl apply -f examples/hello/release.yaml`,
			`PipelineRun helmrun-system/hello-\w+-1`,
			installSteps,
			`PipelineRun hello-\w+-1 succeeded`,
			conditions,
			`answers:\n  Hello from helmrun\n`,
			`PipelineRun helmrun-system/hello-\w+-2`,
			upgradeSteps,
			`answers:\n  Hello again\n`,
			`\. \.sandbox/env`,
			`in a browser: bin/helmrun ui`,
			`make sandbox-down\n$`,
		)
		readme.Shows(manual.Examples(t, 1)[0], output)
	}
}

func TestBare(t *testing.T) {
	for _, program := range []toolbox.Program{toolbox.Etcd, toolbox.KubeAPIServer, toolbox.Kubectl} {
		testenv.Program(t, program)
	}
	expect(
		t,
		options{bare: true, namespace: "demo", helmrun: buildHelmrun(t)},
		`on a bare API server`,
		`the app's pod never starts`,
		installSteps,
		conditions,
		`No app runs here.*\n  Hello from helmrun\n`,
		upgradeSteps,
		`No app runs here.*\n  Hello again\n`,
		`nothing to take down`,
		`in a browser: bin/helmrun ui\n$`,
	)
}
