package values

import (
	"encoding/json"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// SourcesInSpec returns the sources of hr's values as far as its spec tells: the references have no content.
func SourcesInSpec(hr *helmv2.HelmRelease) decide.Sources {
	return sources(hr, nil)
}

// sources sums up spec.values, and what the entries of spec.valuesFrom and the values files gave, if that is known.
func sources(hr *helmv2.HelmRelease, referenced []map[string]any) decide.Sources {
	references := make([]decide.Reference, len(hr.Spec.ValuesFrom))
	_, inSet := hr.Labels[v1alpha1.SetLabel]
	for i, ref := range hr.Spec.ValuesFrom {
		object := ref.Name + "/" + ref.GetValuesKey()
		if inSet {
			// A set names a new snapshot of the same object for each of its revisions.
			object = strconv.Itoa(i)
		}
		references[i].ID = decide.ReferenceID(ref.Kind, object, ref.TargetPath, strconv.FormatBool(ref.Literal))
	}
	for _, ref := range valuesfile.ValidRefs(hr) {
		id := decide.ReferenceID(ref.String(), strconv.FormatBool(ref.IsSecret()))
		references = append(references, decide.Reference{ID: id})
	}
	for i, given := range referenced {
		references[i].Content = contentDigest(given)
	}
	return decide.NewSources(contentDigest(hr.GetValues()), references)
}

// contentDigest is a stored format. It ignores comments, layout and the order of keys.
func contentDigest(values map[string]any) string {
	if len(values) == 0 {
		return decide.NoContent
	}
	data, _ := json.Marshal(values) // They were decoded from JSON, or by Helm's parser of --set.
	return decide.ShortDigest(string(data))
}
