package preview

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/redact"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// object is one that a release makes.
type object struct {
	*unstructured.Unstructured
	// template is the file that made it. It is empty for a CRD from a chart's crds/ folder.
	template string
	hook     bool
}

func plain(objects []object) []*unstructured.Unstructured {
	all := make([]*unstructured.Unstructured, len(objects))
	for i, o := range objects {
		all[i] = o.Unstructured
	}
	return all
}

// pair returns the content of each object's counterpart in another render, or nil. Names may differ, so it goes by place.
func pair(objects, others []object) []map[string]any {
	type place struct{ template, kind string }
	queues := map[place][]map[string]any{}
	for _, o := range others {
		at := place{o.template, o.GetKind()}
		queues[at] = append(queues[at], o.Object)
	}
	counterparts := make([]map[string]any, len(objects))
	for i, o := range objects {
		if at := (place{o.template, o.GetKind()}); len(queues[at]) > 0 {
			counterparts[i], queues[at] = queues[at][0], queues[at][1:]
		}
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
