package generator

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strings"
	"text/template"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"

	"github.com/helmrun/helmrun/internal/install/catalog"
)

//go:embed readme.md.tmpl
var readmeText string

// cell fits text into a cell of a Markdown table.
func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "\n", " ").Replace(strings.TrimSpace(text))
}

var readmeTemplate = template.Must(template.New("README").Funcs(template.FuncMap{
	"cell":        cell,
	"default":     defaultCell,
	"lower":       strings.ToLower,
	"placeholder": func() string { return catalog.PlaceholderImage },
}).Parse(readmeText))

func defaultCell(value *tekton.ParamValue) (string, error) {
	switch {
	case value == nil:
		return "required", nil
	case len(value.StringVal)+len(value.ArrayVal)+len(value.ObjectVal) == 0:
		return "empty", nil
	case value.Type == tekton.ParamTypeString:
		return "`" + cell(value.StringVal) + "`", nil
	}
	text, err := json.Marshal(value)
	return "`" + cell(string(text)) + "`", err
}

func readme(e entry, extra companions) ([]byte, error) {
	var text bytes.Buffer
	err := readmeTemplate.Execute(&text, struct {
		entry
		companions
	}{e, extra})
	return text.Bytes(), err
}
