package drift_test

import "testing"

const (
	autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {minReplicas: 2, maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web} } }`
	scaled = "Deployment web is modified: spec.replicas (by editor)"
)

func TestAHorizontalPodAutoscalerChoosesReplicasInItsRange(t *testing.T) {
	r := newRig(t)
	r.deploy("", deployment("replicas: 2,", "", ""))
	r.edit("editor", web, "spec: {replicas: 4}")
	r.wantDrift(scaled)
	r.Apply(autoscaler)
	r.wantDrift()
	r.edit("editor", web, newImage)
	r.wantCorrected(imageEdit)
	r.wantIn(web, `"replicas":4`)

	// Its range has just been narrowed.
	r.edit("kube-controller-manager", web, "spec: {replicas: 9}")
	r.wantDrift()
	r.edit("editor", web, "spec: {replicas: 0}")
	r.wantCorrected(scaled)
}

func TestKEDAMayScaleToZero(t *testing.T) {
	r := newRig(t)
	r.define("keda.sh", "ScaledObject", anyFields)
	r.deploy("", deployment("replicas: 2,", "", ""))
	r.edit("editor", web, "spec: {replicas: 0}")
	r.Apply(
		`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: a}, ` +
			`spec: {scaleTargetRef: {name: web, kind: StatefulSet}}}`,
	)
	r.wantDrift(scaled)
	r.Apply(
		`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: b}, spec: {scaleTargetRef: {name: web}}}`,
	)
	r.wantDrift()
}

func TestWithoutTheRightToListAutoscalers(t *testing.T) {
	r := newRig(t)
	r.deploy("", deployment("replicas: 2,", "", ""), autoscaler)
	r.restrict(`{apiGroups: [apps, autoscaling], resources: ["*"], verbs: [get, patch]}`)
	r.edit("editor", web, "spec: {replicas: 4}")
	r.wantDrift()
	r.edit("kube-controller-manager", web, "spec: {replicas: 8}")
	r.wantDrift()

	r.edit("editor", web, "spec: {replicas: 9}")
	r.edit("editor", web, newImage)
	report, err := r.detect()
	r.wantError(
		err,
		"Deployment $NS/web can't be checked for drift: its replicas differ",
		`cannot list resource "horizontalpodautoscalers"`,
		"ignore /spec/replicas",
	)
	r.wantSummary(report, imageEdit)
	_, err = r.correct()
	r.Must(err)
	r.wantIn(web, `"replicas":9`, `"image":"app"`)
}
