package step

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmrun/helmrun/internal/source/cloud"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testcloud"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// probeBinary is a step that has no login of its own. It logs what its release's cluster answers.
const probeBinary = "probe"

// TestMain lets the test's binary be the two steps, by the name under which it is run.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case loginBinary:
		Main(Command{Name: loginBinary, Login: new(cloud.Cache).Login})
	case probeBinary:
		Main(Command{Name: probeBinary, Run: probe})
	}
	testenv.Main(m)
}

func probe(ctx context.Context, s *Step) error {
	s.Release = &helmv2.HelmRelease{}
	s.Release.Namespace = os.Getenv("PROBE_NAMESPACE")
	s.Release.Spec.KubeConfig = &meta.KubeConfigReference{ConfigMapRef: &meta.LocalObjectReference{Name: "remote"}}
	cluster, err := s.Target(ctx)
	if err != nil {
		return err
	}
	response, err := cluster.HTTP.Get(cluster.Config.Host)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.Log.Infof("cluster", "%s", body)
	return err
}

func TestAStepLogsInToAManagedClusterThroughFetch(t *testing.T) {
	server := testenv.Shared(t)
	r := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
	self, err := os.Executable()
	r.Must(err)
	binary, err := os.ReadFile(self)
	r.Must(err)
	image := t.TempDir()
	r.Must(os.WriteFile(filepath.Join(image, probeBinary), binary, 0o700))

	clouds := testcloud.New(t)
	// Each token is due at once, so the request after the login needs another.
	clouds.SetLife(30 * time.Second)
	welcome := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "welcome") })
	cluster := clouds.Cluster("aws", r.Namespace+"/deployer", welcome)
	r.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: remote}, "+
		"data: {provider: aws, cluster: %q, serviceAccountName: deployer}}", cluster.Name))
	expect := func(words string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), filepath.Join(image, probeBinary),
			"--work-dir="+t.TempDir(), "--ca-certificates="+string(testcloud.CA()))
		command.Env = append(os.Environ(), "KUBECONFIG="+server.Kubeconfig, "PROBE_NAMESPACE="+r.Namespace)
		output, err := command.CombinedOutput()
		if !strings.Contains(string(output), words) || strings.Contains(string(output), testcloud.Secret) {
			t.Errorf("want %q, got %v:\n%s", words, err, output)
		}
	}
	expect("must be beside this step's")
	r.Must(os.Link(filepath.Join(image, probeBinary), filepath.Join(image, loginBinary)))
	expect(`serviceaccounts "deployer" not found`)

	annotations, err := json.Marshal(clouds.Trust("aws", r.Namespace, "deployer"))
	r.Must(err)
	r.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer, annotations: " +
		string(annotations) + "}}")
	expect("welcome")
	r.Equal("logins", clouds.Requests("/clusters/prod"), 2)
}
