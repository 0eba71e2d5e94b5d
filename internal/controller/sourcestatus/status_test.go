package sourcestatus_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	eventv1 "github.com/fluxcd/pkg/apis/event/v1beta1"
	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	ready    = "Ready=True/Succeeded"
	retrying = "Reconciling=True/ProgressingWithRetry"
)

func TestKubectlWaitsForEachKind(t *testing.T) {
	r := newRig(t)
	sources := r.SourcesOfEachKind()
	first := start(r)
	want := []struct{ revision, condition, event string }{
		{"sha256:", ready, "NewArtifact"},
		{"1.0.0@sha256:", ready, "NewArtifact"},
		{"main@sha1:", ready, "NewArtifact"},
		{"sha256:", ready, "NewArtifact"},
		{"1.0.0", "Ready=True/ChartPullSucceeded", "ChartPullSucceeded"},
		{"", ready, "Succeeded"},
	}
	for i, s := range sources {
		r.CLI(toolbox.Kubectl, "wait", "--for=condition=Ready", "--timeout="+releasetest.Patience.String(), s.String())
		expect(r, s, kstatus.CurrentStatus, want[i].condition)
		artifact := s.Request().Artifact
		if !strings.HasPrefix(artifact.Revision, want[i].revision) || artifact.URL != "" {
			t.Errorf("%s has the artifact %+v, want the revision %s and no URL", s, artifact, want[i].revision)
		}
		// source-controller deletes old files from the folder of this path.
		if folder := strings.ToLower(s.Kind) + "/$NS/" + s.Name; want[i].revision != "" {
			r.Equal("the path", artifact.Path, folder+"/not-stored")
		}
		if table := r.CLI(toolbox.Kubectl, "get", s.String()); !strings.Contains(table, artifact.Revision) {
			t.Errorf("kubectl get lacks the revision %s:\n%s", artifact.Revision, table)
		}
		r.Equal("finalizers", s.Object().GetFinalizers(), "[]")
		sources[i].Patch("spec: {interval: 100ms}")
		s.Await("Ready=True")
	}
	r.Equal("downloads, of which the HelmChart needs one", r.Repo.Requests(".tgz"), 1)

	// Neither polls nor a restart write anything.
	first.stop()
	second, polls := start(r), r.Repo.Requests("index.yaml")
	testenv.Eventually(t, releasetest.Patience, func() error {
		if got := r.Repo.Requests("index.yaml") - polls; got < 10 {
			return fmt.Errorf("only %d polls", got)
		}
		return nil
	})
	r.Equal("writes while nothing changes", second.writes.Load(), 0)
	for i, s := range sources {
		awaitEvents(r, s, "Normal "+want[i].event)
	}
}

func TestANewRevisionIsShownAndPosted(t *testing.T) {
	r := newRig(t)
	posted := make(chan eventv1.Event, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var event eventv1.Event
		if json.NewDecoder(request.Body).Decode(&event) == nil && event.InvolvedObject.Kind == "GitRepository" {
			posted <- event
		}
	}))
	t.Cleanup(receiver.Close)
	repos := testserver.NewGitRepos(t)
	repo := repos.Init("platform")
	commit := repo.Commit(r.App("1.0.0").In("app"))
	s := r.ApplySource("GitRepository", "platform", "url: '%s/platform', ref: {branch: main}",
		testserver.GitHTTP(t, repos, testserver.GitOptions{}))
	s.Patch("metadata: {annotations: {event.toolkit.fluxcd.io/team: payments, other.example/note: private}}")
	start(r, "--events-addr="+receiver.URL)
	expectPost := func(commit string) {
		t.Helper()
		select {
		case event := <-posted:
			r.Equal("the post", []any{event.Severity, event.Reason, event.Metadata}, "[info NewArtifact "+
				"map[event.toolkit.fluxcd.io/team:payments source.toolkit.fluxcd.io/revision:main@sha1:"+commit+"]]")
		case <-time.After(releasetest.Patience):
			t.Fatal("nothing was posted")
		}
	}
	expectPost(commit)

	commit = repo.Commit(r.App("1.1.0").In("app"))
	r.Equal("the revision once a request is handled", s.Request().Artifact.Revision, "main@sha1:"+commit)
	expectPost(commit)

	// A release's poll serves the source too.
	r.Create("web", "chart: {spec: {sourceRef: {kind: GitRepository, name: platform}}}")
	r.AwaitRevision("web", 1)
	commit = repo.Commit(r.App("1.2.0").In("app"))
	r.Request("web")
	s.Await(ready, commit)
	expectPost(commit)
}

func TestBadCredentials(t *testing.T) {
	const password = "right-canary"
	r := newRig(t)
	locked := testserver.Options{Username: "robot", Password: password}
	index := testserver.NewHelmRepository(t, locked, r.App("1.0.0"))
	registry := testserver.NewRegistry(t, locked)
	registry.Push("charts", r.App("1.0.0"))
	repos := testserver.NewGitRepos(t)
	repos.Init("platform").Commit(r.App("1.0.0").In("app"))
	git := testserver.GitHTTP(t, repos, testserver.GitOptions{Username: "robot", Password: password})
	s3 := testserver.NewS3(t, testserver.S3Options{AccessKey: "access-canary", SecretKey: password})
	s3.Put("charts", r.App("1.0.0").In("app"))
	apply := func(kind, name, spec, address string) releasetest.Source {
		return r.ApplySource(kind, name, "secretRef: {name: login}, "+spec, address)
	}
	reasons := map[releasetest.Source]string{
		apply("HelmRepository", "index", "url: '%s?token=query-canary'", index.URL):           "Failed",
		apply("HelmRepository", "oci", "type: oci, url: 'oci://%s/charts'", registry.Address): "Failed",
		apply("OCIRepository", "app", "url: 'oci://%s/charts/app', ref: {tag: 1.0.0}",
			registry.Address): "OCIArtifactPullFailed",
		apply("GitRepository", "platform", "url: '%s/platform', ref: {branch: main}", git): "GitOperationFailed",
		apply("Bucket", "files", "endpoint: %q, bucketName: charts, insecure: true",
			s3.Endpoint): "BucketOperationFailed",
	}
	login := func(password string) {
		r.Secret("login", map[string][]byte{
			"username": []byte("robot"), "password": []byte(password),
			"accesskey": []byte("access-canary"), "secretkey": []byte(password),
		})
	}
	start(r)
	for s := range reasons {
		s.Await("Ready=False/AuthenticationFailed", "Secret $NS/login does not exist")
	}
	login(password)
	revisions := map[releasetest.Source]string{}
	for s := range reasons {
		revisions[s] = s.Await(ready).Artifact.Revision
		expect(r, s, kstatus.CurrentStatus, ready)
	}
	login("wrong-canary")
	for s, reason := range reasons {
		r.Equal("the last good revision", s.Await("Ready=False/"+reason).Artifact.Revision, revisions[s])
		expect(r, s, kstatus.InProgressStatus, "Ready=False/"+reason, retrying, "FetchFailed=True/"+reason)
		s.Request()
		if told := fmt.Sprint(s.Status()); strings.Contains(told, "canary") {
			t.Errorf("a credential is in %s", told)
		}
	}
	login(password)
	for s, reason := range reasons {
		found := "Normal NewArtifact"
		if revisions[s] == "" {
			found = "Normal Succeeded"
		}
		awaitEvents(r, s, "Warning AuthenticationFailed", found, "Warning "+reason, "Normal Succeeded")
	}
	if events := r.CLI(toolbox.Kubectl, "get", "events", "-o=json"); strings.Contains(events, "canary") {
		t.Errorf("a credential is in %s", events)
	}
}

func TestSignatures(t *testing.T) {
	r := newRig(t)
	registry, cosign := testserver.NewRegistry(t, testserver.Options{}), signtest.NewCosignKey(t)
	pushed := registry.Push("charts", r.App("1.0.0"))
	digest, err := name.NewDigest(registry.Address+"/charts/app@"+pushed, name.Insecure)
	r.Must(err)
	repos, ssh := testserver.NewGitRepos(t), signtest.NewSSHKey(t)
	repo := repos.Init("platform")
	repo.Commit(map[string]string{"README.md": "There is no chart here."})
	r.Secret("cosign", map[string][]byte{"cosign.pub": cosign.Public})
	r.Secret("ssh", map[string][]byte{"team.sshpub": ssh.Public})
	r.ApplySource("HelmRepository", "registry", "type: oci, url: 'oci://%s/charts'", registry.Address)
	const withCosign = "verify: {provider: cosign, secretRef: {name: cosign}}, "
	reasons := map[releasetest.Source]string{
		r.ApplySource("OCIRepository", "app", withCosign+"url: 'oci://%s/charts/app', ref: {tag: 1.0.0}",
			registry.Address): "VerificationError",
		r.ApplySource("HelmChart", "app",
			withCosign+"chart: app, sourceRef: {kind: HelmRepository, name: registry}"): "ChartVerificationError",
		r.ApplySource("GitRepository", "platform",
			"url: '%s/platform', ref: {branch: main}, verify: {secretRef: {name: ssh}}",
			testserver.GitHTTP(t, repos, testserver.GitOptions{})): "VerificationError",
	}
	start(r)
	for s, reason := range reasons {
		r.Equal("the revision", s.Await("Ready=False", "not signed").Artifact.Revision, "")
		expect(r, s, kstatus.InProgressStatus, "Ready=False/"+reason, retrying, "SourceVerified=False/"+reason)
	}
	cosign.Sign(t, signtest.Cosign2, digest)
	repo.Env = ssh.GitEnv()
	repo.Commit(nil, "--gpg-sign")
	for s := range reasons {
		s.Request()
		s.Await("SourceVerified=True/Succeeded", "signed by")
		s.Await("Ready=True")
	}
}

func TestWhatOnlyAnEditCanMendStalls(t *testing.T) {
	r := newRig(t)
	tenant := r.NewNamespace()
	reasons := map[releasetest.Source]string{
		tenant.ApplySource("HelmRepository", "untyped", "url: 'oci://127.0.0.1:1/charts'"):          "URLInvalid",
		tenant.ApplySource("OCIRepository", "tagged", "url: 'oci://127.0.0.1:1/charts/app:1'"):      "URLInvalid",
		tenant.ApplySource("HelmRepository", "index", "provider: aws, url: %q", r.Repo.URL):         "Unsupported",
		tenant.ApplySource("OCIRepository", "cloud", "provider: aws, url: 'oci://127.0.0.1:1/app'"): "AccessDenied",
	}
	start(r, "--watch-namespace="+tenant.Namespace)
	for s, reason := range reasons {
		s.Await("Stalled=True")
		expect(r, s, kstatus.FailedStatus, "Ready=False/"+reason, "Stalled=True/"+reason, "FetchFailed=True/"+reason)
	}
	mended := tenant.ApplySource("HelmRepository", "untyped", "url: %q", r.Repo.URL)
	mended.Await(ready)
	expect(r, mended, kstatus.CurrentStatus, ready)
	// Its namespace is not watched.
	expectUntouched(r, r.Source("HelmRepository", "charts"))
}

func TestAChartsFailureIsNotItsSources(t *testing.T) {
	r := newRig(t)
	setPolicy(r, "requireVerifiedCharts: true")
	sources := r.SourcesOfEachKind()
	r.Create("unsigned")
	const lacking = "FetchFailed=True/InvalidChartReference"
	const fromCharts = "sourceRef: {kind: HelmRepository, name: charts}, "
	conditions := map[releasetest.Source]string{
		r.ApplySource("HelmChart", "absent", fromCharts+"chart: other"):            lacking,
		r.ApplySource("HelmChart", "later", fromCharts+"chart: app, version: 2.x"): lacking,
		r.ApplySource("HelmChart", "orphan",
			"chart: app, sourceRef: {kind: Bucket, name: gone}"): "FetchFailed=True/SourceUnavailable",
		r.ApplySource("HelmChart", "unbuilt",
			"chart: other, sourceRef: {kind: GitRepository, name: platform}"): "BuildFailed=True/ChartPackageError",
	}
	start(r)
	r.Await("unsigned", "Ready=False/VerificationError")
	for s, condition := range conditions {
		s.Await(condition)
	}
	for _, s := range sources {
		s.Request()
		s.Await("Ready=True")
	}
	r.Repo.Add(r.App("2.0.0"))
	r.Equal("the version", r.Source("HelmChart", "later").Request().Artifact.Revision, "2.0.0")
}

func TestSuspending(t *testing.T) {
	r := newRig(t)
	untouched := testserver.NewHelmRepository(t, testserver.Options{})
	never := r.ApplySource("HelmRepository", "never", "suspend: true, url: %q", untouched.URL)
	s := r.Source("HelmRepository", "charts")
	chart := r.ApplySource("HelmChart", "app", "chart: app, sourceRef: {kind: HelmRepository, name: charts}")
	first := start(r)
	awaitEvents(r, never, "Normal Suspended")
	expect(r, never, kstatus.CurrentStatus)
	revision := s.Await(ready).Artifact.Revision
	chart.Await("Ready=True")

	s.Patch("spec: {suspend: true}")
	s.Await("Ready=True/Suspended", revision)
	chart.Await("Ready=True/Suspended", "1.0.0")
	awaitEvents(r, s, "Normal NewArtifact", "Normal Suspended")
	polls := r.Repo.Requests("index.yaml")
	r.Repo.Add(r.App("1.1.0"))
	first.stop()
	start(r)
	r.Equal("the revision", s.Request().Artifact.Revision, revision)
	expect(r, s, kstatus.CurrentStatus, "Ready=True/Suspended")
	r.Equal("requests", []int{r.Repo.Requests("index.yaml") - polls, untouched.Requests("")}, "[0 0]")

	s.Patch("spec: {suspend: false}")
	chart.Await("Ready=True/ChartPullSucceeded", "1.1.0")
	awaitEvents(r, s, "Normal NewArtifact", "Normal Suspended", "Normal NewArtifact")
}

func TestASlowSourceIsInProgress(t *testing.T) {
	r := newRig(t)
	answer := make(chan struct{})
	slow := testserver.NewHelmRepository(t, testserver.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			select {
			case <-answer:
				next.ServeHTTP(w, request)
			case <-request.Context().Done():
			}
		})
	}}, r.App("1.0.0"))
	s := r.Source("HelmRepository", "charts")
	start(r)
	s.Await(ready)
	s.Patch("spec: {url: '" + slow.URL + "'}")
	s.Await("Reconciling=True")
	expect(r, s, kstatus.InProgressStatus, "Ready=Unknown/Progressing", "Reconciling=True/Progressing")
	close(answer)
	s.Until("the new generation", func(object *unstructured.Unstructured, status releasetest.SourceStatus) bool {
		return status.ObservedGeneration == object.GetGeneration()
	})
	expect(r, s, kstatus.CurrentStatus, ready)
}

func TestNoSourceIsReadyWithoutAPolicy(t *testing.T) {
	r := newRig(t)
	s := r.Source("HelmRepository", "charts")
	// That it can't be read makes no namespace trusted.
	deploySourceController(r.NewNamespace(), "--watch-all-namespaces")
	start(r)
	s.Await(ready)
	setPolicy(r, "mirrors: 7")
	s.Await("Ready=False/AccessDenied", "helmrun-policy")
	setPolicy(r, "{}")
	awaitEvents(r, s, "Normal NewArtifact", "Warning AccessDenied", "Normal Succeeded")
}
