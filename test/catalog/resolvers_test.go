package catalog

import (
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	catalogfiles "github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// deployThrough runs the helm-deploy that a resolver finds with these parameters.
func (s *space) deployThrough(resolver, params string) *run {
	s.T.Helper()
	return s.deployWith(fmt.Sprintf("taskRef: {resolver: %s, params: [%s]}", resolver, params))
}

func (s *space) deployWith(taskRef string) *run {
	s.T.Helper()
	started := s.start(fmt.Sprintf(`{apiVersion: tekton.dev/v1, kind: TaskRun, metadata: {name: deploy}, spec: {
  serviceAccountName: helm-deployer, %s,
  params: [{name: repo, value: %q}, {name: chart, value: app}]}}`, taskRef, s.Repo.URL))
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
	newSpace(
		t,
	).deployThrough("cluster",
		"{name: kind, value: task}, {name: name, value: helm-deploy}, {name: namespace, value: "+names.Namespace+"}")
}

func TestTheGitResolver(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	const file = "catalog/task/helm-deploy/helm-deploy.yaml"
	repos := testserver.NewGitRepos(t)
	commit := repos.Init("helmrun.git").
		Commit(map[string]string{file: strings.ReplaceAll(s.read(file), catalogfiles.PlaceholderImage, s.stepsImage())})
	url := testserver.GitHTTP(t, repos, testserver.GitOptions{Host: s.Host}) + "/helmrun.git"
	deployed := s.deployThrough(
		"git",
		fmt.Sprintf(
			"{name: url, value: %q}, {name: revision, value: %q}, {name: pathInRepo, value: %s}",
			url,
			commit,
			file,
		),
	)
	s.Equal("the Task's commit", deployed.origin("digest", "sha1"), commit)
}

// shell is at the top of the checkout and in the space's namespace, where only the sandbox can be reached.
func (s *space) shell() *manual.Shell {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	s.Must(closed.Close())
	node, _, _ := strings.Cut(s.box.Registry, ":")
	return &manual.Shell{
		T:   s.T,
		Dir: testenv.Root(),
		Env: []string{
			"KUBECONFIG=" + s.box.Kubeconfig, "COSIGN_PASSWORD=", "NO_PROXY=" + node,
			"HTTPS_PROXY=http://" + closed.Addr().String(), "HTTP_PROXY=http://" + closed.Addr().String(),
		},
		StandIns: []string{
			"registry.example.com/team",
			s.box.Registry,
			"kubectl",
			testenv.Program(s.T, toolbox.Kubectl) + " -n " + s.Namespace,
		},
	}
}

func TestInstallingATaskByHand(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	s.Remove("v1/ServiceAccount/helm-deployer")
	s.shell().Run(manual.Examples(t, 1)[0])
	s.AwaitObject("v1/ServiceAccount/helm-deployer")
	steps, _ := s.Field("tekton.dev/v1/Task/helm-deploy", "spec", "steps").([]any)
	s.Equal(
		"steps with the pushed image",
		strings.Count(fmt.Sprint(steps), "image:"+s.box.Registry+"/helmrun-steps"),
		max(len(steps), 1),
	)
}

func TestSignedBundlesAndTheirResolver(t *testing.T) {
	testenv.Slow(t)
	s, examples := newSpace(t), manual.Examples(t, 3)
	key, sh := filepath.Join(t.TempDir(), "cosign"), s.shell()
	signtest.Run(t, "", signtest.Cosign2.Program(t), "generate-key-pair", "--output-key-prefix="+key)
	sh.StandIns = append(sh.StandIns, "cosign.", key+".")
	refusal, err := sh.Try("make bundles REGISTRY=registry.example.com/team KEY=cosign.absent")
	if err == nil || !strings.Contains(refusal, "nothing was pushed") {
		t.Errorf("with no such key: %v\n%s", err, refusal)
	}
	output := sh.Run(examples[0])
	pushed := func(repository string) string {
		return regexp.MustCompile(`(?m)^\S+/` + repository + `:\S+@sha256:\w+$`).FindString(output)
	}
	image, bundle := pushed("helmrun-steps"), pushed("task/helm-deploy")
	sh.StandIns = append([]string{"registry.example.com/team/task/helm-deploy@sha256:...", bundle}, sh.StandIns...)
	verify := strings.Fields(sh.Here(examples[2].Text))[1:]
	verify = append(
		verify,
		"--allow-http-registry",
		image,
		pushed("pipeline/helm-release-gated"),
		pushed("stepaction/helm-fetch"),
	)
	for _, format := range signtest.Formats() {
		signtest.Run(t, s.box.Registry, format.Program(t), verify...)
	}

	reference, err := yaml.YAMLToJSON([]byte(sh.Here(examples[1].Text)))
	s.Must(err)
	deployed := s.deployWith(string(reference[1 : len(reference)-1]))
	_, digest, _ := strings.Cut(bundle, "@sha256:")
	s.Equal("the Task's bundle", deployed.origin("digest", "sha256"), digest)
	steps, _ := s.Field("tekton.dev/v1/TaskRun/deploy", "status", "taskSpec", "steps").([]any)
	s.Equal("steps with the image's digest", strings.Count(fmt.Sprint(steps), "image:"+image), max(len(steps), 1))
}
