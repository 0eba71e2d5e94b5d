package chartref

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/run/workspace"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func bind[T string | []byte](t *testing.T, name string, files map[string]T) workspace.Dir {
	t.Helper()
	dir := workspace.Dir{Name: name, Path: t.TempDir()}
	for file, content := range files {
		path := filepath.Join(dir.Path, file)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Each fault arises deep in package source, so this fails if any caller on the way wraps it with fmt.Errorf.
func TestFaultsNameParametersAndWorkspaces(t *testing.T) {
	type (
		files      = map[string]string
		gitOptions = testserver.GitOptions
	)
	const web, canary = "web", "login-canary"
	chart, authority := testserver.Chart{Name: web, Version: "1.0.0"}, testserver.NewAuthority(t)
	helm := func(opts testserver.Options) string { return testserver.NewHelmRepository(t, opts, chart).URL }
	oci := func(opts testserver.Options) string { return "oci://" + testserver.NewRegistry(t, opts).Address + "/a" }
	repos := testserver.NewGitRepos(t)
	repos.Init("shop.git").Commit(chart.In(web))
	git := func(opts testserver.GitOptions) string { return testserver.GitHTTP(t, repos, opts) + "/shop.git" }

	locked := testserver.Options{Username: "ci", Password: "right"}
	private := testserver.Options{TLS: authority.Server("127.0.0.1")}
	mutual := testserver.Options{TLS: authority.Mutual("127.0.0.1")}
	ca := bind(t, "ca", map[string][]byte{"ca.crt": authority.PEM})
	badCA := bind(t, "ca", files{"ca.crt": canary})
	wrong := bind(t, "credentials", files{"username": "ci", "password": canary})
	half := bind(t, "credentials", files{"password": canary})
	silent := testserver.Serve(t, testserver.Options{}, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
	})).URL
	umbrella := testserver.Chart{Name: "all", Version: "1.0.0"}
	umbrella.Metadata = fmt.Sprintf("dependencies: [{name: web, version: 1.x, repository: %q}]", helm(locked))
	const ssh = "ssh://git@127.0.0.1:1/shop.git"

	for name, test := range map[string]struct {
		given Chart
		want  string
	}{
		"no index":       {Chart{Repo: helm(testserver.Options{}) + "/absent"}, "the parameter repo must be"},
		"wrong password": {Chart{Repo: helm(locked), Credentials: wrong}, "credentials in the workspace credentials"},
		"half a login":   {Chart{Repo: helm(locked), Credentials: half}, "the workspace credentials must hold both"},
		"private CA":     {Chart{Repo: helm(private)}, "ca.crt of the workspace ca"},
		"bad CA":         {Chart{Repo: helm(private), CA: badCA}, "in the workspace ca, ca.crt holds no"},
		"mutual TLS":     {Chart{Repo: helm(mutual), CA: ca}, "tls.key of the workspace ca"},
		"slow":           {Chart{Repo: silent, Timeout: time.Millisecond}, "raise the parameter timeout"},
		"dependency":     {Chart{Source: bind(t, "source", umbrella.In(web))}, "needs an entry in .git-credentials"},

		"OCI, no chart":       {Chart{Repo: oci(testserver.Options{})}, "check the parameter repo"},
		"OCI, login in URL":   {Chart{Repo: "oci://ci:" + canary + "@127.0.0.1:1/a"}, "in the workspace credentials"},
		"OCI, wrong password": {Chart{Repo: oci(locked), Credentials: wrong}, "in the workspace credentials"},
		"OCI, private CA":     {Chart{Repo: oci(private)}, "ca.crt of the workspace ca"},
		"OCI, mutual TLS":     {Chart{Repo: oci(mutual), CA: ca}, "tls.key of the workspace ca"},

		"Git, no ref":       {Chart{Repo: git(gitOptions{}), Version: "x"}, "check the parameter version"},
		"Git, bad range":    {Chart{Repo: git(gitOptions{}), Version: ">x y"}, "the parameter version"},
		"Git, query":        {Chart{Repo: "git+http://127.0.0.1:1/a?b"}, "the parameter repo must have no query"},
		"Git, locked":       {Chart{Repo: git(gitOptions{Token: "a"})}, "to the workspace credentials"},
		"Git, half a login": {Chart{Repo: git(gitOptions{}), Credentials: half}, "workspace credentials"},
		"Git, private CA":   {Chart{Repo: git(gitOptions{TLS: private.TLS})}, "in the workspace ca"},
		"Git, bad CA":       {Chart{Repo: git(gitOptions{}), CA: badCA}, "in the workspace ca"},
		"Git, mutual TLS":   {Chart{Repo: git(gitOptions{TLS: mutual.TLS}), CA: ca}, "in the workspace ca"},
		"Git, slow":         {Chart{Repo: "git+" + silent, Timeout: time.Millisecond}, "raise the parameter timeout"},
		"SSH, no key":       {Chart{Repo: ssh}, "to the workspace credentials"},
		"SSH, bad key": {
			Chart{Repo: ssh, Credentials: bind(t, "credentials", files{"identity": canary, "known_hosts": "a"})},
			"identity in the workspace credentials",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			given := test.given
			given.Chart, given.Timeout, given.Redact = web, cmp.Or(given.Timeout, time.Minute), func(...string) {}
			_, err := given.Fetch(t.Context(), source.Options{})
			if err == nil {
				t.Fatal("the chart was fetched")
			}
			got := failure.TaskUser.Word(err)
			if !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
			for _, foreign := range []string{"spec.", "ecretRef", "HelmRepository", canary} {
				if strings.Contains(got, foreign) {
					t.Errorf("%q holds %q", got, foreign)
				}
			}
		})
	}
}
