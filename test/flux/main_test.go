// Package flux tests what a user of Flux meets: moving releases to helmrun and back, and the fields that are refused.
// It also tests that what an earlier version of helmrun stored is taken over.
package flux

import (
	"context"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/controller/helmrelease"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	testenv.Main(m)
}

type rig = releasetest.Rig

// The selectors and labels of docs/guides/move-from-flux.md.
const (
	helmrunSelector = "deployer=helmrun"
	fluxSelector    = "deployer notin (helmrun)"
	forHelmrun      = "{labels: {deployer: helmrun}}"
	forFlux         = "{labels: {deployer: null}}"
)

func newRig(t testing.TB) *rig {
	t.Helper()
	server := testenv.Shared(t)
	return releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
}

// scenario runs beside the test's others, in a namespace of its own.
func scenario(t *testing.T, name string, run func(*rig)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		run(newRig(t))
	})
}

// startHelmrun runs the controller until the test ends.
func startHelmrun(t *testing.T) {
	t.Helper()
	r := newRig(t)
	// With no controllers, nothing would fill the role that aggregates others.
	r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s: %q}}`,
		names.PolicyConfigMap, policy.Key, "namespaceRole: cluster-admin"))
	runController(r, "--engines=local", "--watch-label-selector="+helmrunSelector)
}

// runController runs a controller whose own namespace is the rig's, until the test ends.
func runController(r *rig, args ...string) {
	t := r.T
	t.Helper()
	var options helmrelease.Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(flags)
	r.Must(flags.Parse(append(args, "--namespace="+r.Namespace, "--health-addr=0", "--metrics-addr=0")))
	home, err := kube.New(r.Config)
	r.Must(err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- helmrelease.Run(ctx, home, options, logr.Discard()) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Errorf("the controller: %v", err)
		}
	})
}

// settle waits until whichever controller serves the release web has looked at it again, and has nothing left to do.
func settle(r *rig) *helmv2.HelmRelease {
	r.T.Helper()
	r.Request("web")
	return r.Until("web", "the end of its work", func(hr *helmv2.HelmRelease) bool {
		return hr.Status.ObservedGeneration == hr.Generation &&
			meta.FindStatusCondition(hr.Status.Conditions, fluxmeta.ReconcilingCondition) == nil
	})
}

// relabel gives the release web to a controller.
func relabel(r *rig, labels string) *helmv2.HelmRelease {
	r.T.Helper()
	r.Patch("web", "{metadata: "+labels+"}")
	return settle(r)
}

// move is relabel, which must cost no revision and write to no object.
func move(r *rig, labels string) *helmv2.HelmRelease {
	r.T.Helper()
	before := footprint(r)
	hr := relabel(r, labels)
	if diff := cmp.Diff(before, footprint(r)); diff != "" {
		r.T.Fatalf("the move to %s changed the release:\n%s\n%s", labels, diff, r.Events("web"))
	}
	return hr
}

// footprint lists the revisions of web, and the version of each object of the kinds that these tests' charts make.
func footprint(r *rig) []string {
	r.T.Helper()
	lines := []string{r.Records("web")}
	for _, kind := range []string{"v1 ConfigMap", "apps/v1 Deployment", "rbac.authorization.k8s.io/v1 Role"} {
		list := &metav1.PartialObjectMetadataList{}
		list.APIVersion, list.Kind, _ = strings.Cut(kind+"List", " ")
		r.Must(r.Client.List(r.T.Context(), list, client.InNamespace(r.Namespace)))
		for _, object := range list.Items {
			lines = append(lines, fmt.Sprint(kind, " ", object.Name, " ", object.ResourceVersion))
		}
	}
	return lines
}

// remove deletes the HelmRelease web, which must take the release with it.
func remove(r *rig) {
	r.T.Helper()
	r.Delete("web")
	r.Equal("the records after the deletion", r.Records("web"), "")
	r.AwaitGone("v1/ConfigMap/web")
}

// settings returns values for which the chart makes a ConfigMap called settings, with these keys.
func settings(keys ...string) string {
	return fmt.Sprintf(
		`{objects: {settings: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {%s: set}"}}`,
		strings.Join(keys, ": set, "),
	)
}

// testHook is a test that passes where no pod can run. Running it again makes the ConfigMap anew.
const testHook = `"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: probe, annotations: {helm.sh/hook: test}}"`

func sourceObject(kind, name, spec string) string {
	return fmt.Sprintf(
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: %s}, spec: {interval: 10m, %s}}",
		kind,
		name,
		spec,
	)
}
