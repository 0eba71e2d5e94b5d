package diff

import (
	"io"
	"strings"
)

// Between describes one field's change of value. A field that is absent is nil.
func Between(path string, before, after any) Field {
	var c comparison
	c.record(path, before, after)
	return c.fields[0]
}

// WriteFields prints fields as Write does beneath an object.
func WriteFields(w io.Writer, fields []Field, opts Options) error {
	p := printer{out: &strings.Builder{}, opts: opts}
	for _, field := range fields {
		p.field(field)
	}
	_, err := io.WriteString(w, p.out.String())
	return err
}
