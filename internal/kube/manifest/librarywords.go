package manifest

import (
	"fmt"
	"regexp"
)

// The YAML parser's errors have no type that tells a syntax error or its line.
// This file is the only place in the package that reads their words.

// syntaxError matches the errors of the YAML scanner and parser. Their wording is fixed, while others quote the input.
var syntaxError = regexp.MustCompile(`^yaml: (line \d+: [^\n]*)$`)

// InvalidYAML turns an error of the YAML parser into one that quotes none of the input, which may be a Secret's.
// It reads "is not valid YAML: ...", and needs a subject.
func InvalidYAML(err error) error {
	detail := "check its quotes, anchors, tags and keys"
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		detail = match[1]
	}
	return fmt.Errorf("is not valid YAML: %s", detail)
}
