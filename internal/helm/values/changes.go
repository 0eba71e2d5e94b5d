package values

import (
	"reflect"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/helmrun/helmrun/internal/release/decide"
)

// ChangesSince compares hr's values with those of a bad revision that was rolled back to the restored one.
// It is for records that don't say where each value came from, so it finds a fix only where the values show one.
func (c Composed) ChangesSince(hr *helmv2.HelmRelease, bad, restored map[string]any) decide.Changes {
	// A targetPath beats spec.values, so what stands there says nothing about an edit.
	outside := func(values map[string]any) map[string]any { return maskTargetPaths(hr, values) }
	edited := setsOther(outside(hr.GetValues()), outside(bad))

	// Nothing shows where a value that is gone came from. If the bad revision brought it, its removal is a fix.
	// But values also go with an optional object, and stay in a record through preserveValues.
	complete := !slices.ContainsFunc(c.Referenced, func(given map[string]any) bool { return len(given) == 0 })
	removed := complete && !hr.GetUpgrade().PreserveValues &&
		lacksAddition(outside(c.Values), outside(bad), outside(restored))

	changes := decide.Changes{Fix: edited || removed}
	for i, given := range c.Referenced {
		if setsOther(inEffect(stored(given), stored(c.Values)), bad) {
			changes.References = append(changes.References, i)
		}
	}
	return changes
}

// stored returns a copy of values as Helm reads them from a record.
func stored(values map[string]any) map[string]any {
	if copied, _ := asStored(values).(map[string]any); copied != nil {
		return copied
	}
	return map[string]any{}
}

// maskTargetPaths returns a copy of values with one and the same value at each of hr's targetPaths.
func maskTargetPaths(hr *helmv2.HelmRelease, values map[string]any) map[string]any {
	masked := stored(values)
	for _, ref := range hr.Spec.ValuesFrom {
		if ref.TargetPath != "" {
			// It fails where the path leads through a scalar, which is then compared as it is.
			_ = strvals.ParseInto(ref.TargetPath+"=masked", masked)
		}
	}
	return masked
}

// setsOther says whether part has a value that whole lacks, or has otherwise.
func setsOther(part, whole map[string]any) bool {
	for key, value := range part {
		other, found := whole[key]
		if nested, isMap := value.(map[string]any); isMap {
			otherNested, _ := other.(map[string]any)
			if setsOther(nested, otherNested) {
				return true
			}
		} else if !found || !reflect.DeepEqual(value, other) {
			return true
		}
	}
	return false
}

// inEffect returns the values of part that no later source has replaced in whole.
func inEffect(part, whole map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range part {
		if nested, isMap := value.(map[string]any); isMap {
			wholeNested, _ := whole[key].(map[string]any)
			kept[key] = inEffect(nested, wholeNested)
		} else if reflect.DeepEqual(value, whole[key]) {
			kept[key] = value
		}
	}
	return kept
}

// lacksAddition says whether now lacks a value that bad has, and that restored does not have alike.
func lacksAddition(now, bad, restored map[string]any) bool {
	for key, value := range bad {
		current, found := now[key]
		if nested, isMap := value.(map[string]any); isMap {
			nowNested, _ := current.(map[string]any)
			restoredNested, _ := restored[key].(map[string]any)
			if lacksAddition(nowNested, nested, restoredNested) {
				return true
			}
		} else if !found && !reflect.DeepEqual(value, restored[key]) {
			return true
		}
	}
	return false
}
