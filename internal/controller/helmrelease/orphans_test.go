package helmrelease_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// deletingOrphans are the flags of a controller that wastes no time.
var deletingOrphans = []string{"--cleanup-interval=100ms", "--delete-orphans", "--orphan-grace=0"}

// orphan deletes HelmReleases behind the back of a controller that is stopped.
func orphan(r *rig, releases ...string) {
	r.T.Helper()
	for _, name := range releases {
		r.Patch(name, "metadata: {finalizers: null}")
	}
	r.Delete(releases...)
}

// typed runs the helmrun command in the rig's namespace, and checks its exit code and that each text is in its output.
func typed(r *rig, line string, code int, texts ...string) string {
	r.T.Helper()
	var out, errs strings.Builder
	args := append(strings.Fields(line), "--kubeconfig", r.Kubeconfig, "--namespace", r.Namespace)
	got := cli.Run(r.T.Context(), args, cli.Streams{Out: &out, Err: &errs})
	all := strings.Join(strings.Fields(out.String()+errs.String()), " ")
	if got != code {
		r.T.Errorf("helmrun %s: exit code %d, want %d: %s", line, got, code, all)
	}
	for _, text := range texts {
		if !strings.Contains(all, r.Expand(text)) {
			r.T.Errorf("helmrun %s does not say %q: %s", line, r.Expand(text), all)
		}
	}
	return out.String()
}

// traces shows a release's records and its ConfigMap, so that any write to them shows.
func traces(r *rig, release string) string {
	r.T.Helper()
	var records corev1.SecretList
	r.Must(
		r.Client.List(r.T.Context(), &records, client.InNamespace(r.Namespace),
			client.MatchingLabels{"owner": "helm", "name": release}),
	)
	if len(records.Items) == 0 {
		r.T.Fatalf("release %s has no records", release)
	}
	seen := fmt.Sprint(r.Field("v1/ConfigMap/"+release, "metadata", "resourceVersion"))
	for _, record := range records.Items {
		seen += " " + record.Name + "@" + record.ResourceVersion
	}
	return seen
}

func relabelRecord(r *rig, release, labels string) {
	r.T.Helper()
	patch := `{"metadata": {"labels": ` + labels + `}}`
	r.Must(
		r.Client.Patch(
			r.T.Context(),
			r.Object("v1/Secret/sh.helm.release.v1."+release+".v1"),
			client.RawPatch("application/merge-patch+json", []byte(patch)),
		),
	)
}

func TestOrphansAreReportedAndRemovedOnlyOnRequest(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	r.Create("web", "values: {jobs: {farewell: {script: 'true', hook: pre-delete}}}")
	r.Create("old")
	r.Create("fine")
	for _, name := range []string{"web", "old", "fine"} {
		r.AwaitRevision(name, 1)
	}
	stop()
	orphan(r, "web")
	// With its status lost, the HelmRelease doesn't know that it had another release.
	r.Edit("old", "releaseName: new")
	r.PatchStatus("old", "history: null")

	served := metricsAddress(r)
	start(r, "--cleanup-interval=100ms", "--orphan-grace=0", "--metrics-addr="+served)
	r.AwaitEvent("web", "Warning OrphanFound Helm release $NS/web is an orphan, as its HelmRelease is gone")
	r.AwaitEvent(
		"old",
		"Warning OrphanFound Helm release $NS/old is an orphan, as its HelmRelease now names release $NS/new",
	)
	// Until the run has reported, the inventory still lists the old release's objects, and protects them.
	r.Until("old", "the new release in its status", func(hr *helmv2.HelmRelease) bool {
		return len(hr.Status.History) > 0 && hr.Status.History[0].Name == "new"
	})
	awaitMetrics(r, served, "helmrun_orphaned_releases 2")

	typed(r, "cleanup", 0, "$NS old 1 $NS/old orphaned", "$NS web 1 $NS/web orphaned its HelmRelease is gone",
		"add --delete")
	var listed struct{ Releases []map[string]any }
	r.Must(json.Unmarshal([]byte(typed(r, "cleanup -o json", 0)), &listed))
	r.Equal("orphans", len(listed.Releases), 2)
	r.Equal(
		"an orphan",
		listed.Releases[1],
		"map[helmRelease:$NS/web name:web namespace:$NS reason:its HelmRelease is gone "+
			"revision:1 state:orphaned storageNamespace:$NS]",
	)
	r.Equal("records", r.Records("web")+" "+r.Records("old"), "1:deployed 1:deployed")

	typed(r, "cleanup --delete", 0, "$NS/old removed", "$NS/web removed")
	r.Equal(
		"records",
		[]string{r.Records("web"), r.Records("old"), r.Records("new"), r.Records("fine")},
		"[  1:deployed 1:deployed]",
	)
	for _, ref := range []string{"v1/ConfigMap/web", "v1/ConfigMap/old", "coordination.k8s.io/v1/Lease/helmrun.web"} {
		if r.Object(ref) != nil {
			t.Errorf("%s is still there", ref)
		}
	}
	r.Equal("hooks that ran", r.CLI(toolbox.Kubectl, "get", "jobs", "-o=name"), "")
	awaitMetrics(r, served, "helmrun_orphaned_releases 0")
	r.Equal("reports", strings.Count(r.Events("web"), "OrphanFound"), 1)
	typed(r, "cleanup -o json", 0, `"releases": []`)
	typed(r, "cleanup --watch-label-selector=a=(", 2, "--watch-label-selector")
}

func TestAnOrphanIsRemovedAsItsAccountAfterTheGrace(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	for _, account := range []string{"deployer", "demoted", "helmrun-runner"} {
		grant(r, account)
	}
	stop := start(r, "--watch-label-selector=!other")
	r.Create("web", "serviceAccountName: deployer")
	r.Create("plain")
	r.Create("denied", "serviceAccountName: demoted")
	for _, name := range []string{"web", "plain", "denied"} {
		r.AwaitRevision(name, 1)
	}
	stop()
	r.Remove("rbac.authorization.k8s.io/v1/RoleBinding/demoted")
	orphan(r, "web", "plain", "denied")

	served := metricsAddress(r)
	stop = start(r, "--watch-label-selector=!other", "--cleanup-interval=100ms", "--delete-orphans",
		"--metrics-addr="+served)
	r.AwaitEvent("web", "It will be uninstalled in 10m0s")
	awaitMetrics(r, served, "helmrun_orphaned_releases 3")
	stop()
	r.Equal("records within the grace", r.Records("web"), "1:deployed")

	deleters := make(chan string, 10)
	watched := through(r, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodDelete && strings.Contains(request.URL.Path, "/configmaps/") {
				locked := r.Object("coordination.k8s.io/v1/Lease/helmrun."+filepath.Base(request.URL.Path)) != nil
				deleters <- fmt.Sprint(filepath.Base(request.URL.Path), " ", request.Header.Get("Impersonate-User"),
					" locked=", locked)
			}
			return next.RoundTrip(request)
		})
	})
	start(watched, append(deletingOrphans, "--watch-label-selector=!other")...)
	r.AwaitEvent("web", "Normal OrphanRemoved Uninstalled Helm release $NS/web")
	r.AwaitEvent("plain", "Normal OrphanRemoved")
	r.AwaitEvent("denied", `Warning OrphanNotRemoved`)
	r.AwaitEvent("denied", `User "system:serviceaccount:$NS:demoted" cannot`)
	r.Equal("deletions", len(deleters), 2)
	r.Equal(
		"who deleted",
		<-deleters+", "+<-deleters,
		"plain system:serviceaccount:$NS:helmrun-runner locked=true, "+
			"web system:serviceaccount:$NS:deployer locked=true",
	)
	r.Equal("records", []string{r.Records("web"), r.Records("plain"), r.Records("denied")}, "[  1:deployed]")
}

func TestKeepResources(t *testing.T) {
	r := newRig(t)
	start(r)
	r.CreateWith("web", "annotations: {helmrun.dev/keep-resources: 'yes please'}", gated)
	r.CreateWith("gone", "annotations: {helmrun.dev/keep-resources: 'false'}")
	r.AwaitRevision("gone", 1)
	r.Delete("gone")
	r.Equal("records", r.Records("gone"), "")

	// A rollout that is under way is finished, not interrupted.
	r.AwaitRecords("web", "1:pending-install")
	r.Must(r.Client.Delete(t.Context(), r.Get("web")))
	open(r, "web")
	r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
	r.Equal("what is left", fmt.Sprint(r.Records("web"), " ", r.Message("web")), "1:deployed hello")

	r.Create("web", gated)
	r.AwaitRevision("web", 1)
	r.Delete("web")
	r.Equal("records after a second life", r.Records("web"), "")
}

func TestAControllerThatMayNotWriteSecretsStillLetsAReleaseGo(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	const keep = "annotations: {helmrun.dev/keep-resources: 'true'}"
	r.CreateWith("web", keep)
	r.CreateWith("paused", keep)
	r.AwaitRevision("web", 1)
	r.AwaitRevision("paused", 1)
	stop()

	// As with no local engine: the controller's own writes to Secrets are those of a user with no rights.
	start(spy(r, func(request *http.Request) {
		if request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/secrets/") &&
			request.Header.Get("Impersonate-User") == "" {
			request.Header.Set("Impersonate-User", "nobody")
		}
	}))
	for _, name := range []string{"web", "paused"} {
		r.Must(r.Client.Delete(t.Context(), r.Get(name)))
		r.Await(name, "Ready=False", "can't be marked as kept", "set spec.suspend")
	}
	r.Edit("paused", "suspend: true")
	r.AwaitEvent("paused", "It could not be marked as kept")
	grant(r, "helmrun-runner")
	r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
	r.Equal("the mark", r.Field("v1/Secret/sh.helm.release.v1.web.v1", "metadata", "labels", "helmrun.dev/kept"),
		"true")
}
