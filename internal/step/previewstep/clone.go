package previewstep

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

	"github.com/helmrun/helmrun/internal/gitops/tree"
	"github.com/helmrun/helmrun/internal/preview"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/pack"
	"github.com/helmrun/helmrun/internal/source/web"
)

const (
	cloneTimeout = 10 * time.Minute
	shortCommit  = 12
)

func (o *options) clone(ctx context.Context, dir string) (base, head preview.Place, err error) {
	if head.Path, err = pack.Inside(".", o.path); err != nil {
		return base, head, fmt.Errorf("--path: %w", err)
	}
	address, _ := o.Mirrors.Rewrite(o.url)
	if _, err := web.Parse(address, "https", "http"); err != nil {
		return base, head, fmt.Errorf("--url %w, as this step has no key for SSH", err)
	}
	ctx, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()
	change := git.Change{Head: o.revision, Base: cmp.Or(o.base, "HEAD"), HeadDir: filepath.Join(dir, "head"), BaseDir: filepath.Join(dir, "base")}
	if head.Commit, base.Commit, err = git.CheckoutChange(ctx, git.Options{URL: address, MaxSize: o.Limits.Checkout}, change); err != nil {
		return base, head, errors.New(web.Scrub(err.Error()))
	}
	base.Path, base.Name = head.Path, base.Commit[:shortCommit]
	if head.Tree, err = o.open(change.HeadDir); err == nil {
		base.Tree, err = o.open(change.BaseDir)
	}
	return base, head, err
}

// open gives the files their remote, by which a GitRepository that names this repository is known to mean them.
func (o *options) open(dir string) (*tree.Tree, error) {
	var text bytes.Buffer
	err := config.NewEncoder(&text).Encode(config.New().SetOption("remote", "origin", "url", web.Scrub(o.url)))
	if err == nil {
		err = os.Mkdir(filepath.Join(dir, ".git"), 0o700)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, ".git", "config"), text.Bytes(), 0o600)
	}
	if err != nil {
		return nil, err
	}
	files, _, err := tree.Open(dir)
	return files, err
}
