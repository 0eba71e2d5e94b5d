package decide

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

// ChangedInputs names the inputs in which the desired state differs from what made a revision.
func ChangedInputs(hr *helmv2.HelmRelease, want Desired, revision Revision) []string {
	if !revision.BelongsTo(hr) {
		return nil
	}
	have, wanted := revision.Labels, want.Labels(hr)
	var changed []string
	if have.Chart != wanted.Chart {
		changed = append(changed, "chart")
	}
	if have.Values != wanted.Values {
		changed = append(changed, changedValues(hr, have.Sources, wanted.Sources)...)
	}
	if have.PostRender != wanted.PostRender {
		changed = append(changed, "postRenderers")
	}
	return changed
}

// changedValues names the sources that give other values than they did.
func changedValues(hr *helmv2.HelmRelease, have, want Sources) []string {
	var changed []string
	if have.Inline != want.Inline {
		changed = append(changed, "spec.values")
	}
	inputs := inputsOf(hr)
	for i, ref := range want.References() {
		if before, _ := have.find(ref.ID); before.Content != ref.Content && i < len(inputs) {
			changed = append(changed, inputs[i].name)
		}
	}
	if !have.Known() || !want.Known() || len(changed) == 0 {
		// The sources were not recorded, or an entry of spec.valuesFrom has gone or moved.
		return []string{"values"}
	}
	return slices.Compact(changed)
}
