package deploy_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/install/ownchart"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/engine/tekton"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// packaged returns the folder of the chart as a release has it.
func packaged(t *testing.T, version string) string {
	t.Helper()
	dir := t.TempDir()
	release := ownchart.Release{
		Version:         version,
		ControllerImage: "helmrun-controller:" + version,
		StepsImage:      "helmrun-steps:" + version,
	}
	for _, file := range must(ownchart.Load(os.DirFS(chart), os.DirFS("../catalog"), release)).Raw {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, file.Name)), 0o750))
		must(0, os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o600))
	}
	return dir
}

const (
	placement = `
  nodeSelector: {pool: ci}
  tolerations: [{key: ci, operator: Exists, effect: NoSchedule}]
  priorityClassName: system-cluster-critical
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        [{weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: db}}}}]`
	siteValues = `registry: registry.invalid/team
proxy: {https: "http://proxy.invalid:3128", noProxy: [.example.com]}
env: {NO_PROXY: 10.0.0.0/8}
envFromSecret: site
policy: {mirrors: [{from: "oci://a.invalid", to: "oci://m.invalid/a"}, {from: b.invalid, to: "ssh://git@m.invalid:22"}]}
controller:` + placement + `
runner:
  resources: {limits: {memory: 1Gi}}` + placement
)

func valuesFile(t *testing.T) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "values.yaml")
	must(0, os.WriteFile(file, []byte(siteValues), 0o600))
	return "--values=" + file
}

func TestASitesValuesReachTheControllerAndItsRuns(t *testing.T) {
	t.Parallel()
	objects := renderChart(t, packaged(t, "1.0.0"), valuesFile(t), "--set=engines={tekton,argo}")
	var want engine.Placement
	must(0, want.Set(placement))
	pod := controllerPod(t, objects).Spec

	for key, object := range objects {
		text := string(must(yaml.Marshal(object["spec"])))
		if kind, name, _ := strings.Cut(key, "/"); kind != "StepAction" && strings.Contains(text, "helmrun-steps") {
			if !strings.Contains(text, "name: helmrun-env") ||
				strings.Contains(text, "name: site") == (name == "helm-preview") {
				t.Errorf("%s does not load helmrun-env, or, unless it is the preview, the Secret", key)
			}
			if strings.Count(text, "helmrun-steps") != strings.Count(text, "memory: 1Gi") {
				t.Errorf("a step of %s lacks the limit", key)
			}
		}
		templates, _, _ := unstructured.NestedSlice(object, "spec", "templates")
		for _, template := range templates {
			var fields struct {
				engine.Placement
				ContainerSet any `json:"containerSet"`
			}
			must(0, yaml.Unmarshal(must(yaml.Marshal(template)), &fields))
			if fields.ContainerSet != nil && !cmp.Equal(want, fields.Placement) {
				t.Errorf("a pod of %s has the placement %+v", key, fields.Placement)
			}
		}
	}

	want.NodeSelector["kubernetes.io/os"] = "linux"
	got := engine.Placement{
		NodeSelector:      pod.NodeSelector,
		Tolerations:       pod.Tolerations,
		Affinity:          pod.Affinity,
		PriorityClassName: pod.PriorityClassName,
	}
	if diff := cmp.Diff(want, got); diff != "" || pod.Containers[0].EnvFrom[1].SecretRef.Name != "site" {
		t.Errorf("the controller lacks the Secret, or its placement (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(map[string]string{
		"HELMRUN_POLICY_NAMESPACE": names.Namespace,
		"HELMRUN_MIRRORS":          "oci://a.invalid=oci://m.invalid/a b.invalid=ssh://git@m.invalid:22",
		"HTTPS_PROXY":              "http://proxy.invalid:3128",
		"NO_PROXY":                 ".example.com,10.0.0.0/8,.svc,.cluster.local,.cluster.local.,169.254.0.0/16",
	}, get[corev1.ConfigMap](t, objects, "ConfigMap/helmrun-env").Data); diff != "" {
		t.Errorf("variables (-want +got):\n%s", diff)
	}
}

func TestThePackagedChartInstallsAndUpgrades(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	c := newCluster(t, toolbox.Helm4)
	install := func(version string, args ...string) error {
		_, err := helm(
			t,
			c.helm,
			c.kubeconfig,
			append([]string{"upgrade", "--install", "helmrun", packaged(t, version)}, args...)...)
		return err
	}
	err := install("1.0.0", valuesFile(t))
	if err == nil || !strings.Contains(err.Error(), "engines has tekton, but the cluster does not serve") {
		t.Errorf("without Tekton: %v", err)
	}
	testenv.AddTektonCRDs(t, must(clientcmd.BuildConfigFromFlags("", c.kubeconfig)))
	c.check(install("1.0.0", valuesFile(t)))
	c.check(install("1.1.0", "--reuse-values"))

	pipeline := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "tekton.dev/v1", "kind": "Pipeline"}}
	c.check(c.Get(t.Context(), client.ObjectKey{Namespace: names.Namespace, Name: "helm-release"}, pipeline))
	spec := fmt.Sprint(pipeline.Object["spec"])
	if !strings.Contains(spec, "image:registry.invalid/team/helmrun-steps:1.1.0") ||
		!strings.Contains(spec, "limits:map[memory:1Gi]") {
		t.Errorf("the Pipeline lacks the new image or the limit: %s", spec)
	}
	var deployment appsv1.Deployment
	c.check(c.Get(t.Context(), client.ObjectKey{Namespace: names.Namespace, Name: "helmrun-controller"}, &deployment))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: "p"},
		Spec:       deployment.Spec.Template.Spec,
	}
	c.check(c.Create(t.Context(), pod, client.DryRunAll))
	if image := pod.Spec.Containers[0].Image; image != "registry.invalid/team/helmrun-controller:1.1.0" {
		t.Errorf("the controller's image is %s", image)
	}

	request := engine.Request{Name: "placed", Pipeline: "helm-release", Placement: runPlacement(pod.Spec)}
	runs := must(
		tekton.New(must(kube.New(must(clientcmd.BuildConfigFromFlags("", c.kubeconfig)))), names.Namespace, nil),
	)
	c.check(runs.Submit(t.Context(), request))
	run := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "tekton.dev/v1", "kind": "PipelineRun"}}
	c.check(c.Get(t.Context(), client.ObjectKey{Namespace: names.Namespace, Name: request.Name}, run))
	template, _, _ := unstructured.NestedMap(run.Object, "spec", "taskRunTemplate", "podTemplate")
	var want, got engine.Placement
	c.check(errors.Join(want.Set(placement), yaml.Unmarshal(must(yaml.Marshal(template)), &got)))
	want.NodeSelector["kubernetes.io/os"] = "linux"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("a PipelineRun's placement (-want +got):\n%s", diff)
	}
}

func runPlacement(controller corev1.PodSpec) (p engine.Placement) {
	for _, arg := range controller.Containers[0].Args {
		if text, ok := strings.CutPrefix(arg, "--run-placement="); ok {
			must(0, p.Set(text))
		}
	}
	return p
}

// Helm's --reuse-values gives a new chart the old one's defaults, and none of its own.
func TestValuesOfAnEarlierChartStillRender(t *testing.T) {
	t.Parallel()
	var absent []string
	for _, value := range strings.Fields(`registry catalog proxy caCertificates envFromSecret policy.mirrors
		runner.image runner.resources runner.nodeSelector runner.tolerations runner.affinity runner.priorityClassName
		controller.nodeSelector controller.tolerations controller.affinity controller.priorityClassName
		runner.allowAnyOS runner.allowSidecarInjection runner.allowEviction`) {
		absent = append(absent, "--set="+value+"=null")
	}
	if diff := cmp.Diff(controllerPod(t, render(t)), controllerPod(t, render(t, absent...))); diff != "" {
		t.Error(diff)
	}
}

// A checkout's chart has no catalog, so whoever installs it applies that apart, and names the controller's image.
func TestHelmUpgradesFromTheChartOfACheckout(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	c, example := newCluster(t, toolbox.Helm4), manual.Examples(t, 1)[0]
	testenv.AddTektonCRDs(t, must(clientcmd.BuildConfigFromFlags("", c.kubeconfig)))
	c.check(c.install("--set=policy.defaultServiceAccount=tenant"))
	objects := must(catalog.Objects(os.DirFS(".."), "registry.invalid/helmrun-steps:old"))
	pipeline := objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "Pipeline" && o.GetName() == names.ReleasePipeline
	})]
	pipeline.SetNamespace(names.Namespace)
	c.check(
		c.Apply(
			t.Context(),
			client.ApplyConfigurationFromUnstructured(pipeline),
			client.FieldOwner(names.InstallFieldManager),
		),
	)

	next := packaged(t, "1.2.3")
	_, err := helm(
		t,
		c.helm,
		c.kubeconfig,
		"upgrade",
		"helmrun",
		next,
		"--reuse-values",
		"--take-ownership",
		"--force-conflicts",
		"--set=registry=registry.invalid",
	)
	if err == nil || !strings.Contains(err.Error(), "--set controller.image=") {
		t.Errorf("want a refusal to run the old controller with the new steps, got %v", err)
	}
	sh := manual.Shell{T: t, Env: []string{"KUBECONFIG=" + c.kubeconfig, "HOME=" + t.TempDir()}, StandIns: []string{
		"helm upgrade",
		testenv.Program(t, c.helm) + " upgrade",
		"oci://registry.example.com/team/charts/helmrun",
		next + " --set=registry=registry.invalid",
	}}
	sh.Run(example)

	var deployment appsv1.Deployment
	var policy corev1.ConfigMap
	c.check(errors.Join(
		c.Get(t.Context(), client.ObjectKey{Namespace: names.Namespace, Name: "helmrun-controller"}, &deployment),
		c.Get(t.Context(), client.ObjectKey{Namespace: names.Namespace, Name: names.PolicyConfigMap}, &policy),
		c.Get(t.Context(), client.ObjectKeyFromObject(pipeline), pipeline),
	))
	image := deployment.Spec.Template.Spec.Containers[0].Image
	if image != "registry.invalid/helmrun-controller:1.2.3" {
		t.Errorf("the controller's image is %s", image)
	}
	spec := fmt.Sprint(pipeline.Object["spec"])
	if !strings.Contains(spec, "helmrun-steps:1.2.3") || strings.Contains(spec, "helmrun-steps:old") {
		t.Errorf("the Pipeline lacks the new image: %s", spec)
	}
	// The outgoing controller and its runs still read the policy, and refuse a field that they don't know.
	if text := policy.Data["policy.yaml"]; !strings.Contains(text, "defaultServiceAccount: tenant") ||
		strings.Contains(text, "mirrors") {
		t.Errorf("the policy is not as it was:\n%s", text)
	}
}
