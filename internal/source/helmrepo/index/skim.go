package index

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

const (
	readSize    = 256 << 10
	maxLineSize = maxEntrySize
)

// node is a line of YAML that begins something, rather than going on with a scalar or a flow collection.
// Its slices are valid only until the next line.
type node struct {
	offset int64
	column int
	// item says that the line begins with a list's dash. indicated is true for `?` and `:` too.
	item, indicated bool
	key             []byte
	keyColumn       int
	// value is the rest of the line after the key.
	value []byte
}

func (n *node) isKey() bool { return n.key != nil && !n.indicated }

// skimmer knows just enough YAML to tell a line of structure from a line of text that looks like one.
type skimmer struct {
	node    node
	started bool
	// parent is the column of the latest key or dash. While inScalar, deeper lines are text.
	parent   int
	inScalar bool
	// Quotes and brackets may run on at any indentation.
	quote     byte
	depth     int
	plainFlow bool
}

var errDocumentEnd = errors.New("end of the first document")

// skim calls visit for each node of the first document, and returns the offset where that ends.
func skim(r io.Reader, visit func(*node) error) (int64, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, readSize), maxLineSize)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i+1], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	s, offset := skimmer{parent: -1}, int64(0)
	for lines.Scan() {
		rest := lines.Bytes()
		for odd := hasOddBreak(rest); len(rest) > 0; {
			line, width := cutLine(rest, odd)
			if err := s.line(line, offset, visit); errors.Is(err, errDocumentEnd) {
				return offset, nil
			} else if err != nil {
				return 0, err
			}
			rest, offset = rest[width:], offset+int64(width)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) || lines.Err() == nil && (s.quote != 0 || s.depth > 0) {
		return 0, errIrregular
	}
	return offset, lines.Err()
}

// hasOddBreak says whether text may hold one of the other line breaks of YAML 1.1.
func hasOddBreak(text []byte) bool {
	return bytes.IndexByte(text, '\r') >= 0 || bytes.IndexByte(text, 0xC2) >= 0 || bytes.IndexByte(text, 0xE2) >= 0
}

func cutLine(text []byte, odd bool) (line []byte, width int) {
	for i := 0; odd && i < len(text); i++ {
		if c := text[i]; c != '\r' && c != 0xC2 && c != 0xE2 {
			continue
		}
		for _, lineBreak := range [...]string{"\r\n", "\r", "\u0085", "\u2028", "\u2029"} {
			if bytes.HasPrefix(text[i:], []byte(lineBreak)) {
				return text[:i], i + len(lineBreak)
			}
		}
	}
	return bytes.TrimSuffix(text, []byte("\n")), len(text)
}

func (s *skimmer) line(line []byte, offset int64, visit func(*node) error) error {
	if s.quote != 0 || s.depth > 0 {
		s.passEnclosed(line, 0)
		return nil
	}
	column := 0
	for column < len(line) && line[column] == ' ' {
		column++
	}
	if s.inScalar && column > s.parent && column > 0 {
		return nil
	}
	first := skipBlanks(line, column)
	if first == len(line) {
		return nil
	}
	if s.inScalar = false; line[first] == '#' {
		return nil
	}
	if first != column || line[0] == '%' {
		return errIrregular
	}
	if (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) && endsToken(line, 3) {
		if s.started {
			return errDocumentEnd
		}
		if s.started = true; !isEmpty(line[skipBlanks(line, 3):]) {
			return errIrregular
		}
		return nil
	}
	s.started = true
	s.node = node{offset: offset, column: column}
	s.structure(line, column)
	return visit(&s.node)
}

// structure reads dashes, a key and the start of a value.
func (s *skimmer) structure(line []byte, i int) {
	n := &s.node
	for i < len(line) && (line[i] == '-' || line[i] == '?' || line[i] == ':') && endsToken(line, i+1) {
		n.item = n.item || i == n.column && line[i] == '-'
		n.indicated, s.parent = true, i
		i = skipBlanks(line, i+1)
	}
	if colon := s.passValue(line, i, true); colon > i {
		n.key, n.keyColumn, s.parent = line[i:colon], i, i
		i = skipBlanks(line, colon+1)
		n.value = line[i:]
		s.passValue(line, i, false)
	}
}

// passValue moves over the node that begins at i. If that is a key, it returns the place of its colon.
func (s *skimmer) passValue(line []byte, i int, mayBeKey bool) (colon int) {
	for i < len(line) && (line[i] == '&' || line[i] == '!') {
		for !endsToken(line, i) {
			i++
		}
		i = skipBlanks(line, i)
	}
	if i == len(line) || line[i] == '#' {
		return -1
	}
	if c := line[i]; c == '"' || c == '\'' || c == '[' || c == '{' {
		s.plainFlow = false
		if i = skipBlanks(line, s.passEnclosed(line, i)); i < len(line) && line[i] == ':' {
			return i
		}
		return -1
	}
	for ; mayBeKey && i < len(line); i++ {
		if line[i] == ':' && endsToken(line, i+1) {
			return i
		}
		if line[i] == '#' && endsToken(line, i-1) {
			break
		}
	}
	s.inScalar = true
	return -1
}

// passEnclosed moves through quotes and brackets, and returns where the outermost closes, or the line's end.
func (s *skimmer) passEnclosed(line []byte, i int) int {
	for ; i < len(line); i++ {
		switch c := line[i]; {
		case s.quote == '"' && c == '\\', s.quote == '\'' && c == '\'' && i+1 < len(line) && line[i+1] == '\'':
			i++
		case s.quote != 0:
			if c == s.quote {
				s.quote = 0
			}
		case c == '#' && (!s.plainFlow || i == 0 || endsToken(line, i-1)):
			s.plainFlow = false
			return len(line)
		default:
			i = s.passFlowCharacter(line, i)
		}
		if s.quote == 0 && s.depth == 0 {
			return i + 1
		}
	}
	return len(line)
}

func (s *skimmer) passFlowCharacter(line []byte, i int) int {
	switch c := line[i]; {
	case c == ' ' || c == '\t':
	case c == '[' || c == '{':
		s.depth, s.plainFlow = s.depth+1, false
	case c == ']' || c == '}':
		s.depth, s.plainFlow = s.depth-1, false
	case c == ',' || c == '?' || c == ':' && (!s.plainFlow || endsToken(line, i+1)):
		s.plainFlow = false
	case s.plainFlow:
	case c == '"' || c == '\'':
		s.quote = c
	case c == '&' || c == '!':
		for !endsToken(line, i+1) && bytes.IndexByte([]byte(",]}"), line[i+1]) < 0 {
			i++
		}
	default:
		s.plainFlow = true
	}
	return i
}

func endsToken(line []byte, i int) bool { return i >= len(line) || line[i] == ' ' || line[i] == '\t' }

func skipBlanks(line []byte, i int) int {
	for i < len(line) && (line[i] == ' ' || line[i] == '\t') {
		i++
	}
	return i
}
