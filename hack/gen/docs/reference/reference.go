// Package reference generates docs/reference from the programs' own help and the chart's values.yaml.
package reference

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Dir is the reference's folder in a checkout.
const Dir = "docs/reference"

var generators = map[string]func(ctx context.Context, root string) (string, error){
	"helmrun": commands, "controller": controller, "steps": steps, "values": values,
}

// Pages lists the pages, by their names in Dir without ".md".
func Pages() []string { return slices.Sorted(maps.Keys(generators)) }

// Generate returns a page for the checkout at root. Those of the controller and the steps link these programs.
func Generate(ctx context.Context, root, name string) (string, error) {
	generate, ok := generators[name]
	if !ok {
		return "", fmt.Errorf("there is no page %q. Choose from %s", name, strings.Join(Pages(), ", "))
	}
	return generate(ctx, root)
}

// Write writes pages into the checkout at root.
func Write(ctx context.Context, root string, names ...string) error {
	for _, name := range names {
		text, err := Generate(ctx, root, name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(root, Dir, name+".md"), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// page is Markdown that is being written.
type page struct{ strings.Builder }

func newPage(source, title, opening string) *page {
	p := &page{}
	fmt.Fprintf(p, "<!-- Generated from %s by `make generate`. Do not edit. -->\n# %s\n", source, title)
	p.paragraph(opening)
	return p
}

func (p *page) paragraph(text string) { fmt.Fprintf(p, "\n%s\n", text) }

// table writes nothing if there are no rows.
func (p *page) table(head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(p, "\n| %s |\n%s|\n", strings.Join(head, " | "), strings.Repeat("|---", len(head)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(p, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		p.WriteString("|\n")
	}
}

// prose keeps Markdown from taking plain text for markup.
var prose = strings.NewReplacer("<", `\<`, "*", `\*`).Replace

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
