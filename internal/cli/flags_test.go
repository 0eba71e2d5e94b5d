package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/cli"
)

func runBare(t *testing.T, stdin string, args ...string) outcome {
	var out, err strings.Builder
	code := cli.Run(t.Context(), args, cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &err})
	return outcome{t, code, out.String(), err.String()}
}

func leaves(command *cobra.Command) (all []*cobra.Command) {
	if command.Runnable() {
		all = append(all, command)
	}
	for _, child := range command.Commands() {
		all = append(all, leaves(child)...)
	}
	return all
}

// A new command must have every flag, or a reason here not to.
func TestEveryCommandTakesKubectlsFlags(t *testing.T) {
	t.Parallel()
	withoutOutput := []string{"logs", "graph", "ui"} // A stream, a drawing and a server.
	withoutAll := []string{
		"logs", "history", "rollback", "approve", "owner", // They are about one object.
		"ui",             // It shows every namespace that it may.
		"apply", "graph", // They take all that their files hold.
		"install", "uninstall", "check", "version", // They are about helmrun itself.
	}
	withoutCluster := []string{"render", "graph"}
	folder := t.TempDir()
	arguments := map[string][]string{
		"apply": {
			"-f",
			"-",
		},
		"owner": {"pod/web"},
		"adopt": {"--dry-run"},
		"diff":  {folder, "--live", "--cache-dir", t.TempDir()},
	}
	if err := os.WriteFile(filepath.Join(folder, "web.yaml"), []byte(release("web")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range leaves(cli.Command()) {
		name := strings.TrimPrefix(command.CommandPath(), "helmrun ")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := slices.Concat(strings.Fields(name), arguments[name])
			help := runBare(
				t,
				"",
				append(args, "--help")...).want(0, "--kubeconfig file", "--context name", "-n, --namespace namespace").
				out
			if strings.Contains(help, "-A, --all-namespaces") == slices.Contains(withoutAll, name) {
				t.Errorf("-A is not as expected:\n%s", help)
			}
			if strings.Contains(help, "-o, --output format") == slices.Contains(withoutOutput, name) {
				t.Errorf("-o is not as expected:\n%s", help)
			} else if !slices.Contains(withoutOutput, name) {
				runBare(t, "", append(args, "-o", "xml")...).want(2, "json or yaml")
				runBare(
					t,
					"",
					slices.Concat([]string{"__complete"}, args, []string{"-o", ""})...).want(0, "text", "json yaml :4")
			}
			if slices.Contains(withoutCluster, name) {
				return
			}
			if strings.Contains(command.Use, " NAME") || strings.Contains(command.Use, " [NAME]") {
				args = append(args, "web")
			}
			// The flags choose the cluster: only the context that is named leads to this server.
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.WriteHeader(http.StatusForbidden)
			}))
			defer server.Close()
			kubeconfig := filepath.Join(t.TempDir(), "config")
			config := "{apiVersion: v1, kind: Config, current-context: broken, " +
				"clusters: [{name: a, cluster: {server: '" + server.URL + "'}}], " +
				"contexts: [{name: broken, context: {cluster: none}}, {name: chosen, context: {cluster: a}}]}"
			if err := os.WriteFile(kubeconfig, []byte(config), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := runBare(
				t,
				release("web"),
				append(args, "--kubeconfig", kubeconfig, "--context", "chosen")...); requests.Load() == 0 {
				t.Errorf("the context's cluster got no request:\n%s%s", got.out, got.err)
			}
		})
	}
}

func TestCompletion(t *testing.T) {
	r := fluxRig(t)
	r.create(release("web"), release("db"))
	complete := func(words ...string) string {
		got := runBare(
			t,
			"",
			slices.Concat([]string{"__complete", words[0], "--kubeconfig", r.kubeconfig}, words[1:])...).want(0)
		return strings.Join(strings.Fields(got.out), " ")
	}
	for _, name := range []string{"status", "logs", "history", "rollback", "approve", "reconcile", "suspend", "resume",
		"drift", "adopt"} {
		if got := complete(name, ""); got != "db web :4" {
			t.Errorf("%s completes to %q", name, got)
		}
	}
	for want, words := range map[string][]string{
		"web :4":                      {"status", "w"},
		r.namespace + "/db :4":        {"status", "-n", "default", r.namespace + "/d"},
		":4":                          {"status", "-n", "default", ""},
		"kube-public :4":              {"status", "-n", "kube-p"},
		"kube-system :4":              {"install", "-n", "kube-s"},
		"tekton,argo tekton,local :4": {"install", "--engines", "tekton,"},
		"envtest :4":                  {"status", "--context", ""},
		":16":                         {"render", ""},
	} {
		if got := complete(words...); got != want {
			t.Errorf("%q completes to %q, want %q", words, got, want)
		}
	}
	r.create(`{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: fleet},
  spec: {targets: [{name: here, local: true}],
    template: {spec: {interval: 1h, chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}}}}}`)
	if got := complete("suspend", "f") + complete("drift", "f"); got != "fleet :4:4" {
		t.Errorf("a set's name completes to %q", got)
	}
	if got := complete("status", "--context", "none", ""); got != ":4" {
		t.Errorf("with no cluster, it completes to %q", got)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		runBare(t, "", "completion", shell).want(0, "__complete")
	}
}

func TestVersionNeedsNoCluster(t *testing.T) {
	t.Parallel()
	runBare(t, "", "--version").want(0, "helmrun version 0.")
	runBare(
		t,
		"",
		"version",
		"--kubeconfig",
		filepath.Join(t.TempDir(), "none"),
	).want(0, "helmrun 0.", "The controller's version is unknown")
	offline := runBare(t, "", "version", "--client", "-o", "yaml")
	if got := offline.want(0, "controller: null", "goVersion: go1."); got.err != "" {
		t.Errorf("--client said %q", got.err)
	}
}

func TestAskingForSeveralReleases(t *testing.T) {
	r := fluxRig(t)
	r.twoRevisions()
	r.manage("db")
	r.create(release("other"))
	r.helmrun("suspend").want(2, "--all-namespaces or --selector")
	r.helmrun("suspend", "web", "-A").want(2, "can't be combined")
	r.helmrun("reconcile", "-l", managed, "--wait", "-o", "json").
		want(0).
		wantColumn("releases", "name", "db web").
		wantColumn("releases", "ready", "True True")

	r.edit("v1", "ConfigMap", "db-app", `{"data": {"message": "edited"}}`)
	r.helmrun("drift", "-l", managed, "--exit-code", "-o", "json").
		want(1, "1 of 2 HelmReleases have drifted").
		wantColumn("releases", "drifted", "true false")

	r.helmrun("rollback", "web", "-o", "json").want(0).wantColumn("releases", "reason", "Held")
	r.helmrun("suspend", "-l", managed, "-o", "json").want(0).wantColumn("releases", "suspended", "true true")
	r.helmrun("reconcile", "-l", managed).want(0, "db is left out, as it is suspended")
	r.helmrun("resume", "-l", managed, "-o", "json").
		want(0, "web is left out, as it is held").
		wantColumn("releases", "name", "db")
	r.helmrun("status", "-o", "json").want(0).wantColumn("releases", "suspended", "false false true")
	r.wantMessage("web", "one")
}

func TestPreviewsInEachFormat(t *testing.T) {
	r := bareRig(t)
	folder := t.TempDir()
	r.must(
		os.WriteFile(
			filepath.Join(folder, "all.yaml"),
			[]byte(join(r.source(), release("web", "values: {stuck: true}"))),
			0o600,
		),
	)
	run := func(command string, args ...string) outcome {
		return r.helmrun(append([]string{command, folder, "--cache-dir", t.TempDir()}, args...)...)
	}
	run("render", "-A", "-o", "json").want(0).wantColumn("items", "kind", "ConfigMap Deployment")
	run("render", "-o", "yaml").want(0, "kind: Deployment")
	run("render", "--images", "-o", "yaml").want(0, "images: - registry.invalid/a")
	run("render", "-A", "-n", "shop").want(2, "can't be combined")
	run("diff", "--live", "-o", "yaml").want(1, "releases: -", "name: web")
}
