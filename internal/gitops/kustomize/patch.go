package kustomize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

// patch is one strategic merge patch, or one list of JSON patch operations.
type patch struct {
	decode.Location
	// target is nil for a merge patch that names its own object.
	target  *types.Selector
	options *types.PatchArgs
	// operations is empty for a merge patch.
	operations string
}

func (r *run) loadPatches(l *layer) (ok bool) {
	ok = true
	// The older field runs first, and is otherwise the same as a patch with no target.
	for i, old := range l.settings.PatchesStrategicMerge { //nolint:staticcheck // Repositories use it.
		given := types.Patch{Path: string(old)}
		if strings.Contains(given.Path, "\n") || strings.HasPrefix(given.Path, "{") {
			given = types.Patch{Patch: string(old)}
		}
		ok = r.addPatch(l, given, l.places, fmt.Sprintf("patchesStrategicMerge[%d]", i)) && ok
	}
	for i, given := range l.settings.Patches {
		field := "patch"
		if given.Path != "" {
			field = "path"
		}
		ok = r.addPatch(l, given, l.places, fmt.Sprintf("patches[%d].%s", i, field)) && ok
	}
	return ok
}

// addPatch adds a patch whose text or path is at a field of places.
func (r *run) addPatch(l *layer, given types.Patch, places decode.Locations, field string) bool {
	node, at := places.Locate(field)
	data, place := []byte(given.Patch), decode.Location{File: at.File, Offset: at.Line - 1}
	if node != nil && node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		place.Offset++
	}
	if (given.Path == "") == (strings.TrimSpace(given.Patch) == "") {
		r.problem(at, "a patch needs either its text or a path, and not both")
		return false
	}
	if given.Path != "" {
		var ok bool
		if data, place.File, ok = r.readInput(l, given.Path, at); !ok {
			return false
		}
		place.Offset = 0
	}
	parsed := r.Cache.parse(data)
	if faults := slices.Concat(parsed.Faults, parsed.OtherFaults); len(faults) > 0 {
		r.faults(place, faults)
		return false
	}
	p := patch{Location: place, target: given.Target, options: given.Options}
	switch documents := parsed.Documents; {
	case len(documents) == 1 && documents[0].Kind == yaml.SequenceNode && given.Target != nil:
		if p.Node = documents[0]; bytes.HasPrefix(bytes.TrimSpace(parsed.Text), []byte("[")) &&
			!json.Valid(parsed.Text) {
			r.problem(
				p.Position(),
				"kustomize takes a patch that begins with [ for JSON, which this is not. "+
					"Put its words in double quotes, or begin each operation with -",
			)
			return false
		}
		return r.addOperations(l, p)
	case len(parsed.Others) > 0:
		r.problem(
			decode.Position{File: place.File, Line: parsed.Others[0] + place.Offset},
			"a patch must be an object with apiVersion, kind and metadata.name, "+
				"or a list of JSON patch operations with a target",
		)
		return false
	case len(parsed.Objects) > 1 && given.Target != nil:
		r.problem(at, "a patch with a target must be one document. Give each its own entry")
		return false
	}
	for _, p.Node = range parsed.Objects {
		l.patches = append(l.patches, p)
	}
	return true
}

func (r *run) addOperations(l *layer, p patch) bool {
	value, err := decode.Kubectl.Value(p.Node)
	if err != nil {
		r.problem(p.Position(), "%v", err)
		return false
	}
	text, _ := json.Marshal(value)
	if p.operations = string(text); len(p.Node.Content) > 0 {
		l.patches = append(l.patches, p)
	}
	return true
}
