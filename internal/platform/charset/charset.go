// Package charset turns the bytes of a text file into UTF-8.
package charset

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a leading byte-order mark, and decodes UTF-16 that has one. It changes nothing else.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
