package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

// Change is a pull request. Each name is a branch, a tag, a full ref, HEAD or a commit's 40 hex digits.
type Change struct {
	Head, Base string
	// HeadDir and BaseDir are where the files go. They must be absent or empty.
	HeadDir, BaseDir string
}

// CheckoutChange writes the files of the head, and those of the commit at which it left the base, and returns both
// commits. Against the base's tip, what has been merged since would look like part of the change.
// It ignores opts.Ref and opts.Verify.
func CheckoutChange(ctx context.Context, opts Options, change Change) (head, base string, err error) {
	origin, err := newRemote(opts)
	if err != nil {
		return "", "", err
	}
	objects, commits, err := origin.fetchChange(ctx, change)
	if err != nil {
		return "", "", origin.explain(ctx, err)
	}
	defer objects.close()
	for i, dir := range []string{change.HeadDir, change.BaseDir} {
		if _, err := writeTree(ctx, opts, repository{remote: origin, objects: objects}, commits[i], dir); err != nil {
			return "", "", origin.explain(ctx, err)
		}
	}
	return commits[0].Hash.String(), commits[1].Hash.String(), nil
}

// Branches returns the branch that a name stands for, if any, and the repository's default branch, if it tells.
func Branches(ctx context.Context, opts Options, name string) (named, byDefault string, err error) {
	origin, err := newRemote(opts)
	if err != nil {
		return "", "", err
	}
	refs, err := origin.list(ctx)
	if err != nil {
		return "", "", origin.explain(ctx, err)
	}
	for _, link := range refs.Capabilities.Get(capability.SymRef) {
		if branch, isHead := strings.CutPrefix(link, "HEAD:"+branchPrefix); isHead {
			byDefault = branch
		}
	}
	if name == "HEAD" {
		return byDefault, byDefault, nil
	}
	name = strings.TrimPrefix(name, branchPrefix)
	if _, isBranch := refs.References[branchPrefix+name]; isBranch {
		named = name
	}
	return named, byDefault, nil
}

func (r *remote) fetchChange(ctx context.Context, change Change) (_ *pack, commits [2]*object.Commit, err error) {
	refs, err := r.list(ctx)
	if err != nil {
		return nil, commits, err
	}
	var tips [2]plumbing.Hash
	for i, name := range []string{change.Head, change.Base} {
		if tips[i], err = findAny(refs, name); err != nil {
			return nil, commits, err
		}
	}
	for _, depth := range []int{16, 256, fullHistory} {
		objects, _, err := r.download(
			ctx,
			func(refs *packp.AdvRefs) []plumbing.Hash { return wantsFor(refs, tips[:]) },
			depth,
		)
		if err != nil {
			return nil, commits, err
		}
		head, badHead := objects.peel(tips[0])
		base, badBase := objects.peel(tips[1])
		if badHead == nil && badBase == nil {
			if fork, sure := objects.forkPoint(head, base); sure || depth == fullHistory {
				return objects, [2]*object.Commit{head, fork}, nil
			}
		}
		objects.close()
	}
	return nil, commits, fmt.Errorf("it lacks the commit of %s or of %s: check that both have been pushed",
		change.Head, change.Base)
}

func findAny(refs *packp.AdvRefs, name string) (plumbing.Hash, error) {
	if isHash(name) {
		return plumbing.NewHash(name), nil
	}
	if name == "HEAD" || strings.HasPrefix(name, "refs/") {
		if found, err := lookup(refs, "ref", "", name); err == nil {
			return found.tip, nil
		}
	}
	for _, prefix := range []string{branchPrefix, tagPrefix} {
		if tip, ok := refs.References[prefix+name]; ok {
			return tip, nil
		}
	}
	return plumbing.ZeroHash, fmt.Errorf(
		"it has no branch, tag or ref %q: give one of those, or all 40 hex digits of a commit",
		name)
}

// wantsFor asks for every branch in the place of a commit that the server would refuse.
func wantsFor(refs *packp.AdvRefs, hashes []plumbing.Hash) []plumbing.Hash {
	advertised := slices.Collect(maps.Values(refs.References))
	wants := map[plumbing.Hash]bool{}
	for _, hash := range hashes {
		if refs.Capabilities.Supports(capability.AllowReachableSHA1InWant) || slices.Contains(advertised, hash) ||
			refs.Head != nil && *refs.Head == hash {
			wants[hash] = true
			continue
		}
		for _, tip := range allTips(refs) {
			wants[tip] = true
		}
	}
	return slices.Collect(maps.Keys(wants))
}

// forkPoint returns the latest commit that both have, or base if there is none.
// More history may change an answer that is not sure.
func (p *pack) forkPoint(head, base *object.Commit) (fork *object.Commit, sure bool) {
	inBase := map[plumbing.Hash]bool{}
	whole := p.walk([]plumbing.Hash{base.Hash}, func(commit *object.Commit) bool {
		inBase[commit.Hash] = true
		return true
	})
	sure = p.walk([]plumbing.Hash{head.Hash}, func(commit *object.Commit) bool {
		if !inBase[commit.Hash] {
			return true
		}
		if fork == nil {
			fork = commit
		} else if older, _ := p.ancestor([]plumbing.Hash{commit.Hash}, fork.Hash); older != nil {
			fork = commit
		}
		return false
	})
	if fork == nil {
		return base, sure && whole
	}
	return fork, sure
}
