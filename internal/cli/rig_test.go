package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/controller/helmrelease"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const (
	patience = time.Minute
	canary   = "canary-7f3a91c2"
	// managed is the label of the HelmReleases that the tests' controller takes.
	managed = "managed"
)

// atExit stops what the tests share.
var atExit sync.Map

func TestMain(m *testing.M) {
	kube.RouteLibraryLogs(logr.Discard())
	code := testenv.Run(m)
	atExit.Range(func(_, stop any) bool { stop.(func())(); return true })
	os.Exit(code)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// chart has a ConfigMap, and on request a template error, or a Deployment that no controller will make ready.
func chart(version string) testserver.Chart {
	return testserver.Chart{Name: "app", Version: version, Files: map[string]string{"templates/extras.yaml": `
{{- with .Values.fail }}{{ fail . }}{{ end }}
{{- if .Values.stuck }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: a, image: registry.invalid/a}]}
{{- end }}`}}
}

// rig is a namespace of a real API server, a chart repository, and a user whose context names that namespace.
type rig struct {
	*testing.T
	client     client.Client
	namespace  string
	kubeconfig string
	charts     *testserver.HelmRepository
}

func newRig(t *testing.T, server *testenv.Server) *rig {
	t.Helper()
	r := &rig{
		T:          t,
		client:     must(kube.New(server.Config)).Client,
		namespace:  testenv.Namespace(t, server.Config),
		kubeconfig: server.Kubeconfig,
		charts:     testserver.NewHelmRepository(t, testserver.Options{}, chart("1.0.0")),
	}
	return r.as("")
}

var bareServer = sync.OnceValues(func() (*testenv.Server, error) {
	server, err := testenv.Start(context.Background(), testenv.Options{})
	if err == nil {
		atExit.Store("bare", server.Stop)
	}
	return server, err
})

// bareRig is in a cluster that has no CRDs.
func bareRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	testenv.Shared(t)
	return newRig(t, must(bareServer()))
}

var startController sync.Once

// fluxRig is in a cluster with Flux's CRDs, and a controller for the releases that have the label managed.
func fluxRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	server := testenv.Shared(t)
	r := newRig(t, server)
	startController.Do(func() {
		r.create("{apiVersion: v1, kind: Namespace, metadata: {name: " + names.Namespace + "}}")
		// With no controllers, nothing would fill the role that aggregates others.
		r.create(policyIn(names.Namespace, "namespaceRole: cluster-admin"))
		var opts helmrelease.Options
		opts.AddFlags(pflag.NewFlagSet("", pflag.PanicOnError))
		opts.Engines, opts.Selector, opts.HealthAddr, opts.MetricsAddr = []string{names.LocalEngine}, managed, "0", "0"
		ctx, stop := context.WithCancel(context.Background())
		atExit.Store("controller", func() { stop() })
		go func() {
			err := helmrelease.Run(ctx, must(kube.New(server.Config)), opts, logr.Discard())
			if err != nil && ctx.Err() == nil {
				fmt.Fprintln(os.Stderr, "the controller has stopped:", err)
			}
		}()
	})
	r.create(r.source())
	return r
}

func policyIn(namespace, rules string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: %s}, data: {%s: %q}}",
		names.PolicyConfigMap, namespace, policy.Key, rules)
}

// as returns the rig of a user who has only these RBAC rules in the namespace. With none, it is the administrator's.
func (r *rig) as(rules string) *rig {
	r.Helper()
	config, user := must(clientcmd.LoadFromFile(r.kubeconfig)), *r
	current := config.Contexts[config.CurrentContext]
	current.Namespace = r.namespace
	if rules != "" {
		config.AuthInfos[current.AuthInfo].Impersonate = "tenant"
		r.create(
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant}, rules: `+rules+`}`,
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant}, `+
				`roleRef: {kind: Role, name: tenant}, subjects: [{kind: User, name: tenant}]}`,
		)
	}
	user.kubeconfig = r.TempDir() + "/kubeconfig"
	if err := clientcmd.WriteToFile(*config, user.kubeconfig); err != nil {
		r.Fatal(err)
	}
	if rules != "" {
		testenv.Eventually(r.T, patience, func() error {
			if got := user.run(r.Context(), "", "status"); got.code != 0 {
				return fmt.Errorf("the role is not in force: %s", got.err)
			}
			return nil
		})
	}
	return &user
}

func (r *rig) source() string {
	return "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, " +
		"metadata: {name: charts}, spec: {interval: 1h, url: '" + r.charts.URL + "'}}"
}

// release returns a HelmRelease with further fields of its spec.
func release(name string, fields ...string) string {
	fields = append(fields, "interval: 1h",
		"chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}")
	return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: " + name + "}, spec: {" +
		strings.Join(
			fields,
			", ",
		) + "}}"
}

func secretValues(values string) string {
	return fmt.Sprintf(
		"{apiVersion: v1, kind: Secret, metadata: {name: values}, stringData: {values.yaml: %q}}",
		values,
	)
}

const fromSecret = "valuesFrom: [{kind: Secret, name: values}]"

func (r *rig) create(documents ...string) {
	r.Helper()
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			r.Fatal(err)
		}
		if object.GetNamespace() == "" {
			object.SetNamespace(r.namespace)
		}
		if err := r.client.Create(r.Context(), object); err != nil {
			r.Fatal(err)
		}
	}
}

// manage creates a HelmRelease for the controller.
func (r *rig) manage(name string, fields ...string) {
	r.Helper()
	r.create(strings.Replace(release(name, fields...), "metadata: {", "metadata: {labels: {"+managed+": a}, ", 1))
}

func (r *rig) web() *helmv2.HelmRelease {
	r.Helper()
	hr := &helmv2.HelmRelease{}
	if err := r.client.Get(r.Context(), client.ObjectKey{Namespace: r.namespace, Name: "web"}, hr); err != nil {
		r.Fatal(err)
	}
	return hr
}

// revisions returns the state of each of a Helm release's records.
func (r *rig) revisions(name string) string {
	r.Helper()
	var records corev1.SecretList
	ofRelease := client.MatchingLabels{"owner": "helm", "name": name}
	if err := r.client.List(r.Context(), &records, client.InNamespace(r.namespace), ofRelease); err != nil {
		r.Fatal(err)
	}
	var states []string
	for _, record := range records.Items {
		states = append(states, record.Labels["status"])
	}
	return strings.Join(states, " ")
}

func (r *rig) wantRevisions(name, want string) {
	r.Helper()
	if got := r.revisions(name); got != want {
		r.Errorf("the revisions of %s are %q, want %q", name, got, want)
	}
}

func (r *rig) wantMessage(name, want string) {
	r.Helper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: name + "-app"}}
	err := r.client.Get(r.Context(), client.ObjectKeyFromObject(configMap), configMap)
	if err != nil || configMap.Data["message"] != want {
		r.Errorf("release %s has the message %q (%v), want %q", name, configMap.Data["message"], err, want)
	}
}

type outcome struct {
	*testing.T
	code     int
	out, err string
}

func (r *rig) run(ctx context.Context, stdin string, args ...string) outcome {
	var out, err strings.Builder
	code := cli.Run(
		ctx,
		append(args, "--kubeconfig", r.kubeconfig),
		cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &err},
	)
	return outcome{r.T, code, out.String(), err.String()}
}

func (r *rig) helmrun(args ...string) outcome {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	return r.run(ctx, "", args...)
}

func join(documents ...string) string { return strings.Join(documents, "\n---\n") }

func (r *rig) apply(documents ...string) outcome {
	return r.run(r.Context(), join(append(documents, r.source())...), "apply", "-f", "-")
}

// want checks the exit code, and that each text is in the output, where any run of spaces counts as one.
func (o outcome) want(code int, texts ...string) outcome {
	o.Helper()
	all := o.out + o.err
	if o.code != code {
		o.Fatalf("exit code %d, want %d:\n%s", o.code, code, all)
	}
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(all), " "), text) {
			o.Errorf("the output lacks %q:\n%s", text, all)
		}
	}
	if strings.Contains(all, canary) || strings.Contains(all, "\x1b") {
		o.Errorf("the output has a secret or a terminal's escape:\n%s", all)
	}
	return o
}

func (o outcome) json() (document map[string]any) {
	o.Helper()
	if err := json.Unmarshal([]byte(o.out), &document); err != nil {
		o.Fatalf("%v in:\n%s", err, o.out)
	}
	return document
}

// column returns one field of each item of a list in the JSON output.
func (o outcome) column(list, field string) string {
	o.Helper()
	var values []string
	for _, item := range o.json()[list].([]any) {
		values = append(values, fmt.Sprint(item.(map[string]any)[field]))
	}
	return strings.Join(values, " ")
}

func (o outcome) wantColumn(list, field, want string) outcome {
	o.Helper()
	if got := o.column(list, field); got != want {
		o.Errorf("%s[].%s is %q, want %q:\n%s", list, field, got, want, o.out)
	}
	return o
}
