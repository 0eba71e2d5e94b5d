package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/drift"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
)

// maxTries bounds the search for a field that the server lets change.
const maxTries = 20

// driftTrial is how drift detection did on one release.
type driftTrial struct {
	objects, edited int
	// faults are drift where there is none, edits that were missed, and corrections that failed.
	faults []string
}

// tryDrift checks that a fresh release has no drift. Then it edits each of its objects, and checks that every edit is
// caught, and undone by a correction.
func tryDrift(
	ctx context.Context,
	cluster *kube.Cluster,
	hr *helmv2.HelmRelease,
	objects []object,
) (driftTrial, error) {
	trial := driftTrial{objects: len(objects)}
	helm := action.Release{Cluster: cluster, Object: hr, Target: releaseref.TargetOf(hr)}
	history, err := helm.History(ctx, cluster.Client, nil)
	if err != nil {
		return trial, err
	}
	if err := trial.expectNone(ctx, cluster, hr, "straight after the install"); err != nil || trial.faults != nil {
		return trial, err
	}

	edits := map[drift.Ref]string{}
	for _, o := range objects {
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(o.GroupVersionKind())
		err := cluster.Client.Get(
			ctx, client.ObjectKey{Namespace: cmp.Or(o.GetNamespace(), helm.Target.Namespace), Name: o.GetName()}, live,
		)
		if err != nil {
			return trial, fmt.Errorf("reading %s: %w", o, err)
		}
		optedOut := helmv2.DriftDetectionMetadataKey
		if live.GetLabels()[optedOut]+live.GetAnnotations()[optedOut] != "" {
			continue
		}
		if field := edit(ctx, cluster.Client, o, live); field != "" {
			edits[drift.Ref{APIVersion: live.GetAPIVersion(), Kind: live.GetKind(), Namespace: live.GetNamespace(),
				Name: live.GetName()}] = field
		}
	}
	if trial.edited = len(edits); trial.edited == 0 && len(objects) > 0 {
		return trial, fmt.Errorf("none of its %d objects could be edited", len(objects))
	}
	report, err := helm.Drift(ctx, history)
	if err != nil {
		return trial, err
	}
	for ref, field := range edits {
		isModified := func(o drift.Object) bool { return o.Ref == ref && o.State == drift.Modified }
		if !slices.ContainsFunc(report.Objects, isModified) {
			trial.faults = append(trial.faults, fmt.Sprintf("an edit to %s of %s was missed", field, ref))
		}
	}
	slices.Sort(trial.faults)
	if _, err := helm.CorrectDrift(ctx, history); err != nil {
		trial.faults = append(trial.faults, err.Error())
	}
	err = trial.expectNone(ctx, cluster, hr, "after a correction")
	return trial, err
}

// expectNone notes any drift as a fault.
func (t *driftTrial) expectNone(ctx context.Context, cluster *kube.Cluster, hr *helmv2.HelmRelease, when string) error {
	helm := action.Release{Cluster: cluster, Object: hr, Target: releaseref.TargetOf(hr)}
	history, err := helm.History(ctx, cluster.Client, nil)
	if err != nil {
		return err
	}
	report, err := helm.Drift(ctx, history)
	for _, o := range report.Objects {
		t.faults = append(t.faults, when+", "+o.String())
	}
	return err
}

// replacement is a JSON patch's operation.
type replacement struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// edit changes one field that the chart sets, and returns its pointer, or nothing if the server allows no edit.
// It takes an image if there is one, and a label only as the last resort.
func edit(ctx context.Context, cluster client.Client, o object, live *unstructured.Unstructured) string {
	body := maps.Clone(o.Object)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(body, key)
	}
	candidates := replacements("", body, live.Object)
	rank := func(r replacement) int { return strings.Count(r.Path+"$", "/image$") }
	slices.SortStableFunc(candidates, func(a, b replacement) int { return rank(b) - rank(a) })
	label := replacement{"replace", "/metadata/labels/app.kubernetes.io~1managed-by", "edited"}
	for _, candidate := range append(candidates[:min(len(candidates), maxTries)], label) {
		patch, _ := json.Marshal([]replacement{candidate})
		edited := live.DeepCopy()
		patchErr := cluster.Patch(ctx, edited, client.RawPatch(types.JSONPatchType, patch), client.FieldOwner("corpus"))
		if patchErr == nil && edited.GetResourceVersion() != live.GetResourceVersion() {
			return candidate.Path
		}
	}
	return ""
}

var escape = strings.NewReplacer("~", "~0", "/", "~1")

// replacements returns another value for each text and number that the chart states and the live object has.
func replacements(pointer string, stated, live any) []replacement {
	var found []replacement
	switch stated := stated.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(stated)) {
			// An autoscaler may have the one, and an injector the other.
			if key != "replicas" && key != "caBundle" {
				found = append(found, replacements(pointer+"/"+escape.Replace(key), stated[key], fields[key])...)
			}
		}
	case []any:
		items, _ := live.([]any)
		for i := range min(len(stated), len(items)) {
			found = append(found, replacements(pointer+"/"+strconv.Itoa(i), stated[i], items[i])...)
		}
	default:
		if text, ok := live.(string); ok && reflect.DeepEqual(stated, live) {
			// Four letters in front keep base64 valid.
			found = append(found, replacement{"replace", pointer, "edit" + text})
		} else if number, ok := live.(int64); ok && stated != nil {
			found = append(found, replacement{"replace", pointer, number + 1})
		}
	}
	return found
}

// addTo puts the trial into a chart's outcome.
func (t driftTrial) addTo(result outcome) outcome {
	if len(t.faults) == 0 {
		result.details = append(
			result.details,
			fmt.Sprintf("upgraded; no drift; edits caught and undone: %d, in %d objects", t.edited, t.objects),
		)
	} else if result.details = append(result.details, t.faults...); result.verdict != mismatch {
		result.verdict = wrongDrift
	}
	return result
}
