package source

import (
	"net/http"
	"strings"
	"testing"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testcloud"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// isHealthy checks that the source named main is healthy, at a revision that begins so.
func (w *world) isHealthy(kind, revision string) Health {
	w.t.Helper()
	health := w.health(kind)
	if health.Err != nil || health.Found == nil || !strings.HasPrefix(health.Found.Revision, revision) {
		w.t.Fatalf("the %s has %+v, %v, want the revision %s", kind, health.Found, health.Err, revision)
	}
	return health
}

func TestTheStatusOfACloudsRegistry(t *testing.T) {
	forEachProvider(t, registryProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		registry := clouds.Registry(provider, testcloud.Pod)
		registry.Push("charts", webChart("1.0.0"))
		charts := "oci://" + registry.Host + "/charts"
		w.source(ociKind, charts+"/web", "ref: {tag: 1.0.0}, provider: "+provider)
		w.isHealthy(ociKind, "1.0.0@sha256:")
		w.source(helmKind, charts, "type: oci, provider: "+provider)
		w.isHealthy(helmKind, "")

		w.opts.Trust = trustNone
		checkFailure(t, w.health(ociKind).Err, failure.AccessDenied, "own cloud identity")
		checkFailure(t, w.health(helmKind).Err, failure.AccessDenied, "own cloud identity")

		w.account("puller", clouds.Trust(provider, home, "puller"))
		w.source(ociKind, charts+"/web", "ref: {tag: 1.0.0}, serviceAccountName: puller, provider: "+provider)
		checkFailure(t, w.health(ociKind).Err, failure.SourceNotReady)
		clouds.Registry(provider, "shop/puller").Push("charts", webChart("1.1.0"))
		w.source(ociKind, charts+"/web", "ref: {tag: 1.1.0}, serviceAccountName: puller, provider: "+provider)
		w.isHealthy(ociKind, "1.1.0@sha256:")
	})
}

func TestTheStatusOfACloudsGit(t *testing.T) {
	forEachProvider(t, gitProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		repos := testserver.NewGitRepos(t)
		commit := repos.Init("shop").Commit(map[string]string{"README": "no chart"})
		w.opts.Trust = trustNone
		w.account("puller", clouds.Trust(provider, home, "puller"))
		w.source(gitKind, clouds.Git(provider, "shop/puller", repos)+"/shop",
			"ref: {branch: main}, serviceAccountName: puller, provider: "+provider)
		w.isHealthy(gitKind, "main@sha1:"+commit)
	})
}

func TestTheStatusOfACloudsBucket(t *testing.T) {
	forEachProvider(t, registryProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		w.opts.Trust = trustNone
		spec := serveBucket(t, clouds, provider, "shop/reader")
		w.object(bucketKind, "main", spec+"serviceAccountName: absent}")
		checkFailure(t, w.health(bucketKind).Err, failure.Reason(sourcev1.AuthenticationFailedReason), "shop/absent")
		w.account("reader", clouds.Trust(provider, home, "reader"))
		w.object(bucketKind, "main", spec+"serviceAccountName: reader}")
		w.isHealthy(bucketKind, "sha256:")
	})
}

func TestTheStatusOfAGitHubAppsRepository(t *testing.T) {
	g := newGitHubWorld(t, onlyWeb())
	g.isHealthy(gitKind, "main@sha1:")
	g.elapse()
	if grants := g.app.Grants(); len(grants) != 1 {
		t.Errorf("two polls got the tokens %q, want one", grants)
	}
}

func TestAStatusDoesNotOutlastASignature(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	authority, chart := signtest.NewNotationAuthority(t), pushed(t, registry, "1.0.0")
	signer := authority.Issue(t, "releases")
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {tag: 1.0.0}, interval: 1h, "+byNotation)
	checkFailure(t, w.health(ociKind).Err, failure.VerificationError, "Secret shop/trust does not exist")
	w.secret("trust", authority.Trust())
	signer.Sign(t, signtest.JWS, chart, shortLife)
	w.restart()
	w.isHealthy(ociKind, "1.0.0@")
	// This poll finds nothing new.
	w.elapse()
	found := w.isHealthy(ociKind, "1.0.0@").Found
	if !strings.Contains(found.Verified, "CN=releases") {
		t.Errorf("the signature is %q", found.Verified)
	}

	eventually(t, "the signature's end", found.Expired)
	w.elapse()
	checkFailure(t, w.health(ociKind).Err, failure.VerificationError, "expiry")
	signer.Sign(t, signtest.JWS, chart, time.Hour)
	w.object(ociKind, "main", "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}\n"+
		"spec: {url: 'oci://"+registry.Address+"/charts/web', ref: {tag: 1.0.0}, interval: 1h, "+byNotation+"}")
	if w.isHealthy(ociKind, "1.0.0@").Found.Expired() {
		t.Error("the new signature has the old one's end")
	}
}

func TestAPageThatIsNoIndexIsNotHealthy(t *testing.T) {
	for _, page := range []string{"", "<!DOCTYPE html>\n<html><body>Sign in</body></html>\n", `{"error": "denied"}`} {
		w, _ := helmWorld(t, serving{Wrap: intercept("index.yaml", func(w http.ResponseWriter, _ *http.Request) bool {
			_, _ = w.Write([]byte(page))
			return true
		})}, "interval: 1h")
		if health := w.health(helmKind); health.Err == nil {
			t.Errorf("the page %q has the revision %s", page, health.Found.Revision)
		}
	}
}

func TestNoCredentialOfAURLIsInAStatus(t *testing.T) {
	for kind, urls := range map[string][]string{
		helmKind: {
			"http://robot:canary@127.0.0.1:1/?token=canary", "http://robot:can ary%zzcanary@127.0.0.1:1",
			"http://robot:canary/canary@127.0.0.1:1", "oci://robot:canary@127.0.0.1:1/charts",
		},
		ociKind: {"oci://robot:canary@127.0.0.1:1/web"},
		gitKind: {"http://canary@127.0.0.1:1/web", "http://robot:canary%zz@127.0.0.1:1/web"},
	} {
		for _, url := range urls {
			w := newWorld(t)
			w.source(kind, url, "interval: 1h")
			if err := w.health(kind).Err; err == nil || strings.Contains(err.Error(), "canary") {
				t.Errorf("%s %s: %v", kind, url, err)
			}
		}
	}
}
