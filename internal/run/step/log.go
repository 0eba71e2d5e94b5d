package step

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/helmrun/helmrun/internal/platform/redact"
)

// Level is the kind of a log entry.
type Level string

// The kinds of entry.
const (
	Info Level = "info"
	// Progress is out of date as soon as the next entry comes.
	Progress Level = "progress"
	Warning  Level = "warning"
	Error    Level = "error"
	// Text is a block to show as it is, such as a diff.
	Text Level = "text"
)

// Entry is one thing that a step says. It is already masked.
type Entry struct {
	Time  time.Time `json:"time"`
	Step  string    `json:"step"`
	Level Level     `json:"level"`
	// Topic is one word that says what the message is about.
	Topic   string `json:"topic,omitempty"`
	Message string `json:"message"`
}

// String lays the entry out for a person, without a final newline.
func (e Entry) String() string {
	const indent = "          "
	message := strings.TrimRight(e.Message, "\n")
	if e.Level == Text {
		return message
	}
	return fmt.Sprintf("%-*s %s", len(indent)-1, e.Topic, strings.ReplaceAll(message, "\n", "\n"+indent))
}

// Sink shows entries. It is never called twice at once for one run.
type Sink func(Entry)

// TextSink writes entries for people.
func TextSink(w io.Writer) Sink {
	return func(e Entry) { _, _ = fmt.Fprintln(w, e) }
}

// JSONSink writes one object for each entry.
func JSONSink(w io.Writer) Sink {
	encoder := json.NewEncoder(w)
	return func(e Entry) { _ = encoder.Encode(e) }
}

// Log is a step's log. Nothing passes through it unmasked.
type Log struct {
	step string
	mask *redact.Masker

	mu   sync.Mutex
	sink Sink
}

// Infof states a fact.
func (l *Log) Infof(topic, format string, args ...any) {
	l.emit(Info, topic, fmt.Sprintf(format, args...))
}

// Progressf says what the step is waiting for.
func (l *Log) Progressf(format string, args ...any) {
	l.emit(Progress, "waiting", fmt.Sprintf(format, args...))
}

// Warnf says what is amiss but does not stop the run.
func (l *Log) Warnf(format string, args ...any) {
	l.emit(Warning, "warning", fmt.Sprintf(format, args...))
}

// Text shows a block of text.
func (l *Log) Text(topic, text string) {
	if text != "" {
		l.emit(Text, topic, text)
	}
}

func (l *Log) emit(level Level, topic, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sink(Entry{Time: time.Now(), Step: l.step, Level: level, Topic: topic, Message: l.mask.String(message)})
}
