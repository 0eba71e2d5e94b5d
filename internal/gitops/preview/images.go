package preview

import (
	"slices"
	"strings"
)

// imagesOf finds the images of containers and image volumes wherever an object has them, so also in the pod templates
// of custom resources, and those that operators take in spec.image or spec.imageName.
func imagesOf(objects []object) []string {
	var found []string
	add := func(value any) {
		if image, _ := value.(string); strings.TrimSpace(image) != "" {
			found = append(found, strings.TrimSpace(image))
		}
	}
	var search func(value any, key string)
	search = func(value any, key string) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				search(item, key)
			}
		case map[string]any:
			switch key {
			case "containers", "initContainers", "ephemeralContainers", "container", "steps", "sidecars":
				add(value["image"])
			case "volumes":
				volume, _ := value["image"].(map[string]any)
				add(volume["reference"])
			}
			for key, item := range value {
				search(item, key)
			}
		}
	}
	for _, o := range objects {
		if spec, ok := o.Object["spec"].(map[string]any); ok && o.GetKind() != crdKind {
			add(spec["image"])
			add(spec["imageName"])
			search(spec, "")
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
