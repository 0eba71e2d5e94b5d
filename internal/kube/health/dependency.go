package health

import (
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
)

var helmReleaseKind = helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind).GroupKind()

// OfDependency judges an object that a release waits for, by nothing but the object itself. It is kstatus, except
// where that takes for Current what nobody would build on: a Job that still runs, a Pod that has failed, and a
// HelmRelease that was suspended before it was installed.
func OfDependency(object *unstructured.Unstructured) State {
	ref := kube.RefOf(object)
	kind := ref.ID().GroupKind
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	_, isReady := condition(object, fluxmeta.ReadyCondition)
	v := byKstatus(object)
	switch {
	case kind == jobKind:
		v = judgeJob(object, true)
	case kind == podKind && phase == "Failed":
		v = verdict{status.FailedStatus, "failed"}
	case kind == helmReleaseKind && v == ready && !isReady:
		v = verdict{status.InProgressStatus, "is not ready"}
	}
	return v.of(ref)
}
