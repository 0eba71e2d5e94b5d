package helmreleaseset_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/controller/helmrelease"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// TestMain is also the two programs, when it is started under their names.
func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	switch filepath.Base(os.Args[0]) {
	case "helmrun":
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	case "helmrun-controller":
		config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
		if err == nil {
			err = runController(context.Background(), config, os.Args[1], os.Args[2:]...)
		}
		fmt.Fprintln(os.Stderr, "the controller has stopped:", err)
		os.Exit(1)
	}
	testenv.Main(m)
}

func runController(ctx context.Context, config *rest.Config, namespace string, flags ...string) error {
	var options helmrelease.Options
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(fs)
	if err := fs.Parse(append([]string{
		"--namespace",
		namespace,
		"--watch-namespace",
		namespace,
		"--engines=local",
		"--health-addr=0",
		"--metrics-addr=0",
		"--health-poll=2s",
	}, flags...)); err != nil {
		return err
	}
	home, err := kube.New(config)
	if err != nil {
		return err
	}
	return helmrelease.Run(ctx, home, options, logr.Discard())
}

// rig has one set, called web. Its clusters are namespaces of one API server, told apart by their release's namespace.
type rig struct{ *releasetest.Rig }

func newRig(t *testing.T) rig {
	t.Helper()
	t.Parallel()
	return rigOn(t, testenv.Shared(t))
}

func rigOn(t *testing.T, server *testenv.Server) rig {
	t.Helper()
	r := rig{releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})}
	r.policy("{}")
	return r
}

func (r rig) policy(text string) {
	r.Apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: helmrun-policy}\ndata:\n  policy.yaml: |\n    " + text)
}

func (r rig) start(flags ...string) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.T.Context()))
	done := make(chan error, 1)
	go func() { done <- runController(ctx, r.Config, r.Namespace, flags...) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.T.Errorf("the controller failed: %v", err)
		}
	})
	r.T.Cleanup(stop)
	return stop
}

// cluster applies a Secret whose kubeconfig leads back to the rig's own server.
func (r rig) cluster(secret, metadata string) {
	r.T.Helper()
	kubeconfig, err := os.ReadFile(r.Kubeconfig)
	r.Must(err)
	r.Apply(
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, %s}, stringData: {value: %q}}",
			secret, metadata, kubeconfig),
	)
}

// join adds a cluster to the wave of its name. Since all are one server, each wave needs a release name of its own.
func (r rig) join(name string) {
	r.cluster(name, "labels: {helmrun.dev/cluster: "+name+", wave: "+name+"}")
}

func wave(name string, fields ...string) string {
	return fmt.Sprintf(
		"{name: %s, clusterSelector: {matchLabels: {wave: %[1]s}}, overrides: {releaseName: %[1]s}, %s}",
		name,
		strings.Join(fields, ", "),
	)
}

const fromRepository = "chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}"

func setYAML(template string, targets ...string) string {
	return "{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, " +
		"metadata: {name: web}, spec: {template: {spec: {interval: 10m, " + template +
		"}}, targets: [" + strings.Join(
		targets,
		", ",
	) + "]}}"
}

func (r rig) set() *v1alpha1.HelmReleaseSet {
	r.T.Helper()
	set := &v1alpha1.HelmReleaseSet{}
	r.Must(r.Client.Get(r.T.Context(), client.ObjectKey{Namespace: r.Namespace, Name: "web"}, set))
	return set
}

func (r rig) patchSet(patch string) {
	r.T.Helper()
	data, err := yaml.YAMLToJSON([]byte(r.Expand(patch)))
	r.Must(err)
	r.Must(r.Client.Patch(r.T.Context(), r.set(), client.RawPatch(types.MergePatchType, data)))
}

// await waits for a condition of the set's present generation, given as Type=Status/Reason, whose message has the
// texts.
func (r rig) await(condition string, texts ...string) *v1alpha1.HelmReleaseSet {
	r.T.Helper()
	var set *v1alpha1.HelmReleaseSet
	conditionType, _, _ := strings.Cut(condition, "=")
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		set = r.set()
		found := meta.FindStatusCondition(set.Status.Conditions, conditionType)
		if found != nil && found.ObservedGeneration == set.Generation &&
			strings.HasPrefix(fmt.Sprintf("%s=%s/%s", found.Type, found.Status, found.Reason), condition) &&
			!slices.ContainsFunc(
				texts,
				func(text string) bool { return !strings.Contains(found.Message, r.Expand(text)) },
			) {
			return nil
		}
		text, _ := yaml.Marshal(set.Status)
		return fmt.Errorf("waiting for %s %q in generation %d:\n%s\n%s",
			condition, texts, set.Generation, text, r.events())
	})
	return set
}

// awaitComplete waits until the set is Ready and its revision can be rolled back to, and returns that revision.
func (r rig) awaitComplete() string {
	r.T.Helper()
	revision := r.await("Ready=True").Status.Revision
	r.eventually("the history", func() string { return fmt.Sprint(r.set().Status.History) }, revision)
	return revision
}

func (r rig) events() string {
	r.T.Helper()
	var list corev1.EventList
	r.Must(
		r.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace),
			client.MatchingFields{"involvedObject.kind": v1alpha1.HelmReleaseSetKind}),
	)
	var lines strings.Builder
	for _, event := range list.Items {
		fmt.Fprintln(&lines, event.Type, event.Reason, event.Message)
	}
	return lines.String()
}

func (r rig) eventually(what string, got func() string, want string) {
	r.T.Helper()
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		if text := got(); !strings.Contains(text, r.Expand(want)) {
			return fmt.Errorf("%s: %q is not in:\n%s", what, want, text)
		}
		return nil
	})
}

// children lists the namespace's HelmReleases, each with what describe says of it.
func (r rig) children(describe func(helmv2.HelmRelease) string) string {
	r.T.Helper()
	var list helmv2.HelmReleaseList
	r.Must(r.Client.List(r.T.Context(), &list, client.InNamespace(r.Namespace)))
	var all []string
	for _, hr := range list.Items {
		all = append(all, hr.Name+"="+cmp.Or(describe(hr), "-"))
	}
	return "[" + strings.Join(all, " ") + "]"
}

func (r rig) installed(release string) any {
	return r.Field("v1/ConfigMap/"+release, "data", "version")
}

// helmrun runs the command, and checks its exit code and that it printed the texts.
func (r rig) helmrun(code int, line string, texts ...string) string {
	r.T.Helper()
	ctx, cancel := context.WithTimeout(r.T.Context(), releasetest.Patience)
	defer cancel()
	var out strings.Builder
	got := cli.Run(
		ctx,
		append(strings.Fields(line), "--kubeconfig", r.Kubeconfig, "-n", r.Namespace),
		cli.Streams{In: strings.NewReader(""), Out: &out, Err: &out},
	)
	if got != code ||
		slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(out.String(), r.Expand(text)) }) {
		r.T.Fatalf("helmrun %s: want exit code %d and %q, got %d:\n%s", line, code, texts, got, &out)
	}
	return out.String()
}
