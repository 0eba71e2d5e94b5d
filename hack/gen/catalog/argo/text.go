package argo

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
)

// term is a piece of text: a constant, or else something that Argo works out.
type term struct {
	constant string
	// variable is set beside expression where a plain {{tag}} will do.
	variable, expression string
	// lines marks an array, which on Argo is text with an item on each line.
	lines bool
}

func variable(path ...string) term {
	expression := path[0]
	for _, key := range path[1:] {
		if strings.ContainsAny(key, "-0123456789") {
			expression += "['" + key + "']"
		} else {
			expression += "." + key
		}
	}
	return term{variable: strings.Join(path, "."), expression: expression}
}

func input(name string) term { return variable("inputs", "parameters", name) }

func computed(format string, args ...any) term { return term{expression: fmt.Sprintf(format, args...)} }

// String is the term in a field of a template.
func (t term) String() string {
	switch {
	case t.variable != "":
		return "{{" + t.variable + "}}"
	case t.expression != "":
		return "{{=" + t.expression + "}}"
	}
	return t.constant
}

// code is the term in an expression.
func (t term) code() string {
	if t.expression != "" {
		return t.expression
	}
	return "'" + strings.ReplaceAll(strings.TrimSuffix(strconv.Quote(t.constant)[1:], `"`), "'", `\'`) + "'"
}

type text []term

func (t text) String() string {
	var joined strings.Builder
	for _, piece := range t {
		joined.WriteString(piece.String())
	}
	return joined.String()
}

func (t text) code() string {
	if len(t) == 0 {
		return "''"
	}
	pieces := make([]string, len(t))
	for i, piece := range t {
		pieces[i] = piece.code()
	}
	return strings.Join(pieces, " + ")
}

// escaped keeps users' text whole in a container's arguments and variables, where Kubernetes expands $(NAME) and $$.
func (t text) escaped() text {
	t = slices.Clone(t)
	for i, piece := range t {
		if strings.HasPrefix(piece.variable, "inputs.") {
			t[i] = computed("replace(%s, '$', '$$')", piece.expression)
			t[i].lines = piece.lines
		}
	}
	return t
}

func (t text) isArray() bool { return len(t) == 1 && t[0].lines }

// scope says what each of Tekton's variables stands for.
type scope map[string]term

func newScope() scope {
	s := scope{}
	for _, run := range []string{"taskRun", "pipelineRun"} {
		for _, field := range []string{"name", "namespace", "uid"} {
			s["context."+run+"."+field] = variable("workflow", field)
		}
	}
	return s
}

// reference matches Tekton's variables, and not Kubernetes' $(NAME).
var reference = regexp.MustCompile(`\$\(((?:params|context|workspaces|results|steps?|tasks|credentials)[.\[][^()]*)\)`)

func (s scope) translate(tektonText string) (text, error) {
	if strings.Contains(tektonText, "{{") || strings.Contains(tektonText, "}}") {
		return nil, fmt.Errorf("%q has double braces, which Argo would take for its own", tektonText)
	}
	var pieces text
	for rest := tektonText; rest != ""; {
		at := reference.FindStringSubmatchIndex(rest)
		if at == nil {
			return append(pieces, term{constant: rest}), nil
		}
		found, ok := s[strings.TrimSuffix(rest[at[2]:at[3]], "[*]")]
		if !ok {
			return nil, fmt.Errorf("the variable %s has no counterpart on Argo", rest[at[0]:at[1]])
		}
		if at[0] > 0 {
			pieces = append(pieces, term{constant: rest[:at[0]]})
		}
		pieces, rest = append(pieces, found), rest[at[1]:]
	}
	return pieces, nil
}

// value translates a default, or what a Pipeline passes to a Task.
func (s scope) value(value tekton.ParamValue) (*string, error) {
	if value.Type == tekton.ParamTypeObject {
		return nil, errors.New("it is an object")
	}
	whole := value.StringVal
	if value.Type == tekton.ParamTypeArray {
		whole = strings.Join(value.ArrayVal, "\n")
	}
	translated, err := s.translate(whole)
	return new(translated.String()), err
}

// declare adds parameters to the scope, and returns them as inputs.
func (s scope) declare(params tekton.ParamSpecs) ([]parameter, error) {
	var inputs []parameter
	for _, param := range params {
		next, found := parameter{Name: param.Name, Description: param.Description}, input(param.Name)
		switch {
		case param.Type == tekton.ParamTypeObject || len(param.Enum) > 0:
			return nil, fmt.Errorf("parameter %s is an object or has an enum", param.Name)
		case param.Type == tekton.ParamTypeArray:
			found.lines = true
			next.Description = strings.TrimSpace(next.Description + " One item on each line.")
		}
		if param.Default != nil {
			var err error
			if next.Default, err = s.value(*param.Default); err != nil {
				return nil, fmt.Errorf("the default of parameter %s: %w", param.Name, err)
			}
		}
		inputs, s["params."+param.Name] = append(inputs, next), found
	}
	return inputs, nil
}

// only refuses a Tekton object that sets any but the known fields, so that none is ever dropped in silence.
func only(object any, known ...string) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) && !slices.Contains([]string{"null", "{}", `""`}, string(fields[name])) {
			return fmt.Errorf("the field %s has no counterpart on Argo", name)
		}
	}
	return nil
}
