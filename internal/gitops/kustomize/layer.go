package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/parallel"
)

// maxLayers stops kustomizations that include one another over and over.
const maxLayers = 50_000

// layer is a kustomization with all that it names.
type layer struct {
	dir    string
	places decode.Locations
	// settings' lists of resources, components and patches are not used: those below stand for them.
	settings   types.Kustomization
	resources  []resource
	components []*layer
	patches    []patch
	generated  []generated
	// inputs are its other files, by their paths in the tree.
	inputs map[string][]byte
	// incomplete means that a resource here or beneath was left out, so a patch may lack its target.
	incomplete bool
}

// resource is a folder, a file's objects, or nothing.
type resource struct {
	layer   *layer
	objects []decode.Location
	faulty  bool
}

// locate returns the path in the tree of something that a layer names at a position.
func (r *run) locate(l *layer, name string, at decode.Position) (resolved string, isDir, ok bool) {
	if remote.MatchString(name) {
		r.problem(at, "this is a remote address, which is not read in this field. Copy the file into the repository")
		return "", false, false
	}
	full := l.dir + "/" + name
	if path.IsAbs(name) {
		full = name
	}
	resolved, isDir, err := r.Tree.Resolve(full)
	if err != nil {
		r.problem(at, "%s", unreadable(name, err))
	}
	return resolved, isDir, err == nil
}

func unreadable(name string, err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return name + " does not exist. Correct the path, or add it"
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Sprintf("%s can't be read: %v", name, err)
}

// readInput returns the content of a file that a layer names, and the name for positions in it.
func (r *run) readInput(l *layer, name string, at decode.Position) (data []byte, file string, ok bool) {
	found, ok := r.reach(l, name, at, accepts{files: true})
	if !ok {
		return nil, "", false
	}
	data, err := found.read(found.path)
	if err != nil {
		r.problem(at, "%s", unreadable(name, err))
	}
	return data, found.use(found.path), err == nil
}

// kustomizationIn returns the path of a folder's kustomization file, or "".
func (b *Builder) kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, isDir, err := b.Tree.Resolve(path.Join(dir, name)); !isDir && !errors.Is(err, fs.ErrNotExist) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// load returns the layer of a folder, or nil if it has a problem that would make its objects wrong.
// above name the folders that include it, the last of them at a position.
func (r *run) load(dir string, above []string, at decode.Position) *layer {
	var count int
	r.record(func(whole *run) {
		whole.layers++
		count = whole.layers
	})
	file, name := r.kustomizationIn(dir), r.Name(dir)
	switch {
	case count > maxLayers:
		if count == maxLayers+1 {
			r.problem(at, "more than %d kustomizations are included. Look for folders that are included many times",
				maxLayers)
		}
		return nil
	case slices.Contains(above, name):
		circle := strings.Join(above[slices.Index(above, name):], " -> ")
		r.problem(at, "folders include one another: %s -> %s. Remove one of the references", circle, name)
		return nil
	case file == "":
		r.problem(at, "the folder %s has no kustomization.yaml. Add one, or name its files", name)
		return nil
	}
	l := r.readSettings(dir, file)
	if l == nil {
		return nil
	}
	above = append(slices.Clip(above), name)
	r.loadResources(l, above)
	// Each runs, so that all their problems are told at once.
	sound := []bool{
		r.loadComponents(l, l.settings.Components, l.places, "components", above),
		r.loadPatches(l),
		r.loadInputs(l, above),
	}
	if slices.Contains(sound, false) {
		return nil
	}
	return l
}

func (r *run) readSettings(dir, file string) *layer {
	place := decode.Location{File: r.use(file), Node: &yaml.Node{Kind: yaml.MappingNode, Line: 1}}
	data, err := r.read(file)
	if err != nil {
		r.problem(decode.Position{File: place.File}, "%s", unreadable("it", err))
		return nil
	}
	parsed := r.Cache.parse(data)
	if len(parsed.Documents) > 0 {
		place.Node = parsed.Documents[0]
	} else if faults := slices.Concat(parsed.Faults, parsed.OtherFaults); len(faults) > 0 {
		r.faults(place, faults)
		return nil
	}
	if strings.Contains(decode.Text(place.Node, "apiVersion"), "fluxcd.io") {
		r.problem(
			place.Position(),
			"a file of this name must be kustomize's own, and this is Flux's Kustomization. Rename the file",
		)
		return nil
	}
	l := &layer{dir: dir, places: decode.Locations{place}, inputs: map[string][]byte{}}
	if !r.decodeSettings(l) {
		return nil
	}
	l.settings.FixKustomization()
	if wrong := l.settings.EnforceFields(); len(wrong) > 0 {
		r.problem(place.Position(), "%s", strings.Join(wrong, ", and "))
		return nil
	}
	if len(l.settings.HelmCharts) > 0 {
		r.problem(
			l.places.At("helmCharts"),
			"Flux does not let kustomize render charts. Use a HelmRelease in place of helmCharts",
		)
		return nil
	}
	// Kustomize would print a warning of its own for commonLabels.
	//nolint:staticcheck // Deprecated, but users' kustomizations still have it.
	if labels := l.settings.CommonLabels; len(labels) > 0 {
		l.settings.Labels, l.settings.CommonLabels = append(l.settings.Labels, types.Label{
			Pairs:            labels,
			IncludeSelectors: true,
		}), nil
	}
	return l
}

func (r *run) decodeSettings(l *layer) bool {
	place := l.places[0]
	value, err := decode.Kubectl.Value(place.Node)
	if err != nil {
		r.problem(place.Position(), "%v", err)
		return false
	}
	text, _ := json.Marshal(value)
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&l.settings) == nil {
		return true
	}
	var decodeErrs []decode.Diagnostic
	if fields, ok := value.(map[string]any); ok {
		decodeErrs = decode.Errors[types.Kustomization]("kustomization", fields, place)
	}
	for _, decodeErr := range decodeErrs {
		r.problem(decodeErr.Position, "%s", decodeErr.Message)
	}
	if len(decodeErrs) == 0 {
		r.problem(place.Position(), "this is not a kustomization. It must be a map of fields, such as resources")
	}
	return false
}

func (r *run) loadResources(l *layer, above []string) {
	type named struct {
		name string
		at   decode.Position
	}
	names := make([]named, len(l.settings.Resources))
	for i, name := range l.settings.Resources {
		names[i] = named{name, l.places.At(fmt.Sprintf("resources[%d]", i))}
	}
	l.setResources(parallel.Map(names, func(n named) resource {
		found, ok := r.reach(l, n.name, n.at, accepts{files: true, folders: true})
		switch {
		case !ok:
			return resource{faulty: true}
		case found.isDir:
			return found.loadFolder(found.path, above, n.at)
		default:
			return found.loadFile(found.path, false)
		}
	}))
}

func (l *layer) setResources(resources []resource) {
	l.resources = resources
	l.incomplete = slices.ContainsFunc(resources, func(part resource) bool { return part.faulty })
}

func (r *run) loadFolder(dir string, above []string, at decode.Position) resource {
	inner := r.load(dir, above, at)
	if inner != nil && inner.settings.Kind == types.ComponentKind {
		r.problem(at, "%s is a Component. List it under components", r.Name(dir))
		inner = nil
	}
	return resource{layer: inner, faulty: inner == nil || inner.incomplete}
}

// loadFile reads a file's objects. found means that it lay in a folder, where not every file need be meant for a
// cluster.
func (r *run) loadFile(path string, found bool) resource {
	place := decode.Location{File: r.use(path)}
	data, err := r.read(path)
	if err != nil {
		r.problem(decode.Position{File: place.File}, "%s", unreadable("it", err))
		return resource{faulty: true}
	}
	parsed := r.Cache.parse(data)
	if found && parsed.IsTemplate(path) {
		r.skipped(decode.Position{File: place.File}, "a template")
		return resource{}
	}
	r.faults(place, parsed.Faults)
	for _, line := range parsed.Others {
		if at := (decode.Position{File: place.File, Line: line}); found {
			r.skipped(at, "a document that is not a Kubernetes object")
		} else {
			r.problem(
				at,
				"this is listed among resources, but is not a Kubernetes object. Give it apiVersion, "+
					"kind and metadata.name",
			)
		}
	}
	loaded := resource{faulty: len(parsed.Faults) > 0 || !found && len(parsed.Others) > 0}
	for _, place.Node = range parsed.Objects {
		loaded.objects = append(loaded.objects, place)
	}
	return loaded
}

func (r *run) skipped(at decode.Position, what string) {
	if !r.unowned {
		r.warn(at, "skipped %s. Flux would fail on it: list it in .sourceignore, or add a kustomization.yaml", what)
	}
}

func (r *run) loadComponents(
	l *layer,
	names []string,
	places decode.Locations,
	field string,
	above []string,
) (ok bool) {
	ok = true
	for i, name := range names {
		if name == "" {
			continue
		}
		at := places.At(fmt.Sprintf("%s[%d]", field, i))
		var component *layer
		shown := name
		if found, ok := r.reach(l, name, at, accepts{folders: true}); ok {
			if component = found.load(found.path, above, at); found.run != r {
				// An address may hold a password.
				shown = found.Name(found.path)
			}
		}
		switch {
		case component == nil:
			ok = false
		case component.settings.Kind != types.ComponentKind:
			r.problem(at, "%s is not a Component. Give it kind: Component, or list it under resources", shown)
			ok = false
		default:
			l.components, l.incomplete = append(l.components, component), l.incomplete || component.incomplete
		}
	}
	return ok
}
