package values

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/strvals"
)

var (
	// validPath is stricter than the CRD's pattern, which admits empty keys: Helm's parser drops their values.
	validPath = regexp.MustCompile(`^` + pathKey + `(\.` + pathKey + `)*$`)
	listIndex = regexp.MustCompile(`\[\+?(\d+)\]`)
	escaper   = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
)

const pathKey = `([^\\.\[\],=]|\\.)+(\[\d{1,5}\])*`

// assign writes data at ref's targetPath, and returns what it wrote, and the strings that it took from data.
// The parser's own errors quote their input, so none is passed on.
func assign(
	values map[string]any, ref helmv2.ValuesReference, data string, limit int64,
) (map[string]any, []string, error) {
	path := ref.TargetPath
	if _, err := strvals.Parse(path + "=x"); err != nil || !validPath.MatchString(path) {
		return nil, nil, fmt.Errorf(
			`targetPath %q is not valid: write keys joined by dots, with [n] for a list's item (up to %d) and `+
				`\. for a dot in a key`,
			path, strvals.MaxIndex)
	}

	text, parseInto := data, strvals.ParseInto
	switch {
	case ref.Literal:
		text, parseInto = escaper.Replace(data), strvals.ParseIntoString
	case quoted(data):
		text, parseInto = strings.Trim(data, `'"`), strvals.ParseIntoString
	}
	if text == "" {
		text = "," // Without it, the parser loses an empty value beneath a new list item.
	}
	line := path + "=" + text
	if padding(line, limit) > limit {
		return nil, nil, tooLarge(limit)
	}

	alone := map[string]any{}
	if err := parseInto(line, alone); err != nil {
		return nil, nil, fmt.Errorf(
			"it can't be set at targetPath %q, where commas, braces and backslashes mean what they do in helm --set: "+
				"to use it as one string, set literal: true",
			path)
	}
	if err := parseInto(line, values); err != nil {
		return nil, nil, fmt.Errorf("targetPath %q leads through a value that is not a map or list as the path needs: "+
			"correct the path, or remove that value from spec.values and the earlier entries", path)
	}

	taken := scalars(scalars(nil, data), alone)
	if !ref.Literal && strings.Contains(text, ",") {
		// What follows a comma has become a key.
		for _, part := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '=' }) {
			taken = scalars(taken, part)
		}
	}
	return alone, taken, nil
}

func quoted(data string) bool {
	return data != "" && (data[0] == '"' || data[0] == '\'') && data[len(data)-1] == data[0]
}

// padding estimates the size of the nulls with which the parser would fill lists up to the indexes in line.
func padding(line string, limit int64) int64 {
	var total int64
	for _, match := range listIndex.FindAllStringSubmatch(line, -1) {
		if index, err := strconv.Atoi(match[1]); err == nil && index <= strvals.MaxIndex {
			if total += int64(index * len("null,")); total > limit {
				break
			}
		}
	}
	return total
}
