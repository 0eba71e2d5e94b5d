package release

import (
	"regexp"
	"strings"
)

const tooLarge = "The release is too large for Helm's record of 1 MiB: leave files out with .helmignore, or split the chart"

// Helm flattens most errors to text, so they can be told apart only by their words.
var (
	errorList = regexp.MustCompile(`\d+ errors? occurred:\s*\* `)
	listItem  = regexp.MustCompile(`\n\t\* `)

	advice = []struct{ words, fix string }{
		{"cannot re-use a name that is still in use", "Its history was kept when it was uninstalled: set spec.install.replace, or delete that history"},
		{`is invalid: data: Too long`, tooLarge},
		{"create: failed to create: Request entity too large", tooLarge},
		{"create: failed to create: etcdserver: request is too large", tooLarge},
		{"create: failed to create: rpc error: code = ResourceExhausted", tooLarge},
		{"invalid ownership metadata", "Remove the object, or turn off disableTakeOwnership to adopt it"},
	}
)

// explain puts Helm's error on one line, and adds the fix where one is known.
func explain(err error) string {
	text := strings.TrimSpace(listItem.ReplaceAllString(errorList.ReplaceAllString(err.Error(), ""), "; "))
	for _, known := range advice {
		if strings.Contains(text, known.words) {
			return text + ". " + known.fix
		}
	}
	return text
}
