package helmrepo

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/source/limit"
)

const (
	maxInMemory = 1 << 20
	// bufferSize saves system calls: the decoder moves 4 KiB at a time.
	bufferSize = 64 << 10
)

// spool holds a small index in memory and a large one in a temporary file.
type spool struct {
	memory []byte
	file   *os.File
	// linked says that the file still has a name, on a system that won't remove an open file.
	linked bool
}

// fill stores a download as UTF-8, and returns its size.
func (s *spool) fill(download io.Reader, most limit.Limit) (int64, error) {
	buffered := bufio.NewWriterSize(s, bufferSize)
	size, err := most.Copy("it", buffered, charset.NewReader(bufio.NewReaderSize(download, bufferSize)))
	if err != nil {
		return size, err
	}
	return size, buffered.Flush()
}

func (s *spool) Write(p []byte) (int, error) {
	if s.file == nil && len(s.memory)+len(p) <= maxInMemory {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "helmrun-index-")
		if err != nil {
			return 0, fmt.Errorf("a large index needs a writable temporary folder (TMPDIR): %w", err)
		}
		// Without a name, it can't outlive the process, however that ends.
		s.file, s.linked = file, os.Remove(file.Name()) != nil
		if _, err := file.Write(s.memory); err != nil {
			return 0, err
		}
		s.memory = nil
	}
	return s.file.Write(p)
}

func (s *spool) readerAt() io.ReaderAt {
	if s.file != nil {
		return s.file
	}
	return bytes.NewReader(s.memory)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	if s.linked {
		_ = os.Remove(s.file.Name())
	}
}
