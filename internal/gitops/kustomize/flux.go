package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

// Folder returns a Kustomization's spec.path as a path in its source. As in Flux, it can't climb above the root.
func Folder(specPath string) string { return cmp.Or(path.Clean("/" + specPath)[1:], ".") }

// loadForFlux edits the folder's own kustomization, as Flux does, rather than adding one on top of it.
// So targetNamespace replaces its namespace, and spec.patches run before its labels and prefix.
func (r *run) loadForFlux(spec *kustomizev1.KustomizationSpec, places decode.Locations) *layer {
	at := places.At("spec.path")
	dir, isDir, err := r.Tree.Resolve(Folder(spec.Path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.problem(at, "its path %s does not exist in %s %s. A path begins at the root of its source",
			spec.Path, spec.SourceRef.Kind, spec.SourceRef.Name)
		return nil
	case err != nil:
		r.problem(at, "%s", unreadable("its path "+spec.Path, err))
		return nil
	case !isDir:
		r.problem(at, "its path %s is a file. Name a folder", spec.Path)
		return nil
	}
	var l *layer
	if r.kustomizationIn(dir) != "" {
		l = r.load(dir, nil, at)
	} else {
		l = r.loadScanned(dir, places)
	}
	if l == nil {
		return nil
	}
	l.settings.Namespace = cmp.Or(spec.TargetNamespace, l.settings.Namespace)
	l.settings.NamePrefix = cmp.Or(spec.NamePrefix, l.settings.NamePrefix)
	l.settings.NameSuffix = cmp.Or(spec.NameSuffix, l.settings.NameSuffix)
	addImages(l, spec)
	if patched := r.addPatches(l, spec, places); !r.addComponents(l, spec, places) || !patched {
		return nil
	}
	return l
}

func (r *run) addPatches(l *layer, spec *kustomizev1.KustomizationSpec, places decode.Locations) (ok bool) {
	ok = true
	for i, p := range spec.Patches {
		given := types.Patch{Patch: p.Patch}
		if t := p.Target; t != nil {
			given.Target = &types.Selector{
				ResId: resid.ResId{
					Gvk:       resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind},
					Name:      t.Name,
					Namespace: t.Namespace,
				},
				LabelSelector:      t.LabelSelector,
				AnnotationSelector: t.AnnotationSelector,
			}
		}
		ok = r.addPatch(l, given, places, fmt.Sprintf("spec.patches[%d].patch", i)) && ok
	}
	return ok
}

func (r *run) addComponents(l *layer, spec *kustomizev1.KustomizationSpec, places decode.Locations) bool {
	names := slices.Clone(spec.Components)
	for i, name := range names {
		if remote.MatchString(name) {
			r.problem(places.At(fmt.Sprintf("spec.components[%d]", i)),
				"Flux takes no remote address in spec.components. List it in the folder's kustomization.yaml")
			return false
		}
		_, _, err := r.Tree.Resolve(l.dir + "/" + name)
		if spec.IgnoreMissingComponents && errors.Is(err, fs.ErrNotExist) {
			names[i] = ""
		}
	}
	return r.loadComponents(l, names, places, "spec.components", []string{r.Name(l.dir)})
}

func addImages(l *layer, spec *kustomizev1.KustomizationSpec) {
	for _, image := range spec.Images {
		i := slices.IndexFunc(l.settings.Images, func(own types.Image) bool { return own.Name == image.Name })
		if i < 0 {
			i, l.settings.Images = len(l.settings.Images), append(l.settings.Images, types.Image{Name: image.Name})
		}
		own := &l.settings.Images[i]
		own.NewName = cmp.Or(image.NewName, own.NewName)
		if image.NewTag != "" || image.Digest != "" {
			own.NewTag, own.Digest = image.NewTag, image.Digest
		}
	}
}
