package decoy

import (
	"regexp"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/helmrun/helmrun/internal/platform/redact"
)

// The errors of Helm's engine are text, which may quote any value. This file is the only place in the package that
// reads their words, and it does so only to mask them.

var (
	// position ends the part of a template engine's error that says where it occurred.
	position = regexp.MustCompile(`:\d+:\d+\)?: `)
	word     = regexp.MustCompile(`[\pL\pN_]+`)
)

// MaskAllButTemplates is MaskMessage for an error that only the real values cause, so that there is none to compare
// it with. After the template's position, it leaves only the words that stand in the chart's templates.
func MaskAllButTemplates(message string, from *chart.Chart, secrets []string) string {
	message = redact.New(secrets...).String(message)
	at := position.FindStringIndex(message)
	if at == nil {
		return message
	}
	written := map[string]bool{}
	for charts := []*chart.Chart{from}; len(charts) > 0; charts = append(charts[1:], charts[0].Dependencies()...) {
		for _, template := range charts[0].Templates {
			for _, each := range word.FindAllString(template.Name+" "+string(template.Data), -1) {
				written[each] = true
			}
		}
	}
	return message[:at[1]] + word.ReplaceAllStringFunc(message[at[1]:], func(each string) string {
		if written[each] {
			return each
		}
		return redact.Mask
	})
}
