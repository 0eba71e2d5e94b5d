package setup

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/status"
)

// awaitRuns lets the runs that are under way end, since one that loses its account leaves a release half upgraded.
// The local engine's count only while there is a controller to end them.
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
			if account == names.RunnerAccount && cmp.Or(text("status", "completionTime"), text("status", "finishedAt")) == "" {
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
		if run := status.LastRun(hr); r.Own.Scope.Has(hr) && run.Phase.Open() && run.Engine == names.LocalEngine {
			live = append(live, "run "+run.Name)
		}
	}
	return live, nil
}
