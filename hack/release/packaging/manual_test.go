package packaging

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/testing/flagtest"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// addMakefile gives a small checkout the real Makefile, and a hack/release/dist that hands over to the real one.
func addMakefile(t *testing.T, root string) {
	t.Helper()
	flagtest.DependOn(t, "hack/release/dist")
	for _, file := range []string{"Makefile", "deploy/install.mk"} {
		write(t, filepath.Join(root, file), string(must(os.ReadFile(filepath.Join(testenv.Root(), file)))))
	}
	program := filepath.Join(t.TempDir(), "dist")
	if output,
		err := exec.CommandContext(t.Context(), "go", "-C", testenv.Root(), "build", "-ldflags=-s -w", "-o", program,
		"./hack/release/dist").
		CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	write(t, filepath.Join(root, "hack/release/dist/main.go"), fmt.Sprintf(`package main
import ("os"; "syscall")
func main() { panic(syscall.Exec(%q, os.Args, os.Environ())) }`, program))
}

func TestInstallingWithHelmOrKubectl(t *testing.T) {
	t.Parallel()
	r, examples := smallRelease(t), manual.Examples(t, 4)
	testenv.Program(t, toolbox.Etcd)
	testenv.Program(t, toolbox.KubeAPIServer)
	server := must(testenv.Start(t.Context(), testenv.Options{}))
	defer server.Stop()
	testenv.AddTektonCRDs(t, server.Config)

	addMakefile(t, r.Root)
	r.Registry = testserver.NewRegistry(t, testserver.Options{}).Address + "/team"
	sh := manual.Shell{
		T: t, Dir: r.Root, Env: []string{"KUBECONFIG=" + server.Kubeconfig, "HOME=" + t.TempDir()},
		StandIns: []string{
			"make ",
			"make PLATFORMS=" + r.Platforms + " ",
			"registry.example.com/team",
			r.Registry,
			"1.2.3",
			testVersion,
			"helm install",
			testenv.Program(t, toolbox.Helm4) + " install --plain-http",
			"kubectl",
			testenv.Program(t, toolbox.Kubectl),
		},
	}
	// Go's settings and caches stay the user's, and the images' cache does not. make must not take the REGISTRY.
	sh.Env = append(sh.Env, "XDG_CACHE_HOME="+r.Cache, "REGISTRY=elsewhere.invalid")
	var settings map[string]string
	check(
		t,
		json.Unmarshal(
			must(exec.CommandContext(t.Context(), "go", "env", "-json", "GOENV", "GOCACHE", "GOMODCACHE").Output()),
			&settings,
		),
	)
	for name, value := range settings {
		sh.Env = append(sh.Env, name+"="+value)
	}
	build, publish, withHelm, withKubectl := examples[0], examples[1], examples[2], examples[3]
	sh.Run(publish)
	images := must(dist.Resolve(t.Context(), r.Registry, testVersion))

	// The second example would change nothing if what the first made were left.
	installs := func(example manual.Block) {
		sh.Run(example)
		const objects = " -n helmrun-system deployment/helmrun-controller task/helm-deploy"
		got := sh.Do("kubectl get -o=jsonpath={..image}" + objects)
		if !strings.Contains(got, images.Controller) || !strings.Contains(got, images.Steps) {
			t.Errorf("after %s the images are %s, want %v", example, got, images)
		}
		sh.Do("kubectl delete" + objects)
	}
	installs(withHelm)
	sh.Run(build)
	installs(withKubectl)
}
