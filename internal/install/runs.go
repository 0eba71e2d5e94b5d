package install

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
)

// awaitRuns lets the runs that are under way end, since one that loses its account leaves a release half upgraded.
// Those of the local engine, and deletions, count only while there is a controller to end them.
func (r removal) awaitRuns(ctx context.Context, local bool) error {
	if r.Force {
		return nil
	}
	return r.await(ctx, r.Timeout, func() (string, error) {
		live, err := r.liveRuns(ctx, local)
		if len(live) > 0 {
			return "work is under way: " + Some(live), nil
		}
		return "", err
	})
}

func (r removal) liveRuns(ctx context.Context, local bool) ([]string, error) {
	var live []string
	for _, engine := range r.Engines {
		runs, err := r.List(ctx, engine.Run, client.InNamespace(r.Namespace))
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			text := func(path ...string) string {
				value, _, _ := unstructured.NestedString(run.Object, path...)
				return value
			}
			// Tekton's field, then Argo's.
			account := cmp.Or(text("spec", "taskRunTemplate", "serviceAccountName"), text("spec", "serviceAccountName"))
			if account == names.RunnerAccount &&
				cmp.Or(text("status", "completionTime"), text("status", "finishedAt")) == "" {
				live = append(live, run.GetKind()+" "+run.GetName())
			}
		}
	}
	if !local {
		return live, nil
	} else if err := r.listReleases(ctx); err != nil {
		return nil, err
	}
	for i := range r.Releases {
		hr := &r.Releases[i]
		if r.Own.Scope.Has(hr) && status.LastRun(hr).Phase.Open() {
			live = append(live, "a run of HelmRelease "+hr.Namespace+"/"+hr.Name)
		} else if hr.DeletionTimestamp != nil && r.Own.Scope.Has(hr) &&
			slices.Contains(hr.Finalizers, names.Finalizer) {
			live = append(live, "the deletion of HelmRelease "+hr.Namespace+"/"+hr.Name)
		}
	}
	sets, err := r.List(ctx, setKind)
	for _, set := range sets {
		if set.GetDeletionTimestamp() != nil && r.Own.Scope.Has(&set) &&
			slices.Contains(set.GetFinalizers(), v1alpha1.Finalizer) {
			live = append(live, "the deletion of HelmReleaseSet "+set.GetNamespace()+"/"+set.GetName())
		}
	}
	return live, err
}

// warnOfInterruptions names the releases whose run did not end well while the controller was being stopped.
func (r removal) warnOfInterruptions(began time.Time) {
	for i := range r.Releases {
		hr := &r.Releases[i]
		run := status.LastRun(hr)
		cut := run.Phase.Open() || run.Phase != v1alpha1.RunSucceeded && !run.Since.Before(began.Truncate(time.Second))
		if r.Own != nil && r.Own.Scope.Has(hr) && cut {
			r.log.Warnf("a run may have been cut short. See: helmrun logs %s -n %s", hr.Name, hr.Namespace)
		}
	}
}
