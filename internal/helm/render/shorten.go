package render

import (
	"errors"
	"fmt"
	"strings"
	"text/template"
)

// maxErrorLength has room for the lists of mistakes that charts print with fail.
const maxErrorLength = 4096

// shorten returns err's message in about maxErrorLength bytes at most.
// It never cuts within a line: callers mask a Secret's lines, and would not recognise half of one.
func shorten(err error) string {
	message := err.Error()
	if len(message) <= maxErrorLength {
		return message
	}
	// Each include and tpl wraps the error of the template that it ran.
	var calls []template.ExecError
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if call, ok := cause.(template.ExecError); ok { //nolint:errorlint // This is the walk along the chain.
			calls = append(calls, call)
		}
	}
	if len(calls) > 1 {
		message = fmt.Sprintf("in %s, %d calls deep: %s", calls[0].Name, len(calls)-1, calls[len(calls)-1])
	}
	var kept strings.Builder
	for line := range strings.Lines(message) {
		if kept.Len()+len(line) > maxErrorLength {
			fmt.Fprintf(&kept, "(%d bytes of the chart's error are too long to show)", len(message)-kept.Len())
			break
		}
		kept.WriteString(line)
	}
	return kept.String()
}
