package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	mmsemver "github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/semver"
)

// ErrNoTagMatches is in the error for a range that no tag lies in.
var ErrNoTagMatches = errors.New("no tag matches")

// Dates holds the dates of commits, by their hashes. Its zero value is ready.
type Dates struct{ byCommit sync.Map }

func (d *Dates) of(commit plumbing.Hash) (time.Time, bool) {
	stored, _ := d.byCommit.Load(commit)
	date, known := stored.(time.Time)
	return date, known
}

// findVersion returns the highest tag in spec.ref.semver, or the one in that range which the pin names.
func (r *remote) findVersion(ctx context.Context, refs *packp.AdvRefs, pin Revision) (target, error) {
	ref := r.opts.Ref
	within, err := semver.ParseRange(ref.SemVer)
	if err != nil {
		return target{}, failure.Errorf("%s %q is not a range of versions, such as >=1.2.0 <2.0.0",
			failure.SourceSemVer, ref.SemVer)
	}
	tags := versionTags(refs)
	var best []target
	for _, tag := range tags {
		if !within.Allows(tag) {
			continue
		}
		found, err := lookup(refs, "tag", tagPrefix, tag)
		isPinned := found.isCalled(pin.Ref) && found.commit.String() == pin.Commit
		switch {
		case err != nil, isPinned:
			return found, err
		case pin.Commit != "":
		case len(best) == 0 || mmsemver.MustParse(tag).Equal(mmsemver.MustParse(best[0].label)):
			best = append(best, found)
		}
	}
	switch {
	case pin.Commit != "":
		return target{}, fmt.Errorf("the pinned revision %s is not a tag in the range %s: change or remove the pin",
			pin, ref.SemVer)
	case len(tags) == 0:
		return target{}, fmt.Errorf("%w %s: no tag is a version such as v1.2.3", ErrNoTagMatches, ref.SemVer)
	case len(best) == 0:
		highest := tags[:min(len(tags), maxSuggestions)]
		return target{}, fmt.Errorf("%w %s: the highest are %s",
			ErrNoTagMatches, ref.SemVer, strings.Join(highest, ", "))
	}
	if i := slices.IndexFunc(best, func(tag target) bool { return tag.label == ref.Tag }); i >= 0 {
		return best[i], nil
	}
	return r.newest(ctx, best)
}

// versionTags lists the tags that are full versions, from the highest.
func versionTags(refs *packp.AdvRefs) []string {
	versions := map[string]*mmsemver.Version{}
	for _, tag := range names(refs, tagPrefix) {
		if semver.IsFull(tag) {
			versions[tag] = mmsemver.MustParse(tag)
		}
	}
	return slices.SortedFunc(maps.Keys(versions), func(a, b string) int {
		return cmp.Or(semver.Compare(versions[b], versions[a]), strings.Compare(b, a))
	})
}

// newest returns the tag whose commit is the latest, as Flux does. Of several such, it returns the first.
func (r *remote) newest(ctx context.Context, tags []target) (target, error) {
	if !slices.ContainsFunc(tags, func(tag target) bool { return tag.commit != tags[0].commit }) {
		return tags[0], nil
	}
	dates := cmp.Or(r.opts.Dates, &Dates{})
	if err := r.learnDates(ctx, tags, dates); err != nil {
		return target{}, failure.Errorf("reading the dates of the tags that tie with %s: %w", tags[0].label, err)
	}
	return slices.MaxFunc(tags, func(a, b target) int {
		first, _ := dates.of(a.commit)
		second, _ := dates.of(b.commit)
		return first.Compare(second)
	}), nil
}

// learnDates downloads the commits whose dates are not known, since a listing has none.
func (r *remote) learnDates(ctx context.Context, tags []target, dates *Dates) error {
	unknown := map[plumbing.Hash]bool{}
	for _, tag := range tags {
		if _, known := dates.of(tag.commit); !known {
			unknown[tag.tip] = true
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	objects, tips, err := r.download(ctx, func(*packp.AdvRefs) []plumbing.Hash {
		return slices.Collect(maps.Keys(unknown))
	}, 1)
	if err != nil {
		return err
	}
	defer objects.close()
	for _, tip := range tips {
		commit, err := objects.peel(tip)
		if err != nil {
			return err
		}
		dates.byCommit.Store(commit.Hash, commit.Committer.When)
	}
	return nil
}
