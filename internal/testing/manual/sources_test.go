package manual_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func web(version string) testserver.Chart { return testserver.Chart{Name: "web", Version: version} }

func fromGit(source string) string {
	return "chart: {spec: {chart: web, sourceRef: {kind: GitRepository, name: " + source + "}}}"
}

func TestEachKindOfSource(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 4)
	repository := testserver.NewHelmRepository(t, testserver.Options{Username: "reader", Password: "secret-word"},
		web("1.0.0"), web("1.9.0"), web("1.10.0"), web("2.0.0"), web("3.0.0-rc.1"))
	w.Secret("charts-login", map[string][]byte{"username": []byte("reader"), "password": []byte("secret-word")})
	registry := testserver.NewRegistry(t, testserver.Options{})
	registry.Push("charts", web("2.1.0"))
	repos := testserver.NewGitRepos(t)
	repos.Init("platform").Commit(web("2.2.0").In("web"))
	ssh := testserver.GitSSH(t, repos, testserver.SSHOptions{})
	w.Secret("deploy-key", ssh.Secret)
	w.standIn(
		"https://charts.example.com/stable",
		repository.URL,
		"registry.example.com",
		registry.Address,
		"ssh://git@git.example.com/shop",
		ssh.URL,
	)

	for _, example := range examples[:3] {
		w.apply(example)
	}
	w.createFrom("from-registry", "web")
	w.Create("from-git", fromGit("platform"))
	w.Await("web", "Ready=True", "web@2.0.0")
	w.Await("from-registry", "Ready=True", "web@2.1.0")
	w.Await("from-git", "Ready=True", "web@2.2.0")

	w.Edit("web", "chart: {spec: {version: 1.9.5}}")
	w.Await("web", "Ready=False/SourceNotReady")
	w.sh.Shows(examples[3], w.sh.Do("helmrun status web --timeout=0"))
}

func TestCosign(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 4)
	registry := testserver.NewRegistry(t, testserver.Options{})
	chart := must(name.NewDigest(registry.Address + "/charts/web@" + registry.Push("charts", web("2.0.0"))))
	key, sigstore := signtest.NewCosignKey(t), signtest.NewSigstore(t)
	key.Sign(t, signtest.Cosign3, chart)
	for _, signer := range []signtest.Signer{
		{Issuer: "https://token.actions.githubusercontent.com",
			Subject: "https://github.com/example/web/.github/workflows/release.yaml@refs/tags/v2.0.0"},
		{Issuer: "https://accounts.example.com", Subject: "releases@example.com"},
	} {
		sigstore.Sign(t, signtest.Cosign3, chart, signer)
	}
	w.Secret("sigstore-root", map[string][]byte{"trusted_root.json": sigstore.TrustedRoot(t)})
	// The private root keeps the test from asking the public Sigstore for its own.
	w.standIn(
		"registry.example.com",
		registry.Address,
		"    matchOIDCIdentity:",
		"    trustedRootSecretRef: {name: sigstore-root}\n    matchOIDCIdentity:",
	)

	write(w.sh, "cosign.pub", string(key.Public))
	w.sh.Run(examples[0])
	w.apply(examples[1])
	w.createFrom("signed", "web")
	w.Await("signed", "SourceVerified=True", "cosign key cosign.pub")
	w.apply(examples[2])
	w.Await("signed", "SourceVerified=True", "release.yaml@refs/tags/v2.0.0")

	w.Apply(w.sh.Here(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: registry},
		spec: {type: oci, url: "oci://registry.example.com/charts"}}`))
	w.apply(examples[3])
	w.Await("web", "SourceVerified=True", "releases@example.com")
}

func TestNotation(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 3)
	registry, authority := testserver.NewRegistry(t, testserver.Options{}), signtest.NewNotationAuthority(t)
	chart := must(name.NewDigest(registry.Address + "/charts/web@" + registry.Push("charts", web("2.0.0"))))
	authority.Issue(t, "releases").Sign(t, signtest.JWS, chart, 0)
	w.standIn("registry.example.com", registry.Address)

	write(w.sh, "trustpolicy.json", w.sh.Here(examples[0].Text))
	write(w.sh, "example.crt", string(authority.PEM()))
	w.sh.Run(examples[1])
	w.apply(examples[2])
	w.createFrom("signed", "web")
	w.Await("signed", "SourceVerified=True", "CN=releases")
}

func TestPGP(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 4)
	pgp, ssh := signtest.NewPGPKey(t, "releases").GitEnv(t), signtest.NewSSHKey(t)
	w.sh.Env = append(w.sh.Env, pgp...)
	for path, text := range web("2.0.0").In("web") {
		write(w.sh, path, text)
	}
	w.sh.Run(examples[0])
	archive := filepath.Join(w.sh.Dir, "web-2.0.0.tgz")
	w.Repo.AddArchive("web", "2.0.0", must(os.ReadFile(archive)))
	w.Repo.Put("web-2.0.0.tgz.prov", must(os.ReadFile(archive+".prov")))
	w.apply(examples[1])
	w.Await("web", "SourceVerified=True", "releases@example.com")

	repos := testserver.NewGitRepos(t)
	repo := repos.Init("charts.git")
	repo.Env = ssh.GitEnv()
	repo.Commit(web("2.0.0").In("web"), "--gpg-sign")
	repo.Env = pgp
	repo.Git("tag", "--sign", "--message=2.0.0", "2.0.0")
	w.standIn("https://git.example.com/shop", testserver.GitHTTP(t, repos, testserver.GitOptions{}))
	write(w.sh, "id_ed25519.pub", string(ssh.Public))
	w.sh.Run(examples[2])
	w.apply(examples[3])
	w.Create("from-git", fromGit("charts"))
	w.Await("from-git", "SourceVerified=True", "releases@example.com", "team.sshpub")
}

func TestPushingTheExampleChart(t *testing.T) {
	t.Parallel()
	sh, authority := newShell(t, toolbox.Helm4), testserver.NewAuthority(t)
	registry := testserver.NewRegistry(t, testserver.Options{TLS: authority.Server()})
	write(sh, "ca.crt", string(authority.PEM))
	// macOS takes no SSL_CERT_FILE, so the authority is given as a flag.
	sh.StandIns = []string{"registry.example.com", registry.Address, "helm push", "helm push --ca-file=ca.crt"}
	err := os.CopyFS(filepath.Join(sh.Dir, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples")))
	if err != nil {
		t.Fatal(err)
	}
	wantIn(sh, sh.Run(manual.Examples(t, 1)[0]), "Pushed: registry.example.com/examples/hello:0.1.0")
}

func TestThePodinfoExample(t *testing.T) {
	w := newWorld(t)
	w.Repo.Add(testserver.Chart{Name: "podinfo", Version: "6.1.0"})
	w.standIn("https://stefanprodan.github.io/podinfo", w.Repo.URL, "bin/helmrun", "helmrun")
	write(w.sh, "examples/podinfo.yaml", read("examples/podinfo.yaml"))
	w.sh.Run(manual.Examples(t, 1)[0])
	w.Await("podinfo", "Ready=True", "podinfo@6.1.0")
}
