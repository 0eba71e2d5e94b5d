// Package suspension reads and writes why a HelmRelease or a HelmReleaseSet is suspended, and until when.
// Flux's API has only spec.suspend, so both are annotations.
package suspension

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations that count while spec.suspend is true. Neither name may change.
const (
	ReasonAnnotation = "helmrun.dev/suspend-reason"
	// UntilAnnotation is a time in RFC 3339.
	UntilAnnotation = "helmrun.dev/suspend-until"
)

// The reasons of the events that begin and end a suspension.
const (
	SuspendedReason = "Suspended"
	ResumedReason   = "Resumed"
)

// MaxReason is the longest reason that a request may give, in bytes.
const MaxReason = 1024

// Terms are the reason and the end of a suspension. Both are optional.
type Terms struct {
	Reason string
	// Until is when the controller resumes the object. If it is zero, only a person does.
	Until time.Time
}

// Of reads the terms of a suspended object. With an error they have no end, so a mistake resumes nothing.
func Of(object metav1.Object) (Terms, error) {
	annotations := object.GetAnnotations()
	terms := Terms{Reason: strings.TrimSpace(annotations[ReasonAnnotation])}
	text, ends := annotations[UntilAnnotation]
	if !ends {
		return terms, nil
	}
	until, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
	if err != nil {
		return terms, fmt.Errorf("annotation %s is %.64q, which is not a time such as 2030-01-31T09:00:00Z, "+
			"so the suspension has no end. Correct it, or use helmrun suspend --until", UntilAnnotation, text)
	}
	terms.Until = until.UTC()
	return terms, nil
}

// Describe says in a sentence how a suspended object is suspended.
func Describe(object metav1.Object) string {
	terms, err := Of(object)
	if err != nil {
		return fmt.Sprintf("Suspended%s. The %v", terms.Clause(), err)
	}
	return "Suspended" + terms.Clause()
}

// Annotated says whether an object has either annotation.
func Annotated(annotations map[string]string) bool {
	_, hasReason := annotations[ReasonAnnotation]
	_, hasEnd := annotations[UntilAnnotation]
	return hasReason || hasEnd
}

// Check refuses terms that a request must not have.
func (t Terms) Check(now time.Time) error {
	switch {
	case len(t.Reason) > MaxReason:
		return fmt.Errorf("the reason has %d bytes, and may have %d at most", len(t.Reason), MaxReason)
	case t.Expired(now):
		return fmt.Errorf("the suspension would end at %s, which has passed. Give a later time", t.end())
	}
	return nil
}

// Expired says whether the suspension's time is up.
func (t Terms) Expired(now time.Time) bool { return !t.Until.IsZero() && !now.Before(t.Until) }

// Covers says whether this suspension lasts at least as long as the other.
func (t Terms) Covers(other Terms) bool {
	return t.Until.IsZero() || !other.Until.IsZero() && !t.Until.Before(other.Until)
}

// Clause goes on from the word "suspended", as in " until 2030-01-31T09:00:00Z: a migration". It may be empty.
func (t Terms) Clause() string {
	clause := ""
	if !t.Until.IsZero() {
		clause = " until " + t.end()
	}
	if t.Reason != "" {
		clause += ": " + t.Reason
	}
	return clause
}

func (t Terms) end() string { return t.Until.UTC().Format(time.RFC3339) }

// Patch returns the annotations of a merge patch that replaces an object's terms with these.
func (t Terms) Patch() map[string]any {
	annotations := map[string]any{ReasonAnnotation: nil, UntilAnnotation: nil}
	if t.Reason != "" {
		annotations[ReasonAnnotation] = t.Reason
	}
	if !t.Until.IsZero() {
		annotations[UntilAnnotation] = t.end()
	}
	return annotations
}
