package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

const (
	branchPrefix  = "refs/heads/"
	tagPrefix     = "refs/tags/"
	defaultBranch = "master"
	// maxSuggestions is how many existing refs an error names.
	maxSuggestions = 5
)

// ErrRefNotFound is in the error for a branch, tag or ref that the repository lacks.
var ErrRefNotFound = errors.New("there is no")

// Ref is spec.ref. The first field that is set decides, in this order; with none, the branch is master.
type Ref struct {
	// Commit is 40 hex digits. If Branch is set too, the commit must be in its history.
	Commit string
	// Name is a full name, such as refs/pull/7/head.
	Name   string
	SemVer string
	// Tag, beside SemVer, wins among the highest tags if it is one of them.
	Tag    string
	Branch string
	// TagOrBranch is for a name whose kind is not known. As in Git itself, a tag comes before a branch.
	TagOrBranch string
}

// RefNamed returns the Ref that git fetch would take a name for.
func RefNamed(name string) Ref {
	switch {
	case isHash(name):
		return Ref{Commit: name}
	case name == "HEAD", strings.HasPrefix(name, "refs/"):
		return Ref{Name: name}
	}
	return Ref{TagOrBranch: name}
}

// target is a commit to check out, and the ref that vouches for it.
type target struct {
	// label is the ref as a revision spells it; name is its full name. Both are empty for a bare commit.
	label, name string
	// tip is what the ref points to: a commit, or an annotated tag.
	tip    plumbing.Hash
	commit plumbing.Hash
}

func (t target) revision() Revision {
	if t.commit.IsZero() {
		return Revision{}
	}
	return Revision{Ref: t.label, Commit: t.commit.String()}
}

func (t target) isTag() bool { return strings.HasPrefix(t.name, tagPrefix) }

func (r Ref) namesTag() bool {
	if r.Commit != "" || r.Name != "" {
		return r.Commit == "" && strings.HasPrefix(r.Name, tagPrefix)
	}
	return r.SemVer != "" || r.Tag != ""
}

// find picks the target among a repository's refs. Whether a pinned commit is in a branch's history is for fetch to
// find.
func (r *remote) find(ctx context.Context, refs *packp.AdvRefs, pin Revision) (found target, err error) {
	ref := r.opts.Ref
	switch {
	case ref.Commit != "":
		found, err = ref.findCommit(refs)
	case ref.Name != "":
		found, err = lookup(refs, "ref", "", strings.TrimSuffix(ref.Name, "^{}"))
	case ref.SemVer != "":
		found, err = r.findVersion(ctx, refs, pin)
	case ref.Tag != "":
		found, err = lookup(refs, "tag", tagPrefix, ref.Tag)
	case ref.TagOrBranch != "":
		found, err = findTagOrBranch(refs, ref.TagOrBranch)
	default:
		found, err = lookup(refs, "branch", branchPrefix, cmp.Or(ref.Branch, defaultBranch))
	}
	if err != nil || pin.Commit == "" {
		return found, err
	}
	commit := plumbing.NewHash(pin.Commit)
	fixed := ref.Commit != "" || found.isTag()
	if !found.isCalled(pin.Ref) || fixed && commit != found.commit {
		return target{}, fmt.Errorf(
			"the pinned revision %s is not one that spec.ref allows, which is at %s: change or remove the pin",
			pin, found.revision())
	}
	found.commit = commit
	return found, nil
}

// isCalled reports whether a pin's ref, which may be left out, is this one.
func (t target) isCalled(ref string) bool {
	return ref == "" || slices.Contains([]string{ref, branchPrefix + ref, tagPrefix + ref}, t.name)
}

func (r Ref) findCommit(refs *packp.AdvRefs) (found target, err error) {
	if !isHash(r.Commit) {
		return target{}, fmt.Errorf("spec.ref.commit %q is not a commit's hash: give all 40 hex digits", r.Commit)
	}
	if r.Branch != "" {
		if found, err = lookup(refs, "branch", branchPrefix, r.Branch); err != nil {
			return target{}, err
		}
	}
	found.commit = plumbing.NewHash(r.Commit)
	return found, nil
}

func findTagOrBranch(refs *packp.AdvRefs, name string) (target, error) {
	for _, prefix := range []string{tagPrefix, branchPrefix} {
		if _, exists := refs.References[prefix+name]; exists {
			return lookup(refs, "ref", prefix, name)
		}
	}
	others := nearest(name, append(names(refs, tagPrefix), names(refs, branchPrefix)...))
	return target{}, fmt.Errorf("%w branch or tag %q, and a commit needs all 40 hex digits. The nearest are %s",
		ErrRefNotFound, name, strings.Join(others, ", "))
}

func lookup(refs *packp.AdvRefs, kind, prefix, label string) (target, error) {
	name := prefix + label
	tip, ok := refs.References[name]
	if name == "HEAD" && refs.Head != nil {
		tip, ok = *refs.Head, true
	}
	if !ok {
		others := names(refs, prefix)
		if len(others) == 0 {
			return target{}, failure.Errorf("%w %s %q, nor any other: %s", ErrRefNotFound, kind, label, checkRef)
		}
		return target{}, failure.Errorf("%w %s %q: %s. The nearest are %s",
			ErrRefNotFound, kind, label, checkRef, strings.Join(nearest(label, others), ", "))
	}
	return target{label: label, name: name, tip: tip, commit: cmp.Or(refs.Peeled[name], tip)}, nil
}

// names lists the refs that have a prefix, without it.
func names(refs *packp.AdvRefs, prefix string) []string {
	var found []string
	for name := range refs.References {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			found = append(found, short)
		}
	}
	return found
}

// nearest ranks names by how much of their start and end they share with the wanted one, less what they don't.
func nearest(wanted string, others []string) []string {
	likeness := func(other string) int {
		limit, start, end := min(len(wanted), len(other)), 0, 0
		for start < limit && wanted[start] == other[start] {
			start++
		}
		for start+end < limit && wanted[len(wanted)-1-end] == other[len(other)-1-end] {
			end++
		}
		return 3*(start+end) - max(len(wanted), len(other))
	}
	slices.SortFunc(others, func(a, b string) int { return cmp.Or(likeness(b)-likeness(a), strings.Compare(a, b)) })
	return others[:min(len(others), maxSuggestions)]
}
