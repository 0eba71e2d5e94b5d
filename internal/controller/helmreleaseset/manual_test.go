package helmreleaseset_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// process starts the controller in a process of its own, which kill ends with no warning.
func (r rig) process(bin string) (kill func()) {
	command := exec.Command(filepath.Join(bin, "helmrun-controller"), r.Namespace)
	command.Env, command.Stderr = append(os.Environ(), "KUBECONFIG="+r.Kubeconfig), os.Stderr
	r.Must(command.Start())
	kill = sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	r.T.Cleanup(kill)
	return kill
}

func TestTheManualsSetOnThreeClusters(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	blocks := manual.Examples(t, 6)
	dir, clusters := t.TempDir(), map[string]*releasetest.Rig{}
	// The set's own server stands in for one of the three, reached like the others by its kubeconfig.
	for _, name := range []string{"staging", "eu", "us"} {
		server := testenv.Shared(t)
		if name != "us" {
			var err error
			server, err = testenv.Start(t.Context(), testenv.Options{})
			r.Must(err)
			t.Cleanup(server.Stop)
		}
		clusters[name] = releasetest.Connect(t, releasetest.Cluster{Config: server.Config}).In("web")
		r.Must(os.Symlink(server.Kubeconfig, filepath.Join(dir, name+".kubeconfig")))
	}
	self, err := os.Executable()
	r.Must(err)
	for name, program := range map[string]string{
		"helmrun": self, "helmrun-controller": self, "kubectl": testenv.Program(t, toolbox.Kubectl),
	} {
		r.Must(os.Symlink(program, filepath.Join(dir, name)))
	}
	// The controller is killed during the soak, which must outlast a busy machine's delays.
	const soak = 20 * time.Second
	sh := manual.Shell{
		T:        t,
		Dir:      dir,
		Env:      []string{"KUBECONFIG=" + r.Kubeconfig, "HOME=" + dir, "PATH=" + dir + ":" + os.Getenv("PATH")},
		StandIns: []string{"shop", r.Namespace, "https://charts.example.com", r.Repo.URL, "soak: 10m", "soak: 1s"},
	}
	publish := func(version string, further ...map[string]string) {
		chart := r.App(version, further...)
		chart.Name = "web"
		r.Repo.Add(chart)
	}
	versions := func() string {
		return fmt.Sprint(rig{clusters["staging"]}.installed("web"), " ", rig{clusters["eu"]}.installed("web"), " ",
			rig{clusters["us"]}.installed("web"))
	}

	example, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", "many-clusters", "web.yaml"))
	r.Must(err)
	if !strings.Contains(string(example), blocks[1].Text) {
		t.Errorf("%s is not what the example's file has", blocks[1])
	}
	publish("1.0.0")
	kill := r.process(dir)
	sh.Run(blocks[0])
	r.Apply(sh.Here(string(example)))
	r.await("Ready=Unknown/AwaitingApproval", "version 1.0.0")
	r.Equal("HelmReleases before the approval", r.children(pin), "[web-staging=1.0.0]")
	sh.Run(blocks[2])
	set := r.await("Ready=True", "3 of 3 clusters are ready on version 1.0.0")
	r.Equal("objects", set.Status.Objects, "{3 3 0 0 0}")
	for name, replicas := range map[string]int{"staging": 1, "eu": 3, "us": 3} {
		r.eventually(
			"values in "+name,
			func() string { return clusters[name].Field("v1/ConfigMap/web", "data", "values").(string) },
			fmt.Sprintf(`{"host":"%s.example.com","limits":{"cpu":1,"memory":2},"message":"hello","replicas":%d}`,
				name, replicas),
		)
	}

	publish(
		"1.1.0",
		map[string]string{
			"templates/broken.yaml": "{apiVersion: v1, kind: Service, " +
				"metadata: {name: broken}, spec: {ports: [{port: 0}]}}",
		},
	)
	r.helmrun(1, "reconcile web --wait", "RolloutFailed", "Stopped in wave canary", "Cluster staging")
	r.Await("web-staging", "Ready=False/PreflightFailed")
	r.await("Ready=False/RolloutFailed")
	sh.Run(blocks[3])
	kill()
	kill = r.process(dir)
	r.helmrun(1, "reconcile web --wait", "RolloutFailed")
	r.Equal("pins after a restart", r.children(pin), "[web-eu=1.0.0 web-staging=1.1.0 web-us=1.0.0]")

	r.Apply(strings.Replace(sh.Here(string(example)), "soak: 1s", "soak: "+soak.String(), 1))
	publish("1.1.1")
	r.helmrun(0, "reconcile web")
	until := r.await("Ready=Unknown/Soaking", "version 1.1.1").Status.Waves[0].SoakUntil
	kill()
	r.helmrun(0, "approve web --yes --wave prod")
	r.process(dir)
	r.await("Ready=True", "version 1.1.1")
	r.Equal("versions", versions(), "1.1.1 1.1.1 1.1.1")
	healthy := func(child string) time.Time {
		return meta.FindStatusCondition(r.Get(child).Status.Conditions, status.HealthyCondition).LastTransitionTime.Time
	}
	deployed := func(child string) time.Time { return r.Get(child).Status.History.Latest().LastDeployed.Time }
	if until.Sub(healthy("web-staging")) < soak || deployed("web-eu").Before(until.Time) ||
		deployed("web-us").Before(healthy("web-eu")) {
		t.Errorf(
			"staging was healthy at %s and soaked until %s; "+
				"eu was deployed at %s and healthy at %s; us was deployed at %s",
			healthy("web-staging"),
			until,
			deployed("web-eu"),
			healthy("web-eu"),
			deployed("web-us"),
		)
	}
	for _, name := range []string{"eu", "us"} {
		r.Equal("records in "+name+", which never had 1.1.0", clusters[name].Records("web"), "1:superseded 2:deployed")
	}
	for _, event := range []string{
		"NewChartVersion Found chart web@1.1.0", "Warning WaveFailed Wave canary has failed on version 1.1.0",
		"WaveSucceeded Wave canary is ready on version 1.1.1",
		"WaveStarted Wave prod, with 2 clusters, is getting version 1.1.1",
		"RolloutSucceeded Every wave is ready on version 1.1.1",
	} {
		r.eventually("events", r.events, event)
	}

	sh.Run(blocks[4])
	r.Equal("versions after the rollback", versions(), "1.0.0 1.0.0 1.0.0")
	r.eventually(
		"kubectl get",
		func() string { return strings.Join(strings.Fields(sh.Do("kubectl get hrset -n shop")), " ") },
		"web 1.0.0 3 3 False Held",
	)

	sh.Run(blocks[5])
	clusters["us"].AwaitRecords("web", "")
	r.Equal("the version in eu", rig{clusters["eu"]}.installed("web"), "1.0.0")

	r.Remove("helmrun.dev/v1alpha1/HelmReleaseSet/web")
	r.AwaitGone("helmrun.dev/v1alpha1/HelmReleaseSet/web")
	for name, cluster := range clusters {
		r.Equal("records in "+name+" after the set is gone", cluster.Records("web"), "")
	}
}
