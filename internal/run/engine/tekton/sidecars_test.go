package tekton

import (
	"errors"
	"testing"
	"time"

	"github.com/tektoncd/pipeline/pkg/apis/pipeline"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTheWaitForSidecarsIsSkippedOnlyAfterAPodWithNone(t *testing.T) {
	config := testenv.Shared(t).Config
	c, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := &sidecarFinder{pods: c, namespace: testenv.Namespace(t, config)}
	for _, run := range []struct {
		name string
		// containers are those of the pod that the run then gets, if it gets one.
		containers []string
		later      time.Duration
		want       bool
	}{
		{"first", []string{"step-fetch", "step-status"}, 0, false},
		{"after-a-plain-pod", nil, time.Hour, true},
		{"in-a-burst", nil, 0, true},
		{"long-after-a-run-with-no-pod", []string{"step-compact"}, findingLasts, false},
		{"first-in-a-mesh", []string{"step-compact", "proxy"}, 0, true},
		{"after-a-sidecar", nil, 0, false},
		{"in-a-burst-in-a-mesh", nil, 0, false},
	} {
		f.foundNone = f.foundNone.Add(-run.later)
		if got := f.expectsNone(t.Context(), run.name); got != run.want {
			t.Errorf("%s: got %t", run.name, got)
		}
		if run.containers == nil {
			continue
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: f.namespace, Name: run.name, Labels: map[string]string{pipeline.PipelineRunLabelKey: run.name},
		}}
		for _, name := range run.containers {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name, Image: "any"})
		}
		if err := c.Create(t.Context(), pod); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, time.Minute, func() error {
			if f.podOf(t.Context(), run.name) == nil {
				return errors.New("the API server's cache lacks the pod")
			}
			return nil
		})
	}
}
