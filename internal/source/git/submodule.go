package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
)

const (
	maxSubmoduleDepth = 10
	maxGitmodulesSize = 1 << 20
)

// scpForm is user@host:path. spec.url doesn't allow it, but .gitmodules is full of it.
var scpForm = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?([^:]+)$`)

func (p *plan) addSubmodule(ctx context.Context, parent repository, folder string, hash plumbing.Hash) error {
	if parent.depth == maxSubmoduleDepth {
		return fmt.Errorf("submodule %q is nested more than %d deep", folder, maxSubmoduleDepth)
	}
	origin, err := parent.submodule(folder)
	if err != nil {
		return fmt.Errorf("submodule %q: %w", folder, err)
	}
	refs, err := origin.list(ctx)
	if err != nil {
		return fmt.Errorf("submodule %q at %s: %w", folder, origin.url, err)
	}
	objects, commit, err := origin.fetchCommit(ctx, refs, hash)
	if err != nil {
		return fmt.Errorf("submodule %q at %s: %w", folder, origin.url, err)
	}
	p.submodules = append(p.submodules, objects)
	// Every submodule's download stays on disk until the end, so together they must fit.
	if p.downloaded += objects.length; p.downloaded > p.opts.maxSize() {
		return downloadTooLarge(p.opts.maxSize())
	}
	return p.addCommit(
		ctx, repository{remote: origin, objects: objects, folder: folder, depth: parent.depth + 1}, commit,
	)
}

// submodule finds the repository that .gitmodules gives for a folder.
func (r repository) submodule(folder string) (*remote, error) {
	modules := config.NewModules()
	if !r.gitmodules.IsZero() {
		content, err := r.objects.open(r.gitmodules)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		text, err := io.ReadAll(io.LimitReader(content, maxGitmodulesSize))
		if err != nil || modules.Unmarshal(text) != nil {
			return nil, errors.New(".gitmodules can't be read: check it with git config --list --file .gitmodules")
		}
	}
	for _, module := range modules.Submodules {
		if path.Join(r.folder, module.Path) == folder {
			return r.remote.relative(module.URL)
		}
	}
	return nil, errors.New("it has no URL in .gitmodules: add one, or leave its folder out with spec.ignore")
}

// relative returns the repository at a submodule's URL, which is never a local path.
func (r *remote) relative(location string) (*remote, error) {
	next := *r
	if strings.HasPrefix(location, "./") || strings.HasPrefix(location, "../") {
		address := *r.url
		address.Path, address.RawPath = path.Join("/", address.Path, location), ""
		next.url = &address
		return &next, nil
	}
	location, _ = r.opts.Mirrors.Rewrite(scpForm.ReplaceAllString(location, "ssh://$1/$2"))
	var err error
	if next.url, next.user, err = parseURL(location); err != nil {
		return nil, fmt.Errorf("its URL in .gitmodules %w, or be relative to its parent's", err)
	}
	if next.user == nil && originOf(next.url) == originOf(r.url) {
		next.user = r.user
	}
	return &next, nil
}
