// Package git reads a source from a Git repository, over HTTP or SSH, with no git binary.
//
// Resolve finds the revision that a ref names, for the price of one listing. Checkout writes a revision's files.
// Calls share no state, so any number may run at once with different credentials.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// DefaultMaxSize is the limit when Options.MaxSize is zero.
const DefaultMaxSize = 1 << 30

// Options is a GitRepository's spec, with its Secrets read.
type Options struct {
	// URL begins with http://, https:// or ssh://.
	URL string
	Ref Ref

	// Secret is the data of spec.secretRef. Over HTTP: username and password, or bearerToken; ca.crt; tls.crt and
	// tls.key. Over SSH: identity, known_hosts, and password if the identity has a passphrase.
	Secret map[string][]byte
	// Authorize, if set, gives the Authorization header for a repository on URL's own origin, in place of any other
	// login. Identity then tells one such function from another.
	Authorize func(ctx context.Context, repository *url.URL) (string, error) `json:"-"`
	Identity  string                                                         `json:",omitempty"`
	// OnRefusal, if set, is called when the server denies a request, or hides the repository from it.
	OnRefusal func() `json:"-"`
	// Proxy is from spec.proxySecretRef, with its user and password. SSH needs a socks5 one.
	// Nil means the environment's.
	Proxy *url.URL
	// Throttle remembers a server's Retry-After from one call to the next. It may be nil.
	Throttle *transport.Throttle
	// Dates remembers the dates of commits from one call to the next. It may be nil.
	Dates *Dates

	// The rest matters to Checkout alone.

	RecurseSubmodules bool
	// Mirrors rewrite the URLs of submodules.
	Mirrors mirror.List
	// SparseCheckout lists the only folders to write. Empty means all.
	SparseCheckout []string
	// Ignore is spec.ignore. It applies after the repository's .sourceignore files.
	Ignore string
	// Verify, if not nil, demands signatures.
	Verify *Verify
	// MaxSize is the flag --max-checkout-size. It bounds each download, and all files together.
	MaxSize int64
}

// Result describes a checkout.
type Result struct {
	Revision Revision
	// Verified says who signed what. It is empty if Options.Verify is nil.
	Verified string
	// DroppedLinks are the symbolic links that were not written, because they lead outside the checkout or to nothing.
	// They are no error, as they may be far from any chart.
	DroppedLinks []string
}

// Resolve returns the revision that the ref names now. It checks no signature,
// and downloads commits only to choose among tags that tie.
func Resolve(ctx context.Context, opts Options) (Revision, error) {
	origin, err := newRemote(opts)
	if err != nil {
		return Revision{}, err
	}
	refs, err := origin.list(ctx)
	if err != nil {
		return Revision{}, origin.explain(ctx, err)
	}
	found, err := origin.find(ctx, refs, Revision{})
	return found.revision(), origin.explain(ctx, err)
}

// Checkout writes the files of a revision into dir, which must be absent or empty. No .git folder is made,
// and nothing is written before the signatures have passed. After an error, dir may hold some of the files.
//
// The pin is a revision as ParseRevision reads it, or empty for the one that the ref names now. It must be a commit
// that the ref allows: one in the history of its branch, or the very commit of its tag or of a tag in its range.
func Checkout(ctx context.Context, opts Options, pin, dir string) (Result, error) {
	origin, err := newRemote(opts)
	if err != nil {
		return Result{}, err
	}
	result, err := checkout(ctx, origin, opts, pin, dir)
	return result, origin.explain(ctx, err)
}

func checkout(ctx context.Context, origin *remote, opts Options, pin, dir string) (Result, error) {
	var pinned Revision
	var err error
	if pin != "" {
		if pinned, err = ParseRevision(pin); err != nil {
			return Result{}, err
		}
	}
	if err := opts.Verify.check(opts.Ref); err != nil {
		return Result{}, err
	}
	refs, err := origin.list(ctx)
	if err != nil {
		return Result{}, err
	}
	wanted, err := origin.find(ctx, refs, pinned)
	if err != nil {
		return Result{}, err
	}

	objects, commit, err := origin.fetch(ctx, refs, wanted)
	if err != nil {
		return Result{}, err
	}
	defer objects.close()
	result := Result{Revision: wanted.revision()}
	if result.Verified, err = opts.Verify.verify(objects, wanted, commit); err != nil {
		return Result{}, err
	}
	result.DroppedLinks, err = writeTree(ctx, opts, repository{remote: origin, objects: objects}, commit, dir)
	return result, err
}

func writeTree(ctx context.Context, opts Options, top repository, commit *object.Commit, dir string) ([]string, error) {
	files := newPlan(opts)
	defer files.close()
	if err := files.addCommit(ctx, top, commit); err != nil {
		return nil, err
	}
	if err := files.checkSparse(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	return files.write(ctx, dir)
}

func (o Options) maxSize() int64 { return cmp.Or(o.MaxSize, DefaultMaxSize) }

// Revision is a commit, with the ref under which it was found.
type Revision struct {
	// Ref is a branch, a tag or a full name, as the spec has it. It is empty for a bare commit.
	Ref string
	// Commit is 40 hex digits.
	Commit string
}

// String writes the revision as Flux does: main@sha1:<hex>, or sha1:<hex>.
func (r Revision) String() string {
	if r.Ref == "" {
		return "sha1:" + r.Commit
	}
	return r.Ref + "@sha1:" + r.Commit
}

// ParseRevision reads what String writes, or a bare commit hash.
func ParseRevision(text string) (Revision, error) {
	revision := Revision{Commit: strings.TrimPrefix(text, "sha1:")}
	if ref, commit, ok := strings.Cut(text, "@sha1:"); ok {
		revision = Revision{Ref: ref, Commit: commit}
	}
	if !isHash(revision.Commit) {
		return Revision{}, fmt.Errorf(
			"%q is not a Git revision: write <branch or tag>@sha1:<40 hex digits>, or the digits alone",
			text)
	}
	revision.Commit = strings.ToLower(revision.Commit)
	return revision, nil
}

func isHash(text string) bool { return plumbing.IsHash(text) && !plumbing.NewHash(text).IsZero() }

// explain puts the repository's address before an error, and names a time-out as one, whatever it broke.
func (r *remote) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return failure.Errorf("repository %s was not read in time: check the URL, or %s: %w",
			r.url, transport.RaiseTimeout, ctx.Err())
	case ctx.Err() != nil:
		err = ctx.Err()
	}
	return failure.Errorf("repository %s: %w", r.url, err)
}
