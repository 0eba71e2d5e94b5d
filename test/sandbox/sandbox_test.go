package sandbox_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/sandbox"
)

// Its steps use a script, a workingDir and a sidecar, and so Tekton's shell, workingdirinit and nop images.
const taskRun = `
apiVersion: tekton.dev/v1
kind: TaskRun
metadata: {name: probe}
spec:
  taskSpec:
    results: [{name: host}, {name: registry}, {name: dns}, {name: user}]
    sidecars: [{name: idle, image: "$IMAGE", command: [sh, -c, "trap exit TERM; sleep 600 & wait"]}]
    steps:
      - name: probe
        image: "$IMAGE"
        workingDir: /workspace/probe
        script: |
          wget -qO $(results.host.path) $SERVER
          wget -qO $(results.registry.path) http://$REGISTRY/v2/busybox/tags/list
          nslookup -type=a kubernetes.default.svc.cluster.local | grep -o '10\.96\.0\.1' >$(results.dns.path)
          busybox id -u >$(results.user.path)
`

func TestTaskRunReachesWhatIsPromised(t *testing.T) {
	s := sandbox.Require(t)
	namespace := testenv.Namespace(t, s.Config)
	kubectl := func(stdin string, args ...string) (string, error) {
		cmd := s.Command(t.Context(), "kubectl", append(args, "--namespace", namespace)...)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	mustKubectl := func(stdin string, args ...string) string {
		out, err := kubectl(stdin, args...)
		if err != nil {
			t.Fatalf("kubectl %v: %v\n%s", args, err, out)
		}
		return out
	}

	mustKubectl("", "wait", "--for=create", "serviceaccount/default", "--timeout=1m")
	mustKubectl(
		strings.NewReplacer("$IMAGE", s.Image, "$SERVER", serveOnHost(t, s), "$REGISTRY", s.Registry).Replace(taskRun),
		"create",
		"-f",
		"-",
	)
	testenv.Eventually(t, 3*time.Minute, func() error {
		out := mustKubectl(
			"",
			"get",
			"taskrun/probe",
			"-o",
			"jsonpath={.status.conditions[0].status} {.status.conditions[0].message}",
		)
		if strings.HasPrefix(out, "False") {
			log, _ := kubectl("", "logs", "probe-pod", "--all-containers")
			t.Fatalf("the TaskRun failed: %s\n%s", out, log)
		}
		if !strings.HasPrefix(out, "True") {
			return fmt.Errorf("the TaskRun has not ended: %s", out)
		}
		return nil
	})
	for result, want := range map[string]string{
		"host": "from the host", "registry": `{"name":"busybox","tags":["1"]}`, "dns": "10.96.0.1", "user": "65532",
	} {
		got := mustKubectl(
			"",
			"get",
			"taskrun/probe",
			"-o",
			`jsonpath={.status.results[?(@.name=="`+result+`")].value}`,
		)
		if strings.TrimSpace(got) != want {
			t.Errorf("result %s is %q, want %q", result, got, want)
		}
	}
	// The API server must be able to reach the kubelet.
	mustKubectl("", "logs", "probe-pod", "--container=step-probe")
}

func TestIsolatedCommandHasNoRouteOut(t *testing.T) {
	s := sandbox.Require(t)
	ip := testenv.Program(t, toolbox.IP)
	for _, family := range []string{"-4", "-6"} {
		routes, err := s.IsolatedCommand(t.Context(), ip, family, "route", "show", "table", "all").CombinedOutput()
		if err != nil || strings.Contains(string(routes), "default") || strings.Contains(string(routes), " via ") {
			t.Errorf("ip %s route gave %v, and must show no gateway:\n%s", family, err, routes)
		}
	}
	out, err := s.IsolatedCommand(t.Context(), testenv.Program(t, toolbox.Busybox), "wget", "-qO-", serveOnHost(t, s)).
		CombinedOutput()
	if err != nil || string(out) != "from the host" {
		t.Errorf("asking the host gave %q, %v", out, err)
	}
}

func TestEnvFileWorksInAShell(t *testing.T) {
	sandbox.Require(t)
	for command, want := range map[string]string{
		"helm version --short":     "v4.",
		"cosign version":           "v3.",
		"kubectl get node -o name": "node/sandbox",
	} {
		shell := exec.CommandContext(t.Context(), "sh", "-c", ". .sandbox/env && "+command)
		shell.Dir, shell.Env = testenv.Root(), []string{"HOME=" + t.TempDir()}
		if out, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s gave %q, %v; want %q", command, out, err, want)
		}
	}
}

func TestRegistryListsReferrers(t *testing.T) {
	s := sandbox.Require(t)
	repository, err := name.NewRepository(s.Registry + "/referrers")
	if err != nil {
		t.Fatal(err)
	}
	push := func(subject *v1.Descriptor) *v1.Descriptor {
		image, err := random.Image(16, 1)
		if err != nil {
			t.Fatal(err)
		}
		if subject != nil {
			image = mutate.Subject(image, *subject).(v1.Image)
		}
		descriptor, err := partial.Descriptor(image)
		if err != nil {
			t.Fatal(err)
		}
		if err := remote.Write(repository.Digest(descriptor.Digest.String()), image); err != nil {
			t.Fatal(err)
		}
		return descriptor
	}
	subject := push(nil)
	referrer := push(subject)

	// Not through the client library, which would fall back to tags.
	resp, err := http.Get("http://" + s.Registry + "/v2/referrers/referrers/" + subject.Digest.String())
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	index, err := v1.ParseIndexManifest(resp.Body)
	if err != nil || len(index.Manifests) != 1 || index.Manifests[0].Digest != referrer.Digest {
		t.Errorf("got %s, %+v, %v; want the one referrer %s", resp.Status, index, err, referrer.Digest)
	}
}

func serveOnHost(t *testing.T, s *sandbox.Sandbox) string {
	listener, err := net.Listen("tcp", s.Host+":0")
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from the host") }),
	}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}
