package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// maxListingSize bounds the list of refs, which is held in memory. It is room for about a million.
const maxListingSize = 64 << 20

var errListingTooLarge = errors.New(
	"its list of refs is larger than 64 MiB: delete old refs, or use a mirror that has fewer",
)

// session is one exchange with a server's git-upload-pack: a listing, then at most one download.
type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	io.Closer
}

// remote is a repository, and the way to reach it.
type remote struct {
	// url is safe to show: its user and password are kept apart.
	url  *url.URL
	user *url.Userinfo
	// home is the source's own URL. Its origin is the only one that gets the Secret's credentials.
	home *url.URL
	opts Options
}

func newRemote(opts Options) (*remote, error) {
	address, user, err := parseURL(opts.URL)
	if err != nil {
		return nil, failure.Errorf("%s %w", failure.SourceURL, err)
	}
	return &remote{url: address, user: user, home: address, opts: opts}, nil
}

// parseURL never quotes its input, which may hold a password.
func parseURL(text string) (*url.URL, *url.Userinfo, error) {
	address, err := url.Parse(text)
	if err != nil || defaultPort(address.Scheme) == "" || address.Hostname() == "" {
		return nil, nil, errors.New(
			"must be a URL that begins with https://, http:// or ssh://, such as ssh://git@example.com/team/repo.git",
		)
	}
	if address.RawQuery != "" || address.Fragment != "" {
		return nil, nil, errors.New("must have no query or fragment: give the address that git clone takes")
	}
	user := address.User
	address.User = nil
	return address, user, nil
}

func defaultPort(scheme string) string {
	return map[string]string{"http": "80", "https": "443", "ssh": "22"}[scheme]
}

func hostPort(u *url.URL) string {
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPort(u.Scheme)))
}

func originOf(u *url.URL) string { return u.Scheme + "://" + hostPort(u) }

func (r *remote) isHome() bool { return originOf(r.url) == originOf(r.home) }

// open starts a session and lists the refs.
func (r *remote) open(ctx context.Context) (session, *packp.AdvRefs, error) {
	var s session
	var err error
	if r.url.Scheme == "ssh" {
		s, err = r.dialSSH(ctx)
	} else {
		s, err = r.dialHTTP()
	}
	if err != nil {
		return nil, nil, err
	}
	refs, err := s.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) || errors.Is(err, packp.ErrEmptyAdvRefs) ||
		err == nil && refs.IsEmpty() {
		err = errors.New("it is empty: push a commit")
	}
	if err != nil {
		_ = s.Close()
		return nil, nil, err
	}
	return s, refs, nil
}

func (r *remote) list(ctx context.Context) (*packp.AdvRefs, error) {
	s, refs, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	_ = s.Close()
	return refs, nil
}

// limitedReader fails where io.LimitReader would pretend that the stream had ended.
type limitedReader struct {
	io.Reader
	left int64
	err  error
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if l.left -= int64(n); l.exceeded() {
		return 0, l.err
	}
	return n, err
}

func (l *limitedReader) exceeded() bool { return l.left < 0 }
