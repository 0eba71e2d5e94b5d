package decode

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
	"go.yaml.in/yaml/v3"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// durationUnits marks the pattern of a duration in Flux's CRDs.
const durationUnits = "(ms|s|m"

var typeNames = map[string]string{
	"string": "text", "boolean": "true or false", "integer": "a whole number", "number": "a number",
	"object": "a map of fields", "array": "a list, with - before each item",
}

// unknown explains a field that the kind does not have.
func (c *candidate) unknown(path string) {
	parent, name := splitPath(path)
	siblings := fieldsOf(c.schemaAt(parent))
	if meant := closest(name, siblings); meant != "" {
		c.problem(path, "there is no field %s. Did you mean %s?", path, meant)
		return
	}
	if c.Kind == secretKind {
		// It may be a line of a value that has lost its indentation.
		c.problem(path, "a Secret has no such field. Check the indentation: keys go beneath data or stringData")
		return
	}
	// Most misplaced fields are one level too deep or too shallow.
	grandparent, _ := splitPath(parent)
	homes := []string{grandparent}
	for _, sibling := range siblings {
		homes = append(homes, joinPath(parent, sibling))
	}
	homes = slices.DeleteFunc(homes, func(home string) bool {
		return !slices.Contains(fieldsOf(c.schemaAt(home)), name)
	})
	switch {
	case len(homes) > 0:
		for i, home := range homes {
			homes[i] = joinPath(home, name)
		}
		c.problem(path, "there is no field %s. Did you mean %s? Check the indentation",
			path, strings.Join(homes, " or "))
	case len(siblings) > 0:
		c.problem(path, "there is no field %s. Remove it, or use one of: %s", path, strings.Join(siblings, ", "))
	default:
		c.problem(path, "there is no field %s. Remove it", path)
	}
}

// invalid explains the API server's errors. Their own texts quote values, so only their details are used.
func (c *candidate) invalid(errs field.ErrorList) {
	told := map[string]bool{}
	for _, err := range errs {
		path := strings.TrimPrefix(err.Field, "<nil>")
		if told[path] {
			continue
		}
		told[path] = true
		node, _ := c.places.Locate(path)
		schema := c.schemaAt(path)
		switch {
		case err.Type == field.ErrorTypeRequired:
			c.problem(path, "%s is required. Add it", path)
		case err.Type == field.ErrorTypeDuplicate:
			c.problem(path, "%s repeats an earlier item. Remove it", path)
		case schema != nil && schema.ValueValidation != nil &&
			strings.Contains(schema.ValueValidation.Pattern, durationUnits):
			c.problem(path, "%s must be a duration, such as 30s or 10m. There is no unit for days", path)
		case err.Type != field.ErrorTypeTypeInvalid || schema == nil:
			c.problem(path, "%s", wordDetail(path, err))
		default:
			c.mistyped(path, schema.Type, node)
		}
	}
}

// wordDetail words a validation error. The validator gives the allowed values and the broken rule only as text,
// so this reads that text, to drop its opening words.
func wordDetail(path string, err *field.Error) string {
	if err.Type == field.ErrorTypeNotSupported {
		return path + " must be one of: " + strings.TrimPrefix(err.Detail, "supported values: ")
	}
	if rule, named := strings.CutPrefix(err.Detail, path+" in body "); named {
		return path + " " + rule
	}
	return path + ": " + err.Detail
}

func (c *candidate) mistyped(path, wanted string, node *yaml.Node) {
	scalar := node != nil && node.Kind == yaml.ScalarNode
	switch {
	case scalar && wanted == "string" && strings.Contains(node.Value, "${"):
		c.problem(path,
			"%s must be text, which it is not once its variable is substituted: Flux drops the quotes around it. "+
				`Put them in the variable's value, as in '"1.10"'`,
			path)
	case scalar && wanted == "string" && (c.Kind == secretKind || strings.HasPrefix(path, "secretGenerator")):
		c.problem(path, "%s must be text. Put its value in quotes", path)
	case scalar && wanted == "string":
		c.problem(path, "%s must be text, which %s is not without quotes. Write %q", path, node.Value, node.Value)
	case scalar && strings.Contains(node.Value, "${"):
		c.problem(path, "%s must be %s. Check that postBuild gives its variable such a value", path, typeNames[wanted])
	case wanted == "string":
		c.problem(path, "%s must be text. Put its value in quotes, or begin a block of lines with |", path)
	case scalar && node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		c.problem(path, "%s must be %s, without quotes", path, typeNames[wanted])
	default:
		c.problem(path, "%s must be %s", path, typeNames[wanted])
	}
}

var listIndex = regexp.MustCompile(`\[\d+\]$`)

// schemaAt returns the schema of a path, or nil.
func (c *candidate) schemaAt(path string) *structural.Structural {
	schema := c.schema
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		if more := schema.AdditionalProperties; more != nil {
			// The rest is a key, which may hold dots.
			return more.Structural
		}
		inner, known := schema.Properties[listIndex.ReplaceAllString(name, "")]
		if schema = &inner; listIndex.MatchString(name) {
			schema = inner.Items
		}
		if !known || schema == nil {
			return nil
		}
	}
	return schema
}

func fieldsOf(schema *structural.Structural) []string {
	if schema == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}

func splitPath(path string) (parent, name string) {
	dot := strings.LastIndexByte(path, '.')
	return path[:max(dot, 0)], path[dot+1:]
}

func joinPath(parent, name string) string { return strings.TrimPrefix(parent+"."+name, ".") }

// closest returns the choice of which word is a likely misspelling, or "".
func closest(word string, choices []string) string {
	const maxEdits = 2
	best, least := "", min(maxEdits, len(word)/2)+1
	differ := diffmatchpatch.New()
	for _, choice := range choices {
		edits := differ.DiffLevenshtein(differ.DiffMain(strings.ToLower(word), strings.ToLower(choice), false))
		if edits < least {
			best, least = choice, edits
		}
	}
	return best
}
