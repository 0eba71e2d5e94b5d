package triggers

import (
	"fmt"
	"net/http"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/webhooktest"
)

var githubPush = webhooktest.Sender{Key: "github", Event: "push"}

// serveGit returns an empty repository, and its URL.
func serveGit(r *rig) (*testserver.GitRepo, string) {
	repos := testserver.NewGitRepos(r.T)
	return repos.Init(
			"shop/charts.git",
		), testserver.GitHTTP(
			r.T,
			repos,
			testserver.GitOptions{Host: r.Host},
		) + "/shop/charts.git"
}

func payload(r *rig, name string, values map[string]any) []byte {
	return webhooktest.Edit(r.T, webhooktest.Payload(r.T, name), values)
}

// The sources are polled once a day, so only a webhook can explain an upgrade.
func gitPushAndRollback(r *rig, l listener) {
	repo, url := serveGit(r)
	repo.Commit(r.App("1.0.0").In("app"))
	r.Apply(
		fmt.Sprintf(
			`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: git}, `+
				`spec: {interval: 24h, url: %q, ref: {branch: main}}}`,
			url,
		),
	)
	r.Create("web", "{interval: 24h, chart: {spec: {sourceRef: {kind: GitRepository, name: git}}}}")
	r.Create("bystander")
	r.AwaitRevision("web", 1)
	repo.Commit(r.App("1.1.0").In("app"))

	push := payload(r, "github-push", map[string]any{"/repository/clone_url": strings.TrimSuffix(url, ".git")})
	malformed := payload(r, "github-push", map[string]any{"/repository/clone_url": []string{url}})
	refused := map[string]string{
		"unsigned":  l.post(http.Header{"X-Github-Event": {"push"}}, push),
		"forged":    l.post(githubPush.Header("a guess", push), push),
		"malformed": l.post(githubPush.Header(webhooktest.Token("github"), malformed), malformed),
	}
	l.settle()
	r.Equal("the request after bad events", r.Get("web").Annotations[fluxmeta.ReconcileRequestAnnotation], "")
	r.Equal("the revisions after bad events", r.Records("web"), "1:deployed")

	run := l.succeed(githubPush, push)
	results, _, _ := unstructured.NestedSlice(run.Object, "status", "results")
	r.Equal("the results", results, "[map[name:count type:string value:1]]")
	r.Equal("the chart's version", r.AwaitRevision("web", 2).Status.History.Latest().ChartVersion, "1.1.0")
	r.Equal("the bystander's request", r.Get("bystander").Annotations[fluxmeta.ReconcileRequestAnnotation], "")
	for what, id := range refused {
		r.Equal("runs for the "+what+" event", len(l.runs()[id]), 0)
	}

	l.setSecrets(
		map[string]map[string]string{webhooktest.RollbackSecret: {r.Namespace: webhooktest.Token(r.Namespace)}},
	)
	rollback := payload(r, "rollback", map[string]any{"/namespace": r.Namespace})
	for range 2 {
		l.succeed(webhooktest.Sender{Key: r.Namespace}, rollback)
		held := r.Until("web", "the hold", func(hr *helmv2.HelmRelease) bool {
			return r.Has(hr, "Stalled=True/Held") && hr.Annotations[names.RollbackAnnotation] == ""
		})
		r.Equal("the chart's version after a rollback", held.Status.History.Latest().ChartVersion, "1.0.0")
		r.Equal("the revisions after a rollback", r.Records("web"), "1:superseded 2:superseded 3:deployed")
	}
}

func registryPush(r *rig, l listener) {
	registry := testserver.NewRegistry(r.T, testserver.Options{Host: r.Host})
	registry.Push("charts", r.App("1.0.0"))
	r.Apply(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: registry},
  spec: {interval: 24h, type: oci, insecure: true, url: "oci://%s/charts"}}`, registry.Address))
	r.Create("web", "{interval: 24h, chart: {spec: {version: 1.x, sourceRef: {name: registry}}}}")
	r.AwaitRevision("web", 1)
	registry.Push("charts", r.App("1.1.0"))
	registry.Push("charts", r.App("2.0.0"))

	l.succeed(webhooktest.Sender{Key: "distribution"}, payload(r, "distribution-push", map[string]any{
		"/events/0/request/host":      registry.Address,
		"/events/0/target/repository": "charts/app",
		"/events/0/target/tag":        "2.0.0",
	}))
	r.Equal(
		"the version, which the range chooses and not the event",
		r.AwaitRevision("web", 2).Status.History.Latest().ChartVersion,
		"1.1.0",
	)
}

func deployWithNoController(r *rig, l listener) {
	repo, url := serveGit(r)
	old := repo.Commit(testserver.Chart{Name: "web", Version: "1.0.0"}.In("charts/web"))
	repo.Commit(testserver.Chart{Name: "web", Version: "1.1.0"}.In("charts/web"))

	task := parse(r,
		"{apiVersion: tekton.dev/v1, kind: Task, metadata: {name: helm-deploy, namespace: "+l.Namespace+"}}")[0]
	task.Object["spec"] = r.In(names.Namespace).Field("tekton.dev/v1/Task/helm-deploy", "spec")
	r.Must(r.Client.Create(r.T.Context(), task))
	r.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit},
  subjects: [{kind: ServiceAccount, name: helmrun-deployer, namespace: ` + l.Namespace + `}]}`)
	l.edit("triggers.tekton.dev/v1beta1/Trigger/github-push", "https://github.example.com/shop/charts.git", url)
	l.edit("triggers.tekton.dev/v1beta1/TriggerTemplate/helm-deploy", `"shop"`, `"`+r.Namespace+`"`)
	l.settle()

	l.succeed(githubPush, payload(r, "github-push", map[string]any{"/repository/clone_url": url, "/after": old}))
	r.Equal(
		"the version, which is the branch's and not the event's",
		r.Field("v1/ConfigMap/web-web", "data", "version"),
		"1.1.0",
	)
}

func pullRequest(r *rig, l listener) {
	fleet := func(message string) map[string]string {
		return map[string]string{"web.yaml": fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: shop}
spec: {interval: 1h, url: %q}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec: {interval: 1h, values: {message: %s},
  chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}}
`, r.Repo.URL, message)}
	}
	repo, url := serveGit(r)
	base := repo.Commit(fleet("as-merged"))
	// As on GitHub, a fork's commit is on no branch.
	repo.Git("checkout", "--quiet", "--detach")
	head := repo.Commit(fleet("as-proposed"))
	repo.Git("update-ref", "refs/pull/12/head", head)
	repo.Git("checkout", "--quiet", "main")
	repo.Git("config", "uploadpack.allowReachableSHA1InWant", "true")

	run := l.succeed(
		webhooktest.Sender{Key: "github", Event: "pull_request"},
		payload(r, "github-pull-request", map[string]any{
			"/repository/clone_url": url, "/pull_request/head/sha": head, "/pull_request/base/sha": base,
		}),
	)
	id := run.GetLabels()[eventLabel]
	if log := l.log(id); !strings.Contains(log, "as-merged") || !strings.Contains(log, "as-proposed") {
		r.T.Errorf("the log lacks the diff:\n%s", log)
	}
	var pods corev1.PodList
	r.Must(
		r.Client.List(
			r.T.Context(),
			&pods,
			client.InNamespace(l.Namespace),
			client.MatchingLabels{eventLabel: id, "helmrun.dev/untrusted": "true"},
		),
	)
	if len(pods.Items) != 1 {
		r.T.Fatalf("the NetworkPolicy's label is on %d of the run's pods, want 1", len(pods.Items))
	}
	for _, volume := range pods.Items[0].Spec.Volumes {
		if volume.EmptyDir == nil && volume.DownwardAPI == nil {
			r.T.Errorf("the pod has a volume that could hold a token or a Secret: %v", volume)
		}
	}
}
