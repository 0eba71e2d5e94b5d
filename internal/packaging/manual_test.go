package packaging

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/dist"
	"github.com/helmrun/helmrun/internal/manual"
	"github.com/helmrun/helmrun/internal/testenv"
	"github.com/helmrun/helmrun/internal/testserver"
	"github.com/helmrun/helmrun/internal/toolbox"
)

func TestInstallingWithHelmOrKubectl(t *testing.T) {
	t.Parallel()
	r, examples := smallRelease(t), manual.Examples(t, "docs/packaging.md", 2)
	testenv.Program(t, toolbox.Etcd)
	testenv.Program(t, toolbox.KubeAPIServer)
	server := must(testenv.Start(t.Context(), testenv.Options{}))
	defer server.Stop()
	testenv.AddTektonCRDs(t, server.Config)

	r.Registry = testserver.NewRegistry(t, testserver.Options{}).Address + "/team"
	check(t, r.Publish(t.Context(), ""))
	images := must(dist.Resolve(t.Context(), r.Registry, testVersion))
	sh := manual.Shell{
		T: t, Dir: r.Root, Env: []string{"KUBECONFIG=" + server.Kubeconfig, "HOME=" + t.TempDir()},
		StandIns: []string{
			"registry.example.com/team", r.Registry, "1.2.3", testVersion,
			"helm install", testenv.Program(t, toolbox.Helm4) + " install --plain-http", "kubectl", testenv.Program(t, toolbox.Kubectl),
		},
	}
	// The second example would change nothing if what the first made were left.
	installs := func(example manual.Block) {
		sh.Run(example)
		const objects = " -n helmrun-system deployment/helmrun-controller task/helm-deploy"
		if got := sh.Do("kubectl get -o=jsonpath={..image}" + objects); !strings.Contains(got, images.Controller) || !strings.Contains(got, images.Steps) {
			t.Errorf("after %s the images are %s, want %v", example, got, images)
		}
		sh.Do("kubectl delete" + objects)
	}
	installs(examples[0])

	r.Registry = ""
	check(t, r.Build(t.Context()))
	installs(examples[1])
}
