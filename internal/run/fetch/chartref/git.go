package chartref

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"

	"github.com/helmrun/helmrun/internal/run/workspace"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/transport"
)

var (
	commitHash = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)
	// versionRange has a character that no ref's name may hold, or is like 1.x.
	versionRange = regexp.MustCompile(`[ ~^*]|^[<>=]|^v?\d+(\.\d+)?\.x$`)
)

func (f *fetcher) fromGit(ctx context.Context, address string, got *Fetched) error {
	address, moved := f.opts.Mirrors.Rewrite(address)
	u, err := transport.Parse(address, "https", "http", "ssh")
	if err != nil {
		return fmt.Errorf("the parameter repo %w", err)
	}
	opts := git.Options{URL: address, Secret: map[string][]byte{}, MaxSize: f.opts.Limits.Checkout}
	if moved {
		// Only a credential that names the mirror's host is for it.
		maps.Copy(opts.Secret, f.logins.stored(u))
		opts.Secret["ca.crt"] = f.certs["ca.crt"]
	} else {
		maps.Copy(opts.Secret, f.logins.ofGit(u))
		maps.Copy(opts.Secret, f.certs)
	}
	if f.keys.any() {
		if len(f.keys.cosign) > 0 && len(f.keys.pgp)+len(f.keys.ssh) == 0 || f.keys.identity != nil {
			return f.keys.refuseCosign("a chart in Git")
		}
		if len(f.keys.pgp)+len(f.keys.ssh) == 0 {
			return f.keys.refuseNotation("a chart in Git")
		}
		opts.Verify = &git.Verify{Keys: f.keys.secret(f.keys.pgp, f.keys.ssh)}
	}
	dir, err := os.MkdirTemp("", "helmrun-checkout-")
	if err != nil {
		return fmt.Errorf("a checkout needs a writable temporary folder (TMPDIR): %w", err)
	}
	got.Files, got.remove = workspace.Dir{What: "the Git repository", Path: dir}, func() { _ = os.RemoveAll(dir) }
	result, err := f.checkOut(ctx, opts, dir)
	if err != nil {
		return err
	}
	name, err := f.build(ctx, got.Files, result.Verified, got)
	got.Revision = result.Revision.String()
	got.URL = fmt.Sprintf("git+%s@%s#%s", transport.Redact(u), result.Revision.Commit, name)
	return err
}

func (f *fetcher) checkOut(ctx context.Context, opts git.Options, dir string) (result git.Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	for _, opts.Ref = range refsOf(f.Version) {
		// A missing ref is found out before any file is written.
		if result, err = git.Checkout(ctx, opts, "", dir); !errors.Is(err, git.ErrRefNotFound) {
			break
		}
	}
	if err != nil {
		return result, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return result, err
	}
	defer root.Close()
	for _, link := range result.DroppedLinks {
		if err := archive.MarkBroken(root, link); err != nil {
			return result, fmt.Errorf("writing the link %q: %w", link, err)
		}
	}
	return result, nil
}

// refsOf lists what the parameter version may mean. As in Git itself, a tag comes before a branch.
func refsOf(version string) []git.Ref {
	switch {
	case version == "", version == "HEAD":
		return []git.Ref{{Name: "HEAD"}}
	case commitHash.MatchString(version):
		return []git.Ref{{Commit: version}}
	case strings.HasPrefix(version, "refs/"):
		return []git.Ref{{Name: version}}
	case versionRange.MatchString(version):
		return []git.Ref{{Branch: version}, {SemVer: version}}
	}
	return []git.Ref{{Tag: version}, {Branch: version}}
}
