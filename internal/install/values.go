package install

import (
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/charts"
	helmvalues "github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/install/ownchart"
)

// Values are the chart's.
type Values map[string]any

// ReadValues composes values as the Helm CLI does: files in their order, then settings. The file - is stdin.
func ReadValues(files, settings, textSettings []string, stdin io.Reader) (Values, error) {
	values := Values{}
	for _, file := range files {
		read := os.ReadFile
		if file == "-" {
			read = func(string) ([]byte, error) { return io.ReadAll(stdin) }
		}
		var one map[string]any
		data, err := read(file)
		if err == nil {
			err = yaml.UnmarshalStrict(data, &one)
		}
		if err != nil {
			return nil, refuse("reading the values in %s: %w", file, err)
		}
		values = merged(values, one)
	}
	for i, setting := range append(settings[:len(settings):len(settings)], textSettings...) {
		parse := helmvalues.Set
		if i >= len(settings) {
			parse = helmvalues.SetString
		}
		if err := parse(setting, values); err != nil {
			key, _, _ := strings.Cut(setting, "=")
			return nil, refuse(
				"setting %s: %w. Write KEY=VALUE, with a backslash before a comma in the value",
				key, err,
			)
		}
	}
	return values, nil
}

// merged returns a copy of base with over on top of it. It keeps nulls, by which Helm drops a default.
func merged(base, over map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	for key, value := range all {
		if table, ok := value.(map[string]any); ok {
			under, _ := base[key].(map[string]any)
			all[key] = merged(under, table)
		}
	}
	return all
}

// withoutUnset drops each value that given sets to null and that base has, so that the chart's default is back.
func withoutUnset(values, base, given map[string]any) {
	for key, value := range given {
		table, isTable := value.(map[string]any)
		before, had := base[key]
		if under, ok := before.(map[string]any); ok && isTable {
			withoutUnset(values[key].(map[string]any), under, table)
		} else if value == nil && had {
			delete(values, key)
		}
	}
}

func (v Values) get(path ...string) (any, bool) {
	value, found, _ := unstructured.NestedFieldNoCopy(v, path...)
	return value, found && value != nil
}

func (v Values) text(path ...string) string {
	text, _, _ := unstructured.NestedString(v, path...)
	return text
}

func (v Values) list(path ...string) []string {
	value, _ := v.get(path...)
	items, _ := value.([]any)
	var texts []string
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// With returns a copy that has value at path.
func (v Values) With(value any, path ...string) Values {
	if texts, ok := value.([]string); ok {
		items := make([]any, len(texts))
		for i, text := range texts {
			items[i] = text
		}
		value = items
	}
	for i := len(path) - 1; i > 0; i-- {
		value = map[string]any{path[i]: value}
	}
	return merged(v, map[string]any{path[0]: value})
}

// complete adds the chart's defaults, and checks the whole against its schema.
func (v Values) complete() (Values, error) {
	chart, err := loadChart(ownchart.Release{})
	if err != nil {
		return nil, err
	}
	all, err := charts.CompleteValues(chart, v)
	if err != nil {
		return nil, refuse(
			"the values don't fit helmrun's chart:\n%s\nCorrect them. To drop one that was set before, set it to null",
			strings.TrimSpace(err.Error()),
		)
	}
	return Values(all), nil
}

func (v Values) scope() Scope {
	return Scope{
		Namespace: v.text("controller", "watchNamespace"),
		Selector:  v.text("controller", "watchLabelSelector"),
	}
}
