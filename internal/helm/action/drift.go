package action

import (
	"context"
	"errors"
	"slices"

	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// maxEarlier is how many earlier revisions are searched for orphans, where a history has no limit.
const maxEarlier = 10

// Drift compares the last revision's manifest with the cluster, whatever spec.driftDetection.mode is, and writes
// nothing. If only some objects can't be compared, the error names them, and the report still holds for the others.
func (r Release) Drift(ctx context.Context, history decide.History) (drift.Report, error) {
	return r.DriftOf(ctx, history, nil)
}

// DriftOf is Drift for only some objects, of the last revision or of earlier ones. Nil means all.
func (r Release) DriftOf(ctx context.Context, history decide.History, only map[kube.ID]bool) (drift.Report, error) {
	if !history.Installed() {
		return drift.NewReport(0), nil
	}
	last, err := r.lastRevision(ctx, history)
	last.Only = only
	if err == nil && !holdsAll(last.Objects, only) {
		last.Earlier, err = r.earlierObjects(ctx, history)
	}
	if err != nil {
		return drift.NewReport(last.Number), err
	}
	return last.Detect(ctx)
}

// holdsAll says whether only is a choice among the objects.
func holdsAll(objects []*unstructured.Unstructured, only map[kube.ID]bool) bool {
	held := kube.IDsOf(objects)
	for id := range only {
		if !held[id] {
			return false
		}
	}
	return only != nil
}

// CorrectDrift creates the last revision's missing objects and restores its modified fields. It makes no revision,
// runs no hook and deletes nothing. The report holds what it corrected, and the error names what it could not.
func (r Release) CorrectDrift(ctx context.Context, history decide.History) (drift.Report, error) {
	return r.CorrectDriftOf(ctx, history, nil)
}

// CorrectDriftOf is CorrectDrift for only some objects. Nil means all.
func (r Release) CorrectDriftOf(
	ctx context.Context, history decide.History, only map[kube.ID]bool,
) (drift.Report, error) {
	if !history.Installed() {
		return drift.NewReport(0), nil
	}
	last, err := r.lastRevision(ctx, history)
	if err != nil {
		return drift.NewReport(last.Number), err
	}
	last.Only = only
	return last.Correct(ctx)
}

func (r Release) lastRevision(ctx context.Context, history decide.History) (drift.Revision, error) {
	last := drift.Revision{
		Client: r.Cluster.Client,
		Owner:  r.Object,
		Number: history.Last().Number,
		Masker: redact.New(),
	}
	record, err := r.record(ctx, last.Number)
	if err != nil {
		return last, err
	}
	last.Release = client.ObjectKey{Namespace: record.Namespace, Name: record.Name}
	// The cluster may still hold an earlier revision's values, and someone else's revision says nothing of its own.
	last.Sensitive = decide.ReferencesSecret(r.Object) ||
		slices.ContainsFunc(history, func(revision decide.Revision) bool {
			return revision.Labels.SecretValues || revision.Labels.Lookups == decide.SecretsLookedUp
		})
	redactValues := r.Redact
	r.Redact = func(secrets ...string) {
		if last.Masker.Add(secrets...); redactValues != nil {
			redactValues(secrets...)
		}
	}
	last.Objects, err = r.objects(record)
	return last, err
}

func (r Release) earlierObjects(ctx context.Context, history decide.History) ([]*unstructured.Unstructured, error) {
	var earlier []*unstructured.Unstructured
	for _, revision := range history[1:min(len(history), 1+maxEarlier)] {
		var objects []*unstructured.Unstructured
		record, err := r.record(ctx, revision.Number)
		if err == nil {
			objects, err = r.objects(record)
		}
		// A damaged record must not keep the objects of the deployed one from being compared.
		if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) && !errors.Is(err, errDamaged) {
			return nil, err
		}
		for _, object := range objects {
			// Only its name and marks are needed, and a large manifest is not worth holding ten times.
			earlier = append(earlier, &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": object.GetAPIVersion(), "kind": object.GetKind(), "metadata": object.Object["metadata"],
			}})
		}
	}
	return earlier, nil
}
