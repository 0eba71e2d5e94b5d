package kustomize

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/platform/charset"
)

// pluginPaths are the fields in which the settings of kustomize's built-in plugins name files.
var pluginPaths = []string{"path", "paths", "files", "envs", "env", "targetFilePath"}

// loadInputs reads every other file that kustomize would ask for. It is also what keeps addresses from kustomize,
// which would download them: a field that can name a file must be checked here.
func (r *run) loadInputs(l *layer, above []string) bool {
	k := &l.settings
	sound := []bool{r.loadGenerators(l)}
	keep := func(name, field string, args ...any) {
		if name != "" {
			sound = append(sound, r.keep(l, name, l.places.At(fmt.Sprintf(field, args...))))
		}
	}
	keep(k.OpenAPI["path"], "openapi.path")
	for i, name := range k.Configurations {
		keep(name, "configurations[%d]", i)
	}
	for i, name := range k.Crds {
		keep(name, "crds[%d]", i)
	}
	for i, replacement := range k.Replacements {
		keep(replacement.Path, "replacements[%d]", i)
	}
	for i, p := range k.PatchesJson6902 { //nolint:staticcheck // Repositories use it.
		keep(p.Path, "patchesJson6902[%d]", i)
	}
	for field, list := range map[string]*[]string{"generators": &k.Generators, "transformers": &k.Transformers,
		"validators": &k.Validators} {
		sound = append(sound, r.loadPlugins(l, field, list, above))
	}
	return !slices.Contains(sound, false)
}

// keep puts a file among a layer's inputs. A YAML or .env file is kept as UTF-8, however it was saved.
func (r *run) keep(l *layer, name string, at decode.Position) bool {
	// Kustomize is given the name too, so it must not be an address.
	if _, _, ok := r.locate(l, name, at); !ok {
		return false
	}
	data, _, ok := r.readInput(l, name, at)
	if !ok {
		return false
	}
	if slices.Contains([]string{".yaml", ".yml", ".json", ".env"}, path.Ext(name)) {
		data, _ = io.ReadAll(charset.NewReader(bytes.NewReader(data)))
	}
	l.inputs[path.Join(l.dir, name)] = data
	return true
}

// loadPlugins replaces each entry of a list by the settings that it holds or names, once those are checked.
// A folder of them is built first, so that what is checked is what kustomize gets.
func (r *run) loadPlugins(l *layer, field string, list *[]string, above []string) bool {
	var inline []string
	for i, entry := range *list {
		at := l.places.At(fmt.Sprintf("%s[%d]", field, i))
		plugins, ok := r.readPlugins(l, entry, at, above)
		if !ok {
			return false
		}
		for _, plugin := range plugins {
			kind := decode.Text(plugin, "kind")
			if decode.Text(plugin, "apiVersion") != "builtin" || strings.HasPrefix(kind, "HelmChart") ||
				strings.HasSuffix(kind, "List") {
				r.problem(at, "Flux runs only kustomize's built-in plugins, and not %s. Remove it", kind)
				return false
			}
			text, err := yaml.Marshal(plugin)
			if err != nil || !r.keepPluginFiles(l, plugin, at) {
				return false
			}
			// What kustomize can't read as settings, it tries as an address. With this beginning it is none.
			inline = append(inline, "---\n"+string(text))
		}
	}
	*list = inline
	return true
}

func (r *run) readPlugins(l *layer, entry string, at decode.Position, above []string) (plugins []*yaml.Node, ok bool) {
	if written := r.Cache.parse([]byte(entry)); len(written.Objects) > 0 {
		return written.Objects, true
	}
	resolved, isDir, ok := r.locate(l, entry, at)
	if !ok {
		return nil, false
	}
	if !isDir {
		file := r.loadFile(resolved, false)
		for _, place := range file.objects {
			plugins = append(plugins, place.Node)
		}
		return plugins, !file.faulty
	}
	folder := r.loadFolder(resolved, above, at)
	if folder.faulty {
		return nil, false
	}
	built, err := r.build(folder.layer)
	if err != nil {
		r.problem(at, "kustomize can't build this: %v", err)
	}
	for _, object := range built {
		plugins = append(plugins, object.Node)
	}
	return plugins, err == nil
}

func (r *run) keepPluginFiles(l *layer, plugin *yaml.Node, at decode.Position) bool {
	// Kustomize matches a field's name in any case.
	is := func(key *yaml.Node, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(key.Value, name) })
	}
	for pair := range slices.Chunk(plugin.Content, 2) {
		for _, item := range append([]*yaml.Node{pair[1]}, pair[1].Content...) {
			name := item.Value
			switch {
			case item.Style&yaml.TaggedStyle != 0:
				r.problem(at, "a plugin's settings have a value with a !!tag. Remove the tag")
				return false
			case is(pair[0], "replacements") && item.Kind == yaml.MappingNode:
				if !r.keepPluginFiles(l, item, at) {
					return false
				}
				continue
			case !is(pair[0], pluginPaths...) || name == "":
				continue
			case is(pair[0], "paths") && !remote.MatchString(name) && len(r.Cache.parse([]byte(name)).Objects) > 0:
				continue
			case is(pair[0], "files"):
				name = sourcePath(name)
			}
			if !r.keep(l, name, at) {
				return false
			}
		}
	}
	return true
}
