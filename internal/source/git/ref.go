package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/helmrun/helmrun/internal/source/version"
)

const (
	branchPrefix  = "refs/heads/"
	tagPrefix     = "refs/tags/"
	defaultBranch = "master"
	// maxSuggestions is how many existing refs an error names.
	maxSuggestions = 5
)

// Ref is spec.ref. The first field that is set decides, in this order; with none, the branch is master.
type Ref struct {
	// Commit is 40 hex digits. If Branch is set too, the commit must be in its history.
	Commit string
	// Name is a full name, such as refs/pull/7/head.
	Name   string
	SemVer string
	Tag    string
	Branch string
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

// find picks the target among a repository's refs. Whether a pinned commit is in a branch's history is for fetch to find.
func (r Ref) find(refs *packp.AdvRefs, pin Revision) (found target, err error) {
	switch {
	case r.Commit != "":
		found, err = r.findCommit(refs)
	case r.Name != "":
		found, err = lookup(refs, "ref", "", strings.TrimSuffix(r.Name, "^{}"))
	case r.SemVer != "":
		found, err = r.findVersion(refs, pin)
	case r.Tag != "":
		found, err = lookup(refs, "tag", tagPrefix, r.Tag)
	default:
		found, err = lookup(refs, "branch", branchPrefix, cmp.Or(r.Branch, defaultBranch))
	}
	if err != nil || pin.Commit == "" {
		return found, err
	}
	commit := plumbing.NewHash(pin.Commit)
	fixed := r.Commit != "" || found.isTag()
	if !found.isCalled(pin.Ref) || fixed && commit != found.commit {
		return target{}, fmt.Errorf("the pinned revision %s is not one that spec.ref allows, which is at %s: change or remove the pin", pin, found.revision())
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

func (r Ref) findVersion(refs *packp.AdvRefs, pin Revision) (target, error) {
	allowed, err := semver.NewConstraint(r.SemVer)
	if err != nil {
		return target{}, fmt.Errorf("spec.ref.semver %q is not a range of versions, such as >=1.2.0 <2.0.0: %w", r.SemVer, err)
	}
	var tags []string
	versions := map[string]*semver.Version{}
	for _, tag := range names(refs, tagPrefix) {
		if version.IsFull(tag) {
			tags, versions[tag] = append(tags, tag), semver.MustParse(tag)
		}
	}
	// Tags that differ only in build metadata are ordered by name: their dates are not in the listing.
	slices.SortFunc(tags, func(a, b string) int { return cmp.Or(versions[b].Compare(versions[a]), strings.Compare(b, a)) })

	for _, tag := range tags {
		if !allowed.Check(versions[tag]) {
			continue
		}
		found, err := lookup(refs, "tag", tagPrefix, tag)
		if pin.Commit == "" || found.isCalled(pin.Ref) && found.commit.String() == pin.Commit {
			return found, err
		}
	}
	switch {
	case pin.Commit != "":
		return target{}, fmt.Errorf("the pinned revision %s is not a tag in the range %s: change or remove the pin", pin, r.SemVer)
	case len(tags) == 0:
		return target{}, fmt.Errorf("no tag matches %s: no tag is a version such as v1.2.3", r.SemVer)
	}
	return target{}, fmt.Errorf("no tag matches %s: the highest are %s", r.SemVer, strings.Join(tags[:min(len(tags), maxSuggestions)], ", "))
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
			return target{}, fmt.Errorf("there is no %s %q, nor any other: check spec.ref", kind, label)
		}
		return target{}, fmt.Errorf("there is no %s %q: check spec.ref. The nearest are %s", kind, label, strings.Join(nearest(label, others), ", "))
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
