package gitops

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

const (
	optOut      = "kustomize.toolkit.fluxcd.io/substitute"
	howToKeepIt = "To keep such text, write $${, or annotate the object with " + optOut + ": disabled"
)

// defaulting are the operators that do without a value.
var defaulting = []string{"-", "+", "=", "?", ":-", ":+", ":=", ":?"}

// substitute replaces the variables in an object's content and returns it, or nil once o has a problem.
// As in Flux, this is done in the object's text, which is then read again.
func (v *variables) substitute(o *object, content map[string]any) map[string]any {
	for _, field := range []string{"labels", "annotations"} {
		if setting, _, _ := unstructured.NestedString(content, "metadata", field, optOut); setting == "disabled" {
			return content
		}
	}
	hides := o.path != "" || strings.Contains(o.id.String(), "$")
	text, _ := yamlv2.Marshal(content)
	template, err := parse.Parse(string(text))
	if err != nil {
		o.fail(o.places.Search(firstMalformed(string(text))), hides, "postBuild can't read a ${ in it: %v. %s",
			err, howToKeepIt)
		return nil
	}
	guesses, ok := v.guess(o, required(template.Root, nil), hides)
	if !ok {
		return nil
	}
	result, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		given, known := v.Values[name]
		if given.Secret {
			o.secrets = append(o.secrets, given.Value)
		}
		if !known {
			return guesses[name], true
		}
		return given.Value, true
	})
	if len(o.secrets) > 0 {
		o.secrets = append(o.secrets, v.traces(content, guesses)...)
	}
	if err == nil {
		text, err = yaml.YAMLToJSON([]byte(result))
	}
	var substituted map[string]any
	if err != nil || utiljson.Unmarshal(text, &substituted) != nil {
		// The errors quote values.
		o.fail(o.places.Search("${"), hides, `it is not valid YAML once its variables are substituted. `+
			`A value that holds ": " or begins with a symbol needs quotes of its own, as in '"*.example.com"'`)
		return nil
	}
	return substituted
}

// guess returns what stands for those of the names that have no value.
func (v *variables) guess(o *object, names []string, hides bool) (guesses map[string]string, ok bool) {
	guesses, ok = map[string]string{}, true
	for _, name := range names {
		if _, known := v.Values[name]; known {
			continue
		}
		at, unset := o.places.Search("${"+name), fmt.Sprintf("the variable %s has no value in %s", name, v.owner)
		switch {
		case v.Lacking:
			o.fail(at, hides, "%s, whose substituteFrom can't be read", unset)
			return nil, false
		case v.Partial:
			guesses[name] = placeholder(name, "")
		case v.lax:
			o.warnings = append(
				o.warnings,
				problemAt(at, o.id, "%s %s: %s, and is left empty", o.id.Kind, o.id.Name, unset),
			)
		default:
			o.fail(at, hides, "%s. Set it, give it a default, or pass --allow-unset-variables. %s", unset, howToKeepIt)
			ok = false
		}
	}
	return guesses, ok
}

// required adds the names of the variables that are used without a default.
func required(node parse.Node, names []string) []string {
	var inner []parse.Node
	switch n := node.(type) {
	case *parse.ListNode:
		inner = n.Nodes
	case *parse.FuncNode:
		if inner = n.Args; !slices.Contains(defaulting, n.Name) && !slices.Contains(names, n.Param) {
			names = append(names, n.Param)
		}
	}
	for _, child := range inner {
		names = required(child, names)
	}
	return names
}

// firstMalformed returns the beginning of the first expression that can't be parsed.
func firstMalformed(text string) string {
	for word := range strings.FieldsSeq(text) {
		if start := strings.Index(word, "${"); start >= 0 {
			if _, err := parse.Parse(word); err != nil {
				expression, _, _ := strings.Cut(word[start:], "}")
				return strings.TrimRight(expression, `'"\`)
			}
		}
	}
	return "${"
}
