package preview

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// object is one that a release makes.
type object struct {
	*unstructured.Unstructured
	// template is the file that made it. It is empty for a CRD from a chart's crds/ folder.
	template string
	// hook is nil unless the object is one.
	hook *render.Hook
}

func (o object) inCRDs() bool { return o.template == "" }

func plain(objects []object) []*unstructured.Unstructured {
	all := make([]*unstructured.Unstructured, len(objects))
	for i, o := range objects {
		all[i] = o.Unstructured
	}
	return all
}

// crdsOf returns the CRDs of crds/.
func crdsOf(objects []object) []*unstructured.Unstructured {
	return plain(slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return !o.inCRDs() }))
}

// sideOf returns what the templates made, as one side of a diff.
func (j *job) sideOf(objects []object) diff.Side {
	var side diff.Side
	for _, o := range objects {
		if o.hook != nil {
			hook := diff.Hook{Unstructured: o.Unstructured, Weight: o.hook.Weight}
			hook.Events = action.EventsOfHook(j.hr, o.hook)
			side.Hooks = append(side.Hooks, hook)
		} else if !o.inCRDs() {
			side.Objects = append(side.Objects, o.Unstructured)
		}
	}
	return side
}

// pair returns the content of each object's counterpart in another render, or nil.
func pair(objects, others []object) []map[string]any {
	byTemplate := func(objects []object) map[string][]*unstructured.Unstructured {
		groups := map[string][]*unstructured.Unstructured{}
		for _, o := range objects {
			groups[o.template] = append(groups[o.template], o.Unstructured)
		}
		return groups
	}
	otherGroups, queues := byTemplate(others), map[string][]map[string]any{}
	for template, group := range byTemplate(objects) {
		queues[template] = diff.Counterparts(group, otherGroups[template])
	}
	counterparts := make([]map[string]any, len(objects))
	for i, o := range objects {
		counterparts[i], queues[o.template] = queues[o.template][0], queues[o.template][1:]
	}
	return counterparts
}

// wipeSecret keeps a Secret's keys. The mask is not base64, so that nobody applies a wiped Secret by mistake.
func wipeSecret(o *unstructured.Unstructured) {
	if o.GetKind() != secretKind {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		entries, isMap := o.Object[field].(map[string]any)
		for key := range entries {
			entries[key] = redact.Mask
		}
		if !isMap && o.Object[field] != nil {
			o.Object[field] = redact.Mask
		}
	}
	path := []string{"metadata", "annotations", lastApplied}
	if _, found, _ := unstructured.NestedFieldNoCopy(o.Object, path...); found {
		_ = unstructured.SetNestedField(o.Object, redact.Mask, path...) // The path is there.
	}
}

// foldSecret leaves a Secret's values decoded in data, however they were written, so that they compare by meaning.
func foldSecret(o *unstructured.Unstructured) {
	encoded, _ := o.Object["data"].(map[string]any)
	written, _ := o.Object["stringData"].(map[string]any)
	if o.GetKind() != secretKind || len(encoded)+len(written) == 0 {
		return
	}
	data := map[string]any{}
	for key, value := range encoded {
		text, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			value = string(decoded)
		}
		data[key] = value
	}
	maps.Copy(data, written)
	o.Object["data"] = data
	delete(o.Object, "stringData")
}

func sortedKeys(entries map[string]any) []string { return slices.Sorted(maps.Keys(entries)) }
