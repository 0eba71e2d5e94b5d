package catalog

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/install/ownchart"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/platform/version"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// installChart installs the packaged chart for the space alone, with the sandbox's images.
func (s *space) installChart(values string) {
	s.T.Helper()
	controller := s.In(names.Namespace).
		CLI(toolbox.Kubectl, "get", "deployment/helmrun-controller", "-o=jsonpath={..image}")
	steps := s.In(names.Namespace).Field("tekton.dev/v1beta1/StepAction/helm-fetch", "spec", "image")
	chart, err := ownchart.Load(
		os.DirFS(testenv.Root()+"/deploy/helmrun"),
		os.DirFS(testenv.Root()+"/catalog"),
		ownchart.Release{Version: version.Default},
	)
	s.Must(err)
	dir, file := s.T.TempDir(), filepath.Join(s.T.TempDir(), "values.yaml")
	for _, each := range chart.Raw {
		s.Must(os.MkdirAll(filepath.Dir(filepath.Join(dir, each.Name)), 0o750))
		s.Must(os.WriteFile(filepath.Join(dir, each.Name), each.Data, 0o600))
	}
	s.Must(os.WriteFile(file, []byte(values), 0o600))
	helm := testenv.Program(s.T, toolbox.Helm4)
	s.T.Cleanup(func() {
		// The release has roles outside the namespace.
		uninstall := exec.CommandContext(
			context.WithoutCancel(s.T.Context()),
			helm,
			"uninstall",
			s.Namespace,
			"-n",
			s.Namespace,
			"--kubeconfig",
			s.Kubeconfig,
		)
		if output, err := uninstall.CombinedOutput(); err != nil {
			s.T.Errorf("%v: %s", err, output)
		}
	})
	s.CLI(
		toolbox.Helm4,
		"install",
		s.Namespace,
		dir,
		"--values="+file,
		"--set=controller.watchNamespace="+s.Namespace+",rbac.aggregateRoles=false,crds.install=never",
		"--set=controller.image="+controller,
		fmt.Sprint("--set=runner.image=", steps),
	)
}

// The chart's mirror is behind a private authority and a proxy with a password, which has no route to the API server.
func TestThePackagedChartAtAnAirGappedSite(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	authority := testserver.NewAuthority(t)
	mirror := testserver.NewHelmRepository(t, testserver.Options{TLS: authority.Server("mirror.test")}, s.App("1.0.0"))
	proxy := testserver.NewProxy(
		t,
		testserver.Options{Host: s.Host, Username: "site", Password: "proxy-canary"},
		map[string]string{"mirror.test:443": mirror.Address},
	)
	s.Secret("proxy", map[string][]byte{"HTTPS_PROXY": []byte("http://site:proxy-canary@" + proxy.Address)})
	s.installChart(
		fmt.Sprintf(`{envFromSecret: proxy, caCertificates: %q, policy: {mirrors: [{from: charts.invalid, to: %q}]},
runner: {resources: {limits: {memory: 1Gi}}}}`, authority.PEM,
			strings.Replace(mirror.URL, mirror.Address, "mirror.test", 1)),
	)

	run := s.start(
		`{apiVersion: tekton.dev/v1, kind: TaskRun, metadata: {name: by-hand},
  spec: {taskRef: {name: helm-deploy}, serviceAccountName: helmrun-runner,
  params: [{name: repo, value: "https://charts.invalid"}, {name: chart, value: app}, {name: release, value: web}]}}`,
	)
	s.Equal("the revision", run.expect(true).of("revision"), "1")
	var pod corev1.Pod
	s.Must(s.Client.Get(t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: "by-hand-pod"}, &pod))
	for _, step := range pod.Spec.Containers {
		s.Equal("the limit of "+step.Name, step.Resources.Limits.Memory(), "1Gi")
	}
	s.CLI(toolbox.Kubectl, "rollout", "status", "deployment/helmrun-controller", "--timeout=3m")
}
