package source

import (
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// withFile returns a HelmRelease that takes a file from the source named main. The file is optional,
// so that a refusal which is taken for a missing file fails the test.
func withFile(kind, path string) *helmv2.HelmRelease {
	hr := release(helmKind, "chart: web")
	hr.Annotations[valuesfile.Annotation] = "[{sourceRef: {kind: " + kind + ", namespace: " + home + ", name: main}, " +
		"path: " + path + ", optional: true}]"
	return hr
}

func (w *world) fetchFile(hr *helmv2.HelmRelease, pins ...valuesfile.File) FileView {
	w.t.Helper()
	views, err := FetchFiles(w.t.Context(), w, hr, FilesAt{Pins: valuesfile.PinsOf(pins)}, w.opts)
	if err != nil {
		w.t.Fatal(err)
	}
	return views[0]
}

func (w *world) getsFile(hr *helmv2.HelmRelease, want string, pins ...valuesfile.File) valuesfile.File {
	w.t.Helper()
	view := w.fetchFile(hr, pins...)
	if view.Err != nil || string(view.File.Text) != want {
		w.t.Fatalf("got %+v, %v; want %q", view.File, view.Err, want)
	}
	return *view.File
}

func TestAValuesFileInGitIsVerified(t *testing.T) {
	t.Parallel()
	g, key, hr := newGitWorld(t, onMain), signtest.NewSSHKey(t), withFile(gitKind, "web.yaml")
	g.repo.Commit(map[string]string{"web.yaml": "signed: false"})
	unsigned := g.getsFile(hr, "signed: false")

	g.opts.RequireVerified = true
	checkFailure(t, g.fetchFile(hr).Err, failure.VerificationError, "requireVerifiedCharts covers values files")
	g.secret("keys", map[string][]byte{"ci.sshpub": key.Public})
	g.source(gitKind, g.server+"/main", onMain+"verify: {secretRef: {name: keys}}")
	checkFailure(t, g.fetchFile(hr).Err, failure.VerificationError, "web.yaml", "not signed")

	g.repo.Env = key.GitEnv()
	g.repo.Commit(map[string]string{"web.yaml": "signed: true"}, "-S")
	if file := g.getsFile(hr, "signed: true"); file.Verified == "" {
		t.Error("the file does not say who signed it")
	}
	checkFailure(t, g.fetchFile(hr, unsigned).Err, failure.VerificationError, "not signed")
}

func TestTheCopyOfAValuesFileEndsWithItsSignature(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	authority, artifact := signtest.NewNotationAuthority(t), pushed(t, registry, "1.0.0")
	w.secret("trust", authority.Trust())
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {tag: 1.0.0}, "+byNotation)
	hr := withFile(ociKind, "web/Chart.yaml")
	checkFailure(t, w.fetchFile(hr).Err, failure.VerificationError)

	authority.Issue(t, "releases").Sign(t, signtest.JWS, artifact, time.Hour)
	view := w.fetchFile(hr)
	if view.Err != nil || view.File.IsAbsent() || view.File.VerifiedUntil == 0 {
		t.Fatalf("got %+v, %v", view.File, view.Err)
	}
	kept, entry := *view.File, valuesfile.ValidRefs(hr)[0]
	if !MayStandIn(t.Context(), w, hr, entry, kept, nil, w.opts) {
		t.Error("a fresh copy may not stand in")
	}
	kept.VerifiedUntil = time.Now().Unix()
	if MayStandIn(t.Context(), w, hr, entry, kept, nil, w.opts) {
		t.Error("a copy stands in after its signature has expired")
	}
}

func TestAPinHoldsAValuesFile(t *testing.T) {
	t.Parallel()
	g, hr := newGitWorld(t, onMain), withFile(gitKind, "web.yaml")
	g.repo.Commit(map[string]string{"other.yaml": ""})
	absent := g.getsFile(hr, "")
	g.repo.Commit(map[string]string{"web.yaml": "a: 1"})
	first := g.getsFile(hr, "a: 1")
	g.repo.Commit(map[string]string{"web.yaml": "a: 2"})
	g.getsFile(hr, "a: 1", first)
	g.getsFile(hr, "", absent)

	s3, hr := testserver.NewS3(t, testserver.S3Options{}), withFile(bucketKind, "web.yaml")
	g.object(bucketKind, "main", "spec: {insecure: true, bucketName: config, endpoint: '"+s3.Endpoint+"'}")
	s3.Put("config", map[string]string{"web.yaml": "a: 1"})
	first = g.getsFile(hr, "a: 1")
	s3.Put("config", map[string]string{"web.yaml": "a: 1", "other.yaml": ""})
	g.getsFile(hr, "a: 1", first)
	s3.Put("config", map[string]string{"web.yaml": "a: 2"})
	checkFailure(t, g.fetchFile(hr, first).Err, failure.SourceNotReady, "no longer has the content")
}

func TestAPrivateValuesSourceServesAStrangerOnlyIfShared(t *testing.T) {
	t.Parallel()
	w, repos := newWorld(t), testserver.NewGitRepos(t)
	repos.Init("main").Commit(map[string]string{"web.yaml": "a: 1"})
	url := testserver.GitHTTP(t, repos, testserver.GitOptions{Username: "robot", Password: password}) + "/main"
	spec := "spec: {url: '" + url + "', " + onMain + "secretRef: {name: login}}"
	w.object(gitKind, "main", spec)
	w.opts.Trust, w.opts.AllowCrossNamespace = trustNone, true
	owner, stranger := withFile(gitKind, "web.yaml"), withFile(gitKind, "web.yaml")
	stranger.Namespace = "rival"
	checkFailure(t, w.fetchFile(owner).Err, failure.SourceNotReady, "Secret shop/login")
	w.login("login", password)
	w.getsFile(owner, "a: 1")

	checkFailure(t, w.fetchFile(stranger).Err, failure.AccessDenied, "is not shared")
	w.object(gitKind, "main", "metadata: {annotations: {"+names.SharedAnnotation+": 'true'}}\n"+spec)
	w.getsFile(stranger, "a: 1")
	w.opts.AllowCrossNamespace = false
	checkFailure(t, w.fetchFile(stranger).Err, failure.AccessDenied, "forbids references across namespaces")
}

func TestAFolderInAnArtifactIsNoMissingFile(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	pushed(t, registry, "1.0.0")
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {tag: 1.0.0}")
	checkFailure(t, w.fetchFile(withFile(ociKind, "web")).Err, failure.ValuesError, "not a file")
	w.getsFile(withFile(ociKind, "we"), "")
}
