// Package decode reads users' YAML and JSON into the objects that a cluster would make of it: with the CRDs' defaults,
// and checked by the CRDs' rules. It needs no cluster. Its errors name a file and a line, and quote nothing from a
// Secret.
package decode

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxProblems keeps the error for a folder that is all wrong to a screen.
const maxProblems = 20

// Position is a place in a file.
type Position struct {
	File string
	// Line counts from 1. It is 0 for the file as a whole.
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Diagnostic is something to say about a place.
type Diagnostic struct {
	Position
	Message string
}

func (d Diagnostic) String() string { return d.Position.String() + ": " + d.Message }

// Problems is everything that is wrong with the files.
type Problems []Diagnostic

func (p Problems) Error() string {
	var lines []string
	for _, problem := range p[:min(len(p), maxProblems)] {
		lines = append(lines, problem.String())
	}
	if len(p) > maxProblems {
		lines = append(lines, fmt.Sprintf("and %d more problems", len(p)-maxProblems))
	}
	return strings.Join(lines, "\n")
}

// Options says how to read.
type Options struct {
	// Namespace is that of objects which name none.
	Namespace string
	// Stdin is what the path "-" reads.
	Stdin io.Reader
}

// Set is what some files hold.
type Set struct {
	// Releases are in the order of the files.
	Releases []*helmv2.HelmRelease
	// Notes say what was skipped.
	Notes []Diagnostic

	objects map[identity]located
}

type identity struct {
	kind string
	client.ObjectKey
}

type located struct {
	object client.Object
	at     Position
}

// Position returns where a HelmRelease of the set begins.
func (s *Set) Position(hr *helmv2.HelmRelease) Position {
	return s.objects[identity{helmv2.HelmReleaseKind, client.ObjectKeyFromObject(hr)}].at
}

// Read reads files, folders with everything beneath them, and "-". An error about their content is of type Problems.
func Read(paths []string, opts Options) (*Set, error) {
	l := &loader{Options: opts, set: &Set{objects: map[identity]located{}}, seen: map[string]bool{}}
	for _, path := range paths {
		l.path(path)
	}
	if l.broken != nil {
		return nil, l.broken
	}
	if len(l.problems) > 0 {
		return nil, l.problems
	}
	return l.set, nil
}

// loader gathers problems rather than stopping at one, so that a user can mend them all at once.
type loader struct {
	Options
	set      *Set
	seen     map[string]bool
	problems Problems
	// broken is a fault of the program's, not of the files.
	broken error
}

func (l *loader) problem(at Position, format string, args ...any) {
	l.problems = append(l.problems, Diagnostic{at, fmt.Sprintf(format, args...)})
}

func (l *loader) note(at Position, format string, args ...any) {
	l.set.Notes = append(l.set.Notes, Diagnostic{at, fmt.Sprintf(format, args...)})
}

// content adds a file's objects. found means that it lay in a folder, where not every file need be meant for a cluster.
func (l *loader) content(file string, data []byte, found bool) {
	parsed := Parse(data)
	if found && parsed.IsTemplate(file) {
		l.note(Position{File: file}, "skipped a template")
		return
	}
	first := len(l.problems)
	for _, item := range parsed.items {
		l.item(Location{File: file, Node: item}, found)
	}
	for _, fault := range parsed.syntaxFaults {
		l.problem(Position{file, fault.Line}, "%s", fault.Message)
	}
	for _, fault := range parsed.OtherFaults {
		if found {
			l.note(Position{file, fault.Line}, skippedOther)
		} else {
			l.problem(Position{file, fault.Line}, "%s", fault.Message)
		}
	}
	slices.SortStableFunc(l.problems[first:], compareDiagnostics)
}

func compareDiagnostics(a, b Diagnostic) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
}
