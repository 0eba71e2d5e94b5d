package failure

import (
	"cmp"
	"errors"
	"fmt"
)

// Details are what an error is about, for code to read. Any of them may be empty.
type Details struct {
	Object Object `json:"object,omitempty"`
	Field  Field  `json:"field,omitempty"`
	Hint   Hint   `json:"hint,omitzero"`
}

// Object names the object at fault, as in "GitRepository shop/web".
type Object string

// Hint says how to fix an error.
type Hint struct {
	// Field is the one to change, if there is one.
	Field Field `json:"field,omitempty"`
	// Text is for a HelmRelease's user, and TaskText for a Task's.
	Text     string `json:"text"`
	TaskText string `json:"taskText"`
}

// Hintf returns a hint that is the same for all users, but for how they know the field. The format has one %s for that.
func Hintf(format string, field Field) Hint {
	return Hint{
		Field:    field,
		Text:     fmt.Sprintf(format, HelmReleaseUser.Name(field)),
		TaskText: fmt.Sprintf(format, TaskUser.Name(field)),
	}
}

func (h Hint) String() string { return h.Text }

// message is an error that can be worded for each audience.
type message struct {
	Details
	word  func(Audience) string
	cause error
}

func (m *message) Error() string { return m.word(HelmReleaseUser) }
func (m *message) Unwrap() error { return m.cause }

// Errorf is fmt.Errorf, but keeps as data each argument that is an Object, a Field or a Hint. The first of each kind,
// there or in a wrapped error, goes into the error's Details.
//
// Wrap such an error with Errorf too. fmt.Errorf keeps its Details, but fixes its words as a HelmRelease's user's.
func Errorf(format string, args ...any) error {
	m := &message{cause: fmt.Errorf(format, args...)}
	for _, arg := range args {
		m.Details = m.or(detailsIn(arg))
	}
	m.word = func(audience Audience) string {
		worded := make([]any, len(args))
		for i, arg := range args {
			worded[i] = audience.argument(arg)
		}
		return fmt.Errorf(format, worded...).Error()
	}
	return m
}

// Scrub returns an error with err's Details and its words as clean leaves them. Nothing else of err can be reached from
// it, but for those of the harmless errors that err is.
func Scrub(err error, clean func(string) string, harmless ...error) error {
	words := map[Audience]string{
		HelmReleaseUser: clean(HelmReleaseUser.Word(err)),
		TaskUser:        clean(TaskUser.Word(err)),
	}
	m := &message{Details: DetailsOf(err), word: func(audience Audience) string { return words[audience] }}
	for _, cause := range harmless {
		if errors.Is(err, cause) {
			m.cause = errors.Join(m.cause, cause)
		}
	}
	return m
}

// DetailsOf returns the details of the outermost error in err that has any.
func DetailsOf(err error) Details {
	if found, ok := errors.AsType[detailed](err); ok {
		return found.details()
	}
	return Details{}
}

type detailed interface {
	error
	details() Details
}

func (d Details) details() Details { return d }

func (d Details) or(other Details) Details {
	return Details{cmp.Or(d.Object, other.Object), cmp.Or(d.Field, other.Field), cmp.Or(d.Hint, other.Hint)}
}

func detailsIn(arg any) Details {
	switch arg := arg.(type) {
	case Object:
		return Details{Object: arg}
	case Field:
		return Details{Field: arg}
	case Hint:
		return Details{Field: arg.Field, Hint: arg}
	case error:
		return DetailsOf(arg)
	}
	return Details{}
}
