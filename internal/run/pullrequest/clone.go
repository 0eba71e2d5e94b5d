package pullrequest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/helmrun/helmrun/internal/gitops/preview"
	"github.com/helmrun/helmrun/internal/gitops/repofs"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/transport"
)

const (
	cloneTimeout = 10 * time.Minute
	shortCommit  = 12
)

func (o *options) clone(ctx context.Context, dir string) (base, head preview.Location, err error) {
	if head.Path, err = archive.Inside(".", o.path); err != nil {
		return base, head, fmt.Errorf("--path: %w", err)
	}
	address, _ := o.Mirrors.Rewrite(o.url)
	if _, err := transport.Parse(address, "https", "http"); err != nil {
		return base, head, fmt.Errorf("--url %w, as this step has no key for SSH", err)
	}
	ctx, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()
	change := git.Change{
		Head:    o.revision,
		Base:    cmp.Or(o.base, "HEAD"),
		HeadDir: filepath.Join(dir, "head"),
		BaseDir: filepath.Join(dir, "base"),
	}
	if head.Commit, base.Commit, err = git.CheckoutChange(
		ctx,
		git.Options{URL: address, MaxSize: o.Limits.Checkout},
		change,
	); err != nil {
		return base, head, errors.New(transport.Scrub(err.Error()))
	}
	target, byDefault, err := git.Branches(ctx, git.Options{URL: address}, change.Base)
	if err != nil {
		return base, head, errors.New(transport.Scrub(err.Error()))
	}
	base.Path, base.Name = head.Path, base.Commit[:shortCommit]
	if head.Tree, err = o.open(change.HeadDir, target, byDefault); err == nil {
		base.Tree, err = o.open(change.BaseDir, target, byDefault)
	}
	return base, head, err
}

// open gives the files their remote and branches, by which a GitRepository is known to mean them.
func (o *options) open(dir, branch, defaultBranch string) (*repofs.Tree, error) {
	var text bytes.Buffer
	settings := config.New().SetOption("remote", "origin", "url", transport.Scrub(o.url))
	if err := config.NewEncoder(&text).Encode(settings); err != nil {
		return nil, err
	}
	notes := map[string]string{"config": text.String()}
	if branch != "" {
		notes["HEAD"] = "ref: refs/heads/" + branch
	}
	if defaultBranch != "" {
		notes["refs/remotes/origin/HEAD"] = "ref: refs/remotes/origin/" + defaultBranch
	}
	for name, content := range notes {
		file := filepath.Join(dir, ".git", name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	files, _, err := repofs.Open(dir)
	return files, err
}
