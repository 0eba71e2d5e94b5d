package preflight

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

const seeToTheServer = "See that the API server and its webhooks answer"

var createNamespace = failure.Hint{
	Field:    failure.CreateNamespace,
	Text:     "Create the namespace. If it is spec.targetNamespace, spec.install.createNamespace does that",
	TaskText: "Create the namespace. If it is the release's own, the parameter create-namespace does that",
}

// Problem is one reason why the change would fail.
type Problem struct {
	Object kube.Ref `json:"object"`
	// Field is empty where the object as a whole is refused.
	Field string `json:"field,omitempty"`
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
}

func (p Problem) String() string {
	where := p.Object.String()
	if p.Field != "" {
		where += ", " + p.Field
	}
	return fmt.Sprintf("%s: %s. %s", where, strings.TrimSuffix(p.Cause, "."), p.Fix)
}

// Unchecked is an object of which a dry run can tell nothing.
type Unchecked struct {
	Object kube.Ref `json:"object"`
	Why    string   `json:"why"`
}

func (u Unchecked) String() string { return u.Object.String() + ": " + u.Why }

// Report is what a pre-flight has found.
type Report struct {
	// Writes and Deletions count the objects that would change.
	Writes    int         `json:"writes"`
	Deletions int         `json:"deletions"`
	Problems  []Problem   `json:"problems,omitempty"`
	Unchecked []Unchecked `json:"unchecked,omitempty"`
	// Recreated are the objects that will be deleted and created again.
	Recreated []kube.Ref `json:"recreated,omitempty"`
	// Warnings are the API server's.
	Warnings []string `json:"warnings,omitempty"`
	// HookMayHelp is a hook that runs before an object that has a problem is written.
	HookMayHelp *kube.Ref `json:"hookMayHelp,omitempty"`
}

func (r *Report) sort() {
	r.Problems = sorted(r.Problems)
	r.Unchecked = sorted(r.Unchecked)
	r.Recreated = sorted(r.Recreated)
	r.Warnings = slices.Compact(slices.Sorted(slices.Values(r.Warnings)))
}

// sorted also drops repeats, as of a hook that runs both before and after.
func sorted[T interface {
	comparable
	fmt.Stringer
}](items []T) []T {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(items)
}

// Summary is like "12 writes and 1 deletion, 2 problems".
func (r Report) Summary() string {
	summary := fmt.Sprintf("%s and %s, %s",
		count(r.Writes, "write"), count(r.Deletions, "deletion"), count(len(r.Problems), "problem"))
	if len(r.Unchecked) > 0 {
		summary += fmt.Sprintf(", %d unchecked", len(r.Unchecked))
	}
	return summary
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Notes say, a line each, what will be recreated and what could not be checked.
func (r Report) Notes() []string {
	var notes []string
	for _, object := range r.Recreated {
		notes = append(notes, object.String()+" will be deleted and created again, as an immutable field changes")
	}
	for _, unchecked := range r.Unchecked {
		notes = append(notes, "unchecked: "+unchecked.String())
	}
	return notes
}

// Masked returns the report with mask applied to each of its texts, names included.
func (r Report) Masked(mask func(string) string) Report {
	ref := func(object kube.Ref) kube.Ref {
		object.Namespace, object.Name = mask(object.Namespace), mask(object.Name)
		return object
	}
	masked := Report{Writes: r.Writes, Deletions: r.Deletions}
	for _, p := range r.Problems {
		masked.Problems = append(masked.Problems, Problem{ref(p.Object), mask(p.Field), mask(p.Cause), mask(p.Fix)})
	}
	for _, u := range r.Unchecked {
		masked.Unchecked = append(masked.Unchecked, Unchecked{ref(u.Object), mask(u.Why)})
	}
	for _, object := range r.Recreated {
		masked.Recreated = append(masked.Recreated, ref(object))
	}
	for _, warning := range r.Warnings {
		masked.Warnings = append(masked.Warnings, mask(warning))
	}
	if r.HookMayHelp != nil {
		masked.HookMayHelp = new(ref(*r.HookMayHelp))
	}
	return masked
}

// Describe lists the problems, a line each, and says where a hook may cure them.
func (r Report) Describe(rules protect.Rules) string {
	lines := []string{count(len(r.Problems), "problem") + ":"}
	for _, problem := range r.Problems {
		lines = append(lines, "- "+problem.String())
	}
	if r.HookMayHelp != nil {
		lines = append(lines, fmt.Sprintf("The hook %s would run first. If that is what clears the way, %s",
			r.HookMayHelp, rules.HowToOnlyWarn()))
	}
	return strings.Join(lines, "\n")
}

// Explain words the refusal of a real write as the problems of a pre-flight.
func Explain(refusal *apply.Refusal, rules protect.Rules) error {
	var errs []error
	for _, problem := range problemsOf(refusal, rules) {
		errs = append(errs, errors.New(problem.String()))
	}
	return errors.Join(errs...)
}

// problemsOf returns a refusal's faults with their fixes: all of them, or those that have one of the given causes.
func problemsOf(refusal *apply.Refusal, rules protect.Rules, only ...apply.Cause) []Problem {
	var problems []Problem
	for _, fault := range refusal.Faults {
		if len(only) > 0 && !slices.Contains(only, fault.Cause) {
			continue
		}
		p := Problem{Object: refusal.Object, Field: fault.Field, Cause: fault.Detail}
		switch fault.Cause {
		case apply.UnknownField:
			p.Cause = "unknown field"
			p.Fix = "Correct or remove it, or update its CRD. To have it dropped, set disableOpenAPIValidation"
		case apply.ImmutableField:
			p.Cause, p.Fix = "the field is immutable", recreateFix(refusal.Object, rules, false, nil)
		case apply.InvalidField:
			p.Fix = "Correct it in the values or the chart"
		case apply.Unserved:
			p.Fix = "Install its CRD, or use a chart that has an API version of this cluster"
		case apply.Denied:
			p.Fix = fixDenial(refusal, rules.Audience)
		}
		problems = append(problems, p)
	}
	return problems
}

func fixDenial(refusal *apply.Refusal, audience failure.Audience) string {
	switch {
	case refusal.LacksNamespace():
		return audience.Advise(createNamespace)
	case apply.ExceedsQuota(refusal):
		return "Raise the quota, or ask for less"
	case apierrors.IsAlreadyExists(refusal):
		return "Give it another name, or delete the one that is there"
	case apply.IsOutage(refusal), apierrors.IsInternalError(refusal), !refusal.Answered():
		return seeToTheServer
	}
	return "Change the object in the values or the chart, or have it allowed"
}

func recreateFix(object kube.Ref, rules protect.Rules, asked bool, obstacle error) string {
	fix := "Keep its value, or have the object deleted and created again: " + rules.HowToRecreate(object)
	switch {
	case obstacle != nil && asked:
		return "Keep its value: " + obstacle.Error()
	case obstacle != nil:
		return fix + ". For now, " + obstacle.Error()
	}
	return fix
}

func lacksPermission(object kube.Ref, verb string, refusal error) Problem {
	cause := refusal.Error()
	if described, ok := errors.AsType[*apply.Refusal](refusal); ok {
		// Authorization comes before the object is read, so its message quotes no value.
		cause = described.Unwrap().Error()
	}
	return Problem{Object: object, Cause: cause, Fix: "Give the release's identity the permission to " + verb + " it"}
}
