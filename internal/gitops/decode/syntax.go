package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/helmrun/helmrun/internal/platform/charset"
)

type syntaxError struct {
	line    int
	message string
}

func (e *syntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.message) }

// decode returns a file as UTF-8, or a *syntaxError.
func decode(data []byte) ([]byte, error) {
	text, _ := io.ReadAll(charset.NewReader(bytes.NewReader(data)))
	// YAML lets each document begin with a byte-order mark, as in files that were joined with cat. The parser does not.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &syntaxError{number, "this is not UTF-8 text. Save the file as UTF-8"}
		}
	}
	return text, nil
}

// checkNode refuses what would otherwise lose a value without a word.
// Even a key may be part of a Secret, so none is quoted.
func checkNode(node *yaml.Node) error {
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.ShortTag(), "!!") {
		return &syntaxError{node.Line, "a value begins with !, which YAML takes for a tag. Put the value in quotes"}
	}
	lines := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			key := resolve(child)
			if key.Kind != yaml.ScalarNode || key.ShortTag() == nullTag {
				return &syntaxError{
					child.Line,
					"a key is not text. Put it in quotes, and also any value that begins with {{",
				}
			}
			if first, twice := lines[key.Value]; twice && key.ShortTag() != mergeTag {
				return &syntaxError{
					child.Line,
					fmt.Sprintf("this key is already set on line %d. Remove one, or put --- between two objects",
						first),
				}
			}
			lines[key.Value] = child.Line
		}
		if err := checkNode(child); err != nil {
			return err
		}
	}
	return nil
}

// parserError is what can be read from an error of the YAML parser.
type parserError struct {
	// line is where the parser thinks the fault is, or 0.
	line  int
	cause string
	// unknownAnchor means that an alias names no anchor, and unclosed that the text ends within a quote or bracket.
	unknownAnchor, unclosed bool
}

var (
	parserMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unclosedCause = regexp.MustCompile(`end of stream|document indicator|expected ','`)

	likeJSON = regexp.MustCompile(`^(//|\s*[{\[][\s{]*("|//))`)
)

// readParserError reads the text of the YAML parser's error, which has no type, only to word a message.
// Those texts are fixed and quote nothing, but for the one about an anchor.
func readParserError(err error) parserError {
	match := parserMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return parserError{cause: "it can't be parsed"}
	}
	line, _ := strconv.Atoi(match[1])
	return parserError{
		line:          line,
		cause:         match[2],
		unknownAnchor: strings.HasPrefix(match[2], "unknown anchor"),
		unclosed:      unclosedCause.MatchString(match[2]),
	}
}

func explainSyntax(text []byte, fault parserError) error {
	line := faultyLine(text, fault)
	if fault.unknownAnchor {
		return &syntaxError{line, "a value begins with *, but names no anchor. Put the value in quotes"}
	}
	lines := strings.Split(string(text), "\n")
	faulty := lines[min(max(line, 1), len(lines))-1]
	fix := "Check the indentation, and put quotes around a value that holds \": \" or begins with a symbol"
	switch {
	case strings.HasPrefix(strings.TrimLeft(faulty, " "), "\t"):
		fix = "Indent with spaces, not tabs"
	case strings.Contains(faulty+lines[max(line, 2)-2], "\u00a0"):
		fix = "Replace the no-break spaces, here or on the line above, with plain ones"
	case strings.HasPrefix(faulty, "```"):
		fix = "Remove the Markdown fence"
	case likeJSON.Match(text):
		fix = "Nor is it JSON: look for a comment, or a missing comma, quote or bracket"
	case fault.unclosed:
		fix = "Look here and below for a missing comma, or a quote or bracket that is never closed"
	}
	return &syntaxError{line, fmt.Sprintf("this is not valid YAML: %s. %s", fault.cause, fix)}
}

// faultyLine finds the first line at which the text fails in the same way. The parser itself often names
// the line where the enclosing block began, or none.
func faultyLine(text []byte, fault parserError) int {
	lines := bytes.SplitAfter(text, []byte("\n"))
	low, high := min(max(fault.line, 1), len(lines)), len(lines)
	for low < high {
		middle := (low + high) / 2
		if firstError(bytes.Join(lines[:middle], nil)) == fault {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// firstError returns the zero value for a text that is sound.
func firstError(text []byte) parserError {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		if err := decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return parserError{}
		} else if err != nil {
			return readParserError(err)
		}
	}
}
