package postrender

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube/manifest"
)

// placeAnnotation follows an object through renames. Kustomize keeps annotations with this prefix even when a JSON
// patch replaces them all.
const placeAnnotation = "internal.config.kubernetes.io/helmrun-place"

// maxExactInteger is the largest integer that survives kustomize's use of float64.
const maxExactInteger = 1 << 53

// kustomizeInput is a set of objects made ready for kustomize.
// Values that it would alter by itself travel as stand-ins.
type kustomizeInput struct {
	objects  []*unstructured.Unstructured
	text     []byte
	prefix   string
	standIns map[string]any
}

func pack(objects []*unstructured.Unstructured) (*kustomizeInput, error) {
	p := &kustomizeInput{objects: objects, prefix: "x" + strings.ToLower(rand.Text()), standIns: map[string]any{}}
	var text bytes.Buffer
	for i, original := range objects {
		object := original.DeepCopy()
		replaceScalars(object.Object, p.escape)
		if err := setMetadata(object, "annotations", map[string]string{placeAnnotation: strconv.Itoa(i)}); err != nil {
			return nil, err
		}
		// The API server reads a null annotation as empty, and kustomize as "null".
		annotations := annotationsOf(object.Object)
		for key, value := range annotations {
			if value == nil {
				annotations[key] = ""
			}
		}
		if object.GetName() == "" { // It has a generateName, which kustomize doesn't accept.
			object.SetName(p.prefix)
		}
		if err := (manifest.Document{Content: object.Object}).Append(&text); err != nil {
			return nil, err
		}
	}
	p.text = text.Bytes()
	return p, nil
}

func (in *kustomizeInput) escape(value any) any {
	switch v := value.(type) {
	case int64:
		if -maxExactInteger <= v && v <= maxExactInteger {
			return value
		}
	case string:
		// Words like "on" are safe in kustomize, which reads YAML 1.2, and a patch may need to match them.
		if !manifest.NeedsQuotes(v) || !strings.ContainsFunc(v, func(r rune) bool { return r < ' ' || r > '~' }) {
			return value
		}
	default:
		return value
	}
	name := in.prefix + strconv.Itoa(len(in.standIns))
	in.standIns[name] = value
	return name
}

func (in *kustomizeInput) restore(value any) any {
	if name, ok := value.(string); ok {
		if original, ok := in.standIns[name]; ok {
			return original
		}
	}
	return value
}

// unpack returns what became of each of the input's objects: nil if it was deleted. Kustomize keeps their order.
func (in *kustomizeInput) unpack(built []map[string]any) []map[string]any {
	results := make([]map[string]any, len(in.objects))
	next := 0
	for i, content := range built {
		object := &unstructured.Unstructured{Object: content}
		if object.GetName() == in.prefix {
			object.SetName("")
		}
		annotations := annotationsOf(content)
		marked, _ := annotations[placeAnnotation].(string)
		place, err := strconv.Atoi(marked)
		last := len(results) - (len(built) - i) // Later objects need their places too.
		if err != nil || place < next || place > last {
			// A strategic merge replaced the annotations. It can't rename, so the name still tells.
			id := identityOf(object)
			candidates := in.objects[next : last+1]
			place = next + max(
				0,
				slices.IndexFunc(candidates, func(o *unstructured.Unstructured) bool { return identityOf(o) == id }),
			)
		}
		if delete(annotations, placeAnnotation); len(annotations) == 0 {
			unstructured.RemoveNestedField(content, "metadata", "annotations")
		}
		replaceScalars(content, in.restore)
		results[place], next = content, place+1
	}
	return results
}

func annotationsOf(content map[string]any) map[string]any {
	metadata, _ := content["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	return annotations
}

func replaceScalars(value any, replace func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = replaceScalars(item, replace)
		}
	case []any:
		for i, item := range value {
			value[i] = replaceScalars(item, replace)
		}
	default:
		return replace(value)
	}
	return value
}
