package render

import (
	"errors"
	"regexp"
)

// Helm's engine flattens the error of fail and required to text, with no type. This file is the only place in the
// package that reads a library's words.

var raisedByTemplate = regexp.MustCompile(`(?s)^execution error at \([^)]*\): (.*)$`)

// raisedMessage returns what a template gave to fail or required, or "" for any other error of Helm's engine.
func raisedMessage(err error) string {
	match := raisedByTemplate.FindStringSubmatch(err.Error())
	if match == nil || len(match[1]) > maxErrorLength {
		return ""
	}
	return match[1]
}

// ChartMessage returns the chart's own words, if a render failed because a template called fail or required.
func ChartMessage(err error) (message string, found bool) {
	if failed, ok := errors.AsType[*failure](err); ok {
		message = failed.ChartMessage
	}
	return message, message != ""
}
