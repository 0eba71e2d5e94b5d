package tekton

import (
	"errors"
	"testing"
	"time"

	"github.com/tektoncd/pipeline/pkg/apis/pipeline"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTheWaitForSidecarsIsSkippedOnlyAfterAPodWithNone(t *testing.T) {
	e := engineWithPipelines(t)
	const release, rollback = names.ReleasePipeline, names.RollbackPipeline
	plain, meshed := []string{"step-fetch", "step-status"}, []string{"step-compact", "proxy"}
	for _, run := range []struct {
		name, pipeline string
		// podOf has got a pod with these containers before the run is submitted, if it is set.
		podOf      string
		containers []string
		// later is how much time has passed since the last run.
		later          time.Duration
		injects, skips bool
	}{
		{name: "first", pipeline: release},
		{name: "after-a-pod", pipeline: release, podOf: "first", containers: plain, later: time.Hour, skips: true},
		{name: "in-a-burst", pipeline: release, skips: true},
		{name: "with-injection-allowed", pipeline: release, injects: true},
		{name: "first-rollback", pipeline: rollback},
		{name: "long-after-no-pod", pipeline: release, later: podPatience},
		{name: "first-in-a-mesh", pipeline: release, podOf: "long-after-no-pod", containers: plain, skips: true},
		{name: "before-its-pod", pipeline: release, skips: true},
		{name: "after-its-pod", pipeline: release, podOf: "first-in-a-mesh", containers: meshed},
		{name: "next-rollback", pipeline: rollback, podOf: "first-rollback", containers: plain, skips: true},
		{name: "in-a-burst-in-a-mesh", pipeline: release},
		{name: "of-a-team", pipeline: "team"},
		{name: "of-a-team-again", pipeline: "team", podOf: "of-a-team", containers: plain},
		{name: "with-its-own-sidecar", pipeline: names.UninstallPipeline},
		{name: "with-it-again", pipeline: names.UninstallPipeline, podOf: "with-its-own-sidecar", containers: plain},
	} {
		if run.podOf != "" {
			addPod(t, e, run.podOf, run.containers)
		}
		if last, found := e.sidecars.findings[run.pipeline]; found {
			last.submitted = last.submitted.Add(-run.later)
			e.sidecars.findings[run.pipeline] = last
		}
		var created tektonv1.PipelineRun
		if err := errors.Join(
			e.Submit(t.Context(), engine.Request{
				Name: run.name, Release: types.NamespacedName{Namespace: "apps", Name: "web"}, Pipeline: run.pipeline,
				Placement: engine.Placement{AllowSidecarInjection: run.injects},
			}),
			e.Client.Get(t.Context(), client.ObjectKey{Namespace: e.Namespace, Name: run.name}, &created),
		); err != nil {
			t.Fatal(err)
		}
		if skips := created.Annotations[readyAnnotation] != ""; skips != run.skips {
			t.Errorf("%s: skipping the wait is %t", run.name, skips)
		}
	}
}

// engineWithPipelines has a team's copy of a Pipeline too, and a sidecar has been added to the one that uninstalls.
func engineWithPipelines(t *testing.T) *Engine {
	t.Helper()
	config := testenv.Shared(t).Config
	testenv.AddTektonCRDs(t, config)
	cluster, err := kube.New(config)
	if err != nil {
		t.Fatal(err)
	}
	e, err := New(cluster, testenv.Namespace(t, config), func(types.NamespacedName) {})
	if err != nil {
		t.Fatal(err)
	}
	copied, changed := shipped(t, names.ReleasePipeline), shipped(t, names.UninstallPipeline)
	copied.Name = "team"
	taskOf(&changed.Spec).Sidecars = []tektonv1.Sidecar{{Name: "proxy", Image: "any"}}
	for _, p := range []*tektonv1.Pipeline{
		shipped(t, names.ReleasePipeline), shipped(t, names.RollbackPipeline), copied, changed,
	} {
		p.Namespace = e.Namespace
		if err := e.Client.Create(t.Context(), p); err != nil {
			t.Fatal(err)
		}
	}
	return e
}

func addPod(t *testing.T, e *Engine, run string, containers []string) {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: e.Namespace, Name: run, Labels: map[string]string{pipeline.PipelineRunLabelKey: run},
	}}
	for _, name := range containers {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name, Image: "any"})
	}
	if err := e.Client.Create(t.Context(), pod); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, time.Minute, func() error {
		if e.sidecars.podOf(t.Context(), run) == nil {
			return errors.New("the API server's cache lacks the pod")
		}
		return nil
	})
}
