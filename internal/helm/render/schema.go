package render

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"helm.sh/helm/v3/pkg/chart"
)

// maxViolations keeps the error short enough for a condition.
const maxViolations = 20

// ErrSchema is in the error for values that a chart's schema refuses. That error names paths and rules, and no value.
var ErrSchema = errors.New("the values don't meet the schema")

// validator checks values against each chart's values.schema.json. It runs in a worker.
type validator struct {
	ask        askFunc
	skipAdvice string
}

func (v validator) validate(ch *chart.Chart, values map[string]any) error {
	violations, err := v.violationsIn(ch, values, "")
	if err != nil || len(violations) == 0 {
		return err
	}
	slices.Sort(violations)
	violations = slices.Compact(violations)
	shown, length := 0, 0
	for ; shown < min(len(violations), maxViolations) && length < maxErrorLength/2; shown++ {
		if len(violations[shown]) > maxErrorLength/4 {
			// A violation quotes no value, so it can be cut anywhere.
			violations[shown] = strings.ToValidUTF8(violations[shown][:maxErrorLength/4], "") + "..."
		}
		length += len(violations[shown])
	}
	if more := len(violations) - shown; more > 0 {
		violations = append(violations[:shown], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%w of chart %s: %s", ErrSchema, ch.Name(), strings.Join(violations, "; "))
}

// violationsIn checks a chart and its subcharts. at is the path of values within the release's.
func (v validator) violationsIn(ch *chart.Chart, values map[string]any, at string) ([]string, error) {
	var violations []string
	if ch.Schema != nil {
		var err error
		if violations, err = v.check(ch, values, at); err != nil {
			return nil, fmt.Errorf("%s of chart %s %w; to skip validation, %s",
				schemaFile, ch.Name(), err, v.skipAdvice)
		}
	}
	for _, sub := range ch.Dependencies() {
		switch subValues := values[sub.Name()].(type) {
		case nil:
		case map[string]any:
			more, err := v.violationsIn(sub, subValues, at+"."+sub.Name())
			if err != nil {
				return nil, err
			}
			violations = append(violations, more...)
		default:
			violations = append(violations, fmt.Sprintf("at %s.%s: a subchart's values must be a map", at, sub.Name()))
		}
	}
	return violations, nil
}

func (v validator) check(ch *chart.Chart, values map[string]any, at string) (violations []string, err error) {
	defer func() {
		// The cause may quote a value, or a downloaded schema.
		if recover() != nil {
			err = errors.New("can't be applied, as it makes the validator fail")
		}
	}()
	schema, err := loadSchema(ch, v.ask)
	if err != nil {
		return nil, err
	}
	err = schema.Validate(values)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return schema.describe(invalid, at), nil
	}
	return nil, err
}

// describe lists what is wrong and where.
func (s *compiledSchema) describe(invalid *jsonschema.ValidationError, at string) []string {
	var causes []string
	switch invalid.ErrorKind.(type) {
	case *kind.PropertyNames, *kind.ContentSchema: // Their causes have locations of their own.
	default:
		for _, cause := range invalid.Causes {
			causes = append(causes, s.describe(cause, at)...)
		}
	}
	if len(causes) == 0 {
		place := strings.Join(append([]string{at}, invalid.InstanceLocation...), ".")
		if place == "" {
			place = "the top level"
		}
		if !s.inChart(invalid.SchemaURL) {
			return []string{"at " + place + ": " + downloadedRule(invalid.ErrorKind)}
		}
		return []string{"at " + place + ": " + rule(invalid.ErrorKind)}
	}
	switch invalid.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return []string{"(" + strings.Join(causes, ", or ") + ")"}
	}
	return causes
}

// downloadedRule words a broken rule by JSON Schema's own keyword, as what a URL answers is never quoted.
func downloadedRule(broken jsonschema.ErrorKind) string {
	switch broken.(type) {
	case *kind.Type, *kind.AdditionalProperties: // These name only JSON's types, and keys of the values.
		return rule(broken)
	}
	if keywords := broken.KeywordPath(); len(keywords) > 0 {
		return fmt.Sprintf("breaks the rule %q of a downloaded schema", keywords[0])
	}
	return "breaks a rule of a downloaded schema"
}

// rule words a broken rule. Where the library would quote the value, which may be a Secret's, the wording is ours.
func rule(broken jsonschema.ErrorKind) string {
	switch k := broken.(type) {
	case *kind.Pattern:
		return fmt.Sprintf("does not match the pattern %q", k.Want)
	case *kind.Format:
		return "is not a valid " + k.Want
	case *kind.Minimum:
		return "must be at least " + number(k.Want.Float64())
	case *kind.Maximum:
		return "must be at most " + number(k.Want.Float64())
	case *kind.ExclusiveMinimum:
		return "must be more than " + number(k.Want.Float64())
	case *kind.ExclusiveMaximum:
		return "must be less than " + number(k.Want.Float64())
	case *kind.MultipleOf:
		return "must be a multiple of " + number(k.Want.Float64())
	case *kind.ContentEncoding:
		return "is not encoded as " + k.Want
	case *kind.ContentMediaType:
		return "is not " + k.Want
	}
	return broken.LocalizedString(message.NewPrinter(language.English))
}

func number(value float64, _ bool) string { return strconv.FormatFloat(value, 'f', -1, 64) }
