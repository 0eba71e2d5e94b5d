package action

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/ownership"
)

// contents are a revision's objects, each in the namespace where it belongs.
type contents struct {
	// objects are those of the manifest, hooks those of all hooks but tests, and crds those of the folder crds.
	objects, hooks, crds []*unstructured.Unstructured
}

// hook and crd return the one that takes an object's name, or nil.
func (c contents) hook(like *unstructured.Unstructured) *unstructured.Unstructured {
	return find(c.hooks, like)
}
func (c contents) crd(like *unstructured.Unstructured) *unstructured.Unstructured {
	return find(c.crds, like)
}

func find(among []*unstructured.Unstructured, like *unstructured.Unstructured) *unstructured.Unstructured {
	for _, object := range among {
		if object.GetName() == like.GetName() && kube.IDOf(object) == kube.IDOf(like) {
			return object
		}
	}
	return nil
}

// contentsOf reads a record, and the objects of its chart's folder crds.
func (r Release) contentsOf(record *helmrelease.Release, crds []*unstructured.Unstructured) (contents, error) {
	objects, err := manifest.Objects(record.Manifest)
	if err != nil {
		return contents{}, r.unreadableManifest(record, err)
	}
	c := contents{objects: objects}
	for _, crd := range crds {
		c.crds = append(c.crds, crd.DeepCopy())
	}
	for _, hook := range record.Hooks {
		if !slices.Contains(hook.Events, helmrelease.HookTest) {
			// A hook that can't be read fails when it comes to be run.
			objects, _ := readHook(hook)
			c.hooks = append(c.hooks, objects...)
		}
	}
	r.place(slices.Concat(c.objects, c.hooks, c.crds), record.Namespace)
	return c, nil
}

func (r Release) unreadableManifest(record *helmrelease.Release, err error) error {
	// Only a record that was read from its Secret has Helm's labels.
	if record.Labels["version"] == strconv.Itoa(record.Version) {
		return damaged(r.Target.StorageNamespace, r.recordName(record.Version), "its manifest is not valid")
	}
	return fmt.Errorf("reading the manifest of revision %d: %w", record.Version, err)
}

// objects returns the objects of a record's manifest.
func (r Release) objects(record *helmrelease.Release) ([]*unstructured.Unstructured, error) {
	c, err := r.contentsOf(record, nil)
	return c.objects, err
}

func (r Release) objectsOfHook(hook *helmrelease.Hook, namespace string) ([]*unstructured.Unstructured, error) {
	objects, err := readHook(hook)
	r.place(objects, namespace)
	return objects, err
}

func readHook(hook *helmrelease.Hook) ([]*unstructured.Unstructured, error) {
	objects, err := manifest.Objects(hook.Manifest)
	for _, object := range objects {
		if !ownership.IsHook(object) {
			// It is an item of a List, which has the annotations. What it leaves in the cluster must be known for a
			// hook.
			ownership.Set(object, "annotations", helmrelease.HookAnnotation, join(hook.Events))
			ownership.Set(object, "annotations", helmrelease.HookDeleteAnnotation, join(hook.DeletePolicies))
		}
	}
	return objects, err
}

func join[T ~string](words []T) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ",")
}

// place gives each object its namespace, or none if its kind has none, and masks the data of Secrets.
// An object's API version may have been removed, and its kind may be yet to be defined by one of the others.
func (r Release) place(objects []*unstructured.Unstructured, namespace string) {
	namespaced := map[schema.GroupKind]bool{}
	for definition := range maps.Values(kube.Definitions(objects...)) {
		namespaced[definition.GroupKind] = definition.Namespaced
	}
	for _, object := range objects {
		r.redactSecret(object)
		kind := object.GroupVersionKind().GroupKind()
		if _, known := namespaced[kind]; !known {
			namespaced[kind] = r.isNamespaced(object.GroupVersionKind())
		}
		if namespaced[kind] {
			object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		} else {
			object.SetNamespace("")
		}
	}
}

func (r Release) isNamespaced(kind schema.GroupVersionKind) bool {
	mapping, err := r.Cluster.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		mapping, err = r.Cluster.Mapper.RESTMapping(kind.GroupKind())
	}
	return err != nil || mapping.Scope.Name() != meta.RESTScopeNameRoot
}

// withoutRepeats leaves out an object that the manifest gives again further on: the last one counts.
func withoutRepeats(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	last := map[kube.ID]*unstructured.Unstructured{}
	for _, object := range objects {
		last[kube.IDOf(object)] = object
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool {
		return object.GetName() != "" && last[kube.IDOf(object)] != object
	})
}
