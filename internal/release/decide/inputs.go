package decide

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// input is something outside the HelmRelease that gives it values.
type input struct {
	// name is for a run's cause, and phrase for a sentence. Entries that name one object have the same.
	name, phrase string
	isSecret     bool
}

// inputsOf has an item for each Reference of hr's Sources: the entries of spec.valuesFrom, then the values files.
func inputsOf(hr *helmv2.HelmRelease) []input {
	var inputs []input
	for _, ref := range hr.Spec.ValuesFrom {
		inputs = append(inputs, input{
			name:     ref.Kind + "/" + ref.Name,
			phrase:   fmt.Sprintf("%s %s/%s", ref.Kind, hr.Namespace, ref.Name),
			isSecret: ref.Kind == "Secret",
		})
	}
	for _, ref := range valuesfile.ValidRefs(hr) {
		inputs = append(inputs, input{ref.String(), "values file " + ref.String(), ref.IsSecret()})
	}
	return inputs
}

// HasReferences says whether any of hr's values can change with no edit of hr.
func HasReferences(hr *helmv2.HelmRelease) bool { return len(inputsOf(hr)) > 0 }
