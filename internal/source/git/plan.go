package git

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/ignore"
)

const maxPathLength = 4096

// plan lists the files of a checkout, so that one which is too large is refused before any is written.
type plan struct {
	opts  Options
	rules *ignore.Rules
	// sparse tells, for each folder of spec.sparseCheckout, whether it was found.
	sparse     map[string]bool
	left       int64
	files      []file
	submodules []*pack
	downloaded int64
}

type file struct {
	name    string
	mode    filemode.FileMode
	hash    plumbing.Hash
	objects *pack
}

// repository is the source's own, or a submodule.
type repository struct {
	remote  *remote
	objects *pack
	// folder is where its files go, depth how many repositories are above it.
	folder string
	depth  int
	// gitmodules is the hash of its .gitmodules, if it has one.
	gitmodules plumbing.Hash
}

func newPlan(opts Options) *plan {
	p := &plan{opts: opts, rules: ignore.New(opts.Ignore), sparse: map[string]bool{}, left: opts.maxSize()}
	for _, folder := range opts.SparseCheckout {
		p.sparse[cleanFolder(folder)] = false
	}
	return p
}

func (p *plan) close() {
	for _, objects := range p.submodules {
		objects.close()
	}
}

func (p *plan) addCommit(ctx context.Context, repo repository, commit *object.Commit) error {
	repo.folder = cleanFolder(repo.folder)
	return p.addTree(ctx, repo, repo.folder, commit.TreeHash)
}

func (p *plan) addTree(ctx context.Context, repo repository, folder string, hash plumbing.Hash) error {
	encoded, err := repo.objects.get(hash)
	if err != nil {
		return err
	}
	tree, err := object.DecodeTree(nil, encoded)
	if err != nil {
		return fmt.Errorf("folder %q: %w", folder, err)
	}
	// Charged even if ignored: a few trees that name each other many times over can stand for billions of files.
	if err := p.charge(int64(len(tree.Entries)) * entryOverhead); err != nil {
		return err
	}
	p.reached(folder)

	for _, entry := range tree.Entries {
		switch {
		case !entry.Mode.IsFile() || entry.Mode == filemode.Symlink:
		case entry.Name == ".gitmodules" && folder == repo.folder:
			repo.gitmodules = entry.Hash
		case entry.Name == ignore.File:
			if err := p.addRules(repo, folder, entry.Hash); err != nil {
				return err
			}
		}
	}
	for _, entry := range tree.Entries {
		if err := p.addEntry(ctx, repo, folder, entry); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) addRules(repo repository, folder string, hash plumbing.Hash) error {
	content, err := repo.objects.open(hash)
	if err != nil {
		return err
	}
	defer content.Close()
	return p.rules.Add(folder, content)
}

func (p *plan) addEntry(ctx context.Context, repo repository, folder string, entry object.TreeEntry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	name := path.Join(folder, entry.Name)
	if entry.Name == "" || entry.Name == "." || entry.Name == ".." || strings.EqualFold(entry.Name, ".git") ||
		strings.Contains(entry.Name, "/") || len(name) > maxPathLength {
		return fmt.Errorf(
			"folder %.200q holds an entry named %.200q, which is not a safe path: remove it from the commit",
			folder, entry.Name)
	}
	if entry.Mode == filemode.Dir || entry.Mode == filemode.Submodule {
		switch {
		case !p.enters(name):
			return nil
		case len(p.sparse) == 0 && p.rules.IgnoresAll(name):
			return nil
		case entry.Mode == filemode.Dir:
			return p.addTree(ctx, repo, name, entry.Hash)
		case p.opts.RecurseSubmodules && !p.rules.IgnoresAll(name):
			return p.addSubmodule(ctx, repo, name, entry.Hash)
		}
		p.reached(name)
		return nil
	}

	p.reached(name)
	if !p.selects(name) || p.rules.Ignores(name) {
		return nil
	}
	length, err := repo.objects.size(entry.Hash)
	if err != nil {
		return err
	}
	p.files = append(p.files, file{name, entry.Mode, entry.Hash, repo.objects})
	return p.charge(length)
}

func (p *plan) charge(bytes int64) error {
	if p.left -= bytes; p.left < 0 {
		return failure.Errorf("the checkout is larger than %s: %s, or raise --max-checkout-size",
			bytesize.Format(p.opts.maxSize()), narrowCheckout)
	}
	return nil
}

// selects reports whether a path is in the sparse checkout.
func (p *plan) selects(name string) bool {
	for folder := range p.sparse {
		if within(name, folder) {
			return true
		}
	}
	return len(p.sparse) == 0
}

// enters reports whether a folder is in the sparse checkout, or on the way to it.
func (p *plan) enters(name string) bool {
	for folder := range p.sparse {
		if within(folder, name) {
			return true
		}
	}
	return p.selects(name)
}

func (p *plan) reached(name string) {
	if _, ok := p.sparse[name]; ok {
		p.sparse[name] = true
	}
}

func (p *plan) checkSparse() error {
	missing := slices.IndexFunc(p.opts.SparseCheckout, func(folder string) bool {
		return !p.sparse[cleanFolder(folder)]
	})
	if missing >= 0 {
		return fmt.Errorf("spec.sparseCheckout names %q, which is not a folder of this commit",
			p.opts.SparseCheckout[missing])
	}
	return nil
}

// cleanFolder spells a path from the checkout's root in one way, with "." for the root.
func cleanFolder(folder string) string { return path.Clean(strings.TrimLeft(folder, "/")) }

// within reports whether name is the folder or lies beneath it.
func within(name, folder string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}
