// Package limit bounds how much a source may make helmrun read, and names the flag that moves the bound.
package limit

import (
	"bytes"
	"fmt"
	"io"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
)

// Limit is a number of bytes and the flag that sets it.
type Limit struct {
	Bytes int64
	Flag  string
}

// Error says that something is larger than a limit.
type Error struct {
	What  string
	Limit Limit
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %s (--%s)", e.What, bytesize.Format(e.Limit.Bytes), e.Limit.Flag)
}

// Check refuses a size above the limit.
func (l Limit) Check(what string, size int64) error {
	if size > l.Bytes {
		return &Error{What: what, Limit: l}
	}
	return nil
}

// Copy copies src, and stops at the first byte beyond the limit.
func (l Limit) Copy(what string, dst io.Writer, src io.Reader) (int64, error) {
	n, err := io.Copy(dst, io.LimitReader(src, max(l.Bytes, l.Bytes+1)))
	if err != nil {
		return n, err
	}
	return n, l.Check(what, n)
}

// ReadAll reads src, and stops at the first byte beyond the limit.
func (l Limit) ReadAll(what string, src io.Reader) ([]byte, error) {
	var buf bytes.Buffer
	if _, err := l.Copy(what, &buf, src); err != nil {
		return nil, err
	}
	return buf.Bytes(), nil
}
