// Package tasks tests the generated Tasks against a real API server, with their steps in this process.
// What only a pod can show is in test/catalog.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/report"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	testenv.Main(m)
}

// rig is a namespace with the shipped roles. Its runs act as home.
type rig struct {
	*releasetest.Rig
	home *kube.Cluster
}

func newRig(t *testing.T) rig {
	t.Helper()
	t.Parallel()
	server := testenv.Shared(t)
	return withRoles(releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}))
}

func withRoles(in *releasetest.Rig) rig {
	in.T.Helper()
	in.ShareClusterWindows()
	for _, role := range []string{"helm-deployer", "helm-viewer"} {
		text, err := os.ReadFile("rbac/" + role + ".yaml")
		in.Must(err)
		in.Apply(string(text))
	}
	return rig{Rig: in}.as("helm-deployer")
}

func (r rig) token(account string) string {
	r.T.Helper()
	token, err := kubernetes.NewForConfigOrDie(r.Config).CoreV1().ServiceAccounts(r.Namespace).
		CreateToken(r.T.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	r.Must(err)
	return token.Status.Token
}

func (r rig) as(account string) rig {
	r.T.Helper()
	config := rest.AnonymousClientConfig(r.Config)
	config.BearerToken = r.token(account)
	var err error
	r.home, err = kube.New(config)
	r.Must(err)
	return r
}

// offline returns a rig whose runs fail if they so much as ask a cluster.
func (r rig) offline() rig {
	r.T.Helper()
	var err error
	r.home, err = kube.Absent(errors.New("this run has no cluster"))
	r.Must(err)
	return r
}

// folder writes files, for use as a workspace.
func folder[T string | []byte](r rig, files map[string]T) string {
	r.T.Helper()
	dir := r.T.TempDir()
	for name, content := range files {
		r.Must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o750))
		r.Must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

// with holds a run's parameters, and the paths of its workspaces.
type with map[string]string

func (w with) and(more with) with {
	joined := maps.Clone(w)
	maps.Copy(joined, more)
	return joined
}

// app is the release web of the rig's chart.
func (r rig) app(more with) with {
	return with{"repo": r.Repo.URL, "chart": "app", "release": "web"}.and(more)
}

type task struct {
	Spec struct {
		Params []struct {
			Name    string
			Default *string
		}
		Workspaces, Results []struct{ Name string }
		Steps               []struct{ Command, Args []string }
	}
}

type outcome struct {
	rig
	failed  bool
	log     string
	results map[string]string
}

var resultPath = regexp.MustCompile(`\$\(step\.results\.([\w-]+)\.path\)`)

func (r rig) run(name string, given with) outcome {
	r.T.Helper()
	text, err := os.ReadFile(filepath.Join("..", "catalog", "task", name, name+".yaml"))
	r.Must(err)
	var task task
	r.Must(yaml.Unmarshal(text, &task))
	variables, results := r.variables(task, given), r.T.TempDir()
	var log strings.Builder
	env := step.Env{Work: workdir.InMemory(), Sink: step.TextSink(&log), Home: r.home, Objects: r.home.Client}
	for _, container := range task.Spec.Steps {
		binary, fs := path.Base(container.Command[0]), pflag.NewFlagSet("", pflag.ContinueOnError)
		work := mainOf(binary, fs)
		fs.String("work-dir", "", "")
		fs.Bool("defer-failure", false, "")
		for _, arg := range container.Args {
			r.Must(fs.Parse([]string{variables.Replace(resultPath.ReplaceAllString(arg, results+"/$1"))}))
		}
		if err = env.Run(r.T.Context(), binary, work); !errors.Is(err, step.ErrFailed) {
			r.Must(err)
		}
	}
	ended := outcome{rig: r, failed: err != nil, log: log.String(), results: map[string]string{}}
	for _, result := range task.Spec.Results {
		value, err := os.ReadFile(filepath.Join(results, result.Name))
		r.Must(err)
		ended.results[result.Name] = string(value)
	}
	if said := fmt.Sprint(ended.log, ended.results); strings.Contains(said, "canary") {
		r.T.Errorf("%s gave a secret away:\n%s", name, said)
	}
	return ended
}

func (r rig) variables(task task, given with) *strings.Replacer {
	r.T.Helper()
	var pairs []string
	left := maps.Clone(given)
	for _, param := range task.Spec.Params {
		value, ok := given[param.Name]
		if !ok {
			value = *param.Default
		}
		pairs = append(pairs, "$(params."+param.Name+")", r.Expand(value))
		delete(left, param.Name)
	}
	for _, workspace := range task.Spec.Workspaces {
		pairs = append(pairs, "$(workspaces."+workspace.Name+".path)", given[workspace.Name])
		delete(left, workspace.Name)
	}
	if len(left) > 0 {
		r.T.Fatalf("the Task takes no %v", slices.Collect(maps.Keys(left)))
	}
	return strings.NewReplacer(pairs...)
}

// mainOf wires a step as its main does.
func mainOf(binary string, fs *pflag.FlagSet) step.Func {
	if binary == "install" {
		return deploy.Install
	}
	command := map[string]interface {
		AddFlags(*pflag.FlagSet)
		Run(context.Context, *step.Step) error
	}{
		"fetch": new(fetch.Command), "render": new(deploy.Show), "health": new(deploy.Check),
		"rollback": new(deploy.Rollback), "uninstall": new(deploy.Uninstall), "status": new(report.Options),
	}[binary]
	command.AddFlags(fs)
	return command.Run
}

func (o outcome) says(texts ...string) outcome {
	o.T.Helper()
	for _, text := range texts {
		if !strings.Contains(o.log, o.Expand(text)) {
			o.T.Errorf("the log lacks %q:\n%s", text, o.log)
		}
	}
	return o
}

func (o outcome) succeeds(texts ...string) outcome {
	o.T.Helper()
	if o.failed {
		o.T.Errorf("the run failed:\n%s", o.log)
		return o
	}
	return o.says(texts...)
}

var fluxWords = regexp.MustCompile(`(?m)^failed .*(spec\.|[sS]ecretRef|HelmRepository|Secret workspace)`)

func (o outcome) fails(texts ...string) outcome {
	o.T.Helper()
	if !o.failed {
		o.T.Errorf("the run succeeded:\n%s", o.log)
		return o
	}
	if fluxWords.MatchString(o.log) {
		o.T.Errorf("the error speaks of objects that the run's author never wrote:\n%s", o.log)
	}
	return o.says(texts...)
}

// did checks the results action, changed and revision.
func (o outcome) did(want string) outcome {
	o.T.Helper()
	got := strings.TrimSpace(o.results["action"] + " " + o.results["changed"] + " " + o.results["revision"])
	if got != want {
		o.T.Errorf("the results are %q, not %q:\n%s", got, want, o.log)
	}
	return o
}
