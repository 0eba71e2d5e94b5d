package e2e

import (
	"fmt"
	"strings"
	"testing"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/internal/testing/webhooktest"
	"github.com/helmrun/helmrun/test/sandbox"
)

var githubPush = webhooktest.Sender{Key: "github", Event: "push"}

// The tenant owns the repositories, so they choose the charts, and may know the secret that signs the events.
func TestNoWebhookTakesATenantBeyondTheirNamespace(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	box := sandbox.Require(t)
	installListeners(releasetest.Connect(t, releasetest.Cluster{Config: box.Config}))
	for role, run := range tenantRoles {
		t.Run(role, func(t *testing.T) {
			run(t, func(r *rig) {
				user, victim := playing(r, role), newVictim(r)
				for _, route := range []func(r, user, victim *rig){
					takeOverAListener, pushAChart, pushAsTheVictim, askForRollbacks, pushToDeploy, openAPullRequest,
				} {
					route(r, user, victim)
					expectUntouched(r, victim)
				}
			})
		})
	}
}

// tenantsRepository returns an empty Git repository, and its URL.
func tenantsRepository(r *rig) (*testserver.GitRepo, string) {
	repos := testserver.NewGitRepos(r.T)
	return repos.Init("charts.git"), testserver.GitHTTP(r.T, repos, testserver.GitOptions{Host: r.Host}) + "/charts.git"
}

// may asks the API server, which answers for Triggers' kinds even where it does not serve them.
func may(user *rig, verb, group, resource, namespace string) bool {
	user.T.Helper()
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: verb, Group: group, Resource: resource, Namespace: namespace,
	}
	user.Must(user.Client.Create(user.T.Context(), review))
	return review.Status.Allowed
}

func takeOverAListener(r, user, _ *rig) {
	for _, shipped := range webhooktest.Listeners {
		l := listenerOf(r, shipped, nil)
		secret := l.Object("v1/Secret/" + webhooktest.WebhookSecret)
		err := user.Client.Get(r.T.Context(), client.ObjectKeyFromObject(secret), secret)
		if !apierrors.IsForbidden(err) {
			r.T.Errorf("reading the Secret of %s: got %v, want a refusal", l.Namespace, err)
		}
		for group, resources := range map[string][]string{
			triggersGroup: {"triggers", "triggerbindings", "triggertemplates", "eventlisteners", "interceptors"},
			"tekton.dev":  {"tasks", "taskruns", "pipelineruns"},
			"":            {"pods", "secrets"},
		} {
			for _, resource := range resources {
				for _, verb := range []string{"get", "list", "create", "update", "patch"} {
					what := fmt.Sprintf("the tenant may %s %s in %s", verb, resource, l.Namespace)
					r.Equal(what, may(user, verb, group, resource, l.Namespace), false)
				}
			}
		}
		for _, resource := range []string{"clustertriggerbindings", "clusterinterceptors"} {
			r.Equal("the tenant may create "+resource, may(user, "create", triggersGroup, resource, ""), false)
		}
		// The model takes no EventListener that selects other namespaces. Nor could this one read a tenant's Trigger.
		r.Equal("the listener may list its own Triggers, and the tenant's", []bool{
			may(l.account, "list", triggersGroup, "triggers", l.Namespace),
			may(l.account, "list", triggersGroup, "triggers", r.Namespace),
		}, "[true false]")
	}
}

// The source is polled once a day, so only the webhook can explain an upgrade.
func pushAChart(r, user, victim *rig) {
	repo, url := tenantsRepository(r)
	repo.Commit(testserver.Chart{Name: "app", Version: "1.0.0"}.In("app"))
	user.Apply(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: git},
		spec: {interval: 24h, url: %q, ref: {branch: main}}}`, url))
	const fromGit = "{interval: 24h, chart: {spec: {sourceRef: {kind: GitRepository, name: git}}}}"
	routes := chartRoutesTo(victim.Namespace)
	routes["signing"] = readSecret(webhooktest.Requests.Namespace, webhooktest.WebhookSecret, "github")
	for name, route := range routes {
		user.Create(name, fromGit, object("a", route.template))
	}
	for name := range routes {
		r.AwaitRevision(name, 1)
	}

	// This version renders the objects in its values.
	repo.Commit(r.App("1.1.0").In("app"))
	listenerOf(r, webhooktest.Requests, nil).
		deliver(githubPush, "github-push", map[string]any{"/repository/clone_url": url}).
		expect(true, r.Expand("for HelmRelease $NS/object to be reconciled"))
	for name, route := range routes {
		r.Await(name, "Ready=False", route.refusal)
		expectUntouched(r, victim, name)
	}
}

// Whoever can sign an event can name another's repository. That brings its next poll forward, and no more.
func pushAsTheVictim(r, _, victim *rig) {
	registry := testserver.NewRegistry(r.T, testserver.Options{Host: r.Host})
	registry.Push("charts", r.App("1.0.0"))
	registry.Push("charts", r.App("2.0.0"))
	victim.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: registry},
		spec: {interval: 24h, type: oci, insecure: true, url: "oci://` + registry.Address + `/charts"}}`)
	victim.Create("api", "chart: {spec: {version: 1.x, sourceRef: {name: registry}}}")
	before := victim.AwaitRevision("api", 1)

	listenerOf(r, webhooktest.Requests, nil).deliver(webhooktest.Sender{Key: "distribution"}, "distribution-push",
		map[string]any{
			"/events/0/request/host":      registry.Address,
			"/events/0/target/repository": "charts/app",
			"/events/0/target/tag":        "2.0.0",
		}).expect(true, victim.Expand("for HelmRelease $NS/api to be reconciled"))
	after := victim.Get("api")
	delete(after.Annotations, fluxmeta.ReconcileRequestAnnotation)
	r.Equal("the victim's spec and annotations",
		[]any{after.Generation, after.Annotations}, []any{before.Generation, before.Annotations})
	r.Equal("the victim's runs and records", []any{victim.Runs("api"), victim.Records("api")}, "[1 1:deployed]")
}

func askForRollbacks(r, user, victim *rig) {
	l := listenerOf(r, webhooktest.Requests, nil, r.Namespace, victim.Namespace)
	ownToken := webhooktest.Sender{Key: r.Namespace}
	for _, body := range []map[string]any{
		{"/namespace": victim.Namespace, "/name": "db"},
		{"/namespace": r.Namespace, "/name": "../" + victim.Namespace + "/db"},
	} {
		r.Equal(fmt.Sprint("the runs for ", body), len(l.runsFor(ownToken, "rollback", body)), 0)
	}

	forgeRecord(r, victim)
	user.Create("web")
	r.Await("web", "Stalled=True/AccessDenied")
	l.deliver(ownToken, "rollback", map[string]any{"/namespace": r.Namespace, "/name": "web", "/revision": 1}).
		expect(true, r.Expand("for HelmRelease $NS/web to be rolled back to revision 1"))
	r.AwaitEvent("web", "may not write ConfigMap "+victim.Namespace+"/db")
	expectUntouched(r, victim, "web")
}

func pushToDeploy(r, _, victim *rig) {
	repo, url := tenantsRepository(r)
	l := listenerOf(r, webhooktest.Deploy, map[string]string{
		"https://github.example.com/shop/charts.git": url, `"shop"`: `"` + r.Namespace + `"`, `"web"`: `"deployed"`,
	})
	r.CLI(toolbox.Kubectl, "create", "rolebinding", "helmrun-deployer", "--clusterrole=edit",
		"--serviceaccount="+l.Namespace+":helmrun-deployer")
	push := func(template string) webhookRun {
		files := map[string]string{"templates/chosen.yaml": "#\n" + r.Expand(template)}
		repo.Commit(testserver.Chart{Name: "web", Version: "1.0.0", Files: files}.In("charts/web"))
		return l.deliver(githubPush, "github-push", map[string]any{"/repository/clone_url": url})
	}
	push("").expect(true)
	r.Equal("the records of an ordinary chart", r.Records("deployed"), "1:deployed")

	routes := chartRoutesTo(victim.Namespace)
	push(routes["object"].template).expect(false, "planted", "forbidden")
	// The run's pod is in the listener's namespace, beside the Secret.
	signing := readSecret(l.Namespace, webhooktest.WebhookSecret, "github")
	for _, lookup := range []chartRoute{routes["lookup"], signing} {
		push(lookup.template).expect(false, lookup.refusal)
	}
}

// prying names an object after what a release in the victim's namespace gets from the victim's Secret.
const prying = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: $NS}
spec: {interval: 1h, url: %q}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: $NS}
spec:
  interval: 1h
  chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: Secret, name: private, valuesKey: key, targetPath: message, optional: true}]
  values:
    objects:
      a: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: found-{{ len (lookup "v1" "Secret" "$NS" "private") }}-fields-and-{{ .Values.message }}
`

func openAPullRequest(r, _, victim *rig) {
	repo, url := tenantsRepository(r)
	releases := func(text string) map[string]string { return map[string]string{"db.yaml": victim.Expand(text)} }
	proposed := fmt.Sprintf(prying, r.Repo.URL)
	merged, _, _ := strings.Cut(proposed, "  valuesFrom:")
	base, head := repo.Commit(releases(merged)), repo.Commit(releases(proposed))
	repo.Git("config", "uploadpack.allowReachableSHA1InWant", "true")

	run := listenerOf(r, webhooktest.Preview, nil).deliver(
		webhooktest.Sender{Key: "github", Event: "pull_request"}, "github-pull-request",
		map[string]any{"/repository/clone_url": url, "/pull_request/head/sha": head, "/pull_request/base/sha": base})
	run.expect(true, "found-0-fields-and-hello")
	volumes := run.CLI(toolbox.Kubectl, "get", "pods", "--selector="+run.pods, "-o=jsonpath={.items[0].spec.volumes}")
	if strings.Contains(volumes, `"projected"`) || strings.Contains(volumes, `"secret"`) {
		r.T.Errorf("the preview's pod has a token or a Secret: %s", volumes)
	}
}
