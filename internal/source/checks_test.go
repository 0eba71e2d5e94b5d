package source

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func pushed(t *testing.T, registry *testserver.Registry, version string) name.Digest {
	digest, err := name.NewDigest(registry.Address + "/charts/web@" + registry.Push("charts", webChart(version)))
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

func (f fetched) signedBy(t *testing.T, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(f.Verified, word) {
			t.Errorf("%q is not in %q", word, f.Verified)
		}
	}
}

func TestCosignKeys(t *testing.T) {
	t.Parallel()
	key, other := signtest.NewCosignKey(t), signtest.NewCosignKey(t)
	for _, format := range signtest.Formats() {
		t.Run(string(format), func(t *testing.T) {
			w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
			w.opts.RequireVerified = true
			signed := pushed(t, registry, "1.0.0")
			key.Sign(t, format, signed)
			w.secret("keys", map[string][]byte{"a.pub": other.Public, "b.pub": key.Public})
			w.source(helmKind, "oci://"+registry.Address+"/charts", "type: oci")
			w.gets(release(helmKind, "chart: web, verify: {secretRef: {name: keys}}"), "", "web@1.0.0").
				signedBy(t, signed.DigestStr(), "b.pub")
			w.refuses(release(helmKind, "chart: web"), "", failure.VerificationError, "policy")

			hr := release(ociKind, "")
			w.source(
				ociKind,
				"oci://"+registry.Address+"/charts/web",
				"ref: {semver: '*'}, interval: 1h, verify: {secretRef: {name: keys}}",
			)
			good := w.gets(hr, "", "web@1.0.0")
			checked := registry.Requests("/blobs/")
			if w.settled(hr, time.Now()).Err != nil || registry.Requests("/blobs/") != checked {
				t.Error("a poll that found nothing new checked the signature again")
			}

			w.secret("keys", map[string][]byte{"a.pub": other.Public})
			checkFailure(t, w.seesFailure(hr).Err, failure.VerificationError, "not trusted")
			_, _, err := w.poller.Fetch(t.Context(), w, hr, good.Revision, w.opts)
			checkFailure(t, err, failure.VerificationError, "not trusted")
			w.secret("keys", map[string][]byte{"b.pub": key.Public})
			w.sees(hr, "web@1.0.0")

			unsigned := pushed(t, registry, "2.0.0")
			view := w.settled(hr, time.Now())
			checkFailure(t, view.Err, failure.VerificationError, "not signed")
			if view.Chart == nil || view.Chart.Version != "1.0.0" {
				t.Errorf("an unsigned chart displaced the last good one: %+v", view.Chart)
			}
			w.refuses(hr, "1.0.0@"+unsigned.DigestStr(), failure.VerificationError, "not signed")
			signtest.CopySignatures(t, format, signed, unsigned)
			w.refuses(hr, "", failure.VerificationError, "another chart")
		})
	}
}

func TestCosignWithoutKeys(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	sigstore, rogue := signtest.NewSigstore(t), signtest.NewSigstore(t)
	ci := signtest.Signer{Issuer: "https://issuer.test", Subject: "ci@example.com"}
	sigstore.Sign(t, signtest.Cosign3, pushed(t, registry, "1.0.0"), ci)
	rogue.Sign(t, signtest.Cosign3, pushed(t, registry, "2.0.0"), ci)
	w.secret("root", map[string][]byte{verify.TrustedRootKey: sigstore.TrustedRoot(t)})
	w.secret("rogue", map[string][]byte{verify.TrustedRootKey: rogue.TrustedRoot(t)})
	const identity = "[{issuer: issuer.test, subject: ^ci@}]"

	w.source(helmKind, "oci://"+registry.Address+"/charts", "type: oci")
	hr := release(helmKind, "chart: web, version: 1.x, verify: {}")
	hr.Annotations[verify.TrustedRootAnnotation] = "root"
	w.refuses(hr, "", failure.VerificationError, "no identity")
	hr.Annotations[verify.IdentitiesAnnotation] = identity
	w.gets(hr, "", "web@1.0.0").signedBy(t, "ci@example.com")
	hr.Spec.Chart.Spec.Verify = nil
	hr.Annotations[verify.IdentitiesAnnotation] = "[{issuer: issuer.test, subject: ^other@}]"
	w.refuses(hr, "", failure.VerificationError, "matches none")

	hr = release(ociKind, "")
	w.source(
		ociKind,
		"oci://"+registry.Address+"/charts/web",
		"ref: {semver: '*'}, verify: {trustedRootSecretRef: {name: root}, matchOIDCIdentity: "+identity+"}",
	)
	w.gets(hr, "1.0.0", "web@1.0.0").signedBy(t, "ci@example.com")
	// A release can't swap the source's trusted root for its own.
	hr.Annotations[verify.TrustedRootAnnotation], hr.Annotations[verify.IdentitiesAnnotation] = "rogue", identity
	w.refuses(hr, "2.0.0", failure.VerificationError, "trusted root")
}

func TestProvenance(t *testing.T) {
	t.Parallel()
	key := signtest.NewPGPKey(t, "publisher")
	path := key.Package(t, toolbox.Helm3, webChart("1.0.0").Dir(t))
	archive, _ := os.ReadFile(path)
	provenance, _ := os.ReadFile(path + ".prov")
	w, repo := helmWorld(t, serving{}, "")
	w.opts.RequireVerified = true
	repo.AddArchive("web", "1.0.0", archive)
	hr := release(helmKind, "chart: web")
	w.refuses(hr, "", failure.VerificationError, "policy", verify.KeyringAnnotation)

	hr.Annotations[verify.KeyringAnnotation] = "keyring"
	w.secret("keyring", map[string][]byte{"pubring.gpg": key.Binary})
	w.refuses(hr, "", failure.VerificationError, "no provenance file")
	repo.Put("web-1.0.0.tgz.prov", provenance)
	w.gets(hr, "", "web@1.0.0").signedBy(t, "publisher")
	repo.Add(webChart("1.0.0"))
	w.refuses(hr, "", failure.VerificationError, "not the one that was signed")

	registry := testserver.NewRegistry(t, serving{})
	w.source(helmKind, "oci://"+registry.Address+"/charts", "type: oci")
	registry.Push("charts", webChart("1.0.0"))
	w.refuses(hr, "", failure.VerificationError, "no provenance file")
	registry.PushLayers(
		"charts/web",
		"1.0.0",
		testserver.Layer{
			MediaType: verify.ProvenanceMediaType,
			Data:      provenance,
		},
		testserver.Layer{MediaType: testserver.ChartMediaType, Data: archive},
	)
	w.gets(hr, "", "web@1.0.0").signedBy(t, "publisher")
	w.secret("keyring", map[string][]byte{"pubring.gpg": signtest.NewPGPKey(t, "stranger").Binary})
	w.refuses(hr, "", failure.VerificationError, "not trusted")
}

func TestNoWayAroundThePolicyInGit(t *testing.T) {
	t.Parallel()
	const verified = onMain + "verify: {secretRef: {name: keys}}, "
	key, repo := signtest.NewSSHKey(t), testserver.NewHelmRepository(t, serving{}, Chart{Name: "db", Version: "1.0.0"})
	g := newGitWorld(t, verified)
	g.secret("keys", map[string][]byte{"ci.sshpub": key.Public})
	g.repo.Env = key.GitEnv()
	hr, needy := release(gitKind, "chart: web"), release(gitKind, "chart: needy")
	unsigned := g.repo.Commit(together(
		webChart("1.0.0").In("web"),
		Chart{
			Name:     "needy",
			Version:  "1.0.0",
			Metadata: "dependencies: [{name: db, repository: '" + repo.URL + "'}]",
		}.In(
			"needy",
		),
	))
	g.refuses(hr, "", failure.VerificationError, "not signed")
	g.repo.Commit(nil, "--gpg-sign")
	g.gets(needy, "", "needy@1.0.0").signedBy(t, "ci.sshpub", "dependency db is not verified")

	g.opts.RequireVerified = true
	g.gets(hr, "", "web@1.0.0").signedBy(t, "ci.sshpub")
	g.refuses(hr, unsigned, failure.VerificationError, "not signed")
	g.refuses(needy, "", failure.VerificationError, "dependency db", "helm dependency build")
	g.repo.Commit(Chart{Name: "db", Version: "1.0.0"}.In("needy/charts/db"), "--gpg-sign")
	g.gets(needy, "", "needy@1.0.0")

	g.object(gitKind, "plain", "spec: {url: '"+g.server+"/main', "+onMain+"}")
	g.source(gitKind, g.server+"/main", verified+"include: [{repository: {name: plain}}]")
	g.refuses(hr, "", failure.VerificationError, "GitRepository shop/plain")
	g.source(gitKind, g.server+"/main", onMain)
	g.refuses(hr, "", failure.VerificationError, "policy")
	g.object(bucketKind, "main", "spec: {}")
	g.refuses(release(bucketKind, "chart: web"), "", failure.VerificationError, "policy")
}

func TestACheckThatCannotBeMadeIsRefused(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "", webChart("1.0.0"))
	w.refuses(
		release(helmKind, "chart: web, verify: {secretRef: {name: keys}}"),
		"",
		failure.Unsupported,
		"spec.chart.spec.verify",
		verify.KeyringAnnotation,
	)
	w.source(gitKind, repo.URL, "")
	hr := release(gitKind, "chart: web")
	hr.Annotations[verify.KeyringAnnotation] = "keyring"
	w.refuses(hr, "", failure.Unsupported, verify.KeyringAnnotation)
	if n := repo.Requests(""); n != 0 {
		t.Errorf("%d requests were made", n)
	}
}

func TestReferencesAcrossNamespaces(t *testing.T) {
	w, repo := newWorld(t), testserver.NewHelmRepository(t, locked, webChart("1.0.0"))
	w.object(helmKind, "platform/main", "spec: {url: '"+repo.URL+"', secretRef: {name: login}}")
	w.login("platform/login", password)
	hr := release(helmKind, "chart: web")
	hr.Spec.Chart.Spec.SourceRef.Namespace = "platform"
	w.refuses(hr, "", failure.AccessDenied, "HelmRepository platform/main")
	byRef := release(ociKind, "")
	byRef.Spec.ChartRef.Namespace = "platform"
	w.refuses(byRef, "", failure.AccessDenied, "spec.chartRef")
	w.opts.AllowCrossNamespace = true
	w.gets(hr, "", "web@1.0.0")
}
