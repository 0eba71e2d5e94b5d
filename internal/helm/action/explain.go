package action

import (
	"regexp"
	"strings"
)

// Helm flattens most errors to text, so they can be told apart only by their words.
var (
	errorList = regexp.MustCompile(`\d+ errors? occurred:\s*\* `)
	listItem  = regexp.MustCompile(`\n\t\* `)

	advice = []struct{ words, fix string }{
		{
			"cannot re-use a name that is still in use",
			"Its history was kept when it was uninstalled: set spec.install.replace, or delete that history",
		},
	}
)

// explain puts Helm's error on one line, and adds the fix where one is known.
func explain(err error) string {
	text := strings.TrimSpace(listItem.ReplaceAllString(errorList.ReplaceAllString(err.Error(), ""), "; "))
	text = strings.ReplaceAll(text, "\n", "; ")
	for _, known := range advice {
		if strings.Contains(text, known.words) {
			return text + ". " + known.fix
		}
	}
	return text
}
