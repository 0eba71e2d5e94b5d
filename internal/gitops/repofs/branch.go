package repofs

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// Branches returns the branches that a tree is a state of. For a revision that was named by a branch, it is that one.
// Otherwise it is the checked-out branch with its upstream or, if HEAD is detached, the branches that end there.
func (t *Tree) Branches() []string {
	if t.branch != "" {
		return []string{t.branch}
	}
	if t.checkout == nil || t.checkout.gitDir == "" {
		return nil
	}
	head, err := t.checkout.storage().Reference(plumbing.HEAD)
	if err != nil {
		return nil
	}
	if head.Type() != plumbing.SymbolicReference {
		return t.branchesWhere(func(ref *plumbing.Reference) bool { return ref.Hash() == head.Hash() })
	}
	branch := branchOf(head.Target())
	upstream := branchOf(plumbing.ReferenceName(t.checkout.upstreams[branch]))
	return slices.DeleteFunc([]string{branch, upstream}, func(name string) bool { return name == "" })
}

// HasBranch says whether the clone knows a local or remote branch of that name.
func (t *Tree) HasBranch(name string) bool {
	return len(t.branchesWhere(func(ref *plumbing.Reference) bool { return branchOf(ref.Name()) == name })) > 0
}

func (t *Tree) branchesWhere(test func(*plumbing.Reference) bool) (branches []string) {
	if t.checkout == nil || t.checkout.gitDir == "" {
		return nil
	}
	refs, err := t.checkout.storage().IterReferences()
	if err != nil {
		return nil
	}
	_ = refs.ForEach(func(ref *plumbing.Reference) error { // A ref that can't be read names no branch.
		if branch := branchOf(ref.Name()); branch != "" && test(ref) {
			branches = append(branches, branch)
		}
		return nil
	})
	return branches
}

// DefaultBranches returns those of the remotes, as far as the clone has noted them. One in a CI job often has not.
func (t *Tree) DefaultBranches() []string {
	if t.checkout == nil || t.checkout.gitDir == "" {
		return nil
	}
	var branches []string
	for _, remote := range t.checkout.remotes {
		head, err := t.checkout.storage().Reference(plumbing.NewRemoteHEADReferenceName(remote.name))
		if err == nil && head.Type() == plumbing.SymbolicReference {
			branches = append(branches, branchOf(head.Target()))
		}
	}
	return branches
}

// branchIn returns the branch that a revision such as origin/main~2 starts from, or "".
func branchIn(refs storer.ReferenceStorer, revision string) string {
	if end := strings.IndexAny(revision, "~^"); end >= 0 {
		revision = revision[:end]
	}
	if revision == plumbing.HEAD.String() {
		return ""
	}
	for _, rule := range plumbing.RefRevParseRules {
		name := plumbing.ReferenceName(strings.Replace(rule, "%s", revision, 1))
		if ref, err := storer.ResolveReference(refs, name); err == nil {
			return branchOf(ref.Name())
		}
	}
	return ""
}

// branchOf returns a local or remote branch's name as its server has it, and "" for any other ref.
func branchOf(ref plumbing.ReferenceName) string {
	if branch, isLocal := strings.CutPrefix(ref.String(), "refs/heads/"); isLocal {
		return branch
	}
	if inRemote, isRemote := strings.CutPrefix(ref.String(), "refs/remotes/"); isRemote {
		_, branch, _ := strings.Cut(inRemote, "/")
		return branch
	}
	return ""
}
