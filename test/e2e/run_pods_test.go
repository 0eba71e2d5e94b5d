package e2e

import (
	"testing"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// expectPod checks the TaskRun and the pod of one of a run's tasks, and returns the pod's nodeSelector.
func (p pipelineRun) expectPod(task, timeout string) any {
	p.T.Helper()
	taskRun := "tekton.dev/v1/TaskRun/" + p.name + "-" + task
	p.Equal("the timeout of "+taskRun, p.Field(taskRun, "spec", "timeout"), timeout)
	podName, _ := p.Field(taskRun, "status", "podName").(string)
	pod := "v1/Pod/" + podName
	p.Equal("the label for Istio", p.Field(pod, "metadata", "labels", "sidecar.istio.io/inject"), "false")
	for key, want := range map[string]string{
		"linkerd.io/inject": "disabled",
		"cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
		"karpenter.sh/do-not-disrupt":                    "true",
	} {
		p.Equal(key, p.Field(pod, "metadata", "annotations", key), want)
	}
	return p.Field(pod, "spec", "nodeSelector")
}

func TestARunsPodHasTimeAndIsLeftAlone(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		const linux = "map[kubernetes.io/os:linux]"
		r.Create("web", "timeout: 2h")
		run := lastRun(r, r.AwaitRevision("web", 1))
		run.expect(true)
		r.Equal("nodeSelector", run.expectPod("release", "2400h0m0s"), linux)

		// A run that is started by hand gets all but its node from the catalog.
		run = byHand(r, "again", names.ReleasePipeline, "web")
		run.expect(true)
		run.expectPod("release", "0s")

		run.Apply(`{apiVersion: tekton.dev/v1, kind: Pipeline, metadata: {name: ` + r.Namespace + `}, spec: {
  params: [{name: helmrelease}, {name: source-revision, default: ""}],
  tasks: [{name: own, taskRef: {name: helm-release}, params: [{name: helmrelease, value: $(params.helmrelease)}]}]}}`)
		defer run.Remove("tekton.dev/v1/Pipeline/" + r.Namespace)
		r.CreateWith("team", "annotations: {helmrun.dev/pipeline: "+r.Namespace+"}", "timeout: 2h")
		run = lastRun(r, r.AwaitRevision("team", 1))
		r.Equal("nodeSelector in a team's Pipeline", run.expectPod("own", "2400h0m0s"), linux)
	})
}

func TestARunAfterOneWithNoSidecarDoesNotWaitForAny(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		r.Create("web")
		r.AwaitRevision("web", 1)
		r.Edit("web", "values: {message: second}")
		p := lastRun(r, r.AwaitRevision("web", 2))
		// Tekton's own mark is only on the pod.
		run := "tekton.dev/v1/TaskRun/" + p.pod().Labels["tekton.dev/taskRun"]
		r.Equal("the TaskRun's mark", p.Field(run, "metadata", "annotations", "tekton.dev/ready"), "READY")
	})
}
