package generator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"github.com/tektoncd/pipeline/pkg/substitution"
)

// bindings hold what stands for each reference to a StepAction's parameters.
type bindings struct {
	texts map[string]string
	lists map[string][]string
}

// wholeValue matches the text that passes on an array or object as it is, such as $(params.set[*]).
var wholeValue = regexp.MustCompile(`^\$\(([^()]+)\[\*\]\)$`)

// bind binds the parameters that a StepAction declares, and that step uses, to those given or to their defaults.
func bind(declared tekton.ParamSpecs, given tekton.Params, step *tekton.Step) (bindings, error) {
	bound := bindings{map[string]string{}, map[string][]string{}}
	values := map[string]tekton.ParamValue{}
	for _, param := range given {
		if !slices.Contains(declared.GetNames(), param.Name) {
			return bound, fmt.Errorf("it has no parameter %s", param.Name)
		}
		values[param.Name] = param.Value
	}
	for _, param := range declared {
		value, ok := values[param.Name]
		if !ok {
			if param.Default == nil {
				return bound, fmt.Errorf("its parameter %s has no default and is not given", param.Name)
			}
			// A default may refer to the parameters before it.
			value = *param.Default
			value.StringVal = substitution.ApplyReplacements(value.StringVal, bound.texts)
		}
		if err := bound.add(param, value, step); err != nil {
			return bound, err
		}
	}
	return bound, nil
}

func (b bindings) add(param tekton.ParamSpec, value tekton.ParamValue, step *tekton.Step) error {
	want := cmp.Or(param.Type, tekton.ParamTypeString)
	whole := wholeValue.FindStringSubmatch(value.StringVal)
	if (whole == nil && value.Type != want) || (whole != nil && want == tekton.ParamTypeString) {
		return fmt.Errorf("its parameter %s must have type %s", param.Name, want)
	}
	for _, form := range []string{"params.%s", "params[%q]", "params['%s']"} {
		ref := fmt.Sprintf(form, param.Name)
		switch {
		case want == tekton.ParamTypeString:
			b.texts[ref] = value.StringVal
		case whole != nil:
			b.lists[ref] = []string{value.StringVal}
			parts, err := partsUsed(step, ref)
			if err != nil {
				return err
			}
			for _, part := range parts {
				b.texts[ref+part] = "$(" + whole[1] + part + ")"
			}
		case want == tekton.ParamTypeArray:
			b.lists[ref] = value.ArrayVal
			for i, item := range value.ArrayVal {
				b.texts[fmt.Sprintf("%s[%d]", ref, i)] = item
			}
		default:
			for key, item := range value.ObjectVal {
				b.texts[ref+"."+key] = item
			}
		}
	}
	return nil
}

// partsUsed returns the indexes and keys, as [0] or .key, that follow ref anywhere in the step.
func partsUsed(step *tekton.Step, ref string) ([]string, error) {
	text, err := json.Marshal(step)
	if err != nil {
		return nil, err
	}
	quoted, err := json.Marshal(ref)
	if err != nil {
		return nil, err
	}
	use := regexp.MustCompile(`\$\(` + regexp.QuoteMeta(string(quoted[1:len(quoted)-1])) + `(\[\d+\]|\.[\w-]+)\)`)
	var parts []string
	for _, match := range use.FindAllSubmatch(text, -1) {
		parts = append(parts, string(match[1]))
	}
	return parts, nil
}
