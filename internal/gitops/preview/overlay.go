package preview

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/diff"
)

// asInCluster returns the recorded objects that the cluster still has, each with the cluster's values in the recorded
// fields. Fields that the server or others have added are left out, as an upgrade leaves them alone.
// Hooks come and go, and stay as recorded.
// applied has the same objects, each beside its record.
func asInCluster(
	ctx context.Context, cluster *kube.Cluster, recorded []object, namespace string,
) (present []object, applied []diff.Applied, err error) {
	for _, o := range recorded {
		foldSecret(o.Unstructured)
		record := o.DeepCopy()
		if o.hook == nil && o.GetName() != "" {
			live := &unstructured.Unstructured{}
			live.SetGroupVersionKind(o.GroupVersionKind())
			key := client.ObjectKey{Namespace: cmp.Or(o.GetNamespace(), namespace), Name: o.GetName()}
			switch err := cluster.Client.Get(ctx, key, live); {
			case kube.Missing(err):
				continue
			case err != nil:
				return nil, nil, fmt.Errorf("reading %s %s: %w", o.GetKind(), key, err)
			}
			foldSecret(live)
			// The server decides these.
			live.SetNamespace(o.GetNamespace())
			live.Object["status"] = o.Object["status"]
			overlay(o.Object, live.Object, o.GetKind() == secretKind || o.GetKind() == "ConfigMap")
		}
		present, applied = append(present, o), append(applied, diff.Applied{Recorded: record, Live: o.Unstructured})
	}
	return present, applied, nil
}

// overlay returns the live value where it means something else than the recorded one. nil means that it is gone.
// With literal, the server is known to keep text as it is given.
func overlay(recorded, live any, literal bool) any {
	switch recorded := recorded.(type) {
	case nil:
		return nil
	case map[string]any:
		entries, _ := live.(map[string]any)
		for key, value := range recorded {
			recorded[key] = overlay(value, entries[key], literal || key == "labels" || key == "annotations")
		}
		return recorded
	case []any:
		items, _ := live.([]any)
		return overlayList(recorded, items, literal)
	}
	// The server drops empty values, or gives them a default.
	if reflect.ValueOf(recorded).IsZero() && (live == nil || recorded == "" && !literal) ||
		!literal && respelt(recorded, live) {
		return recorded
	}
	return live
}

func overlayList(recorded, live []any, literal bool) []any {
	oldNames, liveNames := namesOf(recorded), namesOf(live)
	switch {
	case oldNames != nil && (liveNames != nil || len(live) == 0):
		kept := []any{}
		for i, name := range oldNames {
			if at := slices.Index(liveNames, name); at >= 0 {
				kept = append(kept, overlay(recorded[i], live[at], literal))
			}
		}
		return kept
	case len(recorded) == 0:
		return recorded
	case len(recorded) != len(live):
		return live
	}
	for i, item := range recorded {
		recorded[i] = overlay(item, live[i], literal)
	}
	return recorded
}

// namesOf returns nil unless each item has a name of its own.
func namesOf(list []any) []string {
	var names []string
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || slices.Contains(names, name) {
			return nil
		}
		names = append(names, name)
	}
	return names
}

// respelt says whether live is how the server writes a recorded number, quantity or duration.
func respelt(recorded, live any) bool {
	written, stored := fmt.Sprint(recorded), fmt.Sprint(live)
	if written == stored {
		return true
	}
	if quantity, err := resource.ParseQuantity(written); err == nil {
		other, err := resource.ParseQuantity(stored)
		if err == nil && quantity.Cmp(other) == 0 {
			return true
		}
	}
	duration, err := time.ParseDuration(written)
	return err == nil && duration.String() == stored
}
