package catalog

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	catalogfiles "github.com/helmrun/helmrun/internal/catalog"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/testenv"
	"github.com/helmrun/helmrun/internal/testserver"
	"github.com/helmrun/helmrun/internal/trust/trusttest"
)

// deployThrough runs the helm-deploy that a resolver finds with these parameters.
func (s *space) deployThrough(resolver, params string) *run {
	s.T.Helper()
	started := s.start(fmt.Sprintf(`{apiVersion: tekton.dev/v1, kind: TaskRun, metadata: {name: deploy}, spec: {
  serviceAccountName: helm-deployer, taskRef: {resolver: %s, params: [%s]},
  params: [{name: repo, value: %q}, {name: chart, value: app}]}}`, resolver, params, s.Repo.URL))
	s.Equal("results", started.expect(true).of("action", "revision"), "install 1")
	s.Equal("message", s.Message("app"), "hello")
	return started
}

// origin is where Tekton says that the run's Task came from.
func (r *run) origin(path ...string) any {
	return r.Field("tekton.dev/v1/TaskRun/"+r.name, append([]string{"status", "provenance", "refSource"}, path...)...)
}

// stepsImage is the image that the sandbox's catalog was installed with.
func (s *space) stepsImage() string {
	return fmt.Sprint(s.In(names.Namespace).Field("tekton.dev/v1beta1/StepAction/helm-fetch", "spec", "image"))
}

func TestTheClusterResolver(t *testing.T) {
	newSpace(t).deployThrough("cluster", "{name: kind, value: task}, {name: name, value: helm-deploy}, {name: namespace, value: "+names.Namespace+"}")
}

func TestTheGitResolver(t *testing.T) {
	s := newSpace(t)
	const file = "catalog/task/helm-deploy/helm-deploy.yaml"
	repos := testserver.NewGitRepos(t)
	commit := repos.Init("helmrun.git").Commit(map[string]string{file: strings.ReplaceAll(s.read(file), catalogfiles.PlaceholderImage, s.stepsImage())})
	url := testserver.GitHTTP(t, repos, testserver.GitOptions{Host: s.Host}) + "/helmrun.git"
	deployed := s.deployThrough("git", fmt.Sprintf("{name: url, value: %q}, {name: revision, value: %q}, {name: pathInRepo, value: %s}", url, commit, file))
	s.Equal("the Task's commit", deployed.origin("digest", "sha1"), commit)
}

// makeBundles runs make where only the sandbox's registry can be reached.
func (s *space) makeBundles(variables ...string) (string, error) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	s.Must(closed.Close())
	registry, _, _ := strings.Cut(s.box.Registry, ":")
	cmd := exec.CommandContext(s.T.Context(), "make", append([]string{"bundles"}, variables...)...)
	cmd.Dir = testenv.Root()
	cmd.Env = append(os.Environ(), "COSIGN_PASSWORD=", "NO_PROXY="+registry,
		"HTTPS_PROXY=http://"+closed.Addr().String(), "HTTP_PROXY=http://"+closed.Addr().String())
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestSignedBundlesAndTheirResolver(t *testing.T) {
	s := newSpace(t)
	key := filepath.Join(t.TempDir(), "cosign")
	trusttest.Run(t, "", trusttest.Cosign2.Program(t), "generate-key-pair", "--output-key-prefix="+key)
	if output, err := s.makeBundles("REGISTRY="+s.box.Registry, "KEY="+key+".absent"); err == nil || !strings.Contains(output, "nothing was pushed") {
		t.Errorf("with no such key: %v\n%s", err, output)
	}
	output, err := s.makeBundles("REGISTRY="+s.box.Registry, "KEY="+key+".key")
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	pushed := func(repository string) string {
		return regexp.MustCompile(`(?m)^\S+/` + repository + `:\S+@sha256:\w+$`).FindString(output)
	}
	image, bundle := pushed("helmrun-steps"), pushed("task/helm-deploy")
	for _, format := range trusttest.Formats() {
		trusttest.Run(t, s.box.Registry, format.Program(t), "verify", "--key="+key+".pub", "--insecure-ignore-tlog", "--allow-http-registry",
			image, bundle, pushed("pipeline/helm-release-gated"), pushed("stepaction/helm-fetch"))
	}

	deployed := s.deployThrough("bundles", fmt.Sprintf("{name: bundle, value: %q}, {name: name, value: helm-deploy}, {name: kind, value: task}", bundle))
	_, digest, _ := strings.Cut(bundle, "@sha256:")
	s.Equal("the Task's bundle", deployed.origin("digest", "sha256"), digest)
	steps, _ := s.Field("tekton.dev/v1/TaskRun/deploy", "status", "taskSpec", "steps").([]any)
	s.Equal("steps with the image's digest", strings.Count(fmt.Sprint(steps), "image:"+image), max(len(steps), 1))
}
