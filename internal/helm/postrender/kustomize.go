package postrender

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmrun/helmrun/internal/kube/manifest/kustomizelock"
)

// kustomize applies one post-renderer to objects in place, and empties those that it deletes. It adds them to seen, by
// their old and new names. Its errors start with the field at fault.
func kustomize(objects []*unstructured.Unstructured, spec *helmv2.Kustomize, seen seenObjects) error {
	if len(spec.Patches) == 0 && len(spec.Images) == 0 {
		return nil
	}
	return kustomizelock.Do(func() error {
		seen.add(objects)
		for _, layer := range layers(objects) {
			if err := kustomizeLayer(layer, spec); err != nil {
				return err
			}
		}
		seen.add(objects)
		return nil
	})
}

func kustomizeLayer(objects []*unstructured.Unstructured, spec *helmv2.Kustomize) error {
	present := seenObjects{}
	present.add(objects)
	patches := make([][]types.Patch, len(spec.Patches))
	for i, patch := range spec.Patches {
		var err error
		if patches[i], err = translate(patch, present); err != nil {
			return fmt.Errorf("patches[%d]: %w", i, err)
		}
	}
	var images []types.Image
	for _, image := range spec.Images {
		images = append(images, types.Image{
			Name:    image.Name,
			NewName: image.NewName,
			NewTag:  image.NewTag,
			Digest:  image.Digest,
		})
	}
	input, err := pack(objects)
	if err != nil {
		return fmt.Errorf("patches: %w", err)
	}
	built, err := build(input.text, patches, images)
	if err != nil {
		return blame(input.text, patches, images, err)
	}
	for i, content := range input.unpack(built) {
		clear(objects[i].Object)
		maps.Copy(objects[i].Object, content)
	}
	return nil
}

// layers spreads objects over as few builds as will do, since kustomize refuses to see one object twice.
func layers(objects []*unstructured.Unstructured) [][]*unstructured.Unstructured {
	all := [][]*unstructured.Unstructured{nil}
	count := map[identity]int{}
	for _, object := range objects {
		id := identityOf(object)
		if count[id] == len(all) {
			all = append(all, nil)
		}
		all[count[id]] = append(all[count[id]], object)
		count[id]++
	}
	return all
}

// blame finds the first patch or image with which a build fails, as kustomize's errors don't say.
func blame(input []byte, patches [][]types.Patch, images []types.Image, whole error) error {
	if _, err := build(input, nil, nil); err != nil {
		return fmt.Errorf("patches: kustomize can't read the chart's output: %s", brief(err))
	}
	for i := range patches {
		if _, err := build(input, patches[:i+1], nil); err != nil {
			return fmt.Errorf("patches[%d]: %s", i, brief(err))
		}
	}
	for i := range images {
		if _, err := build(input, patches, images[:i+1]); err != nil {
			return fmt.Errorf("images[%d]: %s", i, brief(err))
		}
	}
	return fmt.Errorf("patches: %s", brief(whole))
}

// build runs kustomize on a file system in memory. The kustomization holds no path or address of the user's, so nothing
// else is read.
func build(input []byte, patches [][]types.Patch, images []types.Image) (built []map[string]any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize could not apply it: %v", cause)
		}
	}()
	kustomization := types.Kustomization{
		TypeMeta:  types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind},
		Resources: []string{"objects.yaml"},
		Images:    images,
	}
	for _, group := range patches {
		kustomization.Patches = append(kustomization.Patches, group...)
	}
	config, err := json.Marshal(kustomization)
	if err != nil {
		return nil, err
	}
	files := filesys.MakeFsInMemory()
	if err := errors.Join(
		files.WriteFile("/kustomization.yaml", config),
		files.WriteFile("/objects.yaml", input),
	); err != nil {
		return nil, err
	}
	resources, err := krusty.MakeKustomizer(&krusty.Options{
		Reorder:          krusty.ReorderOptionNone,
		LoadRestrictions: types.LoadRestrictionsRootOnly,
		PluginConfig:     types.DisabledPluginConfig(),
	}).Run(files, "/")
	if err != nil {
		return nil, err
	}
	for _, resource := range resources.Resources() {
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		var content map[string]any
		if err := kjson.Unmarshal(data, &content); err != nil {
			return nil, err
		}
		built = append(built, content)
	}
	return built, nil
}
