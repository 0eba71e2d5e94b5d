// Package install tests helmrun as it reaches users: as an archive, through go install, and from a registry.
// It is a package of its own because it removes the sandbox's helmrun for a while.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox"
)

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	testenv.Main(m)
}

// run inherits the environment, and with it GOFLAGS and GOCACHE, so that a build only links.
// It works in a clean-up too.
func run(t testing.TB, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// unpack runs a target of make for this machine alone, and unpacks the archive in the folder that it returns.
func unpack(t *testing.T, target, registry string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "dist")
	run(
		t,
		testenv.Root(),
		nil,
		"make",
		target,
		"DIST="+folder,
		"REGISTRY="+registry,
		"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH,
		"VERSION=",
		"KEY=",
	)
	run(t, folder, nil, "tar", "-xzf", dist.ArchiveFile(version.Default, runtime.GOOS, runtime.GOARCH))
	return folder
}

// appliesARelease runs a helmrun with no Go on its PATH, far from any checkout.
func appliesARelease(t *testing.T, helmrun string) {
	t.Helper()
	server := testenv.Shared(t)
	r, dir := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}), t.TempDir()
	r.Must(
		os.WriteFile(
			filepath.Join(dir, "web.yaml"),
			[]byte(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web},
  spec: {interval: 1h, values: {message: from afar},
    chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}}}`),
			0o600,
		),
	)
	env := []string{"PATH=" + dir, "HOME=" + dir, "KUBECONFIG=" + server.Kubeconfig}
	run(t, dir, env, helmrun, "apply", "-f", "web.yaml", "-n", r.Namespace)
	r.Equal("the message", r.Message("web"), "from afar")
	if got := run(t, dir, env, helmrun, "version", "--client"); !strings.HasPrefix(got, "helmrun "+version.Default) {
		t.Errorf("its version is %q", got)
	}
}

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	var module struct{ Replace, Exclude []any }
	err := json.Unmarshal([]byte(run(t, testenv.Root(), nil, "go", "mod", "edit", "-json")), &module)
	if err != nil || len(module.Replace)+len(module.Exclude) > 0 {
		t.Errorf("go install PACKAGE@VERSION refuses a go.mod with replace or exclude: %v, %v", module, err)
	}
	// The work tree, and not HEAD, is what is under test. Git decides what of it a clone gets.
	origin := testserver.NewGitRepos(t).Init("helmrun")
	origin.Git("--work-tree", testenv.Root(), "add", "--all")
	origin.Git("commit", "--quiet", "--message=The checkout")
	dir := t.TempDir()
	run(t, dir, nil, "git", "clone", "--quiet", "file://"+origin.Dir, "clone")
	run(t, filepath.Join(dir, "clone"), []string{"GOBIN=" + dir}, "go", "install", "./cmd/helmrun")
	if err := os.RemoveAll(filepath.Join(dir, "clone")); err != nil {
		t.Fatal(err)
	}
	appliesARelease(t, filepath.Join(dir, "helmrun"))
}

func TestAnArchive(t *testing.T) {
	t.Parallel()
	folder := unpack(t, "dist", "")
	appliesARelease(t, filepath.Join(folder, "helmrun"))

	// Unpacked in its folder, it finds the images by itself, and has all else inside.
	registry := testserver.NewRegistry(t, testserver.Options{}).Address
	env := []string{"PATH=" + folder, "HOME=" + t.TempDir(), "KUBECONFIG=" + testenv.Shared(t).Kubeconfig}
	run(t, t.TempDir(), env, filepath.Join(folder, "helmrun"), "install", "--registry", registry, "--wait=false")
	if _, err := dist.Resolve(t.Context(), registry, version.Default); err != nil {
		t.Errorf("the images were not pushed: %v", err)
	}
}

func TestPublishThenInstall(t *testing.T) {
	box := sandbox.Require(t)
	registry := box.Registry + "/published"
	folder := unpack(t, "publish", registry)
	// Only the command goes along, so the images must come from the registry.
	bin := t.TempDir()
	helmrun := filepath.Join(bin, "helmrun")
	r := releasetest.New(
		t,
		releasetest.Cluster{Config: box.Config, Kubeconfig: box.Kubeconfig, Host: box.Host, Image: box.Image},
	)
	r.Must(os.Rename(filepath.Join(folder, "helmrun"), helmrun))
	own, env := r.In(names.Namespace), []string{"KUBECONFIG=" + box.Kubeconfig}
	r.Create("old", "values: {message: from before}")
	r.AwaitRevision("old", 1)
	restoreAtEnd(own, helmrun)

	blocks := manual.Examples(t, 4)
	install, check, upgrade, uninstall := blocks[0], blocks[1], blocks[2], blocks[3]
	sh := manual.Shell{
		T: t, Dir: bin, Env: append(env, "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH")),
		StandIns: []string{"registry.example.com/team", registry},
	}
	sh.Run(uninstall)
	own.AwaitGone("apps/v1/Deployment/helmrun-controller")
	own.AwaitGone("tekton.dev/v1/Pipeline/helm-release")
	r.Equal("the finalizers", len(r.Get("old").Finalizers), 0)
	r.Equal("the old message", r.Message("old"), "from before")
	if output, err := sh.Try("helmrun check"); err == nil || !strings.Contains(output, "helmrun is not installed") {
		t.Errorf("check gave %v after the uninstall:\n%s", err, output)
	}

	sh.Run(install)
	sh.Run(check)
	r.Create("web", "values: {message: after}")
	if run := fmt.Sprint(r.AwaitRevision("web", 1).Status.Conditions); !strings.Contains(run, names.TektonEngine) {
		t.Errorf("the run was not on Tekton: %s", run)
	}
	r.Equal("the new message", r.Message("web"), "after")
	r.Request("old")
	old := r.AwaitRevision("old", 1)
	r.Equal("the finalizer is back", slices.Contains(old.Finalizers, names.Finalizer), true)
	r.AwaitRecords("old", "1:deployed")
	sh.Run(upgrade)
	r.Equal(
		"the new flag is there",
		strings.Contains(fmt.Sprint(own.Object("apps/v1/Deployment/helmrun-controller")), "--max-runs=80"),
		true,
	)
	r.Delete("web", "old")
}

// restoreAtEnd puts back the installation as it is now, and checks that it has.
func restoreAtEnd(own *releasetest.Rig, helmrun string) {
	t, env, dir := own.T, []string{"KUBECONFIG=" + own.Kubeconfig}, own.T.TempDir()
	var was struct{ ControllerImage, StepsImage string }
	forecast := exec.CommandContext(
		t.Context(),
		helmrun,
		"install",
		"--dry-run",
		"-o",
		"json",
		"--kubeconfig",
		own.Kubeconfig,
	)
	document, err := forecast.Output()
	own.Must(errors.Join(err, json.Unmarshal(document, &was)))
	own.Must(
		os.WriteFile(
			filepath.Join(dir, "values.yaml"),
			[]byte(own.CLI(toolbox.Helm4, "get", "values", "helmrun", "-o", "yaml")),
			0o600,
		),
	)
	helm := testenv.Program(t, toolbox.Helm4)
	manifest := func() string { return run(t, dir, env, helm, "get", "manifest", "helmrun", "-n", names.Namespace) }
	before := manifest()
	t.Cleanup(func() {
		run(t, dir, env, helmrun, "install", "--reset-values", "-f", "values.yaml",
			"--set", "controller.image="+was.ControllerImage, "--set", "runner.image="+was.StepsImage)
		if manifest() != before {
			t.Errorf(
				"the sandbox's helmrun is not as it was. If it was older than the checkout, run make sandbox.\n%s",
				cmp.Diff(before, manifest()),
			)
		}
	})
}
