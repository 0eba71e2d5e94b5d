package catalog

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const (
	publicRepository = "https://stefanprodan.github.io/podinfo"
	privateRegistry  = "oci://registry.example.com"
)

const restrictedPod = `
  terminationGracePeriodSeconds: 0
  securityContext: {runAsNonRoot: true, runAsUser: 1000680000, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: app
      image: $IMAGE
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      command: `

// podinfo stands in for the public chart that the samples name, and takes the values that they give it.
func (s *space) podinfo() testserver.Chart {
	return testserver.Chart{Name: "podinfo", Version: "6.1.0", Files: map[string]string{
		"values.yaml": "replicaCount: 1\nui: {message: none}\npassword: none\n",
		"templates/configmap.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n" +
			"data:\n  message: {{ .Values.ui.message | quote }}\n  password: {{ .Values.password | quote }}\n",
		"templates/deployment.yaml": s.Expand(
			"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {{ .Release.Name }}\nspec:\n" +
				"  replicas: {{ .Values.replicaCount }}\n  selector: {matchLabels: {app: {{ .Release.Name }} }}\n" +
				"  template:\n    metadata: {labels: {app: {{ .Release.Name }} }}\n    spec:" +
				strings.ReplaceAll(restrictedPod, "\n", "\n    ") + "[sleep, '3600']\n",
		),
		"templates/test.yaml": s.Expand(
			"apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}-test\n" +
				"  annotations: {helm.sh/hook: test}\n" +
				"spec:\n  restartPolicy: Never" + restrictedPod + "[echo, the test has run]\n",
		),
	}}
}

func TestAReleasesLifeWithNoController(t *testing.T) {
	s := newSpace(t)
	archive := s.podinfo().Archive(t)
	s.Repo.AddArchive("podinfo", "6.1.0", archive)
	here := []string{publicRepository, s.Repo.URL}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(archive))

	template := s.sample("task/helm-template/template", here...)
	deployed := s.sample("task/helm-deploy/from-repository", here...).expect(true, "ready     Deployment $NS/podinfo")
	s.Equal(
		"results",
		deployed.of("action", "changed", "revision", "chart-version", "chart-digest"),
		"install true 1 6.1.0 "+digest,
	)
	s.Equal(
		"the hint for Chains",
		deployed.of("chart_ARTIFACT_INPUTS"),
		"map[digest:"+digest+" uri:"+s.Repo.URL+"/podinfo-6.1.0.tgz]",
	)
	s.Equal("message", s.Message("podinfo"), "Hello from helmrun")
	s.Equal(
		"what was rendered",
		template.expect(true, "rendered  2 objects", "wrote     manifest.yaml").of("chart-digest"),
		digest,
	)

	diff, health := s.sample("task/helm-diff/diff", here...), s.sample("task/helm-health/health")
	s.Equal(
		"the diff's results",
		diff.expect(true, "Hello again", "wrote     release.diff").of("changed", "action", "revision"),
		"true upgrade 1",
	)
	s.Equal(
		"health's results",
		health.expect(true, "2 of 2 objects are ready").of("revision", "chart-version"),
		"1 6.1.0",
	)

	s.sample("task/helm-upgrade-from-repo/upgrade", here...).expect(true)
	s.Equal("message", s.Message("podinfo"), "Hello from a drop-in")
	s.Equal(
		"the rollback's results",
		s.sample("task/helm-rollback/by-name").expect(true).of("action", "revision"),
		"rollback 3",
	)
	s.Equal("message", s.Message("podinfo"), "Hello from helmrun")
	s.Equal(
		"the removal's results",
		s.sample("task/helm-uninstall/by-name").expect(true).of("action", "changed"),
		"uninstall true",
	)
	s.Equal("records", s.Records("podinfo"), "")
	s.AwaitGone("apps/v1/Deployment/podinfo")
}

func TestASignedChartFromAPrivateRegistry(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	authority, key := testserver.NewAuthority(t), signtest.NewCosignKey(t)
	// cosign signs through an open door, and the runs come through a locked one.
	open := testserver.NewRegistry(t, testserver.Options{})
	digest := open.Push("charts", s.podinfo())
	signed, err := name.NewDigest(open.Address + "/charts/podinfo@" + digest)
	s.Must(err)
	key.Sign(t, signtest.Cosign2, signed)
	behind := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: open.Address})
	locked := testserver.Serve(
		t,
		testserver.Options{Host: s.Host, TLS: authority.Server(s.Host)},
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "login-canary" {
				w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			behind.ServeHTTP(w, r)
		}),
	)

	s.Secret("registry-login", testserver.DockerConfig(locked.Address, "ci", "login-canary"))
	s.Secret("signing-keys", map[string][]byte{"cosign.pub": key.Public})
	s.Secret("podinfo-values", map[string][]byte{"values.yaml": []byte("password: pa$$word-canary $(HOME)\n")})
	s.Apply(
		fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: registry-ca}, data: {ca.crt: %q}}",
			authority.PEM,
		),
	)
	here := []string{privateRegistry, "oci://" + locked.Address}
	verify, deploy := s.sample(
		"task/helm-verify/cosign",
		here...), s.sample(
		"task/helm-deploy/from-private-registry",
		here...)

	s.Equal(
		"the verified digest",
		verify.expect(true, "signed by cosign key cosign.pub of the workspace keys").of("chart-digest"),
		digest,
	)
	deployed := deploy.expect(true, "the test has run", "1 test hook(s) completed")
	s.Equal(
		"the hint for Chains",
		deployed.of("chart_ARTIFACT_INPUTS"),
		"map[digest:"+digest+" uri:oci://"+locked.Address+"/charts/podinfo]",
	)
	s.Equal("message", s.Message("private"), "Hello from a private registry")
	s.Equal(
		"the value from the workspace",
		s.Field("v1/ConfigMap/private", "data", "password"),
		"pa$$word-canary $(HOME)",
	)
	if strings.Contains(fmt.Sprint(deployed), "canary") {
		t.Errorf("a secret is in the run's log or results:\n%v", deployed)
	}
}

func TestAChartFromGitWithTheAccountsCredentialsAndAwkwardText(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	repos := testserver.NewGitRepos(t)
	files := s.podinfo().In("charts/podinfo")
	files["environments/staging.yaml"] = "replicaCount: 0\npassword: from Git\n"
	repos.Init("team/shop.git").Commit(files)
	server := testserver.GitHTTP(t, repos, testserver.GitOptions{Host: s.Host, Username: "ci", Password: "git-canary"})
	s.Apply(
		`{apiVersion: v1, kind: Secret, type: kubernetes.io/basic-auth,
  stringData: {username: ci, password: git-canary},
  metadata: {name: git, annotations: {tekton.dev/git-0: "` + server + `"}}}`,
	)
	s.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: helm-deployer}, secrets: [{name: git}]}")

	const awkward = "--a 'b' \"c\" `id` $(id) pa$$word $(KUBERNETES_SERVICE_HOST) $$(HOME)\n-second line"
	values := fmt.Sprintf(
		"    - {name: values, value: %q}\n    - {name: release,",
		fmt.Sprintf("ui: {message: %q}", awkward),
	)
	s.sample("task/helm-deploy/from-git", "https://git.example.com", server, "    - {name: release,", values).
		expect(true)
	s.Equal("the text", s.Message("shop"), awkward)
	s.Equal("the value from Git", s.Field("v1/ConfigMap/shop", "data", "password"), "from Git")
}

func TestAChartFromAWorkspace(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	s.sample("task/helm-upgrade-from-source/upgrade").expect(true)
	s.Equal("message", s.Message("greeting"), "Hello, all of you")
}

func TestTheSamplesThatTakeAHelmRelease(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, kind := range []string{"task", "pipeline"} {
		t.Run(kind, func(t *testing.T) {
			s := newSpace(t)
			s.Apply(s.read("tasks/rbac/helm-reconciler.yaml"))
			here := []string{"shop/web", s.Namespace + "/web"}
			s.Create("web")
			s.AwaitRevision("web", 1)
			s.Edit("web", "values: {message: second}")
			s.AwaitRevision("web", 2)

			reconciled := s.sample(kind+"/helm-release/helmrelease", here...).expect(true, "Ready=True")
			s.Equal("results", reconciled.of("action", "revision"), "none 2")
			s.Equal(
				"the hint for Chains",
				reconciled.of("chart_ARTIFACT_INPUTS"),
				"map[digest:"+reconciled.of("chart-digest")+" uri:"+s.Repo.URL+"/app-1.0.0.tgz]",
			)
			s.sample(kind+"/helm-rollback/helmrelease", here...).expect(true, "Held")
			s.Equal("message", s.Message("web"), "hello")
			s.Edit("web", "suspend: true")
			s.sample(kind+"/helm-uninstall/helmrelease", here...).expect(true)
			s.Equal("records", s.Records("web"), "")
		})
	}
}

// The catalog's Tasks have their steps inlined. Those in tasks/ refer to the StepActions, as a user's own Task would.
func TestTheStepActionsMakeATask(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	for _, action := range []string{"helm-fetch-chart", "helm-render", "helm-install", "helm-health", "helm-rollback",
		"helm-status"} {
		s.install("StepAction", action)
	}
	s.Apply(s.read("tasks/helm-deploy.yaml"))
	deployed := s.start(`{apiVersion: tekton.dev/v1, kind: TaskRun, metadata: {name: own},
  spec: {taskRef: {name: helm-deploy}, serviceAccountName: helm-deployer,
  params: [{name: repo, value: "` + s.Repo.URL +
		`"}, {name: chart, value: app}, {name: set, value: message=pa$$word}]}}`).
		expect(true)
	s.Equal("results", deployed.of("action", "revision", "chart-version"), "install 1 1.0.0")
	s.Equal("message", s.Message("app"), "pa$$word")
}

func TestAParameterThatCannotBeKeptWholeGetsAWarning(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	s.start(`{apiVersion: tekton.dev/v1, kind: TaskRun,
  metadata: {name: no-rights}, spec: {taskRef: {name: helm-deploy},
  params: [{name: repo, value: "`+s.Repo.URL+`"}, {name: chart, value: app}, {name: set, value: message=pa$$word}]}}`).
		expect(false, "the parameter set holds a $", `serviceaccount:$NS:default" cannot list resource "secrets"`)
}

func TestTheSampleOfHelmRequest(t *testing.T) {
	testenv.Slow(t)
	s := newSpace(t)
	s.Create("web")
	s.AwaitRevision("web", 1)
	s.sample("task/helm-request/after-a-push", "oci://registry.example.com/charts/web", s.Repo.URL).expect(true)
	if s.Get("web").Annotations["reconcile.fluxcd.io/requestedAt"] == "" {
		t.Error("the HelmRelease was not asked to reconcile")
	}
}
