package reference

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const valuesFile = "deploy/helmrun/values.yaml"

func values(_ context.Context, root string) (string, error) {
	text, err := os.ReadFile(filepath.Join(root, valuesFile))
	if err != nil {
		return "", err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return "", fmt.Errorf("%s: %w", valuesFile, err)
	}
	rows, err := valueRows("", document.Content[0])
	p := newPage(
		valuesFile,
		"Values of the chart",
		"[Installing](../guides/install.md) says how to set them. An unknown one is refused.",
	)
	p.table([]string{"Value", "Default", "Meaning"}, rows)
	return p.String(), err
}

// valueRows has a row for each value of a map, and for each group of them that has a comment.
func valueRows(prefix string, values *yaml.Node) (rows [][]string, err error) {
	for pair := range slices.Chunk(values.Content, 2) {
		name, meaning, value := prefix+pair[0].Value, uncomment(pair[0].HeadComment), pair[1]
		if value.Kind == yaml.MappingNode && len(value.Content) > 0 && !isOneValue(value, name) {
			if meaning != "" {
				rows = append(rows, []string{code(name), "", meaning})
			}
			beneath, err := valueRows(name+".", value)
			if err != nil {
				return nil, err
			}
			rows = append(rows, beneath...)
			continue
		}
		if value.Kind != yaml.ScalarNode {
			value.Style = yaml.FlowStyle
		}
		text, err := yaml.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", valuesFile, name, err)
		}
		rows = append(rows, []string{code(name), code(strings.Join(strings.Fields(string(text)), " ")), meaning})
	}
	return rows, nil
}

// isOneValue is true of a map below the top in which nothing has a comment, such as a container's resources.
func isOneValue(value *yaml.Node, name string) bool {
	return strings.Contains(name, ".") && !slices.ContainsFunc(value.Content, func(node *yaml.Node) bool {
		return node.HeadComment != "" || !isOneValue(node, name)
	})
}

// uncomment makes a table's cell of a comment. Indented lines are an example, and stay lines.
func uncomment(comment string) string {
	var lines []string
	for line := range strings.Lines(comment) {
		if line = strings.TrimPrefix(strings.TrimRight(line, "\n"), "#"); strings.HasPrefix(line, "  ") {
			lines = append(lines, "<br>"+code(strings.TrimSpace(line)))
		} else {
			lines = append(lines, prose(strings.TrimSpace(line)))
		}
	}
	return strings.Join(lines, " ")
}
