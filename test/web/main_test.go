// Package web_test uses the web page in a real Chromium, against a real API server and controller.
package web_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/controller/helmrelease"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// canary is the value of Secrets. No page may have it.
const canary = "canary-7f3a91c2"

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	kube.RouteLibraryLogs(logr.Discard())
	code := testenv.Run(m)
	if chromium.stop != nil {
		chromium.stop()
	}
	os.Exit(code)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a namespace with a controller of its own.
type rig struct{ *releasetest.Rig }

var installed sync.Once

// connect returns the shared API server, which has the chart's roles and admission policies.
func connect(t testing.TB) releasetest.Cluster {
	t.Helper()
	server := testenv.Shared(t)
	testenv.Program(t, toolbox.Helm4)
	cluster := releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}
	installed.Do(func() {
		testenv.AddTektonCRDs(t, server.Config)
		admin := releasetest.Connect(t, cluster)
		admin.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + names.Namespace + "}}")
		for _, object := range renderChart(t, "https://helmrun.example.com", "https://id.example.com") {
			kind := object.GetKind()
			if kind == "ServiceAccount" || strings.HasPrefix(kind, "ClusterRole") ||
				strings.HasPrefix(kind, "Validating") {
				admin.Apply(string(must(object.MarshalJSON())))
			}
		}
	})
	return cluster
}

// renderChart returns helmrun's own objects, with the page turned on.
func renderChart(t testing.TB, url, issuer string) []*unstructured.Unstructured {
	t.Helper()
	values := "controller.image=registry.invalid/a,ui.enabled=true,ui.url=" + url + ",ui.oidc.issuer=" + issuer +
		",ui.oidc.clientID=helmrun,ui.oidc.clientSecretName=oidc,ui.oidc.scopes={email,groups},ui.oidc.groups={on-call}"
	helm := exec.CommandContext(t.Context(), testenv.Program(t, toolbox.Helm4), "template", "helmrun",
		filepath.Join(testenv.Root(), "deploy", "helmrun"), "-n", names.Namespace, "--set", values)
	helm.Stderr = os.Stderr
	return must(manifest.Objects(string(must(helm.Output()))))
}

func newRig(t *testing.T, controllerFlags ...string) rig {
	t.Helper()
	t.Parallel()
	r := rig{releasetest.New(t, connect(t))}
	r.startController(controllerFlags...)
	return r
}

func (r rig) startController(flags ...string) (stop func()) {
	// With no controllers, nothing would fill the role that aggregates others.
	r.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: helmrun-policy},
		data: {policy.yaml: "trustedNamespaces: ['*']"}}`)
	var options helmrelease.Options
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(fs)
	r.Must(fs.Parse(append([]string{
		"--namespace", r.Namespace, "--watch-namespace", r.Namespace, "--engines=local,tekton",
		"--health-addr=0", "--metrics-addr=0", "--health-poll=2s", "--min-retry-delay=100ms",
	}, flags...)))
	return r.background(func(ctx context.Context) error {
		return helmrelease.Run(ctx, must(kube.New(r.Config)), options, logr.Discard())
	})
}

// background runs work until the test ends, or stop is called.
func (r rig) background(work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.T.Context()))
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.T.Error(err)
		}
	})
	r.T.Cleanup(stop)
	return stop
}

// The ClusterRoles of each person. On this API server, nothing aggregates the parts of view and edit.
var (
	viewerRoles   = []string{"system:aggregate-to-view", "helmrun-view"}
	editorRoles   = append(slices.Clip(viewerRoles), "system:aggregate-to-edit", "helmrun-edit")
	approverRoles = []string{"helmrun-approver"}
)

// grant binds roles in the rig's namespace, to a User or a Group, and waits until they are in force.
func (r rig) grant(kind, name string, roles ...string) {
	r.T.Helper()
	for _, role := range roles {
		r.Apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: "%s-%s"},
			roleRef: {kind: ClusterRole, name: %[2]q}, subjects: [{kind: %s, name: %[1]q}]}`, name, role, kind))
	}
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: name, Groups: []string{name},
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: r.Namespace, Verb: "list", Group: "helm.toolkit.fluxcd.io", Resource: "helmreleases",
			},
		}}
		if r.Must(r.Client.Create(r.T.Context(), review)); !review.Status.Allowed {
			return fmt.Errorf("the roles of %s are not in force", name)
		}
		return nil
	})
}

// site is a running helmrun ui.
type site struct {
	// printed is the URL that it has printed, and root is the same with no path or token.
	printed, root string
	stop          func()
}

// serve runs helmrun ui as the administrator.
func (r rig) serve(flags ...string) site {
	return r.serveWith(func(*clientcmdapi.Config) {}, flags...)
}

// serveAs runs helmrun ui as a user who has only these roles, and only in the rig's namespace.
func (r rig) serveAs(user string, roles ...string) site {
	if len(roles) > 0 {
		r.grant("User", user, roles...)
	}
	return r.serveWith(func(config *clientcmdapi.Config) {
		config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = user
	})
}

func (r rig) serveWith(edit func(*clientcmdapi.Config), flags ...string) site {
	r.T.Helper()
	config, path := must(clientcmd.LoadFromFile(r.Kubeconfig)), filepath.Join(r.T.TempDir(), "kubeconfig")
	config.Contexts[config.CurrentContext].Namespace = r.Namespace
	edit(config)
	r.Must(clientcmd.WriteToFile(*config, path))
	args := append([]string{"ui", "--kubeconfig", path, "--listen=127.0.0.1:0"}, flags...)
	output, out := io.Pipe()
	stop := r.background(func(ctx context.Context) error {
		defer out.Close()
		var log strings.Builder
		if code := cli.Run(ctx, args, cli.Streams{Out: out, Err: &log}); code != 0 {
			return fmt.Errorf("helmrun ui has ended with %d: %s", code, &log)
		}
		return nil
	})
	printed, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		stop()
		r.T.Fatal("helmrun ui has printed no URL")
	}
	printed = strings.TrimSpace(printed)
	return site{printed: printed, root: printed[:strings.LastIndex(printed, "/")], stop: stop}
}

// withSecret has a release take its value password from a Secret.
func (r rig) withSecret() string {
	r.Secret("credentials", map[string][]byte{"values.yaml": []byte("password: " + canary)})
	return "valuesFrom: [{kind: Secret, name: credentials}]"
}

// upgraded makes a release with a revision for each message.
func (r rig) upgraded(name, spec string, messages ...string) {
	r.T.Helper()
	r.Create(name, spec, "values: {message: "+messages[0]+"}")
	for i, message := range messages {
		r.Edit(name, "values: {message: "+message+"}")
		r.AwaitRevision(name, i+1)
	}
}

// waitsToOpen makes a release's rollout wait until open is called for it.
const waitsToOpen = `healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "has(data.open)"}]`

func (r rig) open(release string) {
	r.T.Helper()
	r.AwaitObject("v1/ConfigMap/" + release)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + release + "}, data: {open: now}}")
}
