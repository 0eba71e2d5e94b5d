package tasks

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// rendered returns what helm-template writes, with no cluster.
func (r rig) rendered(given with) string {
	r.T.Helper()
	output := r.T.TempDir()
	r.offline().run("helm-template", given.and(with{"output": output})).succeeds()
	text, _ := os.ReadFile(filepath.Join(output, "manifest.yaml"))
	return string(text)
}

func (r rig) renders(given with, want string) {
	r.T.Helper()
	if got := r.rendered(given); !strings.Contains(got, want) {
		r.T.Errorf("with %v, the manifest lacks %q:\n%s", given, want, got)
	}
}

func TestTemplateWritesWhatHelmDoes(t *testing.T) {
	r := newRig(t)
	source := folder(
		r,
		r.App("1.0.0",
			map[string]string{"crds/a.yaml": "{apiVersion: apiextensions.k8s.io/v1, " +
				"kind: CustomResourceDefinition, metadata: {name: a}}"}).
			In("."),
	)
	const values = `{workload: ready, tests: {check: "true"}, ` +
		`jobs: {migrate: {script: "true", hook: pre-install}}, objects: {a: ` +
		`'{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Namespace }} }, ` +
		`stringData: {a: "{{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "b/v1" }}"}}'}}`
	given := with{
		"chart":        ".",
		"source":       source,
		"namespace":    "$NS",
		"values":       values,
		"kube-version": "1.31.2",
		"api-versions": "a/v1\nb/v1\n",
	}
	flags := []string{
		"template",
		"app",
		source,
		"--kube-version=1.31.2",
		"--api-versions=b/v1",
		"-f",
		folder(r, map[string]string{"v": values}) + "/v",
	}
	r.Equal("the manifest", r.rendered(given), r.CLI(toolbox.Helm3, flags...))
	r.Equal(
		"the manifest with no tests",
		r.rendered(given.and(with{"skip-tests": "true"})),
		r.CLI(toolbox.Helm3, append(flags, "--skip-tests")...),
	)
	r.renders(given.and(with{"include-crds": "true"}), "kind: CustomResourceDefinition")
	r.offline().run("helm-template", given.and(with{"kube-version": "new"})).fails("the parameter kube-version")
}

func TestTemplateKeepsSecretsFromOtherUsers(t *testing.T) {
	r := newRig(t)
	chart := with{"chart": ".", "source": folder(r, r.App("1.0.0").In("."))}
	secret := with{"values": "objects: {a: '{apiVersion: v1, kind: Secret, metadata: {name: a}}'}"}
	mode := func(given with, folderMode os.FileMode) os.FileMode {
		output := t.TempDir()
		file := filepath.Join(output, "manifest.yaml")
		r.Must(os.Chmod(output, folderMode))
		r.Must(os.WriteFile(file, nil, 0o600))
		r.Must(os.Chmod(file, 0o644))
		r.offline().run("helm-template", chart.and(given).and(with{"output": output})).succeeds()
		info, err := os.Stat(file)
		r.Must(err)
		return info.Mode()
	}
	r.Equal("with no Secret", mode(nil, 0o777), "-rw-r--r--")
	r.Equal("with a Secret", mode(secret, 0o777), "-rw-------")
	r.Equal("with an fsGroup", mode(secret, 0o777|os.ModeSetgid), "-rw-r-----")
	values := with{"secret-values": folder(r, map[string]string{"values.yaml": "message: private"})}
	r.Equal("with secret values", mode(values, 0o777), "-rw-------")
}

func TestRemoteSchemasNeedTheParameter(t *testing.T) {
	r := newRig(t)
	r.Repo.Put("schema.json", []byte("{}"))
	chart := r.App("1.0.0", map[string]string{"values.schema.json": `{"$ref": "` + r.Repo.URL + `/schema.json"}`})
	given := with{"chart": ".", "source": folder(r, chart.In("."))}
	r.offline().run("helm-template", given).
		fails(r.Repo.URL+"/schema.json", "set the parameter allow-remote-schemas", "skip-schema-validation")
	r.Equal("requests for the schema", r.Repo.Requests("schema.json"), 0)
	r.renders(given.and(with{"allow-remote-schemas": "true"}), "kind: ConfigMap")
}

func TestLoginsAndAuthorities(t *testing.T) {
	r := newRig(t)
	authority, chart := testserver.NewAuthority(t), testserver.Chart{Name: "web", Version: "1.0.0"}
	locked := testserver.Options{Username: "ci", Password: "login-canary", TLS: authority.Server("127.0.0.1")}
	repository, registry := testserver.NewHelmRepository(t, locked, chart), testserver.NewRegistry(t, locked)
	registry.Push("charts", chart)
	ca, login := folder(
		r,
		map[string][]byte{"bundle.pem": authority.PEM},
	), folder(
		r,
		map[string]string{"username": "ci", "password": "login-canary\n"},
	)
	docker := folder(r, testserver.DockerConfig(registry.Address, "ci", "login-canary"))
	for _, repo := range []string{repository.URL, "oci://" + registry.Address + "/charts"} {
		given := with{"repo": repo, "chart": "web", "ca": ca, "credentials": login}
		r.renders(given, "name: web-web")
		r.offline().run("helm-template", given.and(with{"ca": ""})).fails("ca.crt of the workspace ca")
		wrong := folder(r, map[string]string{"username": "ci", "password": "wrong-canary"})
		r.offline().run("helm-template", given.and(with{"credentials": wrong})).fails("the workspace credentials")
	}
	r.renders(
		with{"chart": "oci://" + registry.Address + "/charts/web", "ca": ca, "credentials": docker},
		"name: web-web",
	)

	// A dependency gets the login that names its host, and no other.
	stranger := testserver.NewHelmRepository(t, testserver.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Authorization") != "" {
				t.Error("a login was sent to another host")
			}
			next.ServeHTTP(w, request)
		})
	}}, testserver.Chart{Name: "open", Version: "1.0.0"})
	umbrella := testserver.Chart{
		Name:    "all",
		Version: "1.0.0",
		Metadata: fmt.Sprintf(
			"dependencies: [{name: web, version: 1.x, repository: %q}, {name: open, version: 1.x, repository: %q}]",
			repository.URL,
			stranger.URL,
		),
	}
	logins := folder(
		r,
		map[string]string{
			"username":         "a",
			"password":         "other-canary",
			".git-credentials": "https://ci:login-canary@" + repository.Address + "\n",
		},
	)
	given := with{"chart": ".", "source": folder(r, umbrella.In(".")), "ca": ca}
	r.renders(given.and(with{"credentials": logins}), "name: all-web")
	r.offline().run("helm-template", given.and(with{"credentials": login})).fails("dependency web", ".git-credentials")
}

func TestADigestOutlastsItsTag(t *testing.T) {
	r := newRig(t)
	registry := testserver.NewRegistry(t, testserver.Options{})
	chart := func(message string) testserver.Chart {
		return testserver.Chart{
			Name:    "web",
			Version: "1.0.0-rc.1",
			Files:   map[string]string{"values.yaml": "message: " + message},
		}
	}
	digest := registry.Push("charts", chart("staged"))
	registry.Push("charts", chart("moved"))
	given := with{"repo": "oci://" + registry.Address + "/charts", "chart": "web"}
	r.renders(given.and(with{"version": "1.0.0-rc.1"}), "moved")
	r.renders(given.and(with{"version": "1.0.0-rc.1", "digest": digest + "\n"}), "staged")
	r.renders(given.and(with{"version": digest}), "staged")
	r.offline().run("helm-template", given.and(with{"version": "2.x", "digest": digest})).fails("outside the range")
	r.Equal(
		"the hint for Chains",
		r.run("helm-deploy", given.and(with{"digest": digest})).succeeds().results["chart_ARTIFACT_INPUTS"],
		fmt.Sprintf(`{"digest":%q,"uri":"%s/web"}`, digest, given["repo"]),
	)
}

func TestGit(t *testing.T) {
	r := newRig(t)
	repos, signer := testserver.NewGitRepos(t), signtest.NewSSHKey(t)
	repo := repos.Init("shop.git")
	repo.Commit(testserver.Chart{Name: "web", Version: "1.0.0"}.In("chart"))
	first := repo.Commit(map[string]string{"prod.yaml": "message: first"})
	repo.Git("tag", "v1.0.0")
	repo.Git("branch", "old")
	repo.Env = signer.GitEnv()
	repo.Commit(map[string]string{"prod.yaml": "message: second"}, "--gpg-sign")
	given := with{
		"repo": testserver.GitHTTP(
			t,
			repos,
			testserver.GitOptions{Username: "ci", Password: "git-canary"},
		) + "/shop.git",
		"chart":        "chart",
		"values-files": "prod.yaml",
		"credentials":  folder(r, map[string]string{"username": "ci", "password": "git-canary"}),
	}
	for version, want := range map[string]string{
		"":               "second",
		"main":           "second",
		"old":            "first",
		"v1.0.0":         "first",
		"1.x":            "first",
		"refs/heads/old": "first",
		first:            "first",
	} {
		r.renders(given.and(with{"version": version}), want)
	}
	r.offline().
		run("helm-template", given.and(with{"version": "--upload-pack=id"})).
		fails(`there is no branch "--upload-pack=id": check the parameter version`)
	r.offline().
		run("helm-template", given.and(with{"credentials": ""})).
		fails("bind a Secret with username and password")
	r.offline().run("helm-template", given.and(with{"chart": "absent"})).fails(`chart "absent" in the Git repository`)

	ssh := testserver.GitSSH(t, repos, testserver.SSHOptions{})
	signed := with{
		"repo":        ssh.URL + "/shop.git",
		"chart":       "chart",
		"credentials": folder(r, ssh.Secret),
		"keys":        folder(r, map[string][]byte{"ci.sshpub": signer.Public}),
	}
	r.offline().run("helm-verify", signed).succeeds("is signed by SSH key")
	r.offline().run("helm-verify", signed.and(with{"version": "old"})).fails("is not signed")
}

func TestVerify(t *testing.T) {
	r := newRig(t).offline()
	chart, registry, key := testserver.Chart{
		Name:    "web",
		Version: "1.0.0",
	}, testserver.NewRegistry(
		t,
		testserver.Options{},
	), signtest.NewCosignKey(
		t,
	)
	digest, err := name.NewDigest(registry.Address + "/charts/web@" + registry.Push("charts", chart))
	r.Must(err)
	cosign := with{"keys": folder(r, map[string][]byte{"cosign.pub": key.Public})}
	given := with{"repo": "oci://" + registry.Address + "/charts", "chart": "web"}
	r.run("helm-verify", given).fails("nothing says whose signature to accept")
	r.run("helm-verify", given.and(cosign)).fails("not signed")
	key.Sign(t, signtest.Cosign2, digest)
	r.Equal(
		"digest",
		r.run("helm-verify", given.and(cosign)).succeeds("cosign.pub of the workspace keys").results["chart-digest"],
		digest.DigestStr(),
	)

	authority := signtest.NewNotationAuthority(t)
	notation := with{"keys": folder(r, authority.Trust())}
	r.run("helm-verify", given.and(notation)).fails("sign it with notation sign")
	authority.Issue(t, "releases").Sign(t, signtest.COSE, digest, 0)
	r.run("helm-verify", given.and(notation)).succeeds("notation trust policy in the workspace keys")

	sigstore := signtest.NewSigstore(t)
	sigstore.Sign(
		t,
		signtest.Cosign3,
		digest,
		signtest.Signer{Issuer: "https://id.example.com", Subject: "ci@example.com"},
	)
	keyless := given.and(
		with{
			"keyless-issuer": `https://id\.example\.com`,
			"keys":           folder(r, map[string][]byte{"trusted_root.json": sigstore.TrustedRoot(t)}),
		},
	)
	r.run("helm-verify", keyless.and(with{"keyless-subject": `.*@example\.com`})).succeeds("ci@example.com")
	r.run("helm-verify", keyless.and(with{"keyless-subject": `i@example\.com`})).fails()

	author := signtest.NewPGPKey(t, "author")
	packaged := author.Package(t, toolbox.Helm4, chart.Dir(t))
	archive, err := os.ReadFile(packaged)
	r.Must(err)
	provenance, err := os.ReadFile(packaged + ".prov")
	r.Must(err)
	pgp := with{"keys": folder(r, map[string][]byte{"pubring.gpg": author.Binary})}
	r.Repo.AddArchive("web", "1.0.0", archive)
	published, local := with{
		"repo":  r.Repo.URL,
		"chart": "web",
	}, with{
		"source": filepath.Dir(packaged),
		"chart":  filepath.Base(packaged),
	}
	r.run("helm-verify", published.and(pgp)).fails()
	r.Repo.Put("web-1.0.0.tgz.prov", provenance)
	for _, where := range []with{published, local} {
		r.Equal(
			"digest",
			r.run("helm-verify", where.and(pgp)).succeeds(author.Fingerprint).results["chart-digest"],
			fmt.Sprintf("sha256:%x", sha256.Sum256(archive)),
		)
		r.run("helm-verify", where.and(cosign)).fails("cosign signs only charts in a registry")
		r.run("helm-verify", where.and(notation)).fails("notation signs only charts in a registry")
	}
	r.run("helm-verify", pgp.and(with{"source": chart.Dir(t), "chart": "."})).fails("is not signed")
}

// It is not parallel, as it sets the home folder.
func TestTheAccountsCredentials(t *testing.T) {
	r := rig{Rig: &releasetest.Rig{T: t}}
	chart, repos := testserver.Chart{Name: "web", Version: "1.0.0"}, testserver.NewGitRepos(t)
	repos.Init("team/shop.git").Commit(chart.In("web"))
	registry := testserver.NewRegistry(t, testserver.Options{Username: "ci", Password: "login-canary"})
	registry.Push("charts", chart)
	web, ssh := testserver.GitHTTP(
		t,
		repos,
		testserver.GitOptions{Username: "ci", Password: "git-canary"},
	), testserver.GitSSH(
		t,
		repos,
		testserver.SSHOptions{},
	)
	host := strings.TrimPrefix(web, "http://")
	t.Setenv("HOME", folder(r, map[string][]byte{
		".docker/config.json": testserver.DockerConfig(registry.Address, "ci", "login-canary")[".dockerconfigjson"],
		".git-credentials": []byte(
			"http://ci:wrong@" + host + "\nhttp://ci:git-canary@" + host + "/team/shop\nhttp://ci:wrong@" + host +
				"/team/shopping\n",
		),
		".ssh/config": []byte(
			"Host 127.0.0.1\n  IdentityFile /elsewhere/id_other\n" +
				"Host 127.0.0.1--team--shop\n  IdentityFile /elsewhere/id_shop\n",
		),
		".ssh/id_shop":     ssh.Secret["identity"],
		".ssh/known_hosts": ssh.Secret["known_hosts"],
	}))
	for _, repo := range []string{"oci://" + registry.Address + "/charts", web + "/team/shop.git",
		ssh.URL + "/team/shop.git"} {
		r.renders(with{"repo": repo, "chart": "web"}, "name: web-web")
	}
}

func TestTheManualBeginsWithASampleThatIsTested(t *testing.T) {
	r := rig{Rig: &releasetest.Rig{T: t}}
	manual, err := os.ReadFile("../docs/guides/tasks.md")
	r.Must(err)
	sample, err := os.ReadFile("samples/helm-deploy/from-repository.yaml")
	r.Must(err)
	_, run, _ := strings.Cut(string(sample), "\n")
	r.Equal("the manual's first block", strings.Split(string(manual), "```")[1], "yaml\n"+run)
}
