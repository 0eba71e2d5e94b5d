package manual_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/controller/helmrelease"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// Under the name helmrun, the test binary is that command. This saves linking it.
func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	if filepath.Base(os.Args[0]) == "helmrun" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
	testenv.Main(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newShell is in an empty folder, with an empty home, and has helmrun and these programs on its PATH.
func newShell(t *testing.T, programs ...toolbox.Program) *manual.Shell {
	t.Helper()
	home := t.TempDir()
	paths := map[string]string{"helmrun": must(os.Executable())}
	for _, program := range programs {
		paths[program.Name()] = testenv.Program(t, program)
	}
	for name, path := range paths {
		if err := os.Symlink(path, filepath.Join(home, name)); err != nil {
			t.Fatal(err)
		}
	}
	return &manual.Shell{T: t, Dir: t.TempDir(), Env: []string{
		"PATH=" + home + string(
			os.PathListSeparator,
		) + os.Getenv(
			"PATH",
		),
		"HOME=" + home,
		"KUBECONFIG=" + filepath.Join(home, "none"),
		"XDG_CACHE_HOME=",
		"XDG_CONFIG_HOME=",
		"XDG_DATA_HOME=",
	}}
}

// write puts a file, with the stand-ins in it, in a shell's folder.
func write(sh *manual.Shell, name, text string) {
	sh.T.Helper()
	path := filepath.Join(sh.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		sh.T.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(sh.Here(text)), 0o600); err != nil {
		sh.T.Fatal(err)
	}
}

// world is a namespace of a real API server, which stands in for the manual's shop, and a reader's shell.
type world struct {
	*releasetest.Rig
	sh *manual.Shell
}

// idleWorld has no controller. Its test must not be parallel, or it would meet that of the others.
func idleWorld(t *testing.T) *world {
	t.Helper()
	return worldOn(t, testenv.Shared(t))
}

func worldOn(t *testing.T, server *testenv.Server) *world {
	t.Helper()
	w := &world{
		Rig: releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}),
		sh:  newShell(t, toolbox.Kubectl, toolbox.Helm4),
	}
	w.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + names.Namespace + "}}")
	// With no controllers, nothing would fill the role that aggregates others.
	w.In(names.Namespace).Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + names.PolicyConfigMap + "}, " +
		"data: {" + policy.Key + ": 'namespaceRole: cluster-admin'}}")

	config, path := must(clientcmd.LoadFromFile(server.Kubeconfig)), filepath.Join(t.TempDir(), "kubeconfig")
	config.Contexts[config.CurrentContext].Namespace = w.Namespace
	w.Must(clientcmd.WriteToFile(*config, path))
	w.sh.Env = append(
		w.sh.Env,
		"KUBECONFIG="+path,
		"KUBECACHEDIR="+filepath.Join(filepath.Dir(server.Kubeconfig), "cache"),
	)
	w.standIn("shop", w.Namespace)
	return w
}

var sharedController sync.Once

// newWorld has a controller with the local engine.
func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := idleWorld(t)
	sharedController.Do(func() { go w.control(context.Background(), "") })
	return w
}

func (w *world) control(ctx context.Context, selector string) {
	w.controlOn(ctx, names.LocalEngine, selector)
}

func (w *world) controlOn(ctx context.Context, engine, selector string) {
	var opts helmrelease.Options
	opts.AddFlags(pflag.NewFlagSet("", pflag.PanicOnError))
	opts.Engines, opts.Selector, opts.HealthAddr, opts.MetricsAddr = []string{engine}, selector, "0", "0"
	// An example's source that no release uses may name a public host, or a cloud's identity.
	opts.SourceStatus = false
	if err := helmrelease.Run(ctx, must(kube.New(w.Config)), opts, logr.Discard()); err != nil && ctx.Err() == nil {
		panic(err)
	}
}

// standIn adds pairs, which win over the earlier ones.
func (w *world) standIn(pairs ...string) { w.sh.StandIns = append(pairs, w.sh.StandIns...) }

func (w *world) apply(block manual.Block) {
	w.T.Helper()
	w.Apply(w.sh.Here(block.Text))
}

// createFrom creates a HelmRelease whose chart is an OCIRepository's.
func (w *world) createFrom(name, source string) {
	w.T.Helper()
	w.Create(name, "{chart: null, chartRef: {kind: OCIRepository, name: "+source+"}}")
}

// awaitShown waits until a script prints what a block shows.
func (w *world) awaitShown(block manual.Block, script string) {
	w.T.Helper()
	testenv.Eventually(w.T, releasetest.Patience, func() error { return w.sh.Compare(block, w.sh.Do(script)) })
}

// wantIn checks that each text, with the stand-ins in it, is in an output where any run of spaces counts as one.
func wantIn(sh *manual.Shell, output string, texts ...string) {
	sh.T.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), sh.Here(text)) {
			sh.T.Errorf("the output lacks %q:\n%s", sh.Here(text), output)
		}
	}
}
