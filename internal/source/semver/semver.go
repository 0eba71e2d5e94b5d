// Package semver chooses among versions as Helm does.
package semver

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Range is a version or a range of them.
type Range struct {
	text string
	// alternatives are the parts between the ||.
	alternatives []alternative
	// pinned narrows the range to one version.
	pinned *semver.Version
	// installed is the version that Rank is not to go back from.
	installed *semver.Version
}

type alternative struct {
	constraints *semver.Constraints
	// build is the build metadata of an exact version. SemVer ignores it, but whoever writes it means that build.
	build string
}

func (a alternative) allows(v *semver.Version) bool {
	return a.constraints.Check(v) && (a.build == "" || a.build == v.Metadata())
}

// ParseRange reads a version or range. An empty one means the latest stable version.
func ParseRange(text string) (Range, error) {
	text = cmp.Or(strings.TrimSpace(text), "*")
	r := Range{text: text}
	for part := range strings.SplitSeq(text, "||") {
		constraints, err := semver.NewConstraint(part)
		if err != nil {
			return Range{}, fmt.Errorf("%q is not a version or range, such as 1.2.3, 1.x or >=1.2.0 <2.0.0", text)
		}
		one := alternative{constraints: constraints}
		if exact, err := semver.NewVersion(strings.Trim(part, "= \t")); err == nil {
			one.build = exact.Metadata()
		}
		r.alternatives = append(r.alternatives, one)
	}
	return r, nil
}

// NamesBuild says whether the range holds an exact version with build metadata.
func (r Range) NamesBuild() bool {
	return slices.ContainsFunc(r.alternatives, func(a alternative) bool { return a.build != "" })
}

// Pin narrows the range to one version, which must lie in it.
func (r Range) Pin(version string) (Range, error) {
	pinned, err := semver.NewVersion(version)
	if err != nil {
		return Range{}, fmt.Errorf("the pin %q is not a version", version)
	}
	if !r.Allows(version) {
		return Range{}, fmt.Errorf("the pin %s is outside the range %s: change or remove one of them", version, r)
	}
	return Range{text: version, pinned: pinned}, nil
}

// From returns the range for a release that is on a version. Text that is no version changes nothing.
func (r Range) From(installed string) Range {
	r.installed, _ = semver.NewVersion(installed)
	return r
}

func (r Range) String() string { return r.text }

// Exact says whether the range is written as one full version.
func (r Range) Exact() bool { return IsFull(r.text) }

var threeParts = regexp.MustCompile(`^v?\d+\.\d+\.\d+($|[-+])`)

// IsFull says whether text is a version of three parts. Tags such as 7 and 20260101 are not.
func IsFull(text string) bool {
	_, err := semver.NewVersion(text)
	return err == nil && threeParts.MatchString(text)
}

// Allows says whether version lies in the range.
func (r Range) Allows(version string) bool {
	v, err := semver.NewVersion(version)
	return err == nil && r.allows(v)
}

func (r Range) allows(v *semver.Version) bool {
	if p := r.pinned; p != nil {
		return p.Equal(v) && (p.Metadata() == "" || p.Metadata() == v.Metadata())
	}
	return slices.ContainsFunc(r.alternatives, func(a alternative) bool { return a.allows(v) })
}

// Rank returns the positions of the versions in the range, best first, in groups that are equally good.
// A version spelt exactly like the range is best, and then the highest. One of fewer than three parts, such as 2020.1,
// comes after all others: Flux skips it, and Helm finds it. But those below the version of From come last of all.
// Each group is in the order of Compare, from the top.
func (r Range) Rank(versions []string) [][]int {
	type match struct {
		position int
		version  *semver.Version
	}
	var exact []int
	var full, short, lowerFull, lowerShort []match
	for i, text := range versions {
		v, err := semver.NewVersion(text)
		isLower := err == nil && r.installed != nil && v.LessThan(r.installed)
		switch {
		case err != nil:
		case text == r.text:
			exact = append(exact, i)
		case !r.allows(v):
		case isLower && threeParts.MatchString(text):
			lowerFull = append(lowerFull, match{i, v})
		case isLower:
			lowerShort = append(lowerShort, match{i, v})
		case threeParts.MatchString(text):
			full = append(full, match{i, v})
		default:
			short = append(short, match{i, v})
		}
	}
	var groups [][]int
	if exact != nil {
		groups = append(groups, exact)
	}
	for _, matches := range [][]match{full, short, lowerFull, lowerShort} {
		slices.SortStableFunc(matches, func(a, b match) int { return Compare(b.version, a.version) })
		for i, m := range matches {
			if i == 0 || !m.version.Equal(matches[i-1].version) {
				groups = append(groups, nil)
			}
			groups[len(groups)-1] = append(groups[len(groups)-1], m.position)
		}
	}
	return groups
}

// Compare orders versions by SemVer, and those that tie by their text, in which build.10 comes after build.9.
func Compare(a, b *semver.Version) int {
	if order := a.Compare(b); order != 0 {
		return order
	}
	return strings.Compare(padNumbers(a.Original()), padNumbers(b.Original()))
}

var digits = regexp.MustCompile(`\d+`)

func padNumbers(text string) string {
	return digits.ReplaceAllStringFunc(text, func(number string) string { return fmt.Sprintf("%020s", number) })
}

const nearestShown = 5

var numbers = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// ErrNoMatch is in each error of Miss.
var ErrNoMatch = errors.New("no version matches")

// Miss is the error for a range that none of versions lies in. It lists the nearest.
func (r Range) Miss(versions []string) error {
	var sorted []*semver.Version
	for _, text := range slices.Compact(slices.Sorted(slices.Values(versions))) {
		if v, err := semver.NewVersion(text); err == nil {
			sorted = append(sorted, v)
		}
	}
	if len(sorted) == 0 {
		return fmt.Errorf("%w %s: there are no versions at all", ErrNoMatch, r)
	}
	slices.SortStableFunc(sorted, Compare)
	at := len(sorted)
	if aim, err := semver.NewVersion(numbers.FindString(r.text)); err == nil {
		at, _ = slices.BinarySearchFunc(sorted, aim, (*semver.Version).Compare)
	}
	first := max(0, min(at-nearestShown/2-1, len(sorted)-nearestShown))
	var nearest []string
	hint := ""
	for _, v := range sorted[first:min(first+nearestShown, len(sorted))] {
		nearest = append(nearest, v.Original())
		if stable, _ := v.SetPrerelease(""); v.Prerelease() != "" && r.pinned == nil && r.allows(&stable) {
			hint = " (a prerelease needs a range that names one, such as >=1.0.0-0)"
		}
	}
	return fmt.Errorf("%w %s: the nearest are %s%s", ErrNoMatch, r, strings.Join(nearest, ", "), hint)
}

// WithBuild replaces a version's build metadata.
func WithBuild(version, build string) string {
	core, _, _ := strings.Cut(version, "+")
	return core + "+" + build
}
