package deploy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The settings that a run's pod has by default, as podSettings prints them.
const (
	linuxNode    = "kubernetes.io/os=linux"
	noIstio      = "sidecar.istio.io/inject=false"
	noLinkerd    = "linkerd.io/inject=disabled"
	noAutoscaler = "cluster-autoscaler.kubernetes.io/safe-to-evict=false"
	noKarpenter  = "karpenter.sh/do-not-disrupt=true"
)

// podSettings returns those of the default settings that are among a pod's labels, annotations or nodeSelector.
func podSettings(fields ...map[string]string) []string {
	return slices.DeleteFunc([]string{linuxNode, noIstio, noLinkerd, noAutoscaler, noKarpenter}, func(s string) bool {
		key, value, _ := strings.Cut(s, "=")
		return !slices.ContainsFunc(fields, func(field map[string]string) bool { return field[key] == value })
	})
}

func TestValuesUndoEachDefaultOfARunsPods(t *testing.T) {
	t.Parallel()
	dir := packaged(t, "1.0.0")
	for value, want := range map[string][]string{
		"nodeSelector.pool=ci":       {linuxNode, noIstio, noLinkerd, noAutoscaler, noKarpenter},
		"allowAnyOS=true":            {noIstio, noLinkerd, noAutoscaler, noKarpenter},
		"allowSidecarInjection=true": {linuxNode, noAutoscaler, noKarpenter},
		"allowEviction=true":         {linuxNode, noIstio, noLinkerd},
	} {
		expect := func(what string, want, got []string) {
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("with runner.%s, %s (-want +got):\n%s", value, what, diff)
			}
		}
		objects := renderChart(t, dir, "--set=registry=registry.invalid,engines={tekton,argo},runner."+value)
		place := runPlacement(controllerPod(t, objects).Spec)
		got := podSettings(place.PodNodeSelector(), place.PodLabels(), place.PodAnnotations())
		expect("the controller's runs", want, got)

		checked := map[string]bool{}
		for key, fields := range objects {
			object := unstructured.Unstructured{Object: fields}
			if kind := object.GetKind(); kind == "Task" || kind == "Pipeline" {
				// Neither can choose its node.
				wantHere := slices.DeleteFunc(slices.Clone(want), func(s string) bool { return s == linuxNode })
				expect(key, wantHere, podSettings(object.GetLabels(), object.GetAnnotations()))
				checked[kind] = true
			}
			templates, _, _ := unstructured.NestedSlice(fields, "spec", "templates")
			for _, template := range templates {
				pod := unstructured.Unstructured{Object: template.(map[string]any)}
				if pod.Object["containerSet"] == nil {
					continue
				}
				selector := map[string]string{}
				patch := fmt.Sprint(pod.Object["podSpecPatch"])
				if strings.HasPrefix(patch, "nodeSelector: {kubernetes.io/os: linux}\n") {
					selector["kubernetes.io/os"] = "linux"
				}
				expect(key, want, podSettings(selector, pod.GetLabels(), pod.GetAnnotations()))
				checked[object.GetKind()] = true
			}
		}
		if len(checked) != 3 {
			t.Errorf("the chart has only %v", checked)
		}
	}
}

func TestPodsAreLabelledForAzuresWebhookOnlyWithAnAzureIdentity(t *testing.T) {
	t.Parallel()
	const use = "azure.workload.identity/use"
	dir := packaged(t, "1.0.0")
	for owner, want := range map[string][2]string{"controller": {"true", ""}, "runner": {"", "true"}} {
		annotation := owner + `.serviceAccountAnnotations.azure\.workload\.identity/client-id=some-id`
		pod := controllerPod(t, renderChart(t, dir, "--set=registry=registry.invalid,"+annotation))
		place := runPlacement(pod.Spec)
		if got := [2]string{pod.Labels[use], place.PodLabels()[use]}; got != want {
			t.Errorf("with an identity for the %s, the controller and the runs have the labels %q", owner, got)
		}
	}
}
