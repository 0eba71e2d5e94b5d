package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/helmrun/helmrun/internal/mirror"
)

// SchemaOptions says how values are checked against each chart's values.schema.json.
type SchemaOptions struct {
	Skip bool
	// AllowRemote lets a $ref name a web address. Files outside the chart are never read.
	AllowRemote bool
	Mirrors     mirror.List
	// Through, if set, is given each download with its address, to make or to answer from a cache.
	Through func(address string, download func() ([]byte, error)) ([]byte, error)
	// Compiled, if set, keeps schemas for later renders of the same loaded chart with the same options.
	Compiled *CompiledSchemas
	// SkipAdvice replaces what errors say of how to skip validation.
	SkipAdvice string
}

// CompiledSchemas is safe for concurrent use. Its zero value is ready.
type CompiledSchemas struct{ byData sync.Map }

func (c *CompiledSchemas) get(data []byte, compile func() (*jsonschema.Schema, error)) (*jsonschema.Schema, error) {
	if c == nil || len(data) == 0 {
		return compile()
	}
	// Copies of a loaded chart share these bytes, and no other chart, with other files to refer to, does.
	kept, _ := c.byData.LoadOrStore(&data[0], sync.OnceValues(compile))
	return kept.(func() (*jsonschema.Schema, error))()
}

const (
	schemaFile = "values.schema.json"
	schemaURL  = "file:///" + schemaFile
	skipAdvice = "to skip validation, set spec.install.disableSchemaValidation and spec.upgrade.disableSchemaValidation"
	// maxViolations keeps the error short enough for a condition.
	maxViolations = 20
)

// ErrSchema is in the error for values that a chart's schema refuses. That error names paths and rules, and no value.
var ErrSchema = errors.New("the values don't meet the schema")

func validate(ctx context.Context, ch *chart.Chart, values map[string]any, opts SchemaOptions) error {
	if opts.Skip {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	web := &downloads{SchemaOptions: opts, fetched: map[string]any{}}
	violations, err := violationsIn(ctx, ch, values, "", web)
	if err != nil || len(violations) == 0 {
		return err
	}
	slices.Sort(violations)
	violations = slices.Compact(violations)
	if more := len(violations) - maxViolations; more > 0 {
		violations = append(violations[:maxViolations], fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%w of chart %s: %s", ErrSchema, ch.Name(), strings.Join(violations, "; "))
}

// violationsIn checks a chart and its subcharts. at is the path of values within the release's.
func violationsIn(ctx context.Context, ch *chart.Chart, values map[string]any, at string, web *downloads) ([]string, error) {
	var violations []string
	if ch.Schema != nil {
		err := check(ctx, ch, values, web)
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
			violations = describe(invalid, at)
		} else if err != nil {
			return nil, fmt.Errorf("%s of chart %s %w; %s", schemaFile, ch.Name(), err, cmp.Or(web.SkipAdvice, skipAdvice))
		}
	}
	for _, sub := range ch.Dependencies() {
		switch subValues := values[sub.Name()].(type) {
		case nil:
		case map[string]any:
			more, err := violationsIn(ctx, sub, subValues, at+"."+sub.Name(), web)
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

func check(ctx context.Context, ch *chart.Chart, values map[string]any, web *downloads) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("can't be applied: %v", cause)
		}
	}()
	compiled, err := web.Compiled.get(ch.Schema, func() (*jsonschema.Schema, error) { return compile(ctx, ch, web) })
	if err != nil {
		return err
	}
	return compiled.Validate(values)
}

func compile(ctx context.Context, ch *chart.Chart, web *downloads) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(ch.Schema))
	if err != nil {
		return nil, fmt.Errorf("is not valid JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(newLoader(ctx, ch, document, web))
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, fmt.Errorf("is not a valid schema: %w", err)
	}
	compiled, err := compiler.Compile(schemaURL)
	if failed, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("refers to %s: %w", strings.TrimPrefix(failed.URL, "file:///"), failed.Err)
	}
	if err != nil {
		// As text only: the cause may be a ValidationError, of the schema and not of the values.
		return nil, errors.New("is not a valid schema: " + strings.Join(strings.Fields(err.Error()), " "))
	}
	return compiled, nil
}

// describe lists what is wrong and where.
func describe(invalid *jsonschema.ValidationError, at string) []string {
	var causes []string
	switch invalid.ErrorKind.(type) {
	case *kind.PropertyNames, *kind.ContentSchema: // Their causes have locations of their own.
	default:
		for _, cause := range invalid.Causes {
			causes = append(causes, describe(cause, at)...)
		}
	}
	if len(causes) == 0 {
		place := strings.Join(append([]string{at}, invalid.InstanceLocation...), ".")
		if place == "" {
			place = "the top level"
		}
		return []string{"at " + place + ": " + rule(invalid.ErrorKind)}
	}
	switch invalid.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return []string{"(" + strings.Join(causes, ", or ") + ")"}
	}
	return causes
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
