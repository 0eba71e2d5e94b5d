package deploy_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/flagtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	chart     = "./helmrun"
	withImage = "--set=controller.image=registry.invalid/helmrun-controller:test"
	allLimits = "--set-string=limits.indexSize=1Mi,limits.chartSize=2Mi,limits.checkoutSize=3Gi,limits.valuesSize=4096"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// helm runs the real CLI, against no cluster if kubeconfig is empty.
func helm(t *testing.T, program toolbox.Program, kubeconfig string, args ...string) (string, error) {
	t.Helper()
	flagtest.DependOn(t, "deploy/helmrun")
	if kubeconfig == "" {
		kubeconfig = filepath.Join(t.TempDir(), "none")
	}
	command := exec.CommandContext(
		t.Context(),
		testenv.Program(t, program),
		append([]string{"--namespace=" + names.Namespace}, args...)...)
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("helm %s: %w\n%s%s", strings.Join(args, " "), err, output, &stderr)
	}
	return string(output), nil
}

// rendered holds the chart's objects by "Kind/name".
type rendered map[string]map[string]any

func render(t *testing.T, args ...string) rendered {
	t.Helper()
	return renderChart(t, chart, append(args, withImage)...)
}

func renderChart(t *testing.T, dir string, args ...string) rendered {
	t.Helper()
	text := must(helm(t, toolbox.Helm4, "", append([]string{"template", "helmrun", dir}, args...)...))
	objects := rendered{}
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		objects[object.GetKind()+"/"+object.GetName()] = must(object.Object, err)
	}
}

func get[T any](t *testing.T, objects rendered, key string) (typed T) {
	t.Helper()
	if objects[key] == nil {
		t.Fatalf("no %s among %v", key, slices.Sorted(maps.Keys(objects)))
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects[key], &typed, true)
	if err != nil {
		t.Fatalf("%s: %v", key, err)
	}
	return typed
}

func controllerPod(t *testing.T, objects rendered) corev1.PodTemplateSpec {
	t.Helper()
	return get[appsv1.Deployment](t, objects, "Deployment/helmrun-controller").Spec.Template
}

func TestChartPassesLint(t *testing.T) {
	if _, err := helm(t, toolbox.Helm4, "", "lint", "--strict", chart, withImage); err != nil {
		t.Error(err)
	}
}

func TestValuesReachTheObjects(t *testing.T) {
	objects := render(t, allLimits, "--set=env.NO_PROXY=.svc,imagePullSecrets={pull}",
		"--set=limits.renderTime=1m,limits.renderMemory=1Gi,limits.renderOutput=4Mi",
		"--set=runner.serviceAccountAnnotations.role=r,controller.serviceAccountAnnotations.role=c",
		"--set=policy.allowCrossNamespaceRefs=false,policy.namespaces[0].match=*,policy.namespaces[0].engines={tekton}",
		"--set-literal=controller.watchLabelSelector=tier in (a, b), !legacy")

	wantEnv := map[string]string{
		"HELMRUN_MAX_INDEX_SIZE": "1Mi", "HELMRUN_MAX_CHART_SIZE": "2Mi", "HELMRUN_MAX_CHECKOUT_SIZE": "3Gi",
		"HELMRUN_MAX_VALUES_SIZE": "4096", "NO_PROXY": ".svc", "HELMRUN_POLICY_NAMESPACE": "helmrun-system",
		"HELMRUN_MAX_RENDER_TIME": "1m", "HELMRUN_MAX_RENDER_MEMORY": "1Gi", "HELMRUN_MAX_RENDER_OUTPUT": "4Mi",
	}
	if diff := cmp.Diff(wantEnv, get[corev1.ConfigMap](t, objects, "ConfigMap/helmrun-env").Data); diff != "" {
		t.Errorf("variables (-want +got):\n%s", diff)
	}
	const wantPolicy = `allowCrossNamespaceRefs: false
allowDNSLookups: false
allowRemoteSchemas: false
defaultServiceAccount: ""
kubeConfig:
  allowAccountTokens: false
  allowExec: false
  allowFiles: false
  allowInsecureTLS: false
namespaces:
- engines:
  - tekton
  match: '*'
requireVerifiedCharts: false
`
	policy := get[corev1.ConfigMap](t, objects, "ConfigMap/"+names.PolicyConfigMap).Data["policy.yaml"]
	if diff := cmp.Diff(wantPolicy, policy); diff != "" {
		t.Errorf("policy (-want +got):\n%s", diff)
	}
	for name, role := range map[string]string{names.RunnerAccount: "r", "helmrun-controller": "c"} {
		account := get[corev1.ServiceAccount](t, objects, "ServiceAccount/"+name)
		if account.Annotations["role"] != role || len(account.ImagePullSecrets) != 1 {
			t.Errorf("%s has annotations %v and pull secrets %v", name, account.Annotations, account.ImagePullSecrets)
		}
	}
	if args := controllerPod(t, objects).Spec.Containers[0].Args; !slices.Contains(
		args,
		"--watch-label-selector=tier in (a, b), !legacy",
	) {
		t.Errorf("the selector is not whole in %q", args)
	}
}

func TestControllerRestartsForVariablesButNotForPolicy(t *testing.T) {
	plain := controllerPod(t, render(t))
	if cmp.Equal(plain, controllerPod(t, render(t, "--set=limits.chartSize=1Gi"))) {
		t.Error("a changed limit would not reach the running controller")
	}
	withPolicy := render(t, "--set=policy.allowDNSLookups=true,policy.mirrors[0].from=a,policy.mirrors[0].to=b")
	if diff := cmp.Diff(plain, controllerPod(t, withPolicy)); diff != "" {
		t.Errorf("a changed policy restarts the controller:\n%s", diff)
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for set, want := range map[string]string{
		"controller.image=":                                                 "make images",
		"engines={tekton,jenkins}":                                          "engines",
		"eventsAddr=http://me:secret@alerts/":                               "eventsAddr",
		"cleanup.keepFailedRuns=-2":                                         "keepFailedRuns",
		"cleanup.orphanGrace=1d":                                            "orphanGrace",
		"crds.install=true":                                                 "install",
		"limits.chartSize=1 GB":                                             "chartSize",
		"policy.requireVerifiedChart=true":                                  "requireVerifiedChart",
		"policy.allowCrossNamespaceRefs=null":                               "allowCrossNamespaceRefs",
		"policy.namespaces[0].engines={local}":                              "match",
		"policy.mirrors[0].from=ghcr.io":                                    "'to'",
		"policy.mirrors[0].from=a,policy.mirrors[0].to=https://me:s3cr3t@b": "policy.mirrors[0].to must be",
		"proxy.https=http://me:s3cr3t@proxy:3128":                           "envFromSecret",
		"proxy.noproxy={a}":                                                 "noproxy",
		"caCertificates=-----BEGIN PRIVATE KEY-----s3cr3t":                  "--set-file",
		"registry=https://registry.invalid":                                 "registry",
		"runner.resources.limit.memory=1Gi":                                 "limit",
		"runner.resources.limits.memroy=1Gi":                                "memroy",
		"controller.resources.limits.memory=1GB":                            "memory",
		"runner.tolerations[0].efect=NoSchedule":                            "efect",
		"runner.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution." +
			"nodeSelectorTerms[0].matchExpression[0].key=a": "matchExpression",
	} {
		_, err := helm(t, toolbox.Helm4, "", "template", chart, withImage, "--set="+set)
		_, message, _ := strings.Cut(fmt.Sprint(err), "\n")
		if !strings.Contains(message, want) || strings.Contains(message, "s3cr3t") {
			t.Errorf("%s: got %v, want an error about %s", set, err, want)
		}
	}
}

func TestControllerHasTheFlags(t *testing.T) {
	objects := render(
		t,
		allLimits,
		"--set=controller.watchNamespace=a,controller.watchLabelSelector=b,"+
			"eventsAddr=http://alerts/,runner.nodeSelector.pool=ci",
		"--set-literal=caCertificates="+string(testserver.NewAuthority(t).PEM),
	)
	args := controllerPod(t, objects).Spec.Containers[0].Args
	for variable, value := range get[corev1.ConfigMap](t, objects, "ConfigMap/helmrun-env").Data {
		flag := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(variable, "HELMRUN_"), "_", "-"))
		if flag != "policy-namespace" {
			args = append(args, "--"+flag+"="+value)
		} else if unknown := flagtest.Of(t,
			"./steps/fetch").Unknown([]string{"--" + flag + "=" + value}); len(unknown) > 0 {
			t.Errorf("the step fetch, which %s is for, does not take %q", variable, unknown)
		}
	}
	if unknown := flagtest.Of(t, "./cmd/helmrun-controller").Unknown(args); len(unknown) > 0 {
		t.Errorf("the controller does not take %q", unknown)
	}
}

func TestCRDsAreNotStale(t *testing.T) {
	fresh, own, deepCopy := t.TempDir(), t.TempDir(), t.TempDir()
	generate := exec.CommandContext(
		t.Context(),
		"make",
		"generate-crds",
		"CRD_DIR="+fresh,
		"OWN_CRD_DIR="+own,
		"DEEPCOPY_DIR="+deepCopy,
	)
	generate.Dir = testenv.Root()
	if output, err := generate.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	must(os.ReadFile("../go.mod")) // So that Go's test cache sees an upgrade of the API modules.
	read := func(dir string) map[string]string {
		files := map[string]string{}
		for _, entry := range must(os.ReadDir(dir)) {
			files[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
		}
		return files
	}
	if diff := cmp.Diff(read(filepath.Join(chart, "flux-crds")), read(fresh)); diff != "" {
		t.Errorf("flux-crds is stale: run `make generate`\n%s", diff)
	}
	if diff := cmp.Diff(read(filepath.Join(chart, "own-crds")), read(own)); diff != "" {
		t.Errorf("own-crds is stale: run `make generate`\n%s", diff)
	}
	const generated = "zz_generated.deepcopy.go"
	if diff := cmp.Diff(read("../api/v1alpha1")[generated], read(deepCopy)[generated]); diff != "" {
		t.Errorf("%s is stale: run `make generate`\n%s", generated, diff)
	}
}
