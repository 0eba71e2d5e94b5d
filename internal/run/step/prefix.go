package step

import (
	"fmt"
	"io"
	"strings"
)

// PrefixedSink is TextSink for steps that share one container's log. Each line begins with its step, as in "[fetch] ".
func PrefixedSink(w io.Writer) Sink {
	return func(e Entry) {
		prefix := "[" + e.Step + "] "
		_, _ = fmt.Fprintln(w, prefix+strings.ReplaceAll(e.String(), "\n", "\n"+prefix))
	}
}

// CutPrefix splits a line of PrefixedSink's into its step and what TextSink would have written.
func CutPrefix(line string) (step, text string, found bool) {
	rest, opened := strings.CutPrefix(line, "[")
	step, text, closed := strings.Cut(rest, "] ")
	return step, text, opened && closed
}
