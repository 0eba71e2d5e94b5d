package catalog

import (
	"bytes"
	_ "embed"
	"strings"
	"text/template"
)

//go:embed readme.md.tmpl
var readmeText string

var readmeTemplate = template.Must(template.New("README").Funcs(template.FuncMap{
	"cell":        strings.NewReplacer("|", `\|`, "\n", " ").Replace,
	"placeholder": func() string { return PlaceholderImage },
}).Parse(readmeText))

func readme(e entry) ([]byte, error) {
	var text bytes.Buffer
	err := readmeTemplate.Execute(&text, e)
	return text.Bytes(), err
}
