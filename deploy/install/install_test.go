package main

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/testenv"
	"github.com/helmrun/helmrun/internal/toolbox"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestChooseEngines(t *testing.T) {
	for _, test := range []struct {
		absent []string
		lists  [][]string
		want   string
	}{
		{nil, nil, "[tekton local] <nil>"},
		{[]string{"tekton", "argo"}, nil, "[local] <nil>"},
		{[]string{"tekton", "argo"}, [][]string{{"tekton", "local"}}, "[local] <nil>"},
		{nil, [][]string{nil, {"local", "tekton"}, {"tekton"}}, "[local tekton] <nil>"},
		{[]string{"tekton", "argo"}, [][]string{{"tekton"}}, "[] the only engine is tekton"},
		{[]string{"tekton"}, [][]string{{"tekton", "argo"}}, "[argo] <nil>"},
		{[]string{"argo"}, [][]string{{"argo", "local"}}, "[] the engines include argo, but the cluster has no Argo Workflows"},
		{nil, [][]string{{"jenkins"}}, `[] there is no engine "jenkins"`},
	} {
		if got := fmt.Sprint(chooseEngines(test.absent, test.lists...)); !strings.HasPrefix(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

// smallCheckout has the real chart and catalog, and programs that link in a moment.
func smallCheckout(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	check(t, os.WriteFile(filepath.Join(root, "go.mod"), []byte("module example.com/small\n"), 0o600))
	for _, dir := range []string{"deploy/helmrun", "catalog"} {
		check(t, os.CopyFS(filepath.Join(root, dir), os.DirFS(filepath.Join(testenv.Root(), dir))))
	}
	for _, dir := range []string{"steps/fetch", "cmd/helmrun-controller"} {
		check(t, os.MkdirAll(filepath.Join(root, dir), 0o750),
			os.WriteFile(filepath.Join(root, dir, "main.go"), []byte("package main; func main() {}"), 0o600))
	}
	return root
}

// addTekton installs Tekton's CRDs, behind a webhook that is unavailable for its first calls.
func addTekton(t *testing.T, server *testenv.Server, c *cluster) (calls *atomic.Int32) {
	t.Helper()
	module := must(exec.CommandContext(t.Context(), "go", "list", "-m", "-f={{.Dir}}", "github.com/tektoncd/pipeline").Output())
	options := envtest.CRDInstallOptions{MaxTime: time.Minute, ErrorIfPathMissing: true}
	for _, kind := range []string{"pipeline", "task", "stepaction"} {
		options.Paths = append(options.Paths, filepath.Join(strings.TrimSpace(string(module)), "config/300-crds/300-"+kind+".yaml"))
	}
	check(t, envtest.ReadCRDFiles(&options))
	for _, crd := range options.CRDs {
		crd.Spec.Conversion = nil
	}
	options.Paths = nil

	calls = &atomic.Int32{}
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if calls.Add(1) <= 2 || json.NewDecoder(r.Body).Decode(&review) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(webhook.Close)
	must(c.typed.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(t.Context(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "starting"},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "starting.example.com", SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &webhook.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{"*"},
				Rule:       registrationv1.Rule{APIGroups: []string{"tekton.dev"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}},
		}},
	}, metav1.CreateOptions{}))
	must(envtest.InstallCRDs(server.Config, options))
	return calls
}

func TestInstall(t *testing.T) {
	for _, program := range []toolbox.Program{toolbox.Helm4, toolbox.Etcd, toolbox.KubeAPIServer} {
		testenv.Program(t, program)
	}
	ctx := t.Context()
	server := must(testenv.Start(ctx, testenv.Options{}))
	defer server.Stop()
	oci := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer oci.Close()
	t.Setenv("DOCKER_CONFIG", t.TempDir())

	c := must(connect(server.Kubeconfig))
	deployments := c.typed.AppsV1().Deployments(names.Namespace)
	controller := func() *appsv1.Deployment { return must(deployments.Get(ctx, controllerName, metav1.GetOptions{})) }
	opts := options{
		root: smallCheckout(t), registry: oci.Listener.Addr().String() + "/team", kubeconfig: server.Kubeconfig,
		builder: images.Builder{Cache: t.TempDir()}, timeout: time.Second, valuesFile: filepath.Join(t.TempDir(), "values.yaml"),
	}
	check(t, os.WriteFile(opts.valuesFile, []byte("policy: {defaultServiceAccount: tenant}"), 0o600))

	// No pod runs on a bare API server.
	var out strings.Builder
	if err := opts.install(ctx, &out); err == nil || !strings.Contains(err.Error(), "the controller is not ready") {
		t.Fatalf("got %v, want a time-out", err)
	}
	first := controller()
	container := first.Spec.Template.Spec.Containers[0]
	if !strings.Contains(out.String(), "skipping the catalog") || !strings.Contains(fmt.Sprint(container.Args), "--engines=local ") {
		t.Errorf("without Tekton, the controller has %q after:\n%s", container.Args, &out)
	}
	must(remote.Head(must(name.NewDigest(container.Image))))
	namespace := must(c.typed.CoreV1().Namespaces().Get(ctx, names.Namespace, metav1.GetOptions{}))
	if namespace.Labels["pod-security.kubernetes.io/enforce"] != "restricted" {
		t.Errorf("the namespace has labels %v", namespace.Labels)
	}

	first.Status = appsv1.DeploymentStatus{
		ObservedGeneration: first.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1,
	}
	must(deployments.UpdateStatus(ctx, first, metav1.UpdateOptions{}))
	calls := addTekton(t, server, c)
	opts.valuesFile, opts.timeout = "", time.Minute
	check(t, opts.install(ctx, io.Discard))
	if controller().Generation != first.Generation {
		t.Error("installing again changed the controller")
	}
	policy := must(c.typed.CoreV1().ConfigMaps(names.Namespace).Get(ctx, names.PolicyConfigMap, metav1.GetOptions{}))
	if !strings.Contains(policy.Data["policy.yaml"], "defaultServiceAccount: tenant") {
		t.Errorf("installing again lost the policy: %v", policy.Data)
	}
	if calls.Load() <= 2 {
		t.Error("the webhook was never waited for")
	}
	tasks := c.dynamic.Resource(schema.GroupVersionResource{Group: "tekton.dev", Version: "v1", Resource: "tasks"})
	task := must(tasks.Namespace(names.Namespace).Get(ctx, "helm-release", metav1.GetOptions{}))
	steps, _, err := unstructured.NestedSlice(task.Object, "spec", "steps")
	check(t, err)
	must(remote.Head(must(name.NewDigest(steps[0].(map[string]any)["image"].(string)))))
}
