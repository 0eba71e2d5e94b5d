// Package failure describes an error as data: the reason under which it appears on a HelmRelease, whether retrying can
// help, and the object, field and hint that it is about. It words that for whoever started the run.
package failure

import "errors"

// Reason is a condition's reason.
type Reason string

// Flux's reasons for a release that could not be attempted.
const (
	AccessDenied       Reason = "AccessDenied"
	ArtifactFailed     Reason = "ArtifactFailed"
	DependencyNotReady Reason = "DependencyNotReady"
	InvalidCEL         Reason = "InvalidCELExpression"
	ReconcileError     Reason = "ReconcileError"
	RESTClientError    Reason = "RESTClientError"
	SourceNotReady     Reason = "SourceNotReady"
	StateError         Reason = "StateError"
	ValuesError        Reason = "ValuesError"
	VerificationError  Reason = "VerificationError"
)

// Unsupported is helmrun's reason for a field or provider that it can't honour.
const Unsupported Reason = "Unsupported"

// PreflightFailed is helmrun's reason for a change that the API server would refuse.
const PreflightFailed Reason = "PreflightFailed"

// Error is an error with a reason. It survives a trip through JSON, without its cause.
type Error struct {
	Reason Reason `json:"reason"`
	// Message is all that a person is told, the details included.
	Message string `json:"message"`
	// Stalled means that only an edit can help, so nothing is retried.
	Stalled bool `json:"stalled,omitempty"`
	Details

	cause error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// New returns a failure that is worth retrying. The format and its arguments are those of Errorf.
func New(reason Reason, format string, args ...any) error {
	cause := Errorf(format, args...)
	return &Error{Reason: reason, Message: cause.Error(), Details: DetailsOf(cause), cause: cause}
}

// Stall returns a failure that only an edit can mend. The format and its arguments are those of Errorf.
func Stall(reason Reason, format string, args ...any) error {
	cause := Errorf(format, args...)
	return &Error{Reason: reason, Message: cause.Error(), Stalled: true, Details: DetailsOf(cause), cause: cause}
}

// Of describes err by its whole message and the outermost reason in it, or fallback if it has none.
func Of(err error, fallback Reason) *Error {
	if err == nil {
		return nil
	}
	described := &Error{Reason: fallback, Message: err.Error(), Details: DetailsOf(err), cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		described.Reason, described.Stalled = inner.Reason, inner.Stalled
	}
	return described
}
