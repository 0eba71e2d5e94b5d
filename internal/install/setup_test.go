package install

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/install/ownchart"
)

func deploymentOf(image string, args ...string) []appsv1.Deployment {
	var d appsv1.Deployment
	d.Namespace, d.Spec.Template.Spec.Containers = "theirs", []corev1.Container{
		{Image: "proxy"},
		{Image: image, Args: args},
	}
	return []appsv1.Deployment{d}
}

func TestChooseEngines(t *testing.T) {
	here, hindered, old := Engine{
		Present: true,
	}, Engine{
		Present:  true,
		Obstacle: "it is broken",
	}, Engine{
		Present:  true,
		Obstacle: "it is old",
		outdated: true,
	}
	for _, test := range []struct {
		tekton, argo Engine
		wanted, want string
	}{
		{want: "[local]"},
		{tekton: here, want: "[tekton local]"},
		{argo: here, want: "[argo local]"},
		{tekton: here, argo: here, want: "[tekton argo local]"},
		{tekton: hindered, argo: here, want: "[argo local]"},
		{tekton: hindered, wanted: "tekton", want: "[tekton]"},
		{tekton: here, argo: here, wanted: "local tekton local", want: "[local tekton]"},
		{wanted: "tekton local", want: "[local]"},
		{argo: here, wanted: "tekton argo", want: "[argo]"},
		{wanted: "tekton", want: "the only engine is tekton"},
		{tekton: old, wanted: "tekton local", want: "it is old"},
		{tekton: here, wanted: "argo local", want: "the engines include argo, but the cluster has no"},
		{wanted: "jenkins", want: `there is no engine "jenkins"`},
	} {
		test.tekton.Name, test.argo.Name = "tekton", "argo"
		engines, _, err := (&ClusterState{Engines: []Engine{test.tekton, test.argo}}).chooseEngines(
			strings.Fields(test.wanted),
		)
		if got := fmt.Sprint(engines, err); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestFluxIsToldByItsImage(t *testing.T) {
	for _, test := range []struct{ image, args, want string }{
		{"registry.example.com/fluxcd/helm-controller:v1.6.5", "--watch-all-namespaces", "every HelmRelease"},
		{"registry.example.com/fluxcd-helm-controller@sha256:00", "--watch-all-namespaces=false",
			"every HelmRelease in namespace theirs"},
		{"helm-controller", "--watch-label-selector=a --watch-label-selector !b",
			`every HelmRelease that matches "!b"`},
		{"registry.example.com/rancher/helm-controller:v1", "", ""},
		{"registry.example.com/helm-controller/exporter:v1", "", ""},
	} {
		got := ""
		for _, found := range controllersIn(deploymentOf(test.image, strings.Fields(test.args)...)) {
			got += found.Scope.String()
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestArgoMustWatchHelmrunsNamespace(t *testing.T) {
	for args, hindered := range map[string]bool{
		"": false, "--namespaced": true, "--namespaced=false": false,
		"--namespaced --managed-namespace ours": false, "--namespaced --managed-namespace=other": true,
	} {
		var argo Engine
		argo.examineArgo(
			deploymentOf(
				"registry.example.com:5000/argo/workflow-controller:v4.0.5@sha256:00",
				strings.Fields(args)...),
			"ours",
		)
		if (argo.Obstacle != "") != hindered || argo.Version != "v4.0.5" {
			t.Errorf("%q: got version %q and obstacle %q", args, argo.Version, argo.Obstacle)
		}
	}
}

func TestWhichFinalizersStay(t *testing.T) {
	const (
		all        = "[finalizers.fluxcd.io helmrun.dev/own nothelmrun.dev/theirs]"
		fluxs      = "[finalizers.fluxcd.io nothelmrun.dev/theirs]"
		theirs     = "[nothelmrun.dev/theirs]"
		weWrote    = "{manager: helmrun, subresource: status, time: '2026-01-02T00:00:00Z'}"
		fluxBefore = "{manager: helm-controller, subresource: status, time: '2026-01-01T00:00:00Z'}"
		fluxAfter  = "{manager: helm-controller, subresource: status, time: '2026-01-03T00:00:00Z'}"
	)
	everything, elsewhere := Scope{}, Scope{Namespace: "elsewhere"}
	for name, test := range map[string]struct {
		own           *Controller
		others        []Controller
		set           bool
		writers, want string
	}{
		"ours":              {own: &Controller{}, want: theirs},
		"outside our scope": {own: &Controller{Scope: elsewhere}, want: fluxs},
		"Flux serves it too": {own: &Controller{}, others: []Controller{{Flux: true, Scope: everything}},
			want: fluxs},
		"Flux serves others": {own: &Controller{}, others: []Controller{{Flux: true, Scope: elsewhere}},
			want: theirs},
		"another helmrun serves it":   {own: &Controller{}, others: []Controller{{Scope: everything}}, want: all},
		"no controller, never served": {want: fluxs},
		"no controller, we were last": {writers: fluxBefore + ", " + weWrote, want: theirs},
		"no controller, moved back":   {writers: fluxAfter + ", " + weWrote, want: fluxs},
		"no controller, only suspended": {writers: fluxBefore + ", {manager: helmrun, time: '2026-01-02T00:00:00Z'}",
			want: fluxs},
		"a set": {own: &Controller{}, set: true, want: fluxs},
	} {
		var object client.Object = &helmv2.HelmRelease{}
		if test.set {
			object = &unstructured.Unstructured{}
		}
		text := "{kind: K, metadata: {namespace: shop, finalizers: " + strings.ReplaceAll(
			all,
			" ",
			", ",
		) + ", managedFields: [" + test.writers + "]}}"
		if err := yaml.Unmarshal([]byte(text), object); err != nil {
			t.Fatal(err)
		}
		r := removal{work: work{ClusterState: &ClusterState{Own: test.own, Others: test.others}}}
		if got := fmt.Sprint(r.remaining(object)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAChartOfTheSameVersionMayDiffer(t *testing.T) {
	other, err := loadChart(ownchart.Release{Registry: "registry.example.com"})
	if err != nil {
		t.Fatal(err)
	}
	same, _ := isOurChart(other)
	other.Templates[0].Data = []byte("edited")
	if still, _ := isOurChart(other); !same || still {
		t.Errorf("it is ours: %t, and after an edit: %t", same, still)
	}
}
